"""The clock that plays the beats which the score follower predicts."""

import math

from sideman.clock.base import Onset
from sideman.clock.steering import Prediction, SteeredClock
from sideman.music.meter import Meter
from sideman.songs.reading import ComingBeat

_STEADY = 0.03  # seconds of spread, up to which a beat does not wait for its note
# How long a beat waits for one key and for several: in standard deviations, and at most in beats
_PATIENCE_FOR_ONE, _PATIENCE_FOR_MORE = 2.5, 6.0
_LONGEST_FOR_ONE, _LONGEST_FOR_MORE = 0.5, 1.5


class SongClock(SteeredClock):
    """A clock that `follow` steers to each predicted beat. In rubato a beat waits for its notes."""

    def __init__(self, bpm: float, meter: Meter) -> None:
        super().__init__(bpm, meter)
        self.is_overruled = False  # the user has asked for another bar line, or note value
        self.asked_scale = 1.0  # that is, for this multiple of the song's tempo
        self.meter_confidence = 1.0
        self._first_line = math.inf

    @property
    def next_beat(self) -> int:
        return self._played[0] + 1

    def due(self, position: float) -> float:
        waits = position >= self.next_beat
        return super().due(position) + self._wait if waits else super().due(position)

    def position_at(self, time: float) -> float:
        position = super().position_at(time)
        if position > self.next_beat:
            return max(super().position_at(time - self._wait), self.next_beat)
        return position

    def follow(self, time: float, coming: ComingBeat) -> None:
        """Make the next beat land with that one."""
        self.steer(time, Prediction(coming.time, coming.period))
        doubt = math.sqrt(max(coming.spread**2 - _STEADY**2, 0))
        wait = min(_PATIENCE_FOR_ONE * doubt, _LONGEST_FOR_ONE * coming.period)
        if coming.keys > 1:
            wait = min(_PATIENCE_FOR_MORE * doubt, _LONGEST_FOR_MORE * coming.period)
        late = coming.time - self.time_of(self.next_beat)
        self._wait = max(2 * self.give * (late + wait), 0) if coming.keys and wait else 0.0

    def plan_start(self, time: float, line: float, period: float, meter: Meter) -> None:
        """Start just before a bar line, which is expected at the time `line`."""
        self._first_line, self._period, self.meter = line, period, meter
        self.update_at = max(line - period / 2, time)

    def update(self, time: float) -> float:
        position = min((time - self._first_line) / self._period, -1e-3)
        self.start(time, position)
        return position

    def start(self, time: float, position: float, *, pickup: bool = False) -> None:
        super().start(time, position, pickup=pickup)
        self.update_at = math.inf
        self.run_from(time, position)

    def stop(self) -> None:
        super().stop()
        self.update_at = math.inf

    def run_from(self, time: float, position: float) -> None:
        super().run_from(time, position)
        self._wait = 0.0

    def pass_beat(self, beat: int, time: float) -> None:
        self.run_from(time, beat)  # a beat that was waited for does not slow the next

    def hear(self, onset: Onset, pickup: float, *, may_start: bool) -> None:
        """Notes reach this clock only through the follower."""

    def set_bpm(self, bpm: float | None, time: float) -> None:
        """A hint is of no use while the song gives the tempo."""

    def scale_tempo(self, factor: float, time: float) -> None:
        self.asked_scale, self.is_overruled = self.asked_scale * factor, True

    def put_bar_line(self, beat: int, meter: Meter | None = None) -> None:
        super().put_bar_line(beat, meter)
        self.is_overruled |= meter is None  # with one, it is the song's own change of metre
