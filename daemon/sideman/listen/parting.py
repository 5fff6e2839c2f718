"""Where the hands part: which hand struck each key, when both may play anywhere."""

from collections import deque
from collections.abc import Sequence, Set
from itertools import pairwise

REACH = 16  # semitones: the most that one hand holds at once
_LEFT_KEPT, _TUNE_KEPT = 14, 6  # notes from which each hand's register is known
_CLOSE_STEP = 5  # semitones between neighbouring keys of a chord in close position
# The evidence for the left hand, in semitones below the line between the hands.
_PULL_OF_SPLIT = 0.3  # how far the line is drawn towards the user's split
_UNDER_HELD_TUNE, _OVER_HELD_CHORD, _NEAR_LAST_NOTE, _PLAYED_LATELY = 4.0, -3.0, -2.0, 1.0


class Parting:
    """Follows each hand's register, and gives every key to the nearer hand that can reach it."""

    def __init__(self, split: int) -> None:
        self.left: set[int] = set()  # the left hand's keys that are down
        self._split = split
        self._left_notes: deque[int] = deque(maxlen=_LEFT_KEPT)
        self._tune: deque[int] = deque(maxlen=_TUNE_KEPT)

    @property
    def left_register(self) -> tuple[int, int] | None:
        """The lowest and highest of the left hand's latest notes."""
        notes = self._left_notes
        return (min(notes), max(notes)) if notes else None

    def begin(self, held: Set[int], *, one_hand: bool = False, figure: Sequence[int] = ()) -> None:
        """Start from keys that are down: `one_hand`'s, or both hands' parted at the widest gap.

        A `figure` that the left hand has played alone settles it.
        """
        if figure:
            self.left = {*figure} & held
            self._left_notes, self._tune = deque(figure, _LEFT_KEPT), deque(maxlen=_TUNE_KEPT)
            return
        keys = sorted(held)
        gaps = [(upper - lower, lower) for lower, upper in pairwise(keys)]
        within_reach = [gap for gap in gaps if gap[1] - keys[0] <= REACH]
        top = keys[-1] if one_hand or not within_reach else max(within_reach)[1]
        self.left = {key for key in keys if key <= top and keys[0] < self._split + _CLOSE_STEP}
        self._left_notes = deque(sorted(self.left), _LEFT_KEPT)
        self._tune = deque([] if keys[-1] in self.left else keys[-1:], _TUNE_KEPT)

    def press(self, pitch: int, gesture: Set[int], held: Set[int]) -> None:
        """Give a key to a hand. Its `gesture` may show that earlier keys were the other's."""
        if self._is_left(pitch, gesture, held):
            self._give_to_left(pitch)
        else:
            self._tune.append(pitch)
        if len(gesture) > 1:
            self._regroup(sorted(gesture))

    def release(self, held: Set[int]) -> None:
        self.left &= held

    def _give_to_left(self, pitch: int) -> None:
        self.left.add(pitch)
        self._left_notes.append(pitch)

    def _is_left(self, pitch: int, gesture: Set[int], held: Set[int]) -> bool:
        left, right = self.left, held - self.left - {pitch}
        if left and pitch < max(left) and pitch < self._split:
            return True
        if left & gesture and pitch - min(left & gesture) > REACH:
            return False
        left_top = max(self._left_notes, default=self._split - 5)
        tune = self._tune
        tune_bottom = (min(tune) + tune[-1]) / 2 if tune else max(left_top, self._split - 5) + 7
        line = (left_top + tune_bottom) / 2
        evidence = line + _PULL_OF_SPLIT * (self._split - line) - pitch
        if right and max(right) - pitch > 2:
            evidence += _UNDER_HELD_TUNE
        if len(left - gesture) >= 2 and pitch > max(left):
            evidence += _OVER_HELD_CHORD
        if tune and abs(pitch - tune[-1]) <= 2 and not right & gesture:
            evidence += _NEAR_LAST_NOTE
        if pitch in self._left_notes:
            evidence += _PLAYED_LATELY
        return evidence > 0

    def _regroup(self, keys: list[int]) -> None:
        """Keys struck at once, in close position above a left-hand key, are its chord."""
        for lower, key in pairwise(keys):
            is_close = lower in self.left and key - lower <= _CLOSE_STEP and key - keys[0] < 12
            if key in self.left or not is_close:
                continue
            if key == keys[-1] and (len(keys) != 3 or key - keys[0] > 9):
                continue  # only a triad may take the top key, which is most often the tune's
            self._give_to_left(key)
            if key in self._tune:
                self._tune.remove(key)
        # A right-hand key beneath a higher one is an inner voice, and says little of the tune.
        for key in keys[:-1]:
            if key not in self.left and key in self._tune and len(self._tune) > 1:
                self._tune.remove(key)
