"""The one beat worth playing, from the tracker's hypotheses and their tempo models."""

from typing import NamedTuple

import numpy as np

from sideman.clock import tempo
from sideman.clock.forecast import Forecast, forecast_time, trust_for
from sideman.clock.grid import GRID, step_number
from sideman.clock.hypotheses import Hypotheses
from sideman.clock.tempo import CHANCE, DRIFTING, ELASTIC, MOST_DELAY, PERIOD, STEADY, TEMPO_MODELS
from sideman.jit import jit

_SAME_TEMPO, _SAME_TIME = 0.15, 0.08  # a share; seconds
_NEGLIGIBLE = 1e-3


class Consensus(NamedTuple):
    """A coming beat. The first four fields are those of `steering.Prediction`."""

    time: float
    period: float
    spread: float
    note_chance: float
    agreement: float  # the share of the beam that expects it
    row: int  # a hypothesis that does
    beats_on: int  # from the beat in which that hypothesis has the latest onset


def same_tempo(period: float, other: float) -> bool:
    """Whether two lengths of a beat are near enough to be taken as one."""
    return abs(period / other - 1) < _SAME_TEMPO


_same_tempo = jit(same_tempo)


@jit
def pulses(rows: Hypotheses) -> np.ndarray:
    """For each hypothesis, the first row that has the same beats, whatever its bars."""
    firsts = np.empty(len(rows.meters), np.int64)
    for row in range(len(firsts)):
        first, period = 0, rows.filters[row, DRIFTING, PERIOD]
        while first < row and (
            firsts[first] != first
            or (rows.positions[first, 0] - rows.positions[row, 0]) % GRID
            or not _same_tempo(period, rows.filters[first, DRIFTING, PERIOD])
        ):
            first += 1
        firsts[row] = first
    return firsts


@jit
def _first_past(
    filtered: np.ndarray,
    timing: np.ndarray,
    forecast: Forecast,
    trust: float,
    position: int,
    after: float,
) -> tuple[int, float, float]:
    """The step to the first beat past that time, its time and its variance."""
    longest = (1 + MOST_DELAY) * filtered[PERIOD]
    step, time, variance = -3 * GRID - position % GRID, after, 0.0
    while time <= after:  # in strides that cannot overshoot, since a rest may last an hour
        step += GRID * max(int((after - time) / longest), 1)
        time, variance = tempo.expected(filtered, timing, position, step)
        by_curve, curve_variance = forecast_time(forecast, step)
        # The further ahead, the more the curve is preferred, since the filters never turn back.
        odds = trust * (1 + (step / GRID) ** 2)
        share = odds / (odds + 1 - trust)
        variance += share * (curve_variance - variance + (1 - share) * (by_curve - time) ** 2)
        time += share * (by_curve - time)
    return step, time, variance


@jit
def next_beat(
    rows: Hypotheses,
    weights: np.ndarray,
    hazards: np.ndarray,
    timing: np.ndarray,
    forecast: Forecast,
    bars: np.ndarray,
    after: float,
    steadiness: float,
) -> Consensus:
    """The most agreed-on first beat past that time. `steadiness` scales the steady model's odds."""
    size = TEMPO_MODELS * len(weights)
    odds, times, periods = np.zeros(size), np.zeros(size), np.ones(size)
    variances, notes, steps = np.zeros(size), np.zeros(size), np.zeros(size, np.int64)
    everyone = heaviest = 0.0
    for at in range(size):
        row, model = divmod(at, TEMPO_MODELS)
        weight = weights[row] * timing[row, model, CHANCE]
        weight *= steadiness if model == STEADY else 1.0
        heaviest = max(heaviest, weight)
        if weight < _NEGLIGIBLE * heaviest:
            continue
        filtered, position = rows.filters[row, model], rows.positions[row, 0]
        trust = trust_for(forecast, rows.filters[row, ELASTIC, PERIOD])
        step, times[at], variances[at] = _first_past(
            filtered, timing[row, model], forecast, trust / max(steadiness, 1), position, after
        )
        odds[at], periods[at], steps[at] = weight, filtered[PERIOD], step
        notes[at] = hazards[row, step_number(step, bars[rows.meters[row]])] if step > 0 else 0.0
        everyone += weight

    def support(first: int, at: int) -> float:
        near = abs(times[at] - times[first]) < _SAME_TIME
        return odds[at] if near and _same_tempo(periods[at], periods[first]) else 0.0

    leader, most = 0, 0.0
    for first in range(size):
        if odds[first] > everyone / (2 * size):
            total = 0.0
            for at in range(size):
                total += support(first, at)
            if total > most:
                leader, most = first, total
    late = period = variance = note = 0.0
    chief = leader  # the heaviest of those who agree
    for at in range(size):
        share, off = support(leader, at) / most, times[at] - times[leader]
        late, period = late + share * off, period + share * periods[at]
        variance, note = variance + share * (variances[at] + off**2), note + share * notes[at]
        chief = at if share * most > odds[chief] else chief
    spread, row = np.sqrt(max(variance - late**2, 0.0)), chief // TEMPO_MODELS
    beats_on = (rows.positions[row, 0] % GRID + steps[chief]) // GRID
    return Consensus(times[leader] + late, period, spread, note, most / everyone, row, beats_on)
