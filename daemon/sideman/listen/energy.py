"""How loudly and how busily the player plays."""

import math
from statistics import fmean

from sideman.listen.melody import TOGETHER

_USUAL_VELOCITY, _USUAL_PACE = 80.0, 2.2  # onsets a second
_MEMORY = 4.0  # seconds
_LONGEST_GAP = 1.5  # seconds; a rest says no more about the pace than this does
_LEVEL_EDGES = (0.3, 0.58, 0.8)
_HYSTERESIS = 0.04
_PACE_SHARE = 0.13  # of the whole range, for each doubling


class _Level:
    """A running mean that jumps when several values in a row lie well to one side of it.

    A slow mean alone would take bars to follow a real change, and a quick one would chase accents.
    """

    def __init__(self, usual: float, margin: float, enough: float) -> None:
        self.mean, self._margin, self._enough = usual, margin, enough
        self._before = usual  # the mean before the run began
        self._run: list[float] = []
        self._evidence = 0.0

    def hear(self, value: float, weight: float, evidence: float) -> None:
        """Take in a value that counts for so much of a run. `weight` is its share of the mean."""
        distance = value - self._before
        if not self._run or abs(distance) < self._margin or distance * self._side < 0:
            self._before, self._run, self._evidence = self.mean, [], 0.0
            distance = value - self.mean
        self.mean += weight * (value - self.mean)
        if abs(distance) >= self._margin:
            self._run.append(value)
            self._evidence += evidence * min(abs(distance) / self._margin, 2)
            if self._evidence >= self._enough:
                self.mean, self._run = fmean(self._run), []

    @property
    def _side(self) -> float:
        return self._run[0] - self._before


class Energy:
    """The player's velocity and pace, which set the band's level.

    They change only with a note, so that the band holds its level through rests.
    """

    def __init__(self) -> None:
        self.last_onset = -math.inf
        self._velocity = _Level(_USUAL_VELOCITY, margin=11, enough=3.6)
        self._pace = _Level(0.0, margin=0.8, enough=7)  # doublings of the usual pace
        self._weight = 0.0  # of the notes in the mean velocity
        self.amount = 0.5  # loudness and pace as one number: about 0 is quietest, and 1 all-out

    @property
    def velocity(self) -> float:
        return self._velocity.mean

    def hear(self, velocity: int, time: float) -> None:
        gap = min(time - self.last_onset, _LONGEST_GAP)
        is_new_onset = gap >= TOGETHER
        if self._weight and is_new_onset:
            # Quick notes have to go on for a while, since a run is no change of pace.
            self._pace.hear(
                -math.log2(gap * _USUAL_PACE), min(0.25 * gap, 0.12), min(2.2 * gap, 1.3)
            )
        self._weight = self._weight * math.exp(-gap / _MEMORY) + 1
        # A chord counts as one stroke, and a quick note as less: the change has to last.
        evidence = min(gap / 0.35, 1) if is_new_onset else 0
        self._velocity.hear(velocity, 1 / self._weight, evidence)
        self.last_onset = time
        pace = min(max(self._pace.mean, -1.5), 1.5)
        self.amount = 0.5 + (self.velocity - _USUAL_VELOCITY) / 85 + _PACE_SHARE * pace

    def level(self, current: int) -> int:
        """An intensity from 1 to 4, which leaves `current` only for a clear reason."""
        amount, level = self.amount, 1
        for above, edge in enumerate(_LEVEL_EDGES, 2):
            level += amount > edge + (_HYSTERESIS if current < above else -_HYSTERESIS)
        return level
