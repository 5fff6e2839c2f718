"""Pitch classes (0-11 from C), MIDI pitches and their names."""

import re

from sideman.errors import SidemanError

NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
SHARP_NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
FLAT_NAMES = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
NAME_PATTERN = "[A-Ga-g][#♯b♭]?"

_LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}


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
