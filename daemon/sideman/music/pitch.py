"""Pitch classes (0-11 from C), MIDI pitches, their names, and intervals.

A *spelling* tells C# from Db. It counts fifths up from C: G is 1, F# is 6, F is -1 and Db is -5.
"""

import re
from typing import NamedTuple

from sideman.errors import SidemanError

NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
NAME_PATTERN = "[A-Ga-g][#♯b♭]?"

_LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}
_BY_FIFTHS = "FCGDAEB"
PLAIN_SPELLINGS = range(-6, 11)  # Gb to A#: no Cb, E# or double accidental


class Interval(NamedTuple):
    """A distance that keeps spelling: a major third up is 4 semitones, and 4 fifths."""

    semitones: int
    fifths: int


def spelling_of(letter: str, sharps: int = 0) -> int:
    """The spelling of a letter from A to G with that many sharps; flats are negative."""
    return _BY_FIFTHS.index(letter.upper()) - 1 + 7 * sharps


def letter_and_sharps(spelling: int) -> tuple[str, int]:
    sharps, letter = divmod(spelling + 1, 7)
    return _BY_FIFTHS[letter], sharps


def sharps_in_signature(letter: str, signature: int) -> int:
    """The sharps that a key signature of so many gives a letter. Flats are negative in both."""
    return (signature + 5 - spelling_of(letter)) // 7


def note_name(spelling: int) -> str:
    letter, sharps = letter_and_sharps(spelling)
    return letter + ("#" * sharps if sharps > 0 else "b" * -sharps)


def spelt_class(spelling: int) -> int:
    """The pitch class of a spelling."""
    return spelling * 7 % 12


def nearest_spelling(pitch: int, centre: float) -> int:
    """The spelling of a pitch or pitch class that is the fewest fifths from `centre`."""
    spelling = pitch * 7 % 12
    return spelling + 12 * round((centre - spelling) / 12)


def without_doubles(spelling: int) -> int:
    """The same pitch class with one accidental at most: F## becomes G."""
    if abs(letter_and_sharps(spelling)[1]) <= 1:
        return spelling
    return nearest_spelling(spelt_class(spelling), 5 if spelling > 0 else -1)


def _semitones_above_c(name: str) -> int:
    return _LETTERS[name[0].upper()] + _ACCIDENTALS[name[1:]]


def pitch_class(name: str) -> int:
    """The pitch class of a name that matches NAME_PATTERN."""
    return _semitones_above_c(name) % 12


def parse_pitch(text: str) -> int:
    """A MIDI pitch from a number or a name such as F#3, where C4 is middle C."""
    named = re.fullmatch(rf"({NAME_PATTERN})(-?\d)", text)
    if named:
        pitch = _semitones_above_c(named[1]) + 12 * (int(named[2]) + 1)
    else:
        pitch = int(text) if re.fullmatch(r"\d{1,3}", text) else -1
    if not 0 <= pitch <= 127:
        raise SidemanError(f"{text!r} is not a note: give 0-127 or a name such as F#3")
    return pitch


def nearest_pitch(wanted_class: int, around: int) -> int:
    """The pitch of that class closest to `around`."""
    return around + (wanted_class - around + 6) % 12 - 6


def folded(pitch: int, low: int, high: int) -> int:
    """The pitch moved by as few octaves as will put it in a range at least an octave wide."""
    while not low <= pitch <= high:
        pitch += 12 if pitch < low else -12
    return pitch
