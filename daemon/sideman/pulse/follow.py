"""A beat that follows the player. The tracker says where the beat is; this bends the band to it."""

import math
from collections import deque
from statistics import fmean

import numpy as np

from sideman.model_store import Models
from sideman.music.meter import Meter
from sideman.pulse import tracker
from sideman.pulse.accents import Accents, stresses
from sideman.pulse.base import Onset, Pulse
from sideman.pulse.tracker import GRID, MOST_BEATS, PERIOD, STRENGTHS, TEMPOS, Feel, Rhythm
from sideman.runtime import Step

FEELS = (
    Feel(),
    Feel(
        jitter=0.019,
        stretch=0.015,
        drift=0.02,
        loosen=0.05,
        patience=0.045,
        homing=0.1,
        rhythm=0.9,
        accent=0.6,
        slip=1e-4,
        lingers_from=0.75,
        habit=0.8,
    ),
)  # a tune alone; two hands

_HINT_SPREAD = 0.05
_TEMPOS = np.geomspace(52, 170, 20)
_USUAL_BPM, _BPM_SPREAD = 82.0, 0.3
_SURE, _FEWEST_ONSETS, _MOST_ONSETS = 0.75, 5, 24
_FORGET_AFTER = 6.0  # seconds of silence, while still listening
_TRUST_LISTENING, _TRUST_PLAYING = (0.8, 0.3), (0.1, 0.0)  # exponents on its places and tempos
_SURE_OF_BAR = 0.85
_QUICKEST_COUNT = (0.38, 0.28)  # seconds between taps that are held, and that are short
_BEND = 1.4  # the most by which one beat differs from the last
_SHORTEST_BEAT = 0.6  # of the last one's length, so that no beat is doubled


def table_number(meter: Meter) -> int:
    """Which of the step tables serves this metre."""
    return heard_beats(meter) - 1 + MOST_BEATS * meter.compound


def heard_beats(meter: Meter) -> int:
    return max(size for size in range(1, MOST_BEATS + 1) if meter.beats % size == 0)


class FollowPulse(Pulse):
    def __init__(
        self,
        hint: float | None,
        meter: Meter,
        models: Models,
        feels: tuple[Feel, ...] = FEELS,
        usual_bpm: float = 100,
    ) -> None:
        """`usual_bpm` is for starting on command, before any tempo has been given or heard."""
        super().__init__(hint or usual_bpm, meter)
        self._hint, self._rhythm, self._feels = (
            hint,
            models.filled("rhythm", Rhythm, np.float64),
            feels,
        )
        self._network = Step(models.session("beats"))
        self._counts = np.zeros(MOST_BEATS)
        self._period = self._last_length = self._seconds
        self._played = (0, 0.0)  # the last beat, and its time
        self.stop()

    @property
    def bpm(self) -> float:
        return 60 / self._period

    @property
    def _texture(self) -> int:
        return int(self.two_hands or self._accents.chordal)

    def time_of(self, position: float) -> float:
        beyond = max(position - self._played[0] - 1, 0)
        return super().time_of(position - beyond) + beyond * self._period

    def position_at(self, time: float) -> float:
        beyond = max(time - self.time_of(self._played[0] + 1), 0)
        return super().position_at(time - beyond) + beyond / self._period

    def start(self, time: float, position: float, *, pickup: bool = False) -> None:
        super().start(time, position, pickup=pickup)
        if self._hint:
            self._period = 60 / self._hint
        self.move(time, position)

    def stop(self) -> None:
        super().stop()
        self._beam: np.ndarray | None = None
        self._accents = Accents()
        self._network.arrays["state"][:] = 0
        self._habits = np.zeros(self._rhythm.steps.shape[-2:])
        self._listened: deque[Onset] = deque(maxlen=_MOST_ONSETS)

    def move(self, time: float, position: float) -> None:
        """The player is known to be here, so all other hypotheses go."""
        beat = math.floor(position)
        counts = np.full(heard_beats(self.meter), 0.08)
        counts[(self.place(beat).beat - 1) % len(counts)] = 1
        place = np.array([round((position - beat) * GRID) % GRID])
        self._beam = tracker.new_beam(
            time, np.array([self._period]), _HINT_SPREAD, place, counts[None, None]
        )
        self._steer_from(time, position)

    def set_bpm(self, bpm: float, time: float) -> None:
        position = self.position_at(time)
        self._hint, self._period = bpm, 60 / bpm
        if self.running:
            self.move(time, position)

    def put_bar_line(self, beat: int, meter: Meter | None = None) -> None:
        super().put_bar_line(beat, meter)
        if self.running:
            self.move(*self._anchor)

    def hear(self, onset: Onset, pickup: float, *, may_start: bool) -> float | None:
        if not self.running and (
            not may_start
            or (self._listened and onset.time - self._listened[-1].time > _FORGET_AFTER)
        ):
            self.stop()
        if self._accents.joins(onset) or not (self.running or may_start):
            return None
        accent = self._accents.close(onset, self.meter)
        if self._hint and not self.running:
            return super().hear(onset, pickup, may_start=True)
        if self._beam is None:
            self._beam = self._any_tempo(onset.time)
        else:
            self._track(self._beam, onset.time, accent)
        if self.running:
            self._steer(onset.time)
            return None
        self._listened.append(onset)
        return self._counted_in() if self._is_count_in() else self._come_in(onset.time)

    def pass_beat(self, beat: int, time: float) -> None:
        earlier, earlier_time = self._played
        self._steer_from(time, beat)
        if beat == earlier + 1:
            self._last_length = time - earlier_time
        self._steer(time)
        beats = heard_beats(self.meter)
        count = int(self._counts[:beats].argmax())
        if self._counts[count] > _SURE_OF_BAR and count != (self.place(beat + 1).beat - 1) % beats:
            line = beat + 1 - count  # the bar in progress keeps its number, and changes length
            self._line = (line, self.place(beat).bar + (count == 0))

    def _track(self, beam: np.ndarray, time: float, accent: list[float] | None) -> None:
        texture, beats = self._texture, heard_beats(self.meter)
        feel, (steps, pairs, accents) = self._feels[texture], self._rhythm
        looseness = 3 ** (2 * self.give - 1)
        feel = feel._replace(drift=feel.drift * looseness, stretch=feel.stretch * looseness)
        if accent is not None:
            evidence = (feel.accent * accents[texture] @ stresses(accent))[STRENGTHS]
            tracker.weigh_accent(beam, np.exp(evidence + self._opinion(accent)), beats)
        usual = steps[texture, table_number(self.meter)]
        blend = (usual + self._habits) / (1 + self._habits.sum(1, keepdims=True))
        self._beam = tracker.hear_onset(beam, time, blend, pairs[texture], beats, feel)
        if self.running:
            tracker.learn_habit(self._beam, self._habits, beats, feel.habit)

    def _opinion(self, heard: list[float]) -> np.ndarray:
        """The network's, by [tempo, place]. Given a hint, the tracker does better without it."""
        if self._hint:
            return np.zeros((TEMPOS, 1))
        said = self._network.arrays
        said["heard"][:] = heard
        self._network.run()
        of_place, of_tempo = _TRUST_PLAYING if self.running else _TRUST_LISTENING
        return of_place * said["places"].clip(-5) + of_tempo * said["tempo"][:, None]

    def _steer_from(self, time: float, position: float) -> None:
        beat = math.floor(position)
        self._played = (beat, time - (position - beat) * self._period)
        self._anchor, self._seconds = (time, position), self._period
        self._last_length = self._period

    def _steer(self, time: float) -> None:
        """Stretch what is left of this beat so that the next one lands with the player's."""
        assert self._beam is not None
        beat, last = self._played
        position = min(self.position_at(time), beat + 1 - 1e-4)
        after = max(last + _SHORTEST_BEAT * self._period, time - 0.1)
        due, period, _ = tracker.next_beat(self._beam, after, heard_beats(self.meter), self._counts)
        steady = last + self._period
        # A steady band moves only part of the way to the player in one beat.
        due = steady + (due - steady) * min(0.2 + 1.6 * self.give, 1)
        texture = self._texture
        steps = self._rhythm.steps[texture, table_number(self.meter)]
        expected = tracker.note_chance(self._beam, due, steps, heard_beats(self.meter))
        due += 2 * self.give * self._feels[texture].patience * expected
        due = last + min(max(due - last, self._last_length / _BEND), self._last_length * _BEND)
        self._period = min(max(period, self._period / 1.15), self._period * 1.15)
        self._anchor = (time, position)
        self._seconds = max(due - time, 1e-6) / (beat + 1 - position)

    def _any_tempo(self, time: float) -> np.ndarray:
        places = np.arange(0, GRID, 4 if self.meter.compound else 3)
        by_tempo = np.exp(-0.5 * (np.log(_TEMPOS / _USUAL_BPM) / _BPM_SPREAD) ** 2)
        by_place = np.where(places == 0, 1, np.where(places % 2, 0.1, 0.6))
        odds = by_tempo[:, None, None] * by_place[:, None] * np.ones(heard_beats(self.meter))
        odds[:, 0, 0] *= 2
        return tracker.new_beam(time, 60 / _TEMPOS, 0.035, places, odds)

    def _is_count_in(self) -> bool:
        """Four even taps of one key. Quick ones must be short, or they are a tune's eighths."""
        taps = list(self._listened)
        if len(taps) != 4 or len({tap.pitch for tap in taps}) > 1:
            return False
        gaps = np.diff([tap.time for tap in taps])
        shortest = _QUICKEST_COUNT[self.two_hands or all(tap.detached for tap in taps[1:])]
        return bool(gaps.min() > shortest and gaps.max() < min(1.25 * gaps.min(), 1.6))

    def _counted_in(self) -> float:
        times = [tap.time for tap in self._listened]
        self._period = fmean(np.diff(times))
        self.start(times[-1], -1.0)
        return -1.0

    def _come_in(self, time: float) -> float | None:
        assert self._beam is not None
        beam, beats = self._beam, heard_beats(self.meter)
        due, self._period, sureness = tracker.next_beat(beam, time + 0.04, beats, self._counts)
        heard = len(self._listened)
        if heard < _FEWEST_ONSETS or sureness < _SURE * min(2 - 2 * heard / _MOST_ONSETS, 1):
            return None
        count = int(self._counts[:beats].argmax())
        position = (count - beats if count else 0) - min((due - time) / self._period, 1.0)
        self.start(time, position, pickup=True)
        # Once the band is in, it does not change its mind about which pulse is the beat.
        self._beam = beam[np.abs(np.log(beam[:, PERIOD] / self._period)) < 0.15]
        self._steer(time)
        return position
