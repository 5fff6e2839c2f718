"""A clock whose beats bend towards predictions of the player's, whoever makes them."""

import math
from typing import NamedTuple

from sideman.clock.base import Clock
from sideman.music.meter import Meter
from sideman.music.tape import EARLY

_PATIENCE = 1.3  # standard deviations that a beat waits for a likely note
_LONGEST_WAIT, _USUAL_ERROR = 0.08, 0.02  # seconds
_BEND = 1.4  # the most by which one beat differs from the last
_TEMPO_BEND = 1.15  # and by which one prediction moves the tempo
_SHORTEST_BEAT = 0.6  # of the tempo's, so that no beat is doubled
_LATEST = 0.1  # seconds after its time that a beat is still worth playing


class Prediction(NamedTuple):
    """The player's next beat, in seconds."""

    time: float
    period: float
    spread: float = 0.0  # the standard deviation of the time
    note_chance: float = 0.0  # of an onset on the beat, if none comes before


class SteeredClock(Clock):
    """A subclass calls `steer` after each beat, and whenever it learns more of the next."""

    def __init__(self, bpm: float, meter: Meter) -> None:
        super().__init__(bpm, meter)
        self._period = self._last_length = self._seconds
        self._played = (0, 0.0)  # the last beat, and its time
        self._wait = 0.0  # seconds by which the next beat is held back

    @property
    def bpm(self) -> float:
        return 60 / self._period

    def time_of(self, position: float) -> float:
        coming, (time, anchored) = self._played[0] + 1, self._anchor
        if position >= coming - EARLY:
            time += self._wait
        if position <= coming:
            return time + (position - anchored) * self._seconds
        return time + (coming - anchored) * self._seconds + (position - coming) * self._period

    def position_at(self, time: float) -> float:
        beyond = max(time - self.time_of(self._played[0] + 1), 0)
        if self._wait:
            time -= min(max(time - self._waits_from, 0), self._wait)
        return super().position_at(time - beyond) + beyond / self._period

    def move(self, time: float, position: float) -> None:
        self.run_from(time, position)

    def pass_beat(self, beat: int, time: float) -> None:
        earlier, earlier_time, wait = *self._played, self._wait
        self.run_from(time, beat)
        if beat == earlier + 1:
            self._last_length = time - earlier_time - wait

    def run_from(self, time: float, position: float) -> None:
        """Go on steadily from this position."""
        beat = math.floor(position)
        self._played = (beat, time - (position - beat) * self._period)
        self._anchor, self._seconds = (time, position), self._period
        self._last_length, self._wait = self._period, 0.0

    def recount(self, beat: int, count: int, meter: Meter) -> None:
        """Give that beat a count, from 0. The bar in progress keeps its number."""
        bar = self.place(beat - 1).bar
        self._line, self.meter = (beat - count, bar + 1 if count == 0 else bar), meter

    def wait(self, seconds: float) -> None:
        """Hold the next beat back by that long, unless `steer` is called first."""
        self._wait = seconds

    def is_waiting(self, time: float) -> bool:
        """Whether the band has reached a beat that is held back."""
        return self._wait > 0 and time >= self._waits_from

    @property
    def _waits_from(self) -> float:
        """Just before the engine gets the next beat ready."""
        return super().time_of(self._played[0] + 1 - EARLY) - 1e-3

    def earliest_beat(self, time: float) -> float:
        """The time past which to look for the player's next beat."""
        return max(self._played[1] + _SHORTEST_BEAT * self._period, time - _LATEST)

    def steer(self, time: float, coming: Prediction) -> None:
        """Stretch what is left of this beat, so that the next one lands with the player's."""
        beat, last = self._played
        position = min(self.position_at(time), beat + 1 - 1e-4)
        if self.is_waiting(time):  # the beat goes on from the player's, whenever that is
            last, self._last_length = coming.time - self._period, self._period
            self._played = (beat, last)
        steady, self._wait = last + self._period, 0.0
        # A steady band moves only part of the way to the player in one beat.
        due = steady + (coming.time - steady) * min(0.2 + 1.6 * self.give, 1)
        # The less sure the time, the longer the beat waits for a note that is likely to mark it.
        doubt = math.sqrt(max(coming.spread**2 - _USUAL_ERROR**2, 0))
        due += 2 * self.give * min(_PATIENCE * doubt, _LONGEST_WAIT) * coming.note_chance
        due = last + _within(due - last, self._last_length, _BEND)
        self._period = _within(coming.period, self._period, _TEMPO_BEND)
        self._anchor = (time, position)
        self._seconds = max(due - time, 1e-6) / (beat + 1 - position)


def _within(length: float, usual: float, factor: float) -> float:
    return min(max(length, usual / factor), usual * factor)
