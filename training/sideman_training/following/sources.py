"""The music that the beat tracker learns from, written and played."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman_training import corpora
from sideman_training.corpora import scores
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.examples.piano_examples import at_the_piano
from sideman_training.performances import Performance, real_performances

CORPORA = ("pop909", "nottingham", "rock", "jazz", "hymns", "lieder", "groove")

Piece = LeadSheet | Performance
Pieces = dict[str, list[Piece]]


class Source(NamedTuple):
    share: float  # of the examples
    unhinted: float  # the share of those with no hint; more where the written tempo is known
    tempos: tuple[int, int] | None = None  # to play at, where it has none of its own
    two_hands: bool = False


SOURCES = {
    "pop909": Source(0.32, 0.5),
    "rock": Source(0.05, 0.35),
    "nottingham": Source(0.07, 0.3, (76, 150)),
    "hymns": Source(0.035, 0.3, (60, 130)),
    "lieder": Source(0.1, 0.2, (52, 140)),
    "lieder with piano": Source(0.22, 0.2, (40, 180), two_hands=True),
    "tunes over chords": Source(0.05, 0.5, two_hands=True),
    "pop909 piano": Source(0.08, 0.45, two_hands=True),
    "pop909 melody": Source(0.025, 0.5),
    "jazz": Source(0.035, 0.1),
    "groove": Source(0.015, 0.2),
}


def read(data: Path, split: str, random: np.random.Generator) -> Pieces:
    written = [name for name in SOURCES if name in corpora.CORPORA and name != "jazz"]
    sheets = corpora.load_split(data, written, split)
    pieces: Pieces = {
        name: [sheet for sheet in each if not _is_misaligned(sheet)]
        for name, each in sheets.items()
    }
    pieces["tunes over chords"] = [
        _over_chords(sheet, random) for each in sheets.values() for sheet in each[:300]
    ]
    pieces["lieder with piano"] = [each for each in _with_piano(data) if each.split == split]
    for name in sorted(SOURCES.keys() - pieces.keys()):
        pieces[name] = list(real_performances(data, name, split))
    return pieces


@cache
def _with_piano(data: Path) -> list[LeadSheet]:
    """The art songs with all their notes. Every split needs them, and they are slow to read."""
    songs = scores.songs_with_piano(data / corpora.CORPORA["lieder"].folder)
    return [replace(sheet, notes=notes[notes[:, 0].argsort()]) for sheet, notes in songs]


def _over_chords(sheet: LeadSheet, random: np.random.Generator) -> Performance:
    song = at_the_piano(sheet, random)
    notes = song.tracks["PIANO"]
    if random.random() < 0.3:  # as in `chords` mode
        notes = notes[notes[:, 2] < max(64, notes[:, 2].min() + 1)]
    beats = np.array([time for time, _ in song.beats])
    return Performance(notes[notes[:, 0].argsort()], beats, sheet.grid[:, 0], sheet.bars[0])


def _is_misaligned(sheet: LeadSheet) -> bool:
    """A few tunes were put on the grid a sixteenth off."""
    return bool((sheet.notes[:, 0] % 0.5 == 0.25).mean() > 0.7)
