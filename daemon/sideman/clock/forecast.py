"""When the tempo curve expects each coming beat, in the form that the tracker reads."""

from typing import NamedTuple

import numpy as np

from sideman.clock import tempo
from sideman.clock.grid import GRID
from sideman.jit import jit

_SAME_TEMPO = 0.12  # a share
_SCALE = 0.8  # on a variance, since Student's t has heavy tails


class Forecast(NamedTuple):
    """The arrays have a row for each beat, from the one in which the latest onset fell."""

    times: np.ndarray  # seconds
    variances: np.ndarray  # of an onset there
    ticks: int  # from the first of those beats to the latest onset
    period: float  # seconds a beat, by the hypothesis that the curve was fitted to
    trust: float  # the probability that it predicts better than the tracker's own filters


NO_FORECAST = Forecast(np.arange(2.0), np.ones(2), 0, 1.0, 0.0)


@jit
def trust_for(forecast: Forecast, period: float) -> float:
    """The forecast's weight for a hypothesis with so many seconds a beat."""
    return forecast.trust if abs(period / forecast.period - 1) < _SAME_TEMPO else 0.0


@jit
def forecast_time(forecast: Forecast, step: int) -> tuple[float, float]:
    """The time in seconds of an onset `step` ticks after the latest, and its variance."""
    times, variances, beats = forecast.times, forecast.variances, (forecast.ticks + step) / GRID
    beat = min(max(int(beats), 0), len(times) - 2)
    beyond = max(beats - beat - 1, 0)
    time = times[beat] + (beats - beat - beyond) * (times[beat + 1] - times[beat])
    time += beyond * forecast.period
    growth = max(variances[beat + 1] - variances[beat], 0)
    return time, variances[beat] + max(beats - beat, 0) * growth


@jit
def forecast_density(forecast: Forecast, step: int, time: float) -> float:
    """The probability density, per second, that an onset `step` ticks on comes at that time."""
    due, variance = forecast_time(forecast, step)
    return tempo.student_density(time - due, _SCALE * variance)
