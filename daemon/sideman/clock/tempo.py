"""Three tempo models, which predict when a player will reach a position.

Each is a Kalman filter over the time of the latest onset and the length of a beat. The first
expects a steady beat, the second a drifting tempo, and the third a player who takes time and then
goes on as before. The network weighs them, and adds a delay and a variance to each.
"""

from typing import Any

import numpy as np

from sideman.clock.grid import GRID
from sideman.jit import jit

STEADY, DRIFTING, ELASTIC = range(3)
TEMPO_MODELS = 3
# Columns of a filter: the latest onset's time, a beat's length, and their covariance.
FILTER = 5
TIME, PERIOD, _TT, _TP, _PP = range(FILTER)
# The network's cues: each model's error before the onset and after it, and then four more.
_ERRORS, _RESIDUALS = 0, TEMPO_MODELS
_STEADY_PACE, _DRIFTING_PACE, _PACE_DOUBT, _PACE, TEMPO_CUES = range(
    2 * TEMPO_MODELS, 2 * TEMPO_MODELS + 5
)

# What a step covers: itself, its share of each coming beat, and its length squared.
SPANS = 8
# Columns of the network's `timing`: a model's probability; by span, a delay in beats; a variance.
CHANCE, DELAYS, VARIANCES, TIMING = 0, 1, 1 + SPANS, 1 + 2 * SPANS
MOST_DELAY = 0.4  # beats in a beat, so that time runs forwards

_JITTER = 0.016  # seconds, of one onset
_STRETCH = (0.0004, 0.008, 0.06)  # beats that slip in a beat
_DRIFT = (0.0002, 0.014, 0.006)  # the share by which the tempo moves in a beat
_FIRST_SPREAD = 0.05  # of the tempo
_AFTER_PAUSE = 0.5  # seconds of doubt about the time, so that the next onset alone sets it
_ASTRAY = 0.06  # seconds by which the steady filter may be left behind


def new_filters(time: float, periods: np.ndarray) -> np.ndarray:
    """Filters [period, tempo model, column] for a first onset. All times are in seconds."""
    filters = np.zeros((len(periods), TEMPO_MODELS, FILTER))
    filters[..., TIME], filters[..., PERIOD] = time, periods[:, None]
    filters[..., _TT], filters[..., _PP] = _JITTER**2, (_FIRST_SPREAD * periods[:, None]) ** 2
    return filters


@jit
def advance(
    before: np.ndarray, step: int, time: float, after: np.ndarray, cues: np.ndarray
) -> None:
    """Fill the filters `after` and their `cues`, for an onset `step` ticks on from `before`.

    An ornament, whose step is 0, moves nothing.
    """
    span = step / GRID
    for model in range(TEMPO_MODELS):
        was, now = before[model], after[model]
        scale = span * was[PERIOD] ** 2
        drift = scale * _DRIFT[model] ** 2
        tt = was[_TT] + 2 * span * was[_TP] + span**2 * (was[_PP] + drift / 3)
        tt += scale * _STRETCH[model] ** 2
        tp, pp = was[_TP] + span * (was[_PP] + drift / 2), was[_PP] + drift
        error, gain = time - was[TIME] - span * was[PERIOD], (step > 0) / (tt + _JITTER**2)
        now[TIME] = time - error * (1 - gain * tt)
        now[PERIOD] = min(max(was[PERIOD] + error * gain * tp, 0.14), 3.2)
        now[_TT], now[_TP], now[_PP] = tt - gain * tt**2, tp - gain * tt * tp, pp - gain * tp**2
        cues[_ERRORS + model] = np.arcsinh(error / 0.03) / 2 * (step > 0)
    if abs(after[STEADY, TIME] - after[DRIFTING, TIME]) > _ASTRAY:
        for column in range(FILTER):
            after[STEADY, column] = after[DRIFTING, column]
    usual = after[ELASTIC, PERIOD]
    for model in range(TEMPO_MODELS):
        cues[_RESIDUALS + model] = np.arcsinh((time - after[model, TIME]) / 0.02)
    cues[_STEADY_PACE] = 20 * np.log(after[STEADY, PERIOD] / usual)
    cues[_DRIFTING_PACE] = 20 * np.log(after[DRIFTING, PERIOD] / usual)
    cues[_PACE_DOUBT] = np.log(after[STEADY, _PP] / usual**2) / 4 + 2.5
    cues[_PACE] = np.log(usual / 0.65) * 2


@jit
def resumed(filters: np.ndarray, step: int, time: float, period: float) -> np.ndarray:
    """The filters moved so that an onset `step` ticks on is due then, at so many seconds a beat."""
    moved = filters.copy()
    for filtered in moved:
        filtered[PERIOD] = period
        filtered[TIME] = time - filtered[PERIOD] * step / GRID
        filtered[_TT], filtered[_TP] = _AFTER_PAUSE**2, 0.0
        filtered[_PP] = max(filtered[_PP], (_FIRST_SPREAD * filtered[PERIOD] / 2) ** 2)
    return moved


@jit
def span_size(position: int, step: int, span: int) -> float:
    """How much of one of the `SPANS` a step from that position covers."""
    if span == 0:
        return 1.0
    if span == SPANS - 1:
        return (step / GRID) ** 2
    start = position % GRID
    end = start + step if span == SPANS - 2 else min(start + step, span * GRID)
    return max(end - max(start, (span - 1) * GRID), 0) / GRID


@jit
def expected(
    filtered: np.ndarray, timing: np.ndarray, position: int, step: int
) -> tuple[float, float]:
    """The time in seconds of an onset `step` ticks on, and its variance, by one tempo model."""
    beats, variance = step / GRID, 0.0
    for span in range(SPANS):
        size = span_size(position, step, span)
        beats += size * timing[DELAYS + span]
        variance += size * timing[VARIANCES + span]
    return filtered[TIME] + beats * filtered[PERIOD], variance * filtered[PERIOD] ** 2


def student(error: Any, variance: Any) -> Any:
    """The density of Student's t with five degrees of freedom, for numbers or tensors."""
    return 0.3796 / ((1 + error**2 / (5 * variance)) ** 3 * variance**0.5)


student_density = jit(student)


@jit
def density(
    filters: np.ndarray, timing: np.ndarray, position: int, step: int, time: float
) -> float:
    """The probability density, per second, that an onset `step` ticks on comes at that time."""
    total = 0.0
    for model in range(TEMPO_MODELS):
        due, variance = expected(filters[model], timing[model], position, step)
        total += timing[model, CHANCE] * student_density(time - due, variance)
    return total
