"""The beat of a MIDI file's tempo map."""

import math
from bisect import bisect
from dataclasses import replace
from itertools import islice

from sideman.clock.base import Clock, Onset
from sideman.lazy import np
from sideman.music.meter import Meter
from sideman.music.timeline import Place, Timeline

_BEATS_AT_ONCE = 64


class FileClock(Clock):
    """Position 0 is the file's first beat. Beats are laid out as they are asked for."""

    external = True

    def __init__(self, timeline: Timeline, meter: Meter | None) -> None:
        timeline = replace(timeline, meters=[(0, meter)]) if meter else timeline
        self._beats, self._knots = timeline.beats(), timeline.knots()
        self._times: list[float] = []
        self._places: list[Place] = []
        self._lay_out(1)
        super().__init__(60 / (self._times[1] - self._times[0]), self._places[0].meter)
        first = self._places[0]
        self.running, self.first_bar = True, first.bar if first.beat == 1 else first.bar + 1
        self._relabelled = self._heard = False

    def _lay_out(self, beat: int) -> None:
        while len(self._times) <= beat:
            quarters, places = zip(*islice(self._beats, _BEATS_AT_ONCE), strict=True)
            self._times += np.interp(quarters, *self._knots).tolist()
            self._places += places

    def time_of(self, position: float) -> float:
        beat, times = int(position) if position > 0 else 0, self._times
        if beat + 1 >= len(times):
            self._lay_out(beat + 1)
        return times[beat] + (position - beat) * (times[beat + 1] - times[beat])

    def position_at(self, time: float) -> float:
        while self._times[-1] <= time:
            self._lay_out(len(self._times))
        beat = max(bisect(self._times, time) - 1, 0)
        return beat + (time - self._times[beat]) / (self._times[beat + 1] - self._times[beat])

    def place(self, beat: int) -> Place:
        if self._relabelled:
            return super().place(beat)
        self._lay_out(beat)
        return self._places[max(beat, 0)]

    def pass_beat(self, beat: int, time: float) -> None:
        self._seconds = self.time_of(beat + 1) - self.time_of(beat)

    def put_bar_line(self, beat: int, meter: Meter | None = None) -> None:
        super().put_bar_line(beat, meter or self.place(beat).meter)
        self._relabelled = True

    def hear(self, onset: Onset, pickup: float, *, may_start: bool) -> float | None:
        if pickup and not self._heard:
            line = math.floor(self.position_at(onset.time) + pickup + 0.5)
            self.put_bar_line(line)
            self.first_bar = self.place(line).bar
        self._heard = True
        return None
