"""Time signatures, and what counts as a beat in each."""

import re
from functools import lru_cache
from typing import NamedTuple

from sideman.errors import SidemanError


class Meter(NamedTuple):
    """The beat is a quarter note; in 6/8 and its kin a dotted quarter; in 5/8 or 7/8 an eighth."""

    numerator: int = 4
    denominator: int = 4

    @classmethod
    def parse(cls, text: str) -> "Meter":
        found = re.fullmatch(r"\s*(\d{1,2})\s*/\s*(2|4|8|16)\s*", text)
        if not found or not 1 <= int(found[1]) <= 32:
            raise SidemanError(f"{text!r} is not a metre: write 1-32 over 2, 4, 8 or 16, as in 3/4")
        return cls(int(found[1]), int(found[2]))

    @classmethod
    def of_beats(cls, beats: int, like: "Meter") -> "Meter":
        """A metre with that many beats, each as long as a beat of `like`."""
        if like.compound:
            return cls(3 * beats, like.denominator)
        meter = cls(beats, max(like.denominator, 4))
        return cls(beats, 4) if meter.compound else meter  # 3/8 would be one beat

    @property
    def compound(self) -> bool:
        return self.denominator >= 8 and self.numerator % 3 == 0

    @property
    def beat_quarters(self) -> float:
        """The length of a beat in quarter notes."""
        return 12 / self.denominator if self.compound else min(1.0, 4 / self.denominator)

    @property
    def bar_quarters(self) -> float:
        return 4 * self.numerator / self.denominator

    @property
    @lru_cache(maxsize=256)  # noqa: B019 (a metre is a small value, asked for all the time)
    def beats(self) -> int:
        return round(self.bar_quarters / self.beat_quarters)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


def beat_strength(count: int, beats: int) -> int:
    """0 on the bar line, 1 in the middle of the bar, 2 on a weak beat. `count` is from 1."""
    return 0 if count == 1 else 1 if beats % 2 == 0 and count == beats // 2 + 1 else 2
