"""A MIDI file's note times, rounded to those that a score would have. Time is in quarter notes.

Programs end each note a little early, and a player is never quite on the beat. Left as they are,
such times make a chart or a lead sheet that nobody can read.
"""

import math
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from itertools import groupby

import numpy as np

TOGETHER = 0.07  # notes that start this close are one chord

_FINEST = 48  # places in a quarter note
_EXACT = 0.005  # a time this near a place was not played by hand
_MOST = 0.8  # the share of exact times that shows a program to have written them
_FEWEST_ONSETS = 17  # from which it can be told that they keep to no beat
_STEADY = 0.35  # the least mean cosine of the onsets' phases in a grid that they keep to
_EARLY = 0.15  # by which a note may be ahead of its beat
_SHORTEST_REST = 0.2
_OVERLAP = 0.06  # by which a note may be held past its written end
# The ways to divide a quarter note, with what each costs in error: the plainer ones win.
_DIVISIONS = {1: 0.0, 2: 0.01, 4: 0.05, 3: 0.08, 6: 0.2, 8: 0.25}
_COMPOUND_DIVISIONS = {parts: cost for parts, cost in _DIVISIONS.items() if parts % 3}


class Timing(Enum):
    """How a file's notes lie on its own beat."""

    WRITTEN = auto()  # exactly
    PLAYED = auto()  # nearly, as to a click
    FREE = auto()  # not at all


def timing_of(onsets: np.ndarray) -> Timing:
    """The timing of all a file's onsets."""
    if np.mean(_is_exact(onsets, _FINEST // 2)) >= _MOST:
        return Timing.WRITTEN
    steadiness = max(np.cos(2 * np.pi * parts * onsets).mean() for parts in (1, 2, 3, 4))
    is_free = len(onsets) >= _FEWEST_ONSETS and steadiness < _STEADY
    return Timing.FREE if is_free else Timing.PLAYED


def as_written(times: np.ndarray, timing: Timing, *, compound: bool) -> np.ndarray:
    """One voice's times [note, (on, off)], which are in order of onset, as they are written."""
    starts, ends = times.T
    if timing is Timing.PLAYED:
        starts = _rounded_starts(starts, _COMPOUND_DIVISIONS if compound else _DIVISIONS)
    starts = _on_grid(starts, _FINEST)
    ends = _on_grid(ends if timing is Timing.FREE else _rounded_ends(starts, ends), _FINEST)
    return np.column_stack([starts, np.maximum(ends, starts + 2 / _FINEST)])


def _on_grid(times: np.ndarray, parts: int) -> np.ndarray:
    return np.round(times * parts) / parts


def _is_exact(times: np.ndarray, parts: int) -> np.ndarray:
    return np.asarray(abs(times - _on_grid(times, parts)) < _EXACT)


def on_plainest_grid(onsets: Iterable[float], divisions: Mapping[int, float]) -> list[float]:
    """Onsets in order, with each beat's on the grid that fits them best and keeps them apart.

    `divisions` has the numbers of parts that a beat may have, and what each costs in error.
    """
    rounded: list[float] = []
    for _, in_beat in groupby(onsets, lambda onset: math.floor(onset + _EARLY)):
        times = list(in_beat)
        costs = {parts: cost + _misfit(times, parts) for parts, cost in divisions.items()}
        parts = min(costs, key=costs.__getitem__)
        rounded += (round(time * parts) / parts for time in times)
    return rounded


def _misfit(onsets: list[float], parts: int) -> float:
    """The summed error of rounding to that grid, and 1 for each onset that merges with another."""
    places = [round(onset * parts) for onset in onsets]
    error = sum(abs(onset - at / parts) for onset, at in zip(onsets, places, strict=True))
    return error + len(places) - len(set(places))


def _rounded_starts(starts: np.ndarray, divisions: Mapping[int, float]) -> np.ndarray:
    """The onsets on their plainest grids, with the notes of a chord kept together."""
    opens_chord = np.diff(starts, prepend=-np.inf) > TOGETHER
    rounded = on_plainest_grid(starts[opens_chord].tolist(), divisions)
    return np.array(rounded)[opens_chord.cumsum() - 1]


def _rounded_ends(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each end put off to the next onset or plain place, unless they are on such already."""
    if np.mean(_is_exact(ends, 8) | _is_exact(ends, 6)) >= _MOST:
        return ends
    lengths = ends - starts
    step = np.select([lengths > 2 + _OVERLAP, lengths > 0.5 + _OVERLAP], [1.0, 0.5], 0.25)
    earliest = np.maximum(ends - _OVERLAP, starts + _EXACT)
    onsets = np.append(np.unique(starts), np.inf)
    following = onsets[np.searchsorted(onsets, earliest)]
    plain = np.ceil(earliest / step) * step
    return np.where(following - plain < _SHORTEST_REST, following, plain)
