"""The word model, and the lexicon that numbers its words."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from sideman.lyrics.lexicon import Lexicon
from sideman.models.store import Models
from sideman_training.library.lessons import Course
from sideman_training.library.piece import Piece
from sideman_training.loop import Example, Lessons, Network
from sideman_training.recipes.recipe import Job, NetworkRecipe, Record, Tables
from sideman_training.words import teaching, vocabulary
from sideman_training.words.examples import Line, WordSteps
from sideman_training.words.network import WordNetwork

_VELOCITY_COLUMN, _VELOCITY = 3, 80  # a piece's syllables have none


def _verse(job: Job, network: Network) -> Lessons:
    assert isinstance(network, WordNetwork)
    return teaching.verse_lessons(job.data, network)


def _songs(job: Job, network: Network) -> Record:
    assert isinstance(network, WordNetwork)
    return teaching.learn_songs(job.data, network)


def _by_products(job: Job) -> dict[str, Tables]:
    corpus = teaching.read_verse(job.data)
    return {"lexicon": corpus.tables, "pairs": corpus.pairs}


@cache
def _lexicon() -> Lexicon:
    return Lexicon(*Models().tables("lexicon", Lexicon.TABLES))


def _own_examples(piece: Piece) -> Iterable[Example]:
    notes = np.insert(piece.tables["syllables"], _VELOCITY_COLUMN, _VELOCITY, 1)
    ends = np.cumsum([count for _, count in piece.lines])
    lines = (
        Line(written, True, notes[end - count : end] if count else None)
        for (written, count), end in zip(piece.lines, ends, strict=True)
    )
    return WordSteps(lines, _lexicon()).stretches(with_melody=True)


RECIPE = NetworkRecipe(
    partial(WordNetwork, vocabulary.SIZE),
    _verse,
    ("verse", "modern songs", "hymns", "lieder"),
    width=384,
    steps=3800,
    rate=3e-3,
    own_music=Course(_own_examples, batch=24),
    second_stage=_songs,
    by_products=_by_products,
)
