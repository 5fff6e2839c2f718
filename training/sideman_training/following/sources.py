"""The music that the beat tracker learns from, written and played."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman_training import corpora
from sideman_training.corpora import scores
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.following.left_hand import with_left_hand
from sideman_training.following.rebarring import WALTZ, as_counted, as_waltz, main_meter
from sideman_training.performances import Performance, in_order, real_performances

_WRITTEN = ("pop909", "standards", "nottingham", "rock", "hymns", "lieder")
CORPORA = (*_WRITTEN, "jazz", "groove")
_LEFT_HANDS = 450  # for the tunes of each source

Piece = LeadSheet | Performance
Pieces = dict[str, list[Piece]]


class Source(NamedTuple):
    share: float  # of the examples
    unhinted: float  # the share of those with no hint; more where the written tempo is known
    tempos: tuple[int, int] | None = None  # to play at, where it has none of its own
    two_hands: bool = False
    barred: bool = True  # whether it has pitches, and bar lines that can be trusted


SOURCES = {
    "pop909": Source(0.22, 0.6),
    "standards": Source(0.11, 0.7, (80, 176)),
    "waltzes": Source(0.055, 0.7, (76, 184)),
    "re-barred waltzes": Source(0.05, 0.7, (90, 190)),
    "rock": Source(0.045, 0.5),
    "nottingham": Source(0.055, 0.5, (72, 150)),
    "hymns": Source(0.03, 0.5, (66, 140)),
    "lieder": Source(0.06, 0.3, (56, 140)),
    "lieder with piano": Source(0.16, 0.5, (44, 176), two_hands=True),
    "tunes over chords": Source(0.09, 0.7, (66, 168), two_hands=True),
    "waltzes over chords": Source(0.035, 0.7, (80, 184), two_hands=True),
    "held chords": Source(0.035, 0.8, (66, 168), two_hands=True),
    "pop909 piano": Source(0.06, 0.5, two_hands=True),
    "pop909 melody": Source(0.015, 0.5, barred=False),
    "jazz": Source(0.025, 0.1),
    "groove": Source(0.01, 0.2, barred=False),
}


def draw(pieces: Pieces, random: np.random.Generator) -> tuple[Source, Piece]:
    """A piece, from a source drawn by its share."""
    (name,) = corpora.by_share(list(pieces), 1, random, table=SOURCES)
    return SOURCES[name], pieces[name][random.integers(len(pieces[name]))]


def read(data: Path, split: str, random: np.random.Generator) -> Pieces:
    """The pieces of each of `SOURCES`."""
    written = {
        name: [as_counted(sheet) for sheet in each if not _is_misaligned(sheet)]
        for name, each in corpora.load_split(data, _WRITTEN, split).items()
    }

    def some_of(*names: str) -> list[LeadSheet]:
        """As many from each of those sources."""
        groups = (written[name] for name in names)
        return [each[at] for each in groups for at in random.integers(len(each), size=_LEFT_HANDS)]

    plain = ("standards", "standards", "nottingham", "hymns", "lieder")
    written["waltzes"] = [s for name in plain for s in written[name] if main_meter(s) == WALTZ]
    written["re-barred waltzes"] = [
        w for sheet in some_of(*plain) if (w := as_waltz(sheet, random))
    ]
    for name, tunes in (
        ("tunes over chords", some_of("pop909", "standards", "standards", "nottingham", "rock")),
        ("waltzes over chords", some_of("waltzes", "re-barred waltzes")),
    ):
        written[name] = [with_left_hand(sheet, random) for sheet in tunes]
    tunes = some_of("pop909", "standards", "nottingham", "rock")
    written["held chords"] = [with_left_hand(sheet, random, held_alone=True) for sheet in tunes]
    written["lieder with piano"] = [each for each in _with_piano(data) if each.split == split]
    return {
        name: list(written[name] if name in written else real_performances(data, name, split))
        for name in SOURCES
    }


@cache
def _with_piano(data: Path) -> list[LeadSheet]:
    """The art songs with all their notes. Every split needs them, and they are slow to read."""
    songs = scores.songs_with_piano(data / corpora.CORPORA["lieder"].folder)
    return [as_counted(replace(sheet, notes=in_order(notes))) for sheet, notes in songs]


def _is_misaligned(sheet: LeadSheet) -> bool:
    """A few tunes were put on the grid a sixteenth off."""
    return bool((sheet.notes[:, 0] % 0.5 == 0.25).mean() > 0.7)
