"""Chords written as degrees of a key: Nashville numbers and Roman numerals."""

import re

from sideman.music.chords import Chord, is_chord
from sideman.music.keys import Key
from sideman.music.pitch import note_name, without_doubles

_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII")
_MAJOR_SCALE = (0, 2, 4, -1, 1, 3, 5)  # in fifths above the tonic
_DEGREE = r"[b#♭♯]?(?:[1-7]|VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_SYMBOL = re.compile(rf"({_DEGREE})(.{{0,40}}?)(?:/({_DEGREE}))?")
# Figured bass: the suffix that it stands for, and the chord tone in the bass. A lone 6 is a sixth.
_FIGURES = {"64": ("", 2), "65": ("7", 1), "43": ("7", 2), "42": ("7", 3)}


def numeral_chord(symbol: str, key: Key) -> Chord | None:
    """The chord that `6m`, `b7`, `5/7`, `ii7` or `V7/V` means in a key, if it means one."""
    found = _SYMBOL.fullmatch(symbol)
    if not found:
        return None
    degree, suffix, below = found.groups()
    if below and degree in ("V", "vii") and not below[-1].isdigit():  # a secondary dominant
        key, below = Key.spelt(_spelling(below, key), minor=below.islower()), None
    is_roman, inversion = not degree[-1].isdigit(), 0
    if is_roman and suffix[-2:] in _FIGURES:
        seventh, inversion = _FIGURES[suffix[-2:]]
        suffix = suffix[:-2] + seventh
    if is_roman and degree.islower() and not re.match(r"m(?!aj)|dim|[-o°øh]", suffix):
        suffix = "m" + suffix
    if suffix.startswith(("b", "#")):
        suffix = f"({suffix})"
    letters = note_name(_spelling(degree, key)) + suffix
    if below:
        letters += "/" + note_name(_spelling(below, key))
    if not is_chord(letters):
        return None
    chord = Chord.parse(letters)
    if inversion >= len(chord.notes):
        return None
    return chord._replace(bass=chord.notes[inversion]).spelt(key) if inversion else chord


def _spelling(degree: str, key: Key) -> int:
    """Numbers count up the major scale. In a minor key, III, VI and VII are that key's own."""
    plain = degree.lstrip("b#♭♯")
    step = int(plain) - 1 if plain.isdigit() else _NUMERALS.index(plain.upper())
    sharps = 0
    if degree[0] in "#♯":
        sharps = 1
    elif degree[0] in "b♭" or (key.minor and plain in ("III", "iii", "VI", "VII")):
        sharps = -1
    return without_doubles(key.tonic_spelling + _MAJOR_SCALE[step] + 7 * sharps)
