"""The texture of the playing, for `--mode auto`: one hand, two hands or chords alone.

Each texture has the name of the mode that reads it. A tune is assumed until the keys show what one
hand playing one line cannot, so that legato, wide leaps and a low register change nothing. The
exception is a run of broken chords, which is read as a left hand.
"""

import math
from collections import deque
from collections.abc import Sequence, Set
from itertools import pairwise

from sideman.listen.broken_chords import BrokenChords
from sideman.listen.parting import Parting
from sideman.listen.shapes import full_chord

MELODY, CHORDS, TWO_HANDS = "melody", "chords", "piano"

_GESTURE_GAP, _LONGEST_GESTURE = 0.055, 0.25  # seconds between its keys, and in all
_LONGER_THAN_LEGATO = 0.25  # seconds for which two keys are down together
_LINE_MEMORY = 2.5  # seconds for which a tune or a figure still counts as being played
_LONGEST_REST = 4.0  # seconds; a left hand that rests longer has stopped
_LEAST_RULE, _FIRST_RULE = 1.5, 2.4  # seconds for which a left-hand strike holds, and the first
_NEW_START = 8.0  # seconds with no key down, after which nothing is assumed
_FINGER_REACH = 4  # semitones above a chord within which a key may still be part of it
_TUNE_APART = 6  # semitones from a chord's top up to a tune that is struck with it
_RUN = 6  # lone keys from which a low tune is told from a left hand on its own


class Texture:
    """Hears keys go down and up. `mode` is the texture, and `parting` says which hand has which."""

    def __init__(self, split: int, *, always_two_hands: bool = False) -> None:
        self._split, self._is_fixed = split, always_two_hands
        self._down: dict[int, float] = {}  # when each held key was struck
        self.gesture: dict[int, float] = {}  # the same, of the latest keys struck together
        self._last_heard = -math.inf
        self.forget()

    def forget(self) -> None:
        """Assume nothing of what comes next."""
        self.mode = TWO_HANDS if self._is_fixed else MELODY
        self.parting = Parting(self._split)
        self._gestures = 0  # since the texture last changed
        self._last_line = -math.inf  # the latest gesture that was not a block chord
        self._chord: Set[int] = set()  # the latest block chord's keys
        self._moved_a_finger = self._gesture_is_chord = False
        self._left_struck = self._left_lifted = self._right_struck = -math.inf
        self._left_rests: deque[float] = deque(maxlen=8)
        self._left_of_gesture: Set[int] = set()
        self._lone_keys: deque[int] = deque(maxlen=_RUN)  # in a row, in the left hand's register
        self._broken_chords = BrokenChords(self._split)

    @property
    def confidence(self) -> float:
        """It is a half when the texture changes, and nears 1 as gestures bear it out."""
        return 1 - 0.5 * 0.7**self._gestures

    def press(self, pitch: int, time: float) -> None:
        if not self._down and time - self._last_heard > _NEW_START:
            self.forget()
        self._last_heard = time
        self._add_to_gesture(pitch, time)
        self._down[pitch] = time
        if self.mode == TWO_HANDS:
            self._part(pitch, time)
        if not self._is_fixed:
            self._judge(pitch, time)

    def release(self, held: Set[int], time: float) -> None:
        if self.mode == MELODY and self._has_two_voices(time):
            self._enter_two_hands(time)
        self._last_heard = time
        had_left = bool(self.parting.left)
        self._down = {key: struck for key, struck in self._down.items() if key in held}
        self.parting.release(held)
        if had_left and not self.parting.left:
            self._left_lifted = time

    def pass_time(self, time: float) -> None:
        """Go back to one hand if the tune has gone on for longer than the left hand ever rests."""
        if self.mode != TWO_HANDS or self._is_fixed or self.parting.left:
            return
        rests = self._left_rests
        if (
            self._right_struck > self._left_lifted
            and time - self._left_lifted > 1.25 * max(rests, default=0) + 0.5
            and time - self._left_struck > (_LEAST_RULE if len(rests) > 1 else _FIRST_RULE)
        ):
            self._enter(MELODY)

    def finish_gesture(self, time: float) -> None:
        """Among chords alone, judge a gesture that has proved to have only one or two keys."""
        keys, held = self.gesture.keys(), self._down.keys()
        if self.mode != CHORDS or self._gesture_is_chord:
            return
        within = min(self._chord) - 12 <= min(keys) <= max(keys) <= max(self._chord) + _FINGER_REACH
        only_adds = held >= self._chord
        is_finger = held != self._chord and full_chord(held) is not None
        if within and (len(keys) == 2 or is_finger) and not (only_adds and self._moved_a_finger):
            self._gesture_is_chord, self._moved_a_finger = True, only_adds
            self._chord = self._chord if only_adds else set(held) or set(keys)
        else:
            self._leave_chords(time)

    def _add_to_gesture(self, pitch: int, time: float) -> None:
        times = self.gesture.values()
        if times and (time - max(times) > _GESTURE_GAP or time - min(times) > _LONGEST_GESTURE):
            if not self._gesture_is_chord:
                self._last_line = max(times)
            is_alone = len(times) == 1 and self.gesture.keys() & self._left_of_gesture
            if is_alone and self.mode == TWO_HANDS:
                self._lone_keys.extend(self.gesture)
            else:
                self._lone_keys.clear()
            self.gesture, self._gesture_is_chord = {}, False
            self._gestures += 1
            self.pass_time(time)
        self.gesture[pitch] = time

    def _part(self, pitch: int, time: float) -> None:
        had_left = bool(self.parting.left)
        self.parting.press(pitch, self.gesture.keys(), self._down.keys())
        self._left_of_gesture = self.parting.left & self.gesture.keys()
        if pitch in self.parting.left:
            self._hear_left(time, had_rested=not had_left)
        else:
            self._right_struck = time

    def _hear_left(self, time: float, *, had_rested: bool) -> None:
        if time - self._left_struck > _LONGEST_GESTURE / 2:
            rest = time - self._left_lifted if had_rested else 0.0
            if rest < _LONGEST_REST:
                self._left_rests.append(rest)
        self._left_struck = time

    def _judge(self, pitch: int, time: float) -> None:
        keys = sorted(self.gesture.keys() & self._down.keys())
        has_chord = _has_chord(keys)
        self._gesture_is_chord = has_chord and not self._has_tune_on_top(keys)
        if self._gesture_is_chord and not self._has_line(keys, time):
            self._enter(CHORDS)
            self._chord, self._moved_a_finger = set(keys), False
        elif self.mode == CHORDS:
            # Chords that both hands share may come in any order, and lie anywhere.
            was_one_hand = max(self._chord) - min(self._chord) <= 12
            is_above = pitch >= max(self._chord) + (_TUNE_APART if was_one_hand else 12)
            if is_above and min(self._chord) < self._split:
                self._leave_chords(time)
        elif self.mode == MELODY:
            if (has_chord or _is_open_fifth(keys)) and keys[0] < self._split:
                self._enter_two_hands(
                    time, one_hand=self._down.keys() == {*keys} and keys[-1] - keys[0] < 12
                )
            elif self._has_two_voices(time):
                self._enter_two_hands(time)
            elif len(self.gesture) > 1:  # a tune in thirds or octaves would seem to leap
                self._broken_chords = BrokenChords(self._split)
            elif self._broken_chords.hear(pitch):
                self._enter_two_hands(time, figure=[*self._broken_chords.keys])
        elif self._is_low_tune():
            self._enter(MELODY)

    def _has_tune_on_top(self, keys: list[int]) -> bool:
        """Whether the top key or two lie well above the rest, and beyond one hand's reach."""
        if keys[-1] - keys[0] <= 12 or keys[-1] < self._split:
            return False
        return keys[-1] - keys[-2] >= _TUNE_APART or (
            len(keys) >= 5 and keys[-2] - keys[-3] > _TUNE_APART
        )

    def _has_line(self, keys: list[int], time: float) -> bool:
        """Whether a tune or a figure is being played besides these keys."""
        is_holding = self.mode != CHORDS and any(
            key >= keys[-1] + _TUNE_APART and key not in self.parting.left for key in self._down
        )
        return is_holding or time - self._last_line < _LINE_MEMORY

    def _has_two_voices(self, time: float) -> bool:
        """Whether the keys that are down must be two hands', and the lower a left hand's."""
        down = self._down
        if len(down) < 2 or (low := min(down)) >= self._split + _FINGER_REACH:
            return False
        high = max(down)
        is_doubled = (high - low) % 12 == 0 and len(down) == 2  # a tune in octaves
        if high - low > 12 and not is_doubled:
            return (
                abs(down[high] - down[low]) < _GESTURE_GAP
                or time - max(down[high], down[low]) > _LONGER_THAN_LEGATO
            )
        # Within an octave, one key must stay down while the other voice moves on.
        older = min(down[low], down[high])
        outlasted = older < self._last_line - _GESTURE_GAP < max(down[low], down[high])
        return high - low >= 5 and outlasted and time - self._last_line > _LONGER_THAN_LEGATO

    def _is_low_tune(self) -> bool:
        """Whether the keys in the left hand's register come alone, and mostly by step."""
        keys = self._lone_keys
        steps = sum(abs(second - first) <= 2 for first, second in pairwise(keys))
        return len(keys) == _RUN and steps >= _RUN - 2 and len(self._down) <= 2

    def _leave_chords(self, time: float) -> None:
        if min(self._chord) >= self._split and min(self.gesture) >= self._split - _FINGER_REACH:
            self._enter(MELODY)
            return
        self._enter(TWO_HANDS)
        self.parting.begin(self._chord, one_hand=max(self._chord) - min(self._chord) <= 12)
        self.parting.release(self._down.keys() - self.gesture.keys())
        self._left_struck = self._left_lifted = time
        for key in sorted(self.gesture.keys() & self._down.keys()):
            self._part(key, time)

    def _enter_two_hands(
        self, time: float, *, one_hand: bool = False, figure: Sequence[int] = ()
    ) -> None:
        self._enter(TWO_HANDS)
        self.parting.begin(self._down.keys(), one_hand=one_hand, figure=figure)
        self._left_of_gesture = self.parting.left & self.gesture.keys()
        self._hear_left(time, had_rested=True)

    def _enter(self, mode: str) -> None:
        if mode != self.mode:
            self.mode, self._gestures = mode, 0
            self.parting.release(set())
            self._lone_keys.clear()
            self._broken_chords = BrokenChords(self._split)


def _has_chord(keys: list[int]) -> bool:
    """Whether keys that were struck together are three notes, and more than a slurred ornament."""
    return len({key % 12 for key in keys}) >= 3 and keys[-1] - keys[0] > _FINGER_REACH


def _is_open_fifth(keys: list[int]) -> bool:
    """Whether keys that were struck together are a bare fifth, in which no tune is doubled."""
    return len(keys) == 2 and keys[1] - keys[0] == 7
