"""The lead sheet that every corpus is read into."""

import zlib
from bisect import bisect
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman.music.timeline import Place

Change = tuple[float, Chord | None]


@dataclass(frozen=True)
class LeadSheet:
    """A melody and its chords. Time is in beats from the first bar line."""

    name: str
    tune: str  # versions of one tune share this, and so fall in the same split
    bars: list[Meter]
    notes: np.ndarray  # rows of (on, off, pitch), one at a time
    changes: list[Change]
    bpm: float

    @property
    def split(self) -> str:
        return split_of(self.tune)

    def places(self) -> list[Place]:
        return [
            Place(number, count + 1, bar)
            for number, bar in enumerate(self.bars, 1)
            for count in range(bar.beats)
        ]

    @cached_property
    def grid(self) -> np.ndarray:
        """Rows of (count, beats in the bar, compound), one a beat."""
        rows = {
            bar: [(count + 1, bar.beats, bar.compound) for count in range(bar.beats)]
            for bar in set(self.bars)
        }
        return np.array([row for bar in self.bars for row in rows[bar]])

    @cached_property
    def bar_lines(self) -> list[int]:
        """The beat on which each bar starts, and then the end."""
        return [0, *accumulate(bar.beats for bar in self.bars)]

    @property
    def first_bar(self) -> int:
        """The bar in which the tune begins, from 0. A pickup does not count."""
        return bisect(self.bar_lines, self.notes[0, 0] + self.bars[0].beats / 2) - 1

    def chords_at(self, times: np.ndarray) -> list[Chord | None]:
        return chords_at(self.changes, times + 1e-6)

    @cached_property
    def beat_chords(self) -> list[Chord | None]:
        """The chord that fills most of each beat."""
        return self.chords_at(np.arange(len(self.grid)) + 0.4)


def chords_at(changes: Sequence[Change], times: np.ndarray) -> list[Chord | None]:
    """The chord that began last before each time."""
    chords = [None, *(chord for _, chord in changes)]
    return [chords[index] for index in np.searchsorted([start for start, _ in changes], times)]


def split_of(tune: str) -> str:
    share = zlib.crc32(tune.encode()) % 10
    return "test" if share == 0 else "validation" if share == 1 else "train"


def tune_name(title: str) -> str:
    """A title reduced so that its spellings in different corpora agree."""
    words = "".join(c if c.isalnum() else " " for c in title.lower().replace("'", "")).split()
    return "".join(word for word in words if word not in ("the", "a") and not word.isdigit())


def top_line(notes: Iterable[Sequence[float]]) -> np.ndarray:
    """One note at a time: the highest at each onset, cut off by the next."""
    highest = {note[0]: note for note in sorted(notes, key=lambda note: (note[0], note[2]))}
    line = np.array(list(highest.values()), float).reshape(-1, 3)
    line[:-1, 1] = np.minimum(line[:-1, 1], line[1:, 0])
    return line


class BarMap:
    """Bars from the bar lines of a score, and a map from its quarter notes to beats."""

    def __init__(self, lines: Sequence[float], signatures: Sequence[tuple[float, Meter]]) -> None:
        self.bars: list[Meter] = []
        self._quarters: list[float] = []
        spans, starts = deque(pairwise(sorted(set(lines)))), [at for at, _ in signatures]
        while spans:
            start, end = spans.popleft()
            meter = signatures[max(bisect(starts, start + 0.01) - 1, 0)][1]
            if not self.bars and end - start < meter.bar_quarters:
                start = end - meter.bar_quarters  # a pickup
            while spans and spans[0][1] - start <= meter.bar_quarters + 0.01:
                end = spans.popleft()[1]  # a bar split by a repeat sign
            beats = (end - start) / meter.beat_quarters
            if not spans:
                beats = max(beats, meter.beats)
            if abs(beats - round(beats)) > 0.02 or not 1 <= round(beats) <= 8:
                break  # the score loses its beat here, so the rest is left out
            if round(beats) != meter.beats:
                meter = Meter(3 * round(beats), 8) if meter.compound else Meter(round(beats), 4)
            self.bars.append(meter)
            step = max(end - start, meter.bar_quarters * (not spans)) / meter.beats
            self._quarters[-1:] = [start + beat * step for beat in range(meter.beats + 1)]

    def beats(self, quarters: np.ndarray) -> np.ndarray:
        return np.interp(quarters, self._quarters, range(len(self._quarters))).round(4)

    def notes(self, notes: np.ndarray) -> np.ndarray:
        """Rows that start with (on, off), moved from quarter notes to beats."""
        moved = np.column_stack([self.beats(notes[:, :2]), notes[:, 2:]])
        return moved[moved[:, 1] > moved[:, 0]]
