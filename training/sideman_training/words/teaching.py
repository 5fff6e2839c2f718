"""The word model's two stages: the verse, and then songs with their tunes."""

from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sideman.lyrics import cues
from sideman.lyrics.lexicon import Lexicon
from sideman_training import loop
from sideman_training.corpora import verse
from sideman_training.words import vocabulary
from sideman_training.words.examples import Line, Steps, training_batch
from sideman_training.words.network import EMBEDDING, WordNetwork

VARIANTS = {"words only": 0, "summaries": cues.SUMMARY_CUES, "piano roll too": cues.MELODY_CUES}
_SONG_PLAN = loop.Plan(160, 8e-4)


class Reading(NamedTuple):
    tables: dict[str, np.ndarray]  # the lexicon's
    vectors: np.ndarray
    train: Steps
    validation: Steps


@cache
def read_verse(data: Path) -> Reading:
    texts = list(verse.read(data / verse.FOLDER))
    train, validation = (
        [Line(line, text.sung) for text in texts if text.split == split for line in text.lines]
        for split in ("train", "validation")
    )
    tables, vectors = vocabulary.build([line.written for line in train], EMBEDDING)
    lexicon = Lexicon(**tables)
    return Reading(tables, vectors, Steps(train, lexicon), Steps(validation, lexicon))


def verse_lessons(data: Path, network: WordNetwork) -> loop.Lessons:
    _, vectors, train, validation = read_verse(data)
    counts = np.bincount(train.columns["next"], minlength=vocabulary.SIZE) + 1
    network.words.weight.data = torch.tensor(1.5 * vectors).float()
    network.bias.data = torch.tensor(np.log(counts / counts.sum())).float()
    return loop.Lessons(partial(training_batch, [(train, 80)]), {"verse": validation.whole()})


def learn_songs(data: Path, network: WordNetwork) -> dict[str, object]:
    """Fine-tune each variant from the same start, and keep the best on validation."""
    reading, songs = read_verse(data), list(verse.aligned_songs(data))
    lexicon = Lexicon(**reading.tables)
    train, validation, test = (
        Steps([Line(t, True, n) for s in songs if s.split == split for t, n in s.lines], lexicon)
        for split in ("train", "validation", "test")
    )
    draw = partial(training_batch, [(train, 24), (reading.train, 24)])
    start, trained, scores = network.state_dict(), {}, {}
    for name, heard in VARIANTS.items():
        variant = trained[name] = WordNetwork(vocabulary.SIZE, network.memory.hidden_size, heard)
        variant.load_state_dict(start | {"heard": variant.state_dict()["heard"]})
        loop.fit(variant, loop.Lessons(draw, {"songs": validation.whole()}), _SONG_PLAN)
        figures = loop.validate(variant, {"validation": validation.whole(), "test": test.whole()})
        scores[name] = {split: each["perplexity"] for split, each in figures.items()}
    best = min(scores, key=lambda name: scores[name]["validation"])
    network.load_state_dict(trained[best].state_dict())
    return {"variant": best, "perplexity of held-out songs": scores}
