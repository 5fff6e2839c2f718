"""How each group of notes stands out from those before it: loud, low, thick, or a new harmony."""

import numpy as np

from sideman.listen.melody import TOGETHER
from sideman.pulse.base import Onset

_CHORDAL = 1.25  # notes a group, above which the playing is more than a tune


class Accents:
    def __init__(self) -> None:
        self._group: list[Onset] = []
        self._velocity, self._lowest, self._size = 0.0, 0.0, 1.0
        self._classes = [0.0] * 12
        self._groups = 0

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

    def close(self, following: Onset) -> np.ndarray | None:
        """The features of the open group, if there is one. `following` opens the next."""
        group, self._group = self._group, [following]
        if not group:
            return None
        velocity = max(note.velocity for note in group)
        lowest = min(note.pitch for note in group)
        self._groups += 1
        rate = max(1 / self._groups, 0.12)
        self._velocity += rate * (velocity - self._velocity)
        self._lowest += rate * (lowest - self._lowest)
        self._size += max(1 / self._groups, 0.03) * (len(group) - self._size)
        newness = sum(1 - self._classes[note.pitch % 12] for note in group) / len(group)
        self._classes = [0.7 * each for each in self._classes]
        for note in group:
            self._classes[note.pitch % 12] = 1.0
        depth = (self._lowest - lowest) / 12
        return np.array(
            [
                1.0,
                min(max((velocity - self._velocity) / 12, -2), 2),
                min(max(depth, -1.5), 1.5),
                depth > 0.5,
                np.log(len(group) / self._size),
                newness - 0.5,
                min(max(np.log((following.time - group[0].time) / 0.3), -1.5), 1.0),
            ]
        )
