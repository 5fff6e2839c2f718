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
from sideman.jit import jit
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
# The beam and the network hear the same notes, so each one's probabilities get an exponent.
_BEAM_SAY, _NETWORK_SAY = 0.85, 0.35
_BEAM_DOUBT = 1e-4  # and the beam's a floor
_NEVER = 1e-24  # in place of 0, so that some place always has weight


class Readings(NamedTuple):
    """What the network last said of each hypothesis's pulse."""

    places: np.ndarray  # [row, place]: probabilities for the last beat that it heard
    ages: np.ndarray  # beats from that one to the latest onset's, or `_UNREAD`
    merits: np.ndarray  # the factor on the hypothesis's weight


def no_readings(rows: int) -> Readings:
    return Readings(np.zeros((rows, len(PLACES))), np.full(rows, _UNREAD), np.ones(rows))


@jit
def inherit(readings: Readings, parents: Hypotheses, moves: np.ndarray, new: Readings) -> None:
    """Fill in the `new` readings, of the children that those moves make."""
    for row, move in enumerate(moves):
        parent = move[PARENT]
        for place in range(new.places.shape[1]):
            new.places[row, place] = readings.places[parent, place]
        new.merits[row], new.ages[row] = readings.merits[parent], _UNREAD
        if readings.ages[parent] != _UNREAD and move[SLIP] % GRID == 0 and move[BREAK] != PAUSE:
            passed = (parents.positions[parent, 0] % GRID + move[STEP]) // GRID
            new.ages[row] = readings.ages[parent] + passed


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


@jit
def network_places(readings: Readings, row: int, tables: np.ndarray, beats_on: int) -> np.ndarray:
    """The odds [metre, count] for the beat so many after the latest onset's, or 0s if unread."""
    table = tables[(readings.ages[row] + beats_on) % CYCLE]
    odds = np.zeros(table.shape[:2])
    if readings.ages[row] != _UNREAD:
        for meter, count, place in np.ndindex(table.shape):
            odds[meter, count] += table[meter, count, place] * (readings.places[row, place] + 1e-6)
    return odds


@jit
def places(
    rows: Hypotheses,
    weights: np.ndarray,
    pulses: np.ndarray,
    bars: np.ndarray,
    readings: Readings,
    tables: np.ndarray,
    pulse: int,
    beats_on: int,
) -> np.ndarray:
    """The probability [metre, count] of each place for that beat, by the beam and the network."""
    odds = np.zeros((len(bars), MOST_BEATS))
    for row, meter in enumerate(rows.meters):
        if pulses[row] == pulse:
            count = (rows.positions[row, 0] // GRID + beats_on) % (bars[meter] // GRID)
            odds[meter, count] += weights[row] + _NEVER
    if readings.ages[pulse] != _UNREAD:
        total, by_network = odds.sum(), network_places(readings, pulse, tables, beats_on)
        for place in np.ndindex(odds.shape):
            by_beam = odds[place] / total + _BEAM_DOUBT
            odds[place] = by_beam**_BEAM_SAY * by_network[place] ** _NETWORK_SAY
    total = odds.sum()
    for place in np.ndindex(odds.shape):
        odds[place] /= total
    return odds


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
def place_tables(meters: tuple[Meter, ...]) -> np.ndarray:
    """[beats on, metre, count, place]: whether that place leads to that count in so many beats."""
    tables = np.zeros((CYCLE, len(meters), MOST_BEATS, len(PLACES)))
    for index, meter in enumerate(meters):
        beats = bar_beats(meter)
        heard = np.array([heard_as(meter, count) for count in range(1 - CYCLE, beats)])
        for beats_on, table in enumerate(tables):
            table[index, :beats] = heard[CYCLE - 1 - beats_on :][:beats]
    return tables
