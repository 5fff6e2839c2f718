"""When the chord hand has finished a gesture, and what it then holds."""

import math
from collections.abc import Set

from sideman.listen.shapes import full_chord, recognise
from sideman.music.chords import Chord

_SETTLE = 0.012  # seconds after a chord struck at once
_LONGEST_WAIT = 0.08  # after one or two keys, or within a roll, more may come
_HANDOVER = 0.3  # keys of the last chord that lift this soon were only overlapping


class ChordHand:
    """Gathers the keys of one gesture, so that a rolled chord is one change."""

    def __init__(self, *, one_finger: bool) -> None:
        self.due = math.inf  # when to call `settle`
        self._read = recognise if one_finger else full_chord
        self._struck: set[int] = set()
        self._gesture: set[int] = set()
        self._last_press = -math.inf
        self._widest_gap = 0.0

    def press(self, pitch: int, time: float, held: Set[int]) -> None:
        if self._struck:
            self._widest_gap = max(self._widest_gap, time - self._last_press)
        self._struck.add(pitch)
        self._last_press = time
        if len(self._struck) >= 3:
            wait = min(max(1.7 * self._widest_gap, _SETTLE), _LONGEST_WAIT)
        else:  # a finger or two has moved, and the rest of the chord is already down
            moved = len(held) >= 3 > len(held - self._struck) and self._widest_gap < _SETTLE
            wait = 3 * _SETTLE if moved else _LONGEST_WAIT
        self.due = time + wait

    def release(self, time: float, held: Set[int]) -> None:
        overlapped = time - self._last_press < _HANDOVER and self._gesture <= held
        if overlapped and not self._struck:
            self.due = time + 2 * _SETTLE

    def settle(self, held: Set[int]) -> Chord | None:
        """The chord of the finished gesture, or None to keep the last one."""
        struck, self._struck = self._struck, set()
        self._gesture = struck or self._gesture
        self.due, self._widest_gap = math.inf, 0.0
        if len(struck) >= 3 and len({pitch % 12 for pitch in held - struck}) > 1:
            # A whole new chord: keys still down from the last one are on their way up.
            return full_chord(struck) or self._read(held | struck)
        return self._read(held | struck) if struck or held >= self._gesture else None
