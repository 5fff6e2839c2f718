"""The tune: one note at a time, picked from whatever is played."""

from __future__ import annotations

import math
from collections.abc import Collection
from functools import cached_property

from sideman.lazy import np

TOGETHER = 0.035  # seconds within which keys count as struck at once
_REMEMBERED = 48
_SHORT = 0.7  # of the time until the next note
_BENEATH = 7  # semitones under a held tune note from which a left-hand note is not the tune


class Melody:
    """The latest notes of the tune."""

    def __init__(self) -> None:
        self.onset = -math.inf
        self.pitch: int | None = None  # of the latest note
        self.sounding = False

    @cached_property
    def notes(self) -> np.ndarray:
        """Rows of (on, off, pitch), the latest last. A sounding note's off is infinite."""
        return np.full((_REMEMBERED, 3), -math.inf)

    def accepts(self, pitch: int, time: float, held: Collection[int], split: int) -> bool:
        """Whether this key is the tune's next note, and not harmony beneath it."""
        if self.pitch is None:
            return True
        if not self.is_new(time):
            return pitch > self.pitch
        is_beneath = pitch < split <= self.pitch and pitch + _BENEATH <= self.pitch
        return not (self.pitch in held and is_beneath)

    def is_new(self, time: float) -> bool:
        """Whether a key struck now is a note of its own, and not one with the last."""
        return time - self.onset >= TOGETHER

    def was_short(self, time: float) -> bool:
        """Whether the latest note ended well before this time."""
        held = float(self.notes[-1, 1]) - self.onset
        return held < _SHORT * (time - self.onset)

    def add(self, pitch: int, time: float) -> None:
        if self.is_new(time):
            self.end(time)
            self.notes[:-1] = self.notes[1:]
            self.onset = time
        self.notes[-1] = self.onset, math.inf, pitch
        self.pitch, self.sounding = pitch, True

    def end(self, time: float) -> None:
        if self.sounding:
            self.notes[-1, 1] = time
            self.sounding = False

    def retract(self) -> None:
        """Forget the latest note: it turned out to be part of a left-hand chord."""
        self.notes[1:] = self.notes[:-1]
        self.notes[0] = -math.inf
        self.onset, _, pitch = self.notes[-1].tolist()
        self.pitch, self.sounding = int(pitch) if pitch >= 0 else None, False
