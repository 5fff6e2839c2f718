"""A piece's tempo map and bar lines."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from sideman.lazy import np
from sideman.music.meter import Meter

_FAR_AHEAD = 1e7  # quarter notes: the last tempo goes on this long
_LONGEST_BEAT = 4.0  # seconds


class Place(NamedTuple):
    """Where a beat lies. Both numbers are from 1; a pickup is the end of bar 1."""

    bar: int
    beat: int
    meter: Meter


@dataclass(frozen=True)
class Timeline:
    """The tempos and metres of a piece, each list starting at quarter note 0.

    A tempo is (quarter note, seconds a quarter), and a metre (quarter note, metre).
    """

    tempos: Sequence[tuple[float, float]]
    meters: Sequence[tuple[float, Meter]]
    states_meter: bool = True  # False where a file has no time signature, and 4/4 is assumed

    @property
    def main_meter(self) -> Meter:
        """The metre after any pickup."""
        return next(place.meter for _, place in self.beats() if place.bar == 2)

    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        """The tempo map as arrays of quarter notes and of seconds, for `np.interp`."""
        starts, lengths = np.array(self.tempos).T
        quarters = np.append(starts, starts[-1] + _FAR_AHEAD)
        return quarters, np.append(0, np.cumsum(np.diff(quarters) * lengths))

    def ticks_at(self, times: Iterable[float], ticks: int) -> list[int]:
        """The nearest tick to each time in seconds, with so many ticks to a quarter note."""
        spans = ((end - start) * length for (start, length), (end, _) in pairwise(self.tempos))
        starts = [0.0, *accumulate(spans)]
        lines = [(0.0, 0.0)]  # of the tick against the time: before the first tempo, and in each
        for (quarter, length), start in zip(self.tempos, starts, strict=True):
            lines.append((ticks * (quarter - start / length), ticks / length))
        return [
            round(offset + slope * time)
            for time in times
            for offset, slope in [lines[bisect(starts, time)]]
        ]

    def beats(self) -> Iterator[tuple[float, Place]]:
        """Every beat, without end, as its quarter note and its place."""
        bar = 0
        for index, (start, meter) in enumerate(self.meters):
            end, following = [*self.meters[index + 1 : index + 2], (math.inf, meter)][0]
            if index == 0 and end - start <= meter.bar_quarters < following.bar_quarters:
                # A short first bar is a pickup, so its beats count back from the bar line.
                meter, start = following, end - following.bar_quarters
            elif meter.bar_quarters == 1 and end - start > 1:
                meter = Meter()  # programs write 1/4 throughout when they know no metre
            while start < end - 1e-6:
                bar += 1
                for count in range(meter.beats):
                    quarter = start + count * meter.beat_quarters
                    if -1e-6 < quarter < end - 1e-6:
                        yield quarter, Place(bar, count + 1, meter)
                start += meter.bar_quarters

    @classmethod
    def through(cls, beats: Sequence[tuple[float, Place]], bpm: float) -> Timeline:
        """The timeline whose beats and bar lines fall on these (seconds, place).

        `bpm` fills any time before and between them in which there were no beats.
        """
        grid: list[tuple[float, bool, Meter]] = []
        last, place = 0.0, Place(1, 1, Meter())
        for time, place in beats:
            # Where the band was not playing, beats near the usual tempo fill the time.
            spare = max(round((time - last) * bpm / 60), 1)
            if time - last > (_LONGEST_BEAT if grid else 1e-3):
                for each in range(1 if grid else 0, spare):
                    opens_bar = (spare - each - (place.beat - 1)) % place.meter.beats == 0
                    grid.append((last + (time - last) * each / spare, opens_bar, place.meter))
            grid.append((time, place.beat == 1, place.meter))
            last = time
        if len(grid) < 2:
            return cls([(0, 60 / bpm / place.meter.beat_quarters)], [(0, place.meter)])
        tempos: list[tuple[float, float]] = []
        lines, quarter = {0.0: place.meter}, 0.0
        for (time, opens_bar, meter), (following, _, _) in pairwise(grid):
            length = (following - time) / meter.beat_quarters
            if not tempos or abs(length - tempos[-1][1]) > 1e-9:
                tempos.append((quarter, length))
            if opens_bar:
                lines[quarter] = meter
            quarter += meter.beat_quarters
        return cls(tempos, list(_signatures(lines)))


def _signatures(lines: dict[float, Meter]) -> Iterator[tuple[float, Meter]]:
    """Time signatures for these bar lines: a bar of another length gets its own."""
    written = None
    for (start, meter), end in zip(lines.items(), [*list(lines)[1:], None], strict=True):
        if end is not None and abs(end - start - meter.bar_quarters) > 1e-6:
            meter = Meter(min(round((end - start) * meter.denominator / 4), 255), meter.denominator)
        if meter != written:
            yield start, meter
        written = meter
