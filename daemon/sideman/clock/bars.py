"""The metre and the bar line of a pulse, by a network that hears its last bars beat by beat.

A pulse is a set of hypotheses with the same beats. The network also judges whether they are the
music's beats at all, which weighs one pulse against another.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from sideman.clock.bar_features import beat_features
from sideman.clock.grid import COMMON_METERS, GRID, MOST_BEATS, bar_beats
from sideman.clock.hypotheses import History, Hypotheses
from sideman.clock.recall import REMEMBERED
from sideman.clock.search import BREAK, PARENT, PAUSE, SLIP, STEP
from sideman.models.runtime import InferenceSession
from sideman.music.meter import Meter

# What the network tells apart: a metre with a count from 0; and how the pulse stands to the music.
PLACES = tuple((meter, count) for meter in COMMON_METERS for count in range(meter.beats))
CYCLE = 12  # beats after which each of them is back at the same count
VERDICTS = 3
WRITTEN_BEAT, HALF_OR_DOUBLE, NOT_THE_BEAT = range(VERDICTS)

# Exponents on the odds that a pulse is a beat at all, and on the chance that it is the written one.
_BEAT_SAY, _WRITTEN_SAY = 0.35, 1.8
_DOUBT = 0.01  # a floor on the verdicts' probabilities
# A reading stands for some beats, unless its pulse is close to the best and its place is unsure.
_STANDS_FOR, _CLOSE, _SURE = 3, 0.1, 0.9
_UNREAD = -1


class Readings(NamedTuple):
    """What the network last said of each hypothesis's pulse."""

    places: np.ndarray  # [row, place]: probabilities for the last beat that it heard
    ages: np.ndarray  # beats from that one to the latest onset's, or `_UNREAD`
    merits: np.ndarray  # the factor on the hypothesis's weight


def no_readings(rows: int) -> Readings:
    return Readings(np.zeros((rows, len(PLACES))), np.full(rows, _UNREAD), np.ones(rows))


def inherited(readings: Readings, parents: Hypotheses, moves: np.ndarray) -> Readings:
    """The readings of the children that those moves make."""
    places, ages, merits = (each[moves[:, PARENT]] for each in readings)
    passed = (parents.positions[moves[:, PARENT], 0] % GRID + moves[:, STEP]) // GRID
    unread = (ages == _UNREAD) | (moves[:, SLIP] % GRID > 0) | (moves[:, BREAK] == PAUSE)
    return Readings(places, np.where(unread, _UNREAD, ages + passed), merits)


def is_due(readings: Readings, row: int, share: float) -> bool:
    """Whether a row's pulse, with that share of the best one's weight, should be read again."""
    age, pressing = readings.ages[row], share > _CLOSE and readings.places[row].max() < _SURE
    return bool(age == _UNREAD or age > (1 if pressing else _STANDS_FOR))


def read(
    session: InferenceSession,
    positions: np.ndarray,
    history: History,
    period: float,
    readings: Readings,
    rows: np.ndarray,
) -> None:
    """Renew those `rows` of the readings, from one hypothesis's positions and seconds a beat."""
    opening = len(history.times) < REMEMBERED
    features = beat_features(positions, history.times, history.groups, period, opening)
    if len(features):
        places, verdicts = (each[-1] for each in session.run(None, {"features": features}))
        written, kin, wrong = (verdicts + _DOUBT).tolist()
        readings.places[rows], readings.ages[rows] = places, 1
        readings.merits[rows] = ((written + kin) / wrong) ** _BEAT_SAY * (
            written / (written + kin)
        ) ** _WRITTEN_SAY


def places(
    readings: Readings, row: int, meters: tuple[Meter, ...], beats_on: int
) -> np.ndarray | None:
    """The odds [metre, count] for the beat so many after the latest onset's, if it was read."""
    age = int(readings.ages[row])
    if age == _UNREAD:
        return None
    return _place_table(meters, (age + beats_on) % CYCLE) @ (readings.places[row] + 1e-6)


def heard_as(meter: Meter, count: int) -> np.ndarray:
    """Which of `PLACES` stand for that count, from 0, of any metre. All do if it has no kin."""
    four, three, six_eight = COMMON_METERS
    if meter.beats % 3 == 0:
        kin = [three]
    elif meter.beats in (2, 4, 8):
        kin = (
            [four] if not meter.compound else [six_eight] if meter.beats == 2 else [four, six_eight]
        )
    else:
        return np.ones(len(PLACES), bool)
    return np.array(
        [each in kin and (at - count) % min(each.beats, meter.beats) == 0 for each, at in PLACES]
    )


@cache
def _place_table(meters: tuple[Meter, ...], beats_on: int) -> np.ndarray:
    """[metre, count, place]: whether that place leads to that count in so many beats."""
    table = np.zeros((len(meters), MOST_BEATS, len(PLACES)))
    for index, meter in enumerate(meters):
        for count in range(bar_beats(meter)):
            table[index, count] = heard_as(meter, count - beats_on)
    return table
