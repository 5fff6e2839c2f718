"""What the beat tracker hears of each group of notes: its spacing, touch and pitch.

A group is described once the next begins, so that its length and all its notes are known.
"""

import math
from collections import deque

from sideman.listen.melody import TOGETHER
from sideman.music.meter import Meter
from sideman.pulse.base import Onset

EARLIER = 20  # groups whose distances and lengths it is given
CUES = 13
HEARD = 2 * EARLIER + CUES
_CHORDAL = 1.25  # notes a group, above which the playing is more than a tune
_LONG_AGO = 30.0  # seconds


def stresses(heard: list[float]) -> list[float]:
    """The few of a group's values that say how it stands out: loud, low, thick, new or long."""
    length, _, _, loudness, depth, thickness, _, newness = heard[2 * EARLIER :][:8]
    long = min(max(math.log(length / 0.3), -1.5), 1.0)
    return [1.0, loudness, min(max(depth, -1.5), 1.5), depth > 0.5, thickness, newness, long]


class Accents:
    def __init__(self) -> None:
        self._group: list[Onset] = []
        self._velocity, self._lowest, self._size = 0.0, 0.0, 1.0
        self._classes = [0.0] * 12
        self._groups = self._top = 0
        self._times: deque[float] = deque(maxlen=EARLIER)

    @property
    def chordal(self) -> bool:
        return self._size > _CHORDAL

    def joins(self, onset: Onset) -> bool:
        """Add a note to the open group if it was struck together with it."""
        together = bool(self._group) and onset.time - self._group[-1].time < TOGETHER
        if together and onset.time - self._group[0].time < 3 * TOGETHER:
            self._group.append(onset)
            return True
        return False

    def close(self, following: Onset, meter: Meter) -> list[float] | None:
        """The open group's HEARD values, if there is one. `following` opens the next."""
        group, self._group = self._group, [following]
        if not group:
            return None
        time, velocity = group[0].time, max(note.velocity for note in group)
        lowest, top = min(note.pitch for note in group), max(note.pitch for note in group)
        self._groups += 1
        rate = max(1 / self._groups, 0.12)
        self._velocity += rate * (velocity - self._velocity)
        self._lowest += rate * (lowest - self._lowest)
        self._size += max(1 / self._groups, 0.03) * (len(group) - self._size)
        newness = sum(1 - self._classes[note.pitch % 12] for note in group) / len(group)
        self._classes = [0.75 * each for each in self._classes]
        for note in group:
            self._classes[note.pitch % 12] = 1.0
        padding = EARLIER - len(self._times)
        distances = [time - each for each in self._times] + [_LONG_AGO] * padding
        lengths = [b - a for a, b in zip([0, *distances], distances, strict=False)]
        leap, self._top = top - (self._top or top), top
        self._times.appendleft(time)
        return [
            *distances,
            *lengths,
            following.time - time,
            min(max(leap, -12), 12),
            min(max(following.pitch - top, -12), 12),
            min(max((velocity - self._velocity) / 12, -2), 2),
            min(max((self._lowest - lowest) / 12, -2), 2),
            math.log(len(group) / self._size),
            math.log(self._size),
            newness - 0.5,
            self._classes[following.pitch % 12],
            1 / self._groups,
            meter.compound,
            meter.beats % 3 == 0,
            meter.beats <= 2,
        ]
