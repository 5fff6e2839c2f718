"""The `hands` network's input: one step for each group of keys struck together."""

import math

import numpy as np

from sideman.jit import jit
from sideman.listen.keyboard import Keyboard, Moment

GATHER = 0.02  # seconds from the first key of a group until it is read
_STRAGGLING, _GATHER_STRAGGLERS = 0.06, 0.008  # a group this soon after another is read sooner

_HALF_LIVES = (0.35, 1.2, 12.0)  # seconds
_STRUCK, _HELD, _SOUNDING = 0, 3, 6  # each in three registers
_LOWEST_STRUCK, _HIGHEST_STRUCK, _LOWEST_SOUNDING, _HISTORY = 9, 10, 11, 12
CHANNELS = _HISTORY + len(_HALF_LIVES)
CONTEXT = 18
_SIXTEENTH, _BEAT, _DUPLE, _TRIPLE, _MID_BAR = 0, 4, 8, 9, 10  # the first two are one of four
_GAP, _LOWEST, _HIGHEST, _NEW_BASS, _KEYS_STRUCK, _KEYS_RINGING, _PEDAL = range(11, CONTEXT)
_OUTLINE = np.array([_STRUCK, _STRUCK + 1, _STRUCK + 2, _HISTORY, _HISTORY + 1])


@jit
def _register(pitch: int) -> int:
    """0 for the bass, 1 for the middle and 2 for the treble."""
    return 0 if pitch < 52 else 1 if pitch < 67 else 2


@jit
def _fill(
    keys: np.ndarray,
    history: np.ndarray,
    gap: float,
    sixteenth: int,
    beats: int,
    pedal: bool,
    pitches: np.ndarray,
    context: np.ndarray,
) -> None:
    """Write a group's `pitches` [12, CHANNELS] and `context`, and add it to `history`.

    `keys` is [struck, held or sounding, 128 pitches], and `gap` the seconds since the last group.
    """
    pitches[:] = 0
    context[:] = 0
    lowest = lowest_sounding = 128
    highest = struck = sounding = 0
    for scale in range(len(_HALF_LIVES)):
        for pitch_class in range(12):
            history[scale, pitch_class] *= 0.5 ** (gap / _HALF_LIVES[scale])
    for pitch in range(128):
        for kind, channel in enumerate((_STRUCK, _HELD, _SOUNDING)):
            if keys[kind, pitch]:
                pitches[pitch % 12, channel + _register(pitch)] = 1
        if keys[0, pitch]:
            lowest, highest, struck = min(lowest, pitch), pitch, struck + 1
            for scale in range(len(_HALF_LIVES)):
                history[scale, pitch % 12] += 1
        if keys[0, pitch] or keys[2, pitch]:
            lowest_sounding, sounding = min(lowest_sounding, pitch), sounding + 1
    pitches[lowest % 12, _LOWEST_STRUCK] = pitches[highest % 12, _HIGHEST_STRUCK] = 1
    pitches[lowest_sounding % 12, _LOWEST_SOUNDING] = 1
    for scale in range(len(_HALF_LIVES)):
        total = history[scale].sum()
        for pitch_class in range(12):
            pitches[pitch_class, _HISTORY + scale] = 2 * np.sqrt(
                history[scale, pitch_class] / total
            )
    if beats:
        context[_SIXTEENTH + sixteenth % 4] = context[_BEAT + min(sixteenth // 4, 3)] = 1
        context[_TRIPLE if beats % 3 == 0 else _DUPLE] = 1
        context[_MID_BAR] = 2 * sixteenth == 4 * beats
    context[_GAP] = np.log(gap + 0.02) / 2
    context[_LOWEST] = (lowest - 55) / 12
    context[_HIGHEST] = (highest - 67) / 12
    context[_NEW_BASS] = lowest == lowest_sounding
    context[_KEYS_STRUCK] = min(struck, 8) / 4
    context[_KEYS_RINGING] = min(sounding - struck, 8) / 4
    context[_PEDAL] = pedal


class PianoFeatures:
    """Gathers keys into groups, and describes each in `pitches` and `context`."""

    def __init__(self) -> None:
        self.due = math.inf  # when to call `read`
        self.struck: list[int] = []
        self.pitches = np.zeros((12, CHANNELS), np.float32)
        self.context = np.zeros(CONTEXT, np.float32)
        self._history = np.zeros((len(_HALF_LIVES), 12))
        self.moment, self._last_time = Moment(0.0), -math.inf

    @property
    def outline(self) -> np.ndarray:
        """A flat summary of the group and the keys before it, by which `Hindsight` matches it."""
        return self.pitches[:, _OUTLINE].ravel()

    def press(self, pitch: int, moment: Moment) -> None:
        if not self.struck:
            straggles = moment.time - self._last_time < _STRAGGLING
            self.moment = moment
            self.due = moment.time + (_GATHER_STRAGGLERS if straggles else GATHER)
        self.struck.append(pitch)

    def read(self, keyboard: Keyboard) -> None:
        keys = np.zeros((3, 128), np.bool_)
        for row, pitches in zip(keys, (self.struck, keyboard.held, keyboard.sounding), strict=True):
            row[list(pitches)] = True
        time, _, beats = self.moment
        gap = min(time - self._last_time, 30.0)
        _fill(
            keys,
            self._history,
            gap,
            self.moment.sixteenth,
            beats,
            keyboard.pedal,
            self.pitches,
            self.context,
        )
        self.due, self.struck, self._last_time = math.inf, [], time
