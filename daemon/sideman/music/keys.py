"""Major and minor keys."""

import re
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.music.chords import Chord
from sideman.music.pitch import FLAT_NAMES, NAME_PATTERN, NAMES, SHARP_NAMES, pitch_class

_SCALES = [frozenset((at + step) % 12 for step in (0, 2, 4, 5, 7, 9, 11)) for at in range(12)]


class Key(NamedTuple):
    tonic: int
    minor: bool

    @classmethod
    def parse(cls, text: str) -> "Key":
        found = re.fullmatch(
            rf"({NAME_PATTERN})[ :]*(?:(m|(?i:min|minor))|M|(?i:maj|major))?", text.strip()
        )
        if not found:
            raise SidemanError(f"{text!r} is not a key: write it as Eb, F#m or 'A minor'")
        return cls(pitch_class(found[1]), found[2] is not None)

    @property
    def mode(self) -> str:
        return "minor" if self.minor else "major"

    @property
    def number(self) -> int:
        """The place in KEYS."""
        return 12 * self.minor + self.tonic

    @property
    def major_tonic(self) -> int:
        """That of the major key with the same signature."""
        return (self.tonic + 3 * self.minor) % 12

    @property
    def home(self) -> Chord:
        return Chord(self.tonic, "m" * self.minor, self.tonic)

    @property
    def note_names(self) -> tuple[str, ...]:
        """How a musician reading in this key spells the twelve pitch classes."""
        sharps = self.major_tonic * 7 % 12
        return NAMES if sharps <= 2 else SHARP_NAMES if sharps <= 6 else FLAT_NAMES

    @property
    def scale(self) -> frozenset[int]:
        return _SCALES[self.major_tonic]

    def transposed(self, semitones: int) -> "Key":
        return Key((self.tonic + semitones) % 12, self.minor)

    def __str__(self) -> str:
        return f"{self.note_names[self.tonic]} {self.mode}"


KEYS = tuple(Key(tonic, minor) for minor in (False, True) for tonic in range(12))
