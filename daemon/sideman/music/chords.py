"""Chords, their symbols and the triads they reduce to."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.pitch import NAME_PATTERN, NAMES, pitch_class

# Suffix -> semitones above the root. Commoner chords come first and win ties.
QUALITIES: dict[str, tuple[int, ...]] = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "m7": (0, 3, 7, 10),
    "maj7": (0, 4, 7, 11),
    "sus4": (0, 5, 7),
    "dim": (0, 3, 6),
    "m7b5": (0, 3, 6, 10),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "sus2": (0, 2, 7),
    "7sus4": (0, 5, 7, 10),
    "5": (0, 7),
    "add9": (0, 4, 7, 2),
    "madd9": (0, 3, 7, 2),
    "mMaj7": (0, 3, 7, 11),
    "9": (0, 4, 7, 10, 2),
    "m9": (0, 3, 7, 10, 2),
    "maj9": (0, 4, 7, 11, 2),
    "69": (0, 4, 7, 9, 2),
    "7b9": (0, 4, 7, 10, 1),
    "7#9": (0, 4, 7, 10, 3),
    "7#5": (0, 4, 8, 10),
    "7b5": (0, 4, 6, 10),
    "maj7#5": (0, 4, 8, 11),
    "9sus4": (0, 5, 7, 10, 2),
    "7#11": (0, 4, 7, 10, 6),
    "maj7#11": (0, 4, 7, 11, 6),
    "7b13": (0, 4, 7, 10, 8),
    "m11": (0, 3, 7, 10, 2, 5),
    "13": (0, 4, 7, 10, 2, 9),
    "m69": (0, 3, 7, 9, 2),
    "m13": (0, 3, 7, 10, 2, 9),
    "maj13": (0, 4, 7, 11, 2, 9),
}

MAJOR, MINOR, DIMINISHED, NO_THIRD = range(4)
TRIAD_KINDS = 4

# Other ways in which people write the same suffixes, applied in order.
_RESPELLINGS = (
    (r"[(), ]", ""),
    ("♭", "b"),
    ("♯", "#"),
    (r"^(minor|min|mi|-)", "m"),
    (r"(?<=\d)-(?=\d)", "b"),
    (r"(?<=\d)\+(?=\d)", "#"),
    (r"[Δ∆△^](?!\d)", "maj7"),
    (r"(Maj|MAJ|ma|M|[Δ∆△^])(?=\d)", "maj"),
    (r"^(major|maj|Maj|M)$", ""),
    (r"^[o°º]", "dim"),
    (r"^[øØ]7?", "m7b5"),
    (r"sus$", "sus4"),
    (r"add2", "add9"),
    ("6/9", "69"),
)
_SYNONYMS = {
    "+": "aug",
    "#5": "aug",
    "+7": "7#5",
    "7+": "7#5",
    "aug7": "7#5",
    "7aug": "7#5",
    "7alt": "7#9",
    "mb5": "dim",
    "mmaj7": "mMaj7",
    "maj6": "6",
    "2": "sus2",
    "4": "sus4",
    "11": "9sus4",
}


def triad_kind(intervals: Collection[int]) -> int:
    """MAJOR, MINOR, DIMINISHED or NO_THIRD, from semitones above the root."""
    if 4 in intervals:
        return MAJOR
    if 3 in intervals:
        return DIMINISHED if 6 in intervals and 7 not in intervals else MINOR
    return NO_THIRD


@cache
def nearest_quality(intervals: tuple[int, ...], among: tuple[str, ...] = tuple(QUALITIES)) -> str:
    """The quality with the same kind of triad that differs in the fewest notes."""
    kind = triad_kind(intervals)
    return min(
        among,
        key=lambda name: (
            triad_kind(QUALITIES[name]) != kind,
            len(set(QUALITIES[name]) ^ set(intervals)),
        ),
    )


class Chord(NamedTuple):
    root: int
    quality: str
    bass: int

    @classmethod
    def parse(cls, symbol: str) -> "Chord":
        found = re.fullmatch(rf"({NAME_PATTERN})(.{{0,20}}?)(?:/({NAME_PATTERN}))?", symbol)
        if found:
            quality = found[2]
            for pattern, replacement in _RESPELLINGS:
                quality = re.sub(pattern, replacement, quality)
            quality = _SYNONYMS.get(quality, quality)
            if quality in QUALITIES:
                return cls(pitch_class(found[1]), quality, pitch_class(found[3] or found[1]))
        raise SidemanError(f"{symbol[:40]!r} is not a chord: write it as C, F#m7, Bbmaj7 or G7/B")

    @property
    def notes(self) -> tuple[int, ...]:
        """Pitch classes, root first. A bass from outside the chord is not among them."""
        return _notes(self.root, self.quality)

    @property
    def triad(self) -> int:
        """Root and triad kind as one number, below 12 * TRIAD_KINDS."""
        return self.root * TRIAD_KINDS + triad_kind(QUALITIES[self.quality])

    def symbol(self, names: Sequence[str] = NAMES) -> str:
        slash = "" if self.bass == self.root else "/" + names[self.bass]
        return names[self.root] + self.quality + slash

    def transposed(self, semitones: int) -> "Chord":
        return Chord((self.root + semitones) % 12, self.quality, (self.bass + semitones) % 12)


@cache
def _notes(root: int, quality: str) -> tuple[int, ...]:
    return tuple((root + interval) % 12 for interval in QUALITIES[quality])
