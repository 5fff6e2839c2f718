"""The tracker's prior: the metre, tempo and place in the bar that a first note may have."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sideman.clock.grid import GRID, bar_ticks
from sideman.music.meter import Meter

_TEMPOS = np.geomspace(48, 192, 14)
# Tempos are log-normal. These are fitted to all the corpora, and then tuned on validation songs.
_USUAL_BPM, _BPM_SPREAD = 94.0, 0.32
_TRIPLE_PACE, _COMPOUND_PACE = 1.26, 0.89  # factors on the usual tempo
_TRIPLE_ODDS, _COMPOUND_ODDS = 0.22, 0.2  # against other metres
_UNTOLD_ON_BEAT, _UNTOLD_OFF_BEAT = 0.02, 0.003  # the odds of a pickup that the user did not give
_HOPELESS = 2e-3  # of the likeliest opening's weight


class Openings(NamedTuple):
    """Arrays with a row for each."""

    meters: np.ndarray  # an index into those that are tracked
    periods: np.ndarray  # seconds
    ticks: np.ndarray  # from the bar line
    weights: np.ndarray


def _odds_and_pace(meter: Meter) -> tuple[float, float]:
    if meter.compound:
        return _COMPOUND_ODDS, _COMPOUND_PACE
    return (_TRIPLE_ODDS, _TRIPLE_PACE) if meter.beats == 3 else (1.0, 1.0)


@cache
def _places(meter: Meter) -> tuple[np.ndarray, np.ndarray]:
    """Where in the bar a tune may begin, and the odds: most do within a beat of the bar line."""
    bar = bar_ticks(meter)
    ticks = np.arange(0, bar, GRID // (3 if meter.compound else 2))
    if not meter.compound:
        ticks = np.append(ticks, bar - GRID // 4)
    odds = np.select([ticks == 0, ticks % GRID == 0, ticks % 4 == 0], [2, 1, 0.6], 0.1)
    return ticks, odds * np.where((ticks < GRID) | (ticks >= bar - GRID), 4, 1)


def _joined(parts: Sequence[Openings]) -> Openings:
    return Openings(*map(np.concatenate, zip(*parts, strict=True)))


@cache
def at_any_tempo(meters: tuple[Meter, ...]) -> Openings:
    """For a player who has said nothing."""
    parts = []
    for index, meter in enumerate(meters):
        (ticks, by_place), (odds, pace) = _places(meter), _odds_and_pace(meter)
        by_tempo = np.exp(-0.5 * (np.log(_TEMPOS / (pace * _USUAL_BPM)) / _BPM_SPREAD) ** 2)
        weights = np.outer(by_tempo, odds * by_place / by_place.sum()).ravel()
        periods, ticks = (60 / _TEMPOS).repeat(len(ticks)), np.tile(ticks, len(_TEMPOS))
        parts.append(Openings(np.full(len(ticks), index), periods, ticks, weights))
    every = _joined(parts)
    return Openings(*(each[every.weights > _HOPELESS * every.weights.max()] for each in every))


def as_told(meters: Sequence[Meter], period: float, beats: float, in_force: Meter) -> Openings:
    """For a player who is said to be so many beats past a bar line, or before one if negative."""
    parts = []
    for index, meter in enumerate(meters):
        (ticks, by_place), told = _places(meter), round(beats * GRID) % bar_ticks(meter)
        apart = ticks - told
        doubt = np.select([apart % GRID == 0, apart % 4 == 0], [_UNTOLD_ON_BEAT, _UNTOLD_OFF_BEAT])
        ticks, weights = (
            np.append(told, ticks[doubt > 0]),
            np.append(1, (by_place * doubt)[doubt > 0]),
        )
        weights *= 1.0 if meter == in_force else min(_odds_and_pace(meter)[0], _TRIPLE_ODDS)
        parts.append(
            Openings(np.full(len(ticks), index), np.full(len(ticks), period), ticks, weights)
        )
    return _joined(parts)
