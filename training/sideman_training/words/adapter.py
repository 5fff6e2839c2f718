"""Fine-tuning a pretrained language model on the modern songs, by low-rank adaptation (LoRA)."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

from sideman.lyrics import text
from sideman.lyrics.prompt import CUE_ROWS, NO_CUES, Cues, LineShape, Prompt
from sideman_training.loop import Batch, Example, Lessons, stacked, surprise
from sideman_training.words.modern import ModernSong

SONGS_A_STEP = 4
_RANK = 12
_ADAPTED = ("q_proj", "v_proj", "o_proj", "up_proj", "down_proj")
_UNADAPTED = 0.25  # of the layers, the lowest, which then need no backward pass
_CUED_EVERY = 4  # layers
_MOODS = dict.fromkeys(("glad", "hopeful", "playful"), "happy") | dict.fromkeys(
    ("sad", "wistful", "angry"), "sad"
)
# Shares of the songs, and then of the lines.
_NO_THEME, _NO_MOOD, _NO_FIRST_VERSE = 0.12, 0.5, 0.1
_PLAIN, _PLANNED, _FIXED = 0.25, 0.6, 0.15


class Adapter(nn.Module):
    """Low-rank changes to a Llama model's matrices, and vectors for the cues.

    The model itself stays as it is, and is no part of this module's weights.
    """

    _cues: Tensor

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self._model = (model.requires_grad_(False),)
        self._names: list[tuple[str, nn.Module]] = []
        self.parts = nn.ModuleList()
        layers = list(model.get_submodule("model.layers").children())
        for number, layer in list(enumerate(layers))[int(_UNADAPTED * len(layers)) :]:
            for name, module in layer.named_modules(prefix=f"model.layers.{number}"):
                if isinstance(module, nn.Linear) and name.endswith(_ADAPTED):
                    down = nn.Linear(module.in_features, _RANK, bias=False)
                    up = nn.Linear(_RANK, module.out_features, bias=False)
                    nn.init.zeros_(up.weight)
                    self._keep({f"{name}.down": down, f"{name}.up": up})
                    module.register_forward_hook(partial(self._add_change, down, up))
                elif name.endswith("post_attention_layernorm") and number % _CUED_EVERY == 0:
                    table = nn.Embedding(CUE_ROWS, module.weight.numel(), padding_idx=0)
                    nn.init.zeros_(table.weight)
                    self._keep({f"{name}.cues": table})
                    module.register_forward_hook(partial(self._add_cues, table))

    def _keep(self, parts: dict[str, nn.Module]) -> None:
        self._names += parts.items()
        self.parts.extend(parts.values())

    @staticmethod
    def _add_change(
        down: nn.Module, up: nn.Module, _: nn.Module, inputs: tuple[Tensor], output: Tensor
    ) -> Tensor:
        return output + up(down(inputs[0]))

    def _add_cues(self, table: nn.Module, _: nn.Module, __: object, output: Tensor) -> Tensor:
        return output + table(self._cues).sum(-2).to(output.dtype)

    def logits(self, tokens: Tensor, cues: Tensor) -> Tensor:
        """Logits [song, place, token] of the token after each."""
        self._cues = cues
        with torch.autocast(tokens.device.type, torch.bfloat16):
            return self._model[0].to(tokens.device)(tokens, use_cache=False).logits

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The loss a token, for a batch [place, song]."""
        tokens, cues, weight = (batch[name].transpose(0, 1) for name in ("token", "cues", "weight"))
        losses = surprise(self.logits(tokens[:, :-1], cues[:, :-1]).float(), tokens[:, 1:])
        return {"loss": (losses * weight[:, 1:]).sum() / weight[:, 1:].sum()}

    def tables(self) -> dict[str, np.ndarray]:
        """The weights, each named after the part of the model that it changes."""
        return {
            name: part.get_parameter("weight").detach().half().numpy() for name, part in self._names
        }


def _line_steps(
    line: str, shape: LineShape, prompt: Prompt, random: np.random.Generator
) -> list[tuple[int, Cues, float]]:
    """Each token of a line with its cues and its weight, written plain, counted or planned."""
    words = text.tokens(line.rstrip(text.COMMA))
    spellings = [prompt.spelling(word, at == 0) for at, word in enumerate(words)]
    *starts, count = accumulate((each.syllables[-1] for each in spellings), initial=0)
    way, fixed = random.random(), []
    if way < _FIXED:
        first, length = random.integers(len(words)), random.choice([1, 1, 2, 3, 4])
        chosen = {
            *range(first, first + length),
            random.choice([first, random.integers(len(words))]),
        }
        fixed = [at for at, word in enumerate(words[:-1]) if at in chosen and word != text.COMMA]
    shape = shape._replace(syllables=count, fixed=[starts[at] for at in fixed])
    opening = shape.cues(0, planning=way < _PLANNED)
    steps = [(token, opening, 1.0) for token in prompt.new_line]
    if way < _PLANNED:
        steps += [(token, opening, 0.0) for token in prompt.fixed(words[at] for at in fixed)]
        steps += [(token, opening, 1.0) for token in prompt.spelling(words[-1]).tokens]
        steps += [(token, shape.cues(0), 1.0) for token in prompt.plan_end]
    for start, (tokens, syllables) in zip(starts, spellings, strict=True):
        steps += [(t, shape.cues(start + n), 1.0) for t, n in zip(tokens, syllables, strict=True)]
    plain = way > 1 - _PLAIN
    return [(token, NO_CUES if plain else cues, weight) for token, cues, weight in steps]


def example(song: ModernSong, prompt: Prompt, random: np.random.Generator) -> Example:
    """A song's tokens, cues and weights. What the model is told of it varies at random."""
    theme = "" if random.random() < _NO_THEME else song.theme
    mood = "" if random.random() < _NO_MOOD else _MOODS.get(song.mood, "")
    steps = [(token, NO_CUES, 0.0) for token in prompt.heading(theme, mood)]
    for stanza in song.stanzas[1:] if random.random() < _NO_FIRST_VERSE else song.stanzas:
        for place, line in enumerate(stanza.lines):
            steps += _line_steps(line, LineShape(0, stanza.chorus, place % 2 == 1), prompt, random)
    tokens, cues, weights = zip(*steps, strict=True)
    return {"token": np.array(tokens), "cues": np.array(cues), "weight": np.array(weights, "f")}


def lessons(
    train: Sequence[ModernSong],
    validation: Sequence[ModernSong],
    prompt: Prompt,
    steps: int,
    random: np.random.Generator,
) -> Lessons:
    """That many batches, which go through the songs in turn. Those of a batch are about as long."""
    batches: list[list[Example]] = []
    while len(batches) < steps:
        examples = sorted(
            (example(song, prompt, random) for song in train), key=lambda each: len(each["token"])
        )
        starts = random.permutation(range(0, len(examples), SONGS_A_STEP))
        batches += [examples[start : start + SONGS_A_STEP] for start in starts]

    def draw(generator: np.random.Generator) -> Batch:
        _, step = generator.bit_generator.seed_seq.entropy  # type: ignore[attr-defined]
        return stacked(batches[step - 1])

    return Lessons(draw, {"songs": stacked([example(each, prompt, random) for each in validation])})
