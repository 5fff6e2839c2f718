"""A voice's times as note values that can be printed: dots, ties, triplets and beams.

Time is in whole divisions of a quarter note, from the bar line.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sideman.music.meter import Meter

QUARTER = 48  # divisions
_TYPES = {384: "breve", 192: "whole", 96: "half", 48: "quarter", 24: "eighth", 12: "16th"}
_TYPES |= {6: "32nd", 3: "64th"}
_DOTTED = {3 * length // 2: name for length, name in _TYPES.items() if length > 3}
_VALUES = sorted({*_TYPES, *_DOTTED}, reverse=True)
_DUPLE, _TRIPLE = 3, 4  # the finest step of each kind


class Value(NamedTuple):
    """One printed note or rest. `triplet` is the span of its bracket, if it has one."""

    start: int
    end: int
    triplet: tuple[int, int] | None

    @property
    def printed(self) -> int:
        return (self.end - self.start) * 3 // 2 if self.triplet else self.end - self.start

    @property
    def type(self) -> str:
        return _TYPES.get(self.printed) or _DOTTED[self.printed]

    @property
    def is_dotted(self) -> bool:
        return self.printed in _DOTTED


class Rhythm:
    """Divides each quarter note of a bar in two or in three, whichever suits these times."""

    def __init__(self, times: Sequence[float], meter: Meter) -> None:
        self._beat = round(meter.beat_quarters * QUARTER)
        has_halves = meter.beats % 2 == 0 and meter.beats > 2
        self._middle = self._beat * meter.beats // 2 if has_halves else 0  # no note may hide it
        self._compound = meter.compound
        inside: dict[int, list[float]] = {}
        for time in times:
            inside.setdefault(int(time // QUARTER) * QUARTER, []).append(time)
        thirds = {
            start
            for start, some in inside.items()
            if _error(some, _TRIPLE) < _error(some, _DUPLE) - 0.1
            and start + QUARTER <= meter.bar_quarters * QUARTER
        }
        self._triplets = {start: (start, start + QUARTER) for start in thirds}
        for start in thirds:  # three quarter notes in the time of two
            both = [*inside[start], *inside.get(start + QUARTER, ())]
            is_even = start % (2 * QUARTER) == 0 and start + QUARTER in thirds
            if is_even and all(round(time - start) % (2 * QUARTER // 3) == 0 for time in both):
                span = start, start + 2 * QUARTER
                self._triplets |= {start: span, start + QUARTER: span}

    def snapped(self, time: float) -> int:
        step = _TRIPLE if self._triplet_at(time) else _DUPLE
        return round(time / step) * step

    def values(self, start: int, end: int) -> Iterator[Value]:
        """The values to tie together for a note between two snapped times."""
        edges = {edge for span in self._triplets.values() for edge in span if start < edge < end}
        for first, last in pairwise(sorted({start, *edges, end})):
            triplet = self._triplet_at(first)
            while first < last:
                if triplet:
                    fitting = (2 * each // 3 for each in _VALUES if each % 6 == 0)
                    length = next(each for each in fitting if each <= last - first)
                else:
                    length = next(each for each in _VALUES if self._may_stand(first, each, last))
                yield Value(first, first + length, triplet)
                first += length

    def beam_group(self, value: Value) -> int | None:
        """Neighbours with the same number share a beam. Longer notes have none."""
        beat = max(self._beat, QUARTER)
        fits = value.printed < QUARTER and value.start // beat == (value.end - 1) // beat
        return value.start // beat if fits else None

    def _triplet_at(self, time: float) -> tuple[int, int] | None:
        return self._triplets.get(int(time // QUARTER) * QUARTER)

    def _may_stand(self, start: int, length: int, limit: int) -> bool:
        """Whether that value can start there without hiding the beat from the reader."""
        end, beat = start + length, self._beat
        if end > limit:
            return False
        if start // beat == (end - 1) // beat:
            return True
        if self._compound:
            return start % beat == 0 and length % beat == 0
        if start % beat == 0:
            return length % (beat // 2) == 0 and (end % beat == 0 or not start < self._middle < end)
        is_syncopation = start % (beat // 2) == 0 and length in (beat, 3 * beat // 2)
        return is_syncopation and not start < self._middle < end


def _error(times: Sequence[float], step: int) -> float:
    return sum(abs(time - round(time / step) * step) for time in times)
