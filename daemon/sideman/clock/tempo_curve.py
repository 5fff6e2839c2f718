"""The player's tempo curve: a smooth drift, and a habit of slowing at the ends of phrases.

The tracker's own filters take any change for a new tempo, and so miss beats under a long note.
This is fitted to one hypothesis's whole past. Each way of drifting is a Kalman filter, and each
shape of phrase is a regressor that goes through the same filter (de Jong's augmented filter).
Every pair of them is weighed by its evidence. The filters' unit of time is one `period`.
"""

from collections.abc import Generator
from functools import cache
from typing import NamedTuple

import numpy as np

from sideman.clock.forecast import Forecast
from sideman.clock.grid import GRID, from_first_bar
from sideman.clock.recall import REMEMBERED
from sideman.jit import jit

# A row for each way of drifting: its prior probability; an onset's error in seconds; the drift's
# size and its radians a beat; and in each beat, the lasting change of tempo and the slip in time.
# The first is strict time.
_CHANCE, _JITTER, _SIZE, _RATE, _WANDER, _SLIP = range(6)
_DRIFTS = np.array(
    [
        (0.2, 0.013, 0.002, 0.10, 0.0003, 0.001),
        (0.2, 0.016, 0.035, 0.07, 0.0005, 0.001),
        (0.2, 0.016, 0.040, 0.13, 0.0005, 0.001),
        (0.2, 0.016, 0.042, 0.24, 0.0010, 0.002),
        (0.1, 0.016, 0.045, 0.42, 0.0020, 0.004),
        (0.1, 0.024, 0.040, 0.25, 0.0120, 0.020),
    ]
)
_DAMPING = 0.5
# A row for each shape: its prior probability; the phrase's bars, and the bar before which it ends;
# the bars over which the player slows, and the power of that curve. The first does not slow.
_SHAPES = (
    (0.40, 1, 0, 0, 1),
    *((0.27, 4, 0, 1, 2), (0.015, 4, 1, 1, 2), (0.015, 4, 2, 1, 2), (0.015, 4, 3, 1, 2)),
    *((0.04, 4, 0, 1, 0), (0.04, 4, 0, 1, 8)),
    *((0.07, 8, 0, 2, 2), (0.01, 8, 1, 2, 2), (0.01, 8, 7, 2, 2), (0.01, 8, 4, 2, 2)),
    *((0.03, 8, 0, 1, 2), (0.04, 2, 0, 0.5, 2), (0.01, 2, 1, 0.5, 2), (0.025, 2, 0, 1, 2)),
)
_PRIORS = np.outer(_DRIFTS[:, _CHANCE], [shape[0] for shape in _SHAPES])  # [drift, shape]
_PRIORS[0, 1:] *= 0.15  # a player who keeps strict time seldom slows for a phrase
_PRIORS[0, 0] *= 2.3
_LONGEST_PHRASE = 8  # bars
_DEPTH, _DEPTH_SPREAD = 0.1, 0.06  # the share by which a phrase's last beat is longer
_MEMORY = 0.995  # of the evidence, at each onset

_STATES = 5
_TIME, _PERIOD, _DRIFT, _SLOPE, _PULL = range(_STATES)
_FIRST_SPREAD = 0.08  # of the tempo
_OFF_BEAT_JITTER = 0.006  # seconds more, since players divide a beat unevenly
# An onset so many standard deviations out, and so many beats a beat, is a break in the time.
_BREAK_SPREADS, _BREAK_BEATS = 4.0, 0.08
_AFTER_BREAK = 0.04  # the doubt about the tempo

_LOOKS_AHEAD, _MOST_BEATS = 10, 160  # beats past the time that is asked for; and in all
_SPARE = 4  # the fewest beats that a forecast has left before it is made longer
_NEGLIGIBLE = 3e-3  # of the best weight
_NEW_NOTE_VALUE = 1.35  # a ratio of tempos
_USUAL_TRUST, _TRUST_RETURNS = 0.7, 0.02  # and the share of the way back to it, at each onset
_ONSETS_A_STEP = 24


class _Filters(NamedTuple):
    """Column 0 follows the onsets' times, and each later one a shape."""

    means: np.ndarray  # [drift, state, column]
    covariances: np.ndarray  # [drift, state, state]
    products: np.ndarray  # [drift, column]: the sum of its errors times those of column 0
    squares: np.ndarray  # [drift, column]: and of their squares, both over their variance
    log_variances: np.ndarray  # [drift]


@cache
def _dynamics() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A beat's transition and noise, and the first covariance: each [drift, state, state]."""
    moves, noises, firsts = np.zeros((3, len(_DRIFTS), _STATES, _STATES))
    for drift, move, noise, first in zip(_DRIFTS, moves, noises, firsts, strict=True):
        # A damped oscillator, pulled by smoothed noise. `settled` is its stationary covariance.
        rate = drift[_RATE]
        flow = np.array([[0, 1, 0], [-1, -2 * _DAMPING, 1], [0, 0, -1]]) * rate
        swing = np.linalg.matrix_power(np.eye(3) + flow / 64, 64)
        settled = np.linalg.inv(np.eye(9) - np.kron(swing, swing))[:, -1].reshape(3, 3)
        scale = drift[_SIZE] ** 2 / settled[0, 0]
        move[_DRIFT:, _DRIFT:], first[_DRIFT:, _DRIFT:] = swing, scale * settled
        move[_TIME, [_TIME, _PERIOD, _DRIFT]] = move[_PERIOD, _PERIOD] = 1
        noise[:] = np.diag([drift[_SLIP] ** 2, drift[_WANDER] ** 2, 0, 0, scale])
        first[_TIME, _TIME], first[_PERIOD, _PERIOD] = 1, _FIRST_SPREAD**2
    return moves, noises, firsts


@cache
def _slowings(bar_beats: int) -> np.ndarray:
    """[beat of the longest phrase, column]: how much longer each shape makes it, up to 1."""
    ends = np.arange(1, _LONGEST_PHRASE * bar_beats + 1) / bar_beats
    columns = [0 * ends]
    for _, phrase, line, bars, power in _SHAPES:
        left = (line - ends) % phrase
        columns.append((left < bars) * np.maximum(1 - left / (bars or 1), 0) ** power)
    return np.column_stack(columns)


@jit
def _multiply(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    """A matrix product. Numba's own needs SciPy."""
    product.fill(0)
    for row in range(_STATES):
        for inner in range(_STATES):
            factor = left[row, inner]
            if factor != 0:
                for column in range(right.shape[1]):
                    product[row, column] += factor * right[inner, column]


@jit
def _next_beat(
    means: np.ndarray,
    covariance: np.ndarray,
    move: np.ndarray,
    noise: np.ndarray,
    slowing: np.ndarray,
    spares: tuple[np.ndarray, np.ndarray],
) -> None:
    """Move one filter on by a beat, in place."""
    moved, half_moved = spares
    _multiply(move, means, moved)
    _multiply(move, covariance, half_moved)
    for state in range(_STATES):
        for column in range(means.shape[1]):
            means[state, column] = moved[state, column] + (slowing[column] if state == _TIME else 0)
        for other in range(_STATES):
            covariance[state, other] = noise[state, other]
            for inner in range(_STATES):
                covariance[state, other] += half_moved[state, inner] * move[other, inner]


@jit
def _take_in(
    filters: _Filters,
    dynamics: tuple[np.ndarray, np.ndarray, np.ndarray],
    slowings: np.ndarray,
    positions: np.ndarray,
    times: np.ndarray,
    period: float,
) -> None:
    """Update the filters with onsets after the first, which they have had. Oldest come first."""
    columns = slowings.shape[1]
    spares = np.empty((_STATES, columns)), np.empty((_STATES, _STATES))
    errors, gains = np.empty(columns), np.empty(_STATES)
    for drift in range(len(_DRIFTS)):
        means, covariance = filters.means[drift], filters.covariances[drift]
        move, noise = dynamics[0][drift], dynamics[1][drift]
        for at in range(1, len(positions)):
            (beat, ticks), step = divmod(positions[at], GRID), positions[at] - positions[at - 1]
            if step <= 0:
                continue
            for passed in range(max(positions[at - 1] // GRID, beat - _MOST_BEATS), beat):
                _next_beat(means, covariance, move, noise, slowings[passed % len(slowings)], spares)
            part, slowing = ticks / GRID, slowings[beat % len(slowings)]
            for column in range(columns):
                length = means[_PERIOD, column] + means[_DRIFT, column] + slowing[column]
                errors[column] = -means[_TIME, column] - part * length
            errors[0] += times[at]
            for state in range(_STATES):
                row = covariance[state]
                gains[state] = row[_TIME] + part * (row[_PERIOD] + row[_DRIFT])
            jitter = _DRIFTS[drift, _JITTER] ** 2 + (_OFF_BEAT_JITTER**2 if ticks else 0.0)
            variance = gains[_TIME] + part * (gains[_PERIOD] + gains[_DRIFT]) + jitter / period**2
            allowed = _BREAK_SPREADS * np.sqrt(variance) + _BREAK_BEATS * (1 + min(step / GRID, 3))
            if abs(errors[0]) > allowed:
                jump = errors[0] ** 2
                gains[_TIME], variance = gains[_TIME] + jump, variance + jump
                covariance[_TIME, _TIME] += jump
                covariance[_PERIOD, _PERIOD] += _AFTER_BREAK**2
            for state in range(_STATES):
                for column in range(columns):
                    means[state, column] += gains[state] / variance * errors[column]
                for other in range(_STATES):
                    covariance[state, other] -= gains[state] / variance * gains[other]
            products, squares = filters.products[drift], filters.squares[drift]
            for column in range(columns):
                products[column] = (
                    _MEMORY * products[column] + errors[0] * errors[column] / variance
                )
                squares[column] = _MEMORY * squares[column] + errors[column] ** 2 / variance
            filters.log_variances[drift] = _MEMORY * filters.log_variances[drift] + np.log(variance)


@jit
def _forecast(
    filters: _Filters,
    dynamics: tuple[np.ndarray, np.ndarray, np.ndarray],
    slowings: np.ndarray,
    beat: int,
    beats: int,
    period: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the variance of so many beats' times in seconds, from the filters' `beat` on."""
    shapes = _PRIORS.shape[1]
    depths, doubts = np.empty((len(_DRIFTS), shapes)), np.empty((len(_DRIFTS), shapes))
    weights, best = np.empty((len(_DRIFTS), shapes)), -np.inf
    for drift in range(len(_DRIFTS)):
        misfit = filters.squares[drift, 0] + filters.log_variances[drift]
        for shape in range(shapes):
            doubt = 1 / (_DEPTH_SPREAD**-2 + filters.squares[drift, shape + 1])
            depth = doubt * (_DEPTH / _DEPTH_SPREAD**2 - filters.products[drift, shape + 1])
            depths[drift, shape], doubts[drift, shape] = depth, doubt
            prior = _PRIORS[drift, shape] * np.sqrt(doubt)
            weights[drift, shape] = (depth**2 / doubt - misfit) / 2 + np.log(prior)
            best = max(best, weights[drift, shape])
    spares = np.empty((_STATES, shapes + 1)), np.empty((_STATES, _STATES))
    times, squares, total = np.zeros(beats), np.zeros(beats), 0.0
    for drift in range(len(_DRIFTS)):
        share = 0.0
        for shape in range(shapes):
            weights[drift, shape] = np.exp(weights[drift, shape] - best)
            share += weights[drift, shape]
        if share < _NEGLIGIBLE:
            continue
        total += share
        means, covariance = filters.means[drift].copy(), filters.covariances[drift].copy()
        move, noise = dynamics[0][drift], dynamics[1][drift]
        for ahead in range(beats):
            variance = covariance[_TIME, _TIME] + (_DRIFTS[drift, _JITTER] / period) ** 2
            for shape in range(shapes):
                weight, slowed = weights[drift, shape], means[_TIME, shape + 1]
                time = means[_TIME, 0] + depths[drift, shape] * slowed
                times[ahead] += weight * time
                squares[ahead] += weight * (time**2 + variance + doubts[drift, shape] * slowed**2)
            slowing = slowings[(beat + ahead) % len(slowings)]
            _next_beat(means, covariance, move, noise, slowing, spares)
    for ahead in range(beats):
        times[ahead] *= period / total
        squares[ahead] = squares[ahead] * period**2 / total - times[ahead] ** 2
    return times, squares


class TempoCurve:
    """The curve of the best hypothesis. It starts again when that one's past has changed."""

    def __init__(self) -> None:
        self._filters, self._slowings = _new_filters(0.0), _slowings(1)
        self._bar = self._position = self._origin = 0  # ticks
        self._time = self._start = 0.0  # of the latest onset, and of the first
        self._period, self._trust = 1.0, _USUAL_TRUST
        self._is_behind = True  # the filters have yet to take in the latest onset

    def judge(self, by_curve: float, by_filters: float) -> None:
        """Renew the trust, from an onset's probability density by each way of foreseeing it."""
        in_favour, against = self._trust * by_curve, (1 - self._trust) * by_filters
        trust = in_favour / (in_favour + against)
        self._trust = trust + _TRUST_RETURNS * (_USUAL_TRUST - trust)

    def fit(
        self, positions: np.ndarray, times: np.ndarray, bar: int, period: float
    ) -> Generator[None, None, Forecast]:
        """Catch up with a hypothesis in short steps. Its onsets run back from the latest."""
        new = 1
        rescaled = not 1 / _NEW_NOTE_VALUE < period / self._period < _NEW_NOTE_VALUE
        if rescaled or (bar, positions[1], times[1]) != (self._bar, self._position, self._time):
            new = len(times) - 1
            first = int(positions[new])
            self._period, self._start, self._slowings = period, times[new], _slowings(bar // GRID)
            self._origin = first - from_first_bar(first, bar) if len(times) < REMEMBERED else 0
            self._filters = _new_filters(-(first % GRID) / GRID)
        self._bar, self._position, self._time = bar, int(positions[0]), times[0]
        placed = positions[new::-1] - self._origin
        timed = (times[new::-1] - self._start) / self._period
        model, self._is_behind = (self._filters, _dynamics(), self._slowings), True
        for start in range(0, new, _ONSETS_A_STEP):
            part = slice(start, start + _ONSETS_A_STEP + 1)
            _take_in(*model, placed[part], timed[part], self._period)
            if new > 1:
                yield
        self._is_behind = False
        return self._look_ahead(_LOOKS_AHEAD, period)

    def reaching(self, forecast: Forecast, time: float) -> Forecast:
        """The latest forecast, made longer if it does not go well past that time."""
        if self._is_behind or len(forecast.times) >= _MOST_BEATS or time < forecast.times[-_SPARE]:
            return forecast
        beats = int((time - self._time) / forecast.period) + 2 * _LOOKS_AHEAD
        return self._look_ahead(min(beats, _MOST_BEATS), forecast.period)

    def _look_ahead(self, beats: int, period: float) -> Forecast:
        beat, ticks = divmod(self._position - self._origin, GRID)
        model = (self._filters, _dynamics(), self._slowings)
        times, variances = _forecast(*model, beat, beats, self._period)
        return Forecast(times + self._start, variances, ticks, period, self._trust)


def _new_filters(time: float) -> _Filters:
    """Those of a beat at that time."""
    drifts, columns = len(_DRIFTS), len(_SHAPES) + 1
    means = np.zeros((drifts, _STATES, columns))
    means[:, _TIME, 0], means[:, _PERIOD, 0] = time, 1
    products, squares = np.zeros((2, drifts, columns))
    return _Filters(means, _dynamics()[2].copy(), products, squares, np.zeros(drifts))
