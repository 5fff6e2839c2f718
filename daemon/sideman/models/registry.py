"""Every trained model, by name. The command line, training, export and loading all read this.

To add one, give it a line here and a module of its name in `sideman_training.recipes`.
This imports nothing heavy, since `--help` lists the models.
"""

from typing import NamedTuple


class ModelSpec(NamedTuple):
    """`features` is the version of the model's inputs: raise it with any change to them.

    Add new inputs at the end, and a model of an earlier version reads the ones that it knows.
    Any other change must raise `oldest_features` too, which shuts out the models of users.
    """

    features: int = 1
    oldest_features: int = 1
    learns_from: tuple[str, ...] = ()  # what a user's piece must have, if it can learn from those
    has_recipe: bool = True


MODELS = {
    "harmony": ModelSpec(features=2, learns_from=("melody", "chords")),
    "hands": ModelSpec(learns_from=("backing", "chords")),
    "piano": ModelSpec(learns_from=("backing", "chords")),
    "drums": ModelSpec(learns_from=("drums",)),
    "voices": ModelSpec(learns_from=("voices",)),
    "tunes": ModelSpec(learns_from=("melody",)),
    "melody": ModelSpec(learns_from=("melody", "chords")),
    "lyrics": ModelSpec(learns_from=("words",)),
    "songwriter": ModelSpec(),  # changes to a language model that is downloaded
    "progressions": ModelSpec(),
    "idioms": ModelSpec(),
    "follower": ModelSpec(),
    "meter": ModelSpec(),
    "lexicon": ModelSpec(has_recipe=False),  # made with `lyrics`
    "pairs": ModelSpec(has_recipe=False),  # likewise
    "fluent": ModelSpec(has_recipe=False),  # downloaded
}
TRAINABLE = tuple(name for name, spec in MODELS.items() if spec.has_recipe)
FINE_TUNABLE = tuple(name for name, spec in MODELS.items() if spec.learns_from)
