"""Each network: its shape, how long it trains, and what it learns from the public corpora."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sideman.band import bars
from sideman.music.meter import Meter
from sideman_training import corpora
from sideman_training.corpora import abc, arrangements, groove, scores
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.examples import (
    bar_examples,
    chord_examples,
    line_examples,
    piano_examples,
)
from sideman_training.following import examples as following
from sideman_training.following import sources
from sideman_training.following.network import FollowerNetwork
from sideman_training.loop import Batch, Example, Lessons, Network, excerpts, stacked
from sideman_training.networks import voices_network
from sideman_training.networks.bar_network import BarNetwork, commonest_shapes
from sideman_training.networks.chord_network import ChordNetwork
from sideman_training.networks.line_network import LineNetwork
from sideman_training.networks.piano_network import PianoNetwork
from sideman_training.networks.voices_network import VoicesNetwork
from sideman_training.words import teaching, vocabulary
from sideman_training.words.network import WordNetwork

WEIGHTS = Path(__file__).parent / "weights"  # of the shipped models, for fine-tuning
_FILL_REPEATS = 3  # fills are a small part of the Groove set


class Job(NamedTuple):
    data: Path
    corpora: Sequence[str]
    random: np.random.Generator

    def sheets(self, split: str) -> dict[str, list[LeadSheet]]:
        return corpora.load_split(self.data, self.corpora, split)


class Recipe(NamedTuple):
    network: Callable[[int], Network]
    lessons: Callable[[Job, Network], Lessons]
    corpora: Sequence[str]
    width: int
    steps: int
    rate: float = 6e-3
    decay: float = 0.05


def some_of(examples: Sequence[Example], count: int, random: np.random.Generator) -> Batch:
    return stacked([examples[at] for at in random.integers(len(examples), size=count)])


def _harmony(job: Job, network: Network) -> Lessons:
    validation = {
        name: stacked([chord_examples.plain_example(sheet) for sheet in sheets])
        for name, sheets in job.sheets("validation").items()
        if sheets
    }
    return Lessons(partial(chord_examples.training_batch, job.sheets("train")), validation)


def _hands(job: Job, network: Network) -> Lessons:
    songs = list(arrangements.read(job.data, "train")) * 4  # each in four guises
    for sheets in corpora.load_split(job.data, job.corpora[1:], "train").values():
        songs += [piano_examples.at_the_piano(sheet, job.random) for sheet in sheets[:250]]
    examples = [piano_examples.varied_example(song, job.random) for song in songs]
    validation = [
        piano_examples.example(song, song.messages(["PIANO"]), clocked=True)
        for song in arrangements.read(job.data, "validation")
    ]
    return Lessons(
        lambda random: stacked(excerpts(examples, 48, 64, random)), {"pop909": stacked(validation)}
    )


def choose_shapes(network: Network, examples: Sequence[Example]) -> None:
    if isinstance(network, BarNetwork):
        shapes = commonest_shapes(examples, len(network.shapes))
        network.shapes[: len(shapes)] = torch.from_numpy(shapes)


def _whole_examples(
    read: Callable[[Job, str], Iterator[Example]], batch: int, job: Job, network: Network
) -> Lessons:
    train = list(read(job, "train"))
    choose_shapes(network, train)
    validation = {job.corpora[0]: stacked(list(read(job, "validation")))}
    return Lessons(partial(some_of, train, batch), validation)


def _piano_bars(job: Job, split: str) -> Iterator[Example]:
    for song in arrangements.read(job.data, split):
        yield from bar_examples.piano_bars(song)


def _drum_bars(job: Job, split: str) -> Iterator[Example]:
    for take in groove.read(job.data, split):
        for _ in range(_FILL_REPEATS if take.fill and split == "train" else 1):
            yield from bar_examples.drum_bars(take)


def tunes(job: Job, split: str) -> Iterator[Example]:
    for sheets in job.sheets(split).values():
        for sheet in sheets:
            yield from line_examples.tune_examples(sheet)


def _melodies(job: Job, split: str) -> Iterator[Example]:
    for song in arrangements.read(job.data, split):
        yield from line_examples.melody_examples(*song.in_beats())
    if split == "train":  # for the metres that pop lacks
        for sheets in corpora.load_split(job.data, job.corpora[1:], split).values():
            for sheet in (each for each in sheets if each.bars[-1] != Meter()):
                yield from line_examples.melody_examples(sheet, None)


def _follower(job: Job, network: Network) -> Lessons:
    return following.lessons(job.data, job.random)


def _voices(job: Job, network: Network) -> Lessons:
    chorales = scores.chorale_voices(job.data / corpora.CORPORA["chorales"].folder)
    hymns = list(abc.hymn_voices(job.data / corpora.CORPORA["hymns"].folder))

    def draw(random: np.random.Generator) -> Batch:
        sources = (hymns if share < 0.25 else chorales["train"] for share in random.random(16))
        pieces = (source[random.integers(len(source))] for source in sources)
        return stacked([voices_network.excerpt(piece, random) for piece in pieces])

    validation = stacked([voices_network.example(each) for each in chorales["valid"]])
    return Lessons(draw, {"chorales": validation})


def _verse(job: Job, network: Network) -> Lessons:
    assert isinstance(network, WordNetwork)
    return teaching.verse_lessons(job.data, network)


RECIPES = {
    "harmony": Recipe(
        partial(ChordNetwork, dropout=0.1), _harmony, tuple(corpora.CORPORA), 80, 8000, decay=0.12
    ),
    "hands": Recipe(
        partial(PianoNetwork, dropout=0.1),
        _hands,
        ("pop909", "nottingham", "jazz"),
        64,
        2800,
        decay=0.2,
    ),
    "piano": Recipe(
        partial(BarNetwork, 512, bars.PIANO_LANES, bars.PIANO_PAST, bars.PIANO_CUES),
        partial(_whole_examples, _piano_bars, 96),
        ("pop909",),
        128,
        2000,
        4e-3,
    ),
    "drums": Recipe(
        partial(BarNetwork, 96, len(bars.DRUM_LANES), len(bars.DRUM_LANES), bars.DRUM_CUES),
        partial(_whole_examples, _drum_bars, 96),
        ("groove",),
        96,
        1200,
        4e-3,
    ),
    "voices": Recipe(
        partial(VoicesNetwork, dropout=0.25), _voices, ("chorales", "hymns"), 128, 1600, 4e-3, 0.3
    ),
    "follower": Recipe(FollowerNetwork, _follower, sources.CORPORA, 96, 5500),
    "tunes": Recipe(
        partial(LineNetwork, layers=1, dropout=0.25),
        partial(_whole_examples, tunes, 12),
        ("nottingham", "oldtime"),
        128,
        900,
        decay=0.3,
    ),
    "melody": Recipe(
        partial(LineNetwork, layers=1, dropout=0.15),
        partial(_whole_examples, _melodies, 16),
        ("pop909", "hymns", "lieder"),
        160,
        1800,
        decay=0.15,
    ),
    "lyrics": Recipe(
        partial(WordNetwork, vocabulary.SIZE), _verse, ("verse", "hymns", "lieder"), 384, 3800, 3e-3
    ),
}
