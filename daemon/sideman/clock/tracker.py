"""A causal beat tracker: a beam of hypotheses of the metre, and of where each onset fell in it.

A network steps once for each hypothesis at each onset. It says how likely a note is on each
coming tick, when the player would reach it, and how the last one should have been stressed.
A tempo curve, fitted to the best hypothesis, foresees the beats under long notes and rests.
"""

import math
from collections.abc import Generator, Iterator
from operator import sub
from typing import NamedTuple

import numpy as np

from sideman.clock import bars, consensus, hypotheses, search, tempo
from sideman.clock.accents import Group
from sideman.clock.consensus import Consensus
from sideman.clock.forecast import NO_FORECAST, forecast_density, trust_for
from sideman.clock.grid import GRID, from_first_bar
from sideman.clock.hypotheses import History, Hypotheses
from sideman.clock.openings import Openings
from sideman.clock.recall import REMEMBERED
from sideman.clock.search import BREAK, PARENT, PAUSE, STEP, BeamSettings
from sideman.clock.tempo import DRIFTING, ELASTIC, PERIOD
from sideman.clock.tempo_curve import TempoCurve
from sideman.models.store import Models
from sideman.music.meter import Meter

Work = Iterator[None]  # it pauses after each short step, so that a new note can be answered

_ROWS_A_STEP = 24
# A hesitation is a silence less probable than this, and the longest after so many onsets.
_BROKEN_OFF, _FAMILIAR = 2e-3, 16
_BAR_UNFINISHED = 0.05  # and a silence for the rest of the bar is less probable than this
_PULSES_READ, _WORTH_READING = 3, 0.05  # the most; and the least share of the best one's weight
_CURVE_FROM = 6  # the onsets after which a tempo curve is fitted


class _Outputs(NamedTuple):
    """What the network says of each hypothesis, in the order of its outputs."""

    hazards: np.ndarray  # [row, step]: the probability of an onset there, given none before
    timing: np.ndarray  # [row, tempo model, column]
    accents: np.ndarray  # [row, accent, grade]: log probabilities
    state: np.ndarray


class Strike(NamedTuple):
    """The first key of a group, with what is now known of the group before it."""

    time: float
    pitch: int
    last: Group
    grades: list[int] | None  # of the last group's accents
    two_hands: bool


class Tracker:
    """Its work is done in steps. Until an onset has been taken in, it answers as of the last."""

    def __init__(self, models: Models, meters: tuple[Meter, ...], *, hinted: bool) -> None:
        self._models, self.meters, self.hinted = models, meters, hinted
        self.onsets = 0  # taken in so far
        self.evidence = 0.0  # the log probability density of their times
        self.paused = False  # whether the player seems to have hesitated before the latest
        self._curve, self._forecast = TempoCurve(), NO_FORECAST
        self._tables = bars.place_tables(meters)

    def open(self, time: float, openings: Openings, *, two_hands: bool) -> Work:
        """Take in the first onset."""
        history = hypotheses.new_history(time, self.meters, two_hands=two_hands, hinted=self.hinted)
        ticks = from_first_bar(openings.ticks, history.bars[openings.meters])
        rows = hypotheses.first(time, openings.meters, openings.periods, ticks)
        width = self._models.session("follower").get_inputs()[-1].shape[1]
        outputs = yield from self._ask(rows, history, np.zeros((len(ticks), width), np.float32))
        self._adopt(history, rows, openings.weights, outputs, bars.no_readings(len(ticks)))

    def hear(self, strike: Strike, beam: BeamSettings) -> Work:
        """Take in a later onset."""
        old, said = self._history, self._outputs
        grades = np.array(strike.grades) if strike.grades else old.grades
        accent = beam.accent if strike.grades else 0.0
        weights = search.weigh(self._weights, self._readings.merits, said.accents, grades, accent)
        history = History(
            np.concatenate(([strike.time], old.times[: REMEMBERED - 1])),
            np.concatenate(([strike.pitch], old.pitches[: REMEMBERED - 1])),
            np.concatenate(([strike.last], old.groups[: REMEMBERED - 2])),
            grades, old.bars, old.compound, strike.two_hands, old.hinted,
        )  # fmt: skip
        self._forecast = self._curve.reaching(self._forecast, strike.time)
        believed = bars.network_places(self._readings, int(weights.argmax()), self._tables, 0)
        odds, moves = search.children(
            self._rows, weights, said.hazards, said.timing, self._forecast, believed, history, beam
        )
        yield
        rows, order = hypotheses.blank(beam.size + 1), (-odds).argsort()
        weights, chosen = search.merge(self._rows, odds, moves, order, history, beam, rows)
        rows, moves = Hypotheses(*(each[: len(weights)] for each in rows)), moves[chosen]
        bars.inherit(self._readings, self._rows, moves, readings := bars.no_readings(len(moves)))
        outputs = yield from self._ask(rows, history, said.state[moves[:, PARENT]])
        if self.onsets >= _CURVE_FROM:
            self._judge_curve(moves[0], strike.time)
            bar, period = int(history.bars[rows.meters[0]]), float(rows.filters[0, ELASTIC, PERIOD])
            fitting = self._curve.fit(rows.positions[0], history.times, bar, period)
            self._forecast = yield from fitting
        self._adopt(history, rows, weights / readings.merits, outputs, readings)
        self.evidence += math.log(weights.sum())
        self.paused = bool(moves[0, BREAK] == PAUSE)

    def _judge_curve(self, move: np.ndarray, time: float) -> None:
        """Trust the tempo curve by how well it foresaw the best move, against the filters."""
        row, step, rows = move[PARENT], move[STEP], self._rows
        if step and trust_for(self._forecast, rows.filters[row, ELASTIC, PERIOD]):
            timing, position = self._outputs.timing[row], rows.positions[row, 0]
            by_filters = tempo.density(rows.filters[row], timing, position, step, time)
            self._curve.judge(forecast_density(self._forecast, step, time), by_filters)

    def read_bars(self) -> Work:
        """Have the metre network hear the likeliest pulses, unless it lately has."""
        rows, readings, session = self._rows, self._readings, self._models.session("meter")
        shares = np.bincount(self._pulses, self._weights * readings.merits)
        likeliest = (-shares).argsort()[:_PULSES_READ].tolist()
        for pulse in likeliest:
            share = shares[pulse] / shares[likeliest[0]]
            if share > _WORTH_READING and bars.is_due(readings, pulse, share):
                yield
                period, same = rows.filters[pulse, DRIFTING, PERIOD], self._pulses == pulse
                bars.read(session, rows.positions[pulse], self._history, period, readings, same)

    def _ask(
        self, rows: Hypotheses, history: History, state: np.ndarray
    ) -> Generator[None, None, _Outputs]:
        session, answers = self._models.session("follower"), []
        for start in range(0, len(state), _ROWS_A_STEP):
            yield
            part = state[start : start + _ROWS_A_STEP]
            inputs = hypotheses.blank_inputs(len(part))
            hypotheses.describe_from(rows, start, history, inputs)
            answers.append(session.run(None, inputs._asdict() | {"state": part}))
        yield
        if len(answers) == 1:
            return _Outputs(*answers[0])
        return _Outputs(*map(np.concatenate, zip(*answers, strict=True)))

    def _adopt(
        self,
        history: History,
        rows: Hypotheses,
        weights: np.ndarray,
        outputs: _Outputs,
        readings: bars.Readings,
    ) -> None:
        self._history, self._rows, self._outputs, self._readings = history, rows, outputs, readings
        self._weights, self._pulses = weights / weights.sum(), consensus.pulses(rows)
        self.onsets += 1

    def keep_tempo(self, period: float) -> None:
        """Give up the hypotheses that take another note value for the beat."""
        self._weights = search.near_tempo(self._rows, self._weights, period)

    def next_beat(self, after: float, steadiness: float = 1.0) -> Consensus:
        """The most agreed-on first beat past that time."""
        said, weights = self._outputs, self._weights * self._readings.merits
        self._forecast = self._curve.reaching(self._forecast, after)
        return consensus.next_beat(
            self._rows,
            weights,
            said.hazards,
            said.timing,
            self._forecast,
            self._history.bars,
            after,
            steadiness,
        )

    def places(self, beat: Consensus) -> np.ndarray:
        """The probability [metre, count from 0] of each place that a coming beat may have."""
        beam = (self._rows, self._weights, self._pulses, self._history.bars)
        pulse = self._pulses.item(beat.row)
        return bars.places(*beam, self._readings, self._tables, pulse, beat.beats_on)

    def is_hesitating(self, beat: Consensus) -> bool:
        """Whether the player will have broken off in mid-bar, if no note comes before that beat."""
        latest = self._rows.positions.item(beat.row, 0)
        ticks = beat.beats_on * GRID - latest % GRID - GRID // 4
        if ticks < GRID or self.onsets < _FAMILIAR:
            return False
        positions = self._rows.positions[beat.row, : len(self._history.times)].tolist()
        if ticks <= max(map(sub, positions, positions[1:])):
            return False
        bar = self._history.bars[self._rows.meters[beat.row]]
        if (latest + GRID // 2) % bar <= GRID // 2:  # where phrases and songs end
            return False
        hazards, rest_of_bar = self._outputs.hazards[beat.row], -latest % bar
        if search.silence(hazards, rest_of_bar, bar) > _BAR_UNFINISHED:
            return False
        return search.silence(hazards, ticks, bar) < _BROKEN_OFF
