"""One guess at where the player is in a song, with a Kalman filter of their time and tempo.

The filter also learns how much the player swings, how loosely they keep time, and how exactly
they strike. Beats are counted on through every chorus, and times are in seconds.
"""

from typing import Any

import numpy as np

from sideman.jit import jit

Record = Any  # a row of a structured array
as_int: Any = np.int64  # each other type of integer would compile a function again

HYPOTHESIS = np.dtype(
    [
        ("weight", "f8"),  # the log of its probability, over that of music in general
        ("line", "i8"),
        ("shift", "i8"),  # semitones above the written pitch, octaves and all
        ("event", "i8"),  # the latest that was played
        ("event_beat", "f8"),
        ("owed", "i8"),  # the pitch classes of that event that have yet to come
        ("beat", "f8"),  # where the filter stands
        ("time", "f8"),  # of that beat, without swing
        ("period", "f8"),
        ("usual_period", "f8"),  # to which the period returns
        ("time_variance", "f8"),
        ("covariance", "f8"),
        ("period_variance", "f8"),
        ("swing", "f8"),  # beats by which an off-beat eighth is late
        ("swing_variance", "f8"),
        ("looseness", "f8"),  # a factor on the variance of rubato
        ("usual_looseness", "f8"),
        ("jitter", "f8"),  # the variance of one onset
    ]
)

SHORTEST_PERIOD, LONGEST_PERIOD = 0.14, 3.2
_FREEDOM = 4.0  # the degrees of freedom of Student's t, for errors of timing
_STUDENT_PEAK = 0.375

# Standard deviations, at first and at a looseness of 1
_STRETCH = 0.05  # beats that slip in a beat
_DRIFT = 0.045  # the share by which the tempo moves in a beat
_JITTER, _LEAST_JITTER, _MOST_JITTER = 0.018, 0.012, 0.05  # seconds, of one onset
_SWING_SPREAD, _SWING_DRIFT = 0.07, 0.01  # beats
_LEAST_SWING, _MOST_SWING = -0.03, 0.25

_LOOSENESS_RATE, _JITTER_RATE = 0.4, 0.06  # of learning, at each onset
_TIGHTEST, _LOOSEST = 0.03, 20.0
_USUAL_LOOSENESS, _MEMORY_RATE, _STAYS_LOOSE = 0.5, 0.03, 0.65  # at first; a rate; a share of it
_RETURN = 0.16  # the share of the way back to the usual tempo, in a beat
_HABIT = 0.05  # and the share by which the usual tempo follows


@jit
def begin(guess: Record, beat: float, time: float, period: float, spread: float) -> None:
    """Start the filter at an onset. `spread` is the doubt of the period, as a share of it."""
    guess.swing, guess.swing_variance = 0.0, _SWING_SPREAD**2
    guess.looseness, guess.usual_looseness, guess.jitter = 1.0, _USUAL_LOOSENESS, _JITTER**2
    guess.period, guess.period_variance = period, (spread * period) ** 2
    guess.usual_period = period
    restart(guess, beat, time)


@jit
def restart(guess: Record, beat: float, time: float) -> None:
    """Put that beat at that time, and keep the tempo."""
    guess.beat, guess.time = beat, time - guess.swing * offbeat(beat) * guess.period
    guess.time_variance, guess.covariance = guess.jitter, 0.0


@jit
def offbeat(beat: float) -> float:
    """How much swing moves a beat: 1 half way between two, 0 on one and in triplets."""
    part = beat % 1
    return 1 - abs(2 * part - 1) if abs((4 * part + 0.5) % 1 - 0.5) < 0.04 else 0.0


@jit
def beat_at(guess: Record, time: float) -> float:
    """The beat that is reached at that time."""
    return float(guess.beat + (time - guess.time) / guess.period)


@jit
def _rubato(guess: Record, span: float) -> tuple[float, float]:
    """The variances that so many beats add to the time, and to the period."""
    scale = abs(span) * guess.period**2 * guess.looseness
    return scale * _STRETCH**2, scale * _DRIFT**2


@jit
def _return(guess: Record, span: float) -> float:
    """The change in the period over so many beats, as the player goes back to their tempo."""
    rate = _RETURN * max(span, 0.0)
    return float((guess.usual_period - guess.period) * rate / (1 + rate))


@jit
def expected(guess: Record, beat: float) -> tuple[float, float]:
    """The time of an onset on that beat, and its variance."""
    span, lilt = beat - guess.beat, offbeat(beat) * guess.period
    stretch, drift = _rubato(guess, span)
    variance = guess.time_variance + 2 * span * guess.covariance + stretch + guess.jitter
    variance += span**2 * (guess.period_variance + drift / 3) + lilt**2 * guess.swing_variance
    mean_period = guess.period + _return(guess, span) / 2
    return guess.time + span * mean_period + lilt * guess.swing, variance


@jit
def student(error: float, variance: float) -> float:
    """The probability density of an error of timing."""
    base = 1 + error**2 / (_FREEDOM * variance)
    return float(_STUDENT_PEAK / (base**2 * np.sqrt(base * variance)))


@jit
def correct(guess: Record, beat: float, time: float) -> None:
    """Take in an onset on that beat, which may lie before the filter's."""
    due, variance = expected(guess, beat)
    span, lilt, error = beat - guess.beat, offbeat(beat) * guess.period, time - due
    drift = _rubato(guess, span)[1]
    surprise = error**2 / variance
    # The gradient of the error's likelihood, shared between the two sources of variance.
    wider = (_FREEDOM + 1) * surprise / (_FREEDOM + surprise) - 1
    noise = guess.jitter + lilt**2 * guess.swing_variance
    looser = np.exp(_LOOSENESS_RATE * wider * (1 - noise / variance))
    rougher = np.exp(_JITTER_RATE * wider * guess.jitter / variance)

    covariance = guess.covariance + span * (guess.period_variance + drift / 2)
    burst = max((_FREEDOM + surprise) / (_FREEDOM + 1) - 1, 0.0) * variance
    time_variance = variance - noise + burst  # an outlier is time taken more than a new tempo
    gain = 1 / (time_variance + noise)
    guess.time = due - lilt * guess.swing + gain * time_variance * error
    guess.period += _return(guess, span)
    guess.period = min(
        max(guess.period + gain * covariance * error, SHORTEST_PERIOD), LONGEST_PERIOD
    )
    habit = _HABIT * abs(span)
    guess.usual_period += (guess.period - guess.usual_period) * habit / (1 + habit)
    guess.beat, guess.time_variance = beat, gain * time_variance * noise
    guess.covariance = gain * covariance * noise
    guess.period_variance += drift - gain * covariance**2
    if lilt:
        swing_gain = gain * lilt * guess.swing_variance
        guess.swing = min(max(guess.swing + swing_gain * error, _LEAST_SWING), _MOST_SWING)
        guess.swing_variance += _SWING_DRIFT**2 - swing_gain * lilt * guess.swing_variance
    # Someone who has taken time at the end of one phrase will do so at the next.
    guess.usual_looseness += _MEMORY_RATE * (guess.looseness - guess.usual_looseness)
    least = max(_STAYS_LOOSE * guess.usual_looseness, _TIGHTEST)
    guess.looseness = min(max(guess.looseness * looser, least), _LOOSEST)
    guess.jitter = min(max(guess.jitter * rougher, _LEAST_JITTER**2), _MOST_JITTER**2)
