"""The piano network's input, one row for each group of keys struck together."""

import math
from typing import NamedTuple

import numpy as np

from sideman.jit import jit
from sideman.listen.keyboard import Keyboard

GATHER = 0.025  # seconds from the first key of a group until it is read

_HALF_LIVES = (0.35, 1.2, 12.0)  # seconds
_STRUCK, _HELD, _SOUNDING = 0, 3, 6  # each in three registers
_LOWEST_STRUCK, _HIGHEST_STRUCK, _LOWEST_SOUNDING, _HISTORY = 9, 10, 11, 12
CHANNELS = _HISTORY + len(_HALF_LIVES)
CONTEXT = 18


class Moment(NamedTuple):
    """When a group was struck. Without a clock `beats` is 0."""

    time: float
    beats_into_bar: float = 0.0
    beats: int = 0


@jit
def _fill(
    keys: np.ndarray,
    history: np.ndarray,
    gap: float,
    beats_into_bar: float,
    beats: int,
    pedal: bool,
    pitches: np.ndarray,
    context: np.ndarray,
) -> None:
    """`keys` is [struck, held, sounding] by pitch."""
    pitches[:] = 0
    context[:] = 0
    for scale in range(len(_HALF_LIVES)):
        history[scale] *= 0.5 ** (gap / _HALF_LIVES[scale])
    for kind, channel in enumerate((_STRUCK, _HELD, _SOUNDING)):
        for pitch in np.flatnonzero(keys[kind]):
            pitches[pitch % 12, channel + (pitch >= 52) + (pitch >= 67)] = 1
    struck, sounding = np.flatnonzero(keys[0]), np.flatnonzero(keys[0] | keys[2])
    for pitch in struck:
        history[:, pitch % 12] += 1
    pitches[struck[0] % 12, _LOWEST_STRUCK] = pitches[struck[-1] % 12, _HIGHEST_STRUCK] = 1
    pitches[sounding[0] % 12, _LOWEST_SOUNDING] = 1
    for scale in range(len(_HALF_LIVES)):
        pitches[:, _HISTORY + scale] = 2 * np.sqrt(history[scale] / history[scale].sum())
    if beats:
        sixteenth = round(4 * beats_into_bar) % (4 * beats)
        context[sixteenth % 4] = context[4 + min(sixteenth // 4, 3)] = 1
        context[8 + (beats % 3 == 0)] = 1
        context[10] = 2 * sixteenth == 4 * beats
    context[11] = np.log(gap + 0.02) / 2
    context[12] = (struck[0] - 55) / 12
    context[13] = (struck[-1] - 67) / 12
    context[14] = struck[0] == sounding[0]
    context[15] = min(len(struck), 8) / 4
    context[16] = min(len(sounding) - len(struck), 8) / 4
    context[17] = pedal


class PianoFeatures:
    """Gathers keys into groups, and describes each in `pitches` and `context`."""

    def __init__(self) -> None:
        self.due = math.inf  # when to call `read`
        self.struck: list[int] = []
        self.pitches = np.zeros((12, CHANNELS), np.float32)
        self.context = np.zeros(CONTEXT, np.float32)
        self._history = np.zeros((len(_HALF_LIVES), 12))
        self._moment, self._last_time = Moment(0.0), -math.inf

    def press(self, pitch: int, moment: Moment) -> None:
        if not self.struck:
            self._moment, self.due = moment, moment.time + GATHER
        self.struck.append(pitch)

    def read(self, keyboard: Keyboard) -> None:
        keys = np.zeros((3, 128), np.bool_)
        for row, pitches in zip(keys, (self.struck, keyboard.held, keyboard.sounding), strict=True):
            row[list(pitches)] = True
        time, beats_into_bar, beats = self._moment
        gap = min(time - self._last_time, 30.0)
        _fill(
            keys,
            self._history,
            gap,
            beats_into_bar,
            beats,
            keyboard.pedal,
            self.pitches,
            self.context,
        )
        self.due, self.struck, self._last_time = math.inf, [], time
