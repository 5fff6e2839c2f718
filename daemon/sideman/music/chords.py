"""Chords, their symbols and the triads they reduce to."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from sideman.errors import SidemanError
from sideman.music.pitch import (
    PLAIN_SPELLINGS,
    Interval,
    nearest_spelling,
    note_name,
    spelling_of,
    spelt_class,
    without_doubles,
)
from sideman.music.qualities import QUALITIES as QUALITIES
from sideman.music.qualities import quality_of

if TYPE_CHECKING:
    from sideman.music.keys import Key

MAJOR, MINOR, DIMINISHED, NO_THIRD = range(4)
TRIAD_KINDS = 4

_LONGEST_SYMBOL = 48
_PLAIN_SIGNS = str.maketrans(
    {"♭": "b", "♯": "#", "𝄫": "bb", "𝄪": "##", "♮": "", "º": "°", "˚": "°", "⌀": "ø", "∅": "ø"}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
)
# In `Bbb5` and `F##9` the second accidental belongs to the number.
_NOTE = r"[A-Ha-h](?:(?:##|bb)(?![569]|1[13])|[#b])?"
_GERMAN_NOTE = rf"(?:[A-Ha-h]is|[BCDFGbcdfg]es|[AEae]s(?!us)|{_NOTE})"
_SYMBOL, _GERMAN_SYMBOL = (rf"({note})(.*?)(?:/({note}))?" for note in (_NOTE, _GERMAN_NOTE))
# How many fifths above its root the middle of each kind of triad lies.
_TRIAD_CENTRES = {MAJOR: 5 / 3, MINOR: -2 / 3, DIMINISHED: -3, NO_THIRD: 2 / 3}


def triad_kind(intervals: Collection[int]) -> int:
    """MAJOR, MINOR, DIMINISHED or NO_THIRD, from semitones above the root."""
    if 4 in intervals:
        return MAJOR
    if 3 in intervals:
        return DIMINISHED if 6 in intervals and 7 not in intervals else MINOR
    return NO_THIRD


@lru_cache(maxsize=4096)
def _kind_of(quality: str) -> int:
    return triad_kind(QUALITIES[quality])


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


class ChordSpelling(NamedTuple):
    """How a chord is written. The root and the bass are spellings, as in `pitch`."""

    root: int
    suffix: str
    bass: int


class Chord(NamedTuple):
    """A root and a bass, as pitch classes, and a quality.

    A chord that was read from a symbol also remembers how it was written. Equality and hashing
    ignore that: `Db` equals `C#`, and `C-7` equals `Cm7`.
    """

    root: int
    quality: str
    bass: int

    @staticmethod
    def parse(symbol: str, *, german: bool = False) -> "Chord":
        """The chord that a symbol names. H is always B natural.

        With `german`, B is B flat, Fis and Es are notes, and a small letter means minor.
        """
        if chord := _read(symbol[: _LONGEST_SYMBOL + 1], german):
            return chord
        raise SidemanError(f"{symbol[:40]!r} is not a chord: write it as C, F#m7, Bbmaj7 or G7/B")

    @property
    def intervals(self) -> tuple[int, ...]:
        """Semitones above the root: the root, third, fifth and seventh, then the rest."""
        return QUALITIES[self.quality]

    @property
    def notes(self) -> tuple[int, ...]:
        """Pitch classes, in the order of `intervals`. A bass from outside is not among them."""
        return _notes(self.root, self.quality)

    @property
    def triad(self) -> int:
        """Root and triad kind as one number, below 12 * TRIAD_KINDS."""
        return self.root * TRIAD_KINDS + _kind_of(self.quality)

    @property
    def written(self) -> ChordSpelling | None:
        """How the chord was written, if it was."""
        return getattr(self, "_written", None)

    def spelling(self, key: "Key | None" = None) -> ChordSpelling:
        """As it was written, or else as a musician would write it in that key."""
        return self.written or _spelling_in(self, key.centre if key else 2)

    def symbol(self, key: "Key | None" = None) -> str:
        """The text of `spelling`, such as `F#m7/A`."""
        root, suffix, bass = self.spelling(key)
        return note_name(root) + suffix + ("" if self.bass == self.root else "/" + note_name(bass))

    def spelt(self, key: "Key | None") -> "Chord":
        """The same chord, which keeps from now on the spelling that it has in that key."""
        return _with_spelling(self.quality, self.spelling(key))

    def standardised(self) -> "Chord":
        """The same chord with the usual suffix: `Db^7` becomes `Dbmaj7`."""
        written = self.written
        if not written or "alt" in written.suffix:  # no one set of notes says as much
            return self
        return _with_spelling(self.quality, written._replace(suffix=self.quality))

    def transposed(self, by: int | Interval) -> "Chord":
        """Moved by an interval, with its spelling; or by semitones, leaving that to the key."""
        if isinstance(by, Interval):
            if written := self.written:
                root, bass = (
                    without_doubles(at + by.fifths) for at in (written.root, written.bass)
                )
                return _with_spelling(self.quality, ChordSpelling(root, written.suffix, bass))
            by = by.semitones
        return Chord((self.root + by) % 12, self.quality, (self.bass + by) % 12) if by else self


class _WrittenChord(Chord):
    """Holds the spelling outside the tuple, so that comparing and hashing stay the tuple's."""

    _written: ChordSpelling


def is_chord(symbol: str, *, german: bool = False) -> bool:
    return _read(symbol[: _LONGEST_SYMBOL + 1], german) is not None


def is_no_chord(symbol: str) -> bool:
    """Whether the symbol is N.C., in any of its forms."""
    return symbol.strip("()").upper().replace(".", "").replace("/", "") == "NC"


def uses_german_names(symbols: Iterable[str]) -> bool:
    """Whether a sheet with these symbols writes H for B, and so B for B flat."""
    return any(re.search(r"(^|/)[Hh]", each) and is_chord(each, german=True) for each in symbols)


def _with_spelling(quality: str, spelling: ChordSpelling) -> Chord:
    chord = _WrittenChord(spelt_class(spelling.root), quality, spelt_class(spelling.bass))
    chord._written = spelling
    return chord


def _note_spelling(name: str, german: bool) -> int:
    letter, signs = name[0].upper(), name[1:]
    sharps = {"is": 1, "es": -1, "s": -1}.get(signs, signs.count("#") - signs.count("b"))
    if german and letter == "B" and not signs:
        sharps = -1
    return spelling_of("B" if letter == "H" else letter, sharps)


@lru_cache(maxsize=8192)
def _read(symbol: str, german: bool) -> Chord | None:
    plain = unicodedata.normalize("NFKC", symbol.translate(_PLAIN_SIGNS)).strip()
    if plain.startswith("(") and plain.endswith(")"):  # an optional chord
        plain = plain[1:-1]
    found = re.fullmatch(_GERMAN_SYMBOL if german else _SYMBOL, plain)
    if not found or len(symbol) > _LONGEST_SYMBOL:
        return None
    root, suffix, bass = found[1], found[2].replace(" ", ""), found[3] or found[1]
    if german and root[0].islower() and not suffix.startswith(("mi", "-")):
        suffix = suffix if re.match(r"m(?!aj)|dim", suffix) else "m" + suffix
    try:
        quality = quality_of(suffix)
    except ValueError:
        return None
    if suffix.startswith(("b", "#")):  # it would join the root, once that is transposed
        suffix = f"({suffix})"
    spelling = ChordSpelling(_note_spelling(root, german), suffix, _note_spelling(bass, german))
    return _with_spelling(quality, spelling)


@lru_cache(maxsize=8192)
def _spelling_in(chord: Chord, centre: float) -> ChordSpelling:
    """The root that puts the triad nearest to the key's centre, and the bass by its interval."""
    kind = triad_kind(chord.intervals)
    root = nearest_spelling(chord.root, centre - _TRIAD_CENTRES[kind])
    if root not in PLAIN_SPELLINGS and abs(root - centre) > 3.5:  # Cb or E# only in their own keys
        root = nearest_spelling(chord.root, 2)
    above = (chord.bass - chord.root) % 12
    if above in chord.intervals:
        raised_fifth = above == 8 and 7 not in chord.intervals
        bass = nearest_spelling(chord.bass, root + (8 if raised_fifth else -0.5))
    else:
        bass = nearest_spelling(chord.bass, (centre + root + 1) / 2)
    return ChordSpelling(root, chord.quality, without_doubles(bass))


@cache
def _notes(root: int, quality: str) -> tuple[int, ...]:
    return tuple((root + interval) % 12 for interval in QUALITIES[quality])
