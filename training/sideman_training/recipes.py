"""How each shipped model is trained: its network, its data and how long."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sideman.band import bars
from sideman_training import (
    bar_examples,
    bar_network,
    chord_examples,
    corpora,
    piano_examples,
    voices_network,
)
from sideman_training.bar_network import BarNetwork
from sideman_training.chord_network import ChordNetwork
from sideman_training.corpora import abc, arrangements, scores
from sideman_training.loop import Batch, Example, Network, stacked
from sideman_training.piano_network import PianoNetwork
from sideman_training.voices_network import VoicesNetwork

Lessons = tuple[Iterator[Batch], Mapping[str, Batch]]  # for training, and for validation


class Job(NamedTuple):
    data: Path
    corpora: Sequence[str]
    random: np.random.Generator


class Recipe(NamedTuple):
    network: Callable[[int], Network]
    lessons: Callable[[Job, Network], Lessons]
    corpora: Sequence[str]
    width: int
    steps: int
    rate: float = 6e-3
    decay: float = 0.05


def _harmony(job: Job, network: Network) -> Lessons:
    train, validation = (
        corpora.load_split(job.data, job.corpora, s) for s in ("train", "validation")
    )
    return chord_examples.training_batches(
        train, 16, job.random
    ), chord_examples.validation_batches(validation)


def _hands(job: Job, network: Network) -> Lessons:
    songs = list(arrangements.read(job.data, "train")) * 2  # each in two guises
    for sheets in corpora.load_split(job.data, job.corpora[1:], "train").values():
        songs += [piano_examples.at_the_piano(sheet, job.random) for sheet in sheets[:250]]
    examples = [piano_examples.varied_example(song, job.random) for song in songs]
    validation = [
        piano_examples.example(song, song.messages(["PIANO"]), clocked=True)
        for song in arrangements.read(job.data, "validation")
    ]
    return piano_examples.training_batches(examples, 16, job.random), {
        "pop909": stacked(validation)
    }


def _bar_lessons(job: Job, network: Network, train: Example, validation: Example) -> Lessons:
    assert isinstance(network, BarNetwork)
    shapes = bar_network.commonest_shapes(train, len(network.shapes))
    network.shapes[: len(shapes)] = torch.from_numpy(shapes)
    return (
        bar_network.training_batches(bar_network.with_shapes(train, shapes), 96, job.random),
        {
            job.corpora[0]: bar_network.batch_of(
                bar_network.with_shapes(validation, shapes), slice(None)
            )
        },
    )


def _piano(job: Job, network: Network) -> Lessons:
    train, validation = (
        bar_examples.gathered(
            bar
            for song in arrangements.read(job.data, split)
            for bar in bar_examples.piano_bars(song)
        )
        for split in ("train", "validation")
    )
    return _bar_lessons(job, network, train, validation)


def _drums(job: Job, network: Network) -> Lessons:
    train, validation = (
        bar_examples.gathered(bar_examples.drum_bars(job.data, s)) for s in ("train", "validation")
    )
    return _bar_lessons(job, network, train, validation)


def _voices(job: Job, network: Network) -> Lessons:
    chorales = scores.chorale_voices(job.data / corpora.CORPORA["chorales"].folder)
    hymns = list(abc.hymn_voices(job.data / corpora.CORPORA["hymns"].folder))
    return (
        voices_network.training_batches(chorales["train"], hymns, 16, job.random),
        {"chorales": stacked([voices_network.example(each) for each in chorales["valid"]])},
    )


RECIPES = {
    "harmony": Recipe(
        lambda width: ChordNetwork(width, 0.1),
        _harmony,
        tuple(corpora.CORPORA),
        80,
        7000,
        decay=0.12,
    ),
    "hands": Recipe(
        lambda width: PianoNetwork(width, 0.1),
        _hands,
        ("pop909", "nottingham", "jazz"),
        72,
        2600,
        6e-3,
        0.2,
    ),
    "piano": Recipe(
        lambda width: BarNetwork(512, bars.PIANO_LANES, bars.PIANO_PAST, bars.PIANO_CUES, width),
        _piano,
        ("pop909",),
        128,
        2000,
        4e-3,
    ),
    "drums": Recipe(
        lambda width: BarNetwork(
            96, len(bars.DRUM_LANES), len(bars.DRUM_LANES), bars.DRUM_CUES, width
        ),
        _drums,
        ("groove",),
        96,
        1200,
        4e-3,
    ),
    "voices": Recipe(
        lambda width: VoicesNetwork(width, 0.25),
        _voices,
        ("chorales", "hymns"),
        128,
        1600,
        4e-3,
        0.3,
    ),
}
