"""The tune: one note at a time, picked from whatever is played."""

from __future__ import annotations

import math
from array import array
from collections.abc import Collection, Sequence

from sideman.lazy import np

TOGETHER = 0.035  # seconds within which keys count as struck at once
_REMEMBERED = 48
_ON, _OFF, _PITCH = range(-3, 0)  # the latest note's places in `_cells`
_NO_NOTE = array("d", [-math.inf] * 3)
_SHORT = 0.7  # of the time until the next note
_BENEATH = 7  # semitones under a held tune note from which a left-hand note is not the tune


class Melody:
    """The latest notes of the tune."""

    def __init__(self) -> None:
        self.onset = -math.inf
        self.pitch: int | None = None  # of the latest note
        self.sounding = False
        self._cells = _NO_NOTE * _REMEMBERED  # not NumPy's, whose code is slow to wake for a note

    @property
    def notes(self) -> np.ndarray:
        """Rows of (on, off, pitch), the latest last. A sounding note's off is infinite."""
        return np.frombuffer(self._cells).reshape(-1, 3)

    @property
    def onsets(self) -> Sequence[float]:
        """When each of `notes` began."""
        return self._cells[::3]

    @property
    def ended(self) -> float:
        """When the latest note ended."""
        return self._cells[_OFF]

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
        return self.ended - self.onset < _SHORT * (time - self.onset)

    def add(self, pitch: int, time: float) -> None:
        cells = self._cells
        if self.is_new(time):
            self.end(time)
            cells[:_ON] = cells[3:]
            self.onset = time
        cells[_ON], cells[_OFF], cells[_PITCH] = self.onset, math.inf, pitch
        self.pitch, self.sounding = pitch, True

    def end(self, time: float) -> None:
        if self.sounding:
            self._cells[_OFF] = time
            self.sounding = False

    def retract(self) -> None:
        """Forget the latest note: it turned out to be part of a left-hand chord."""
        self._cells = _NO_NOTE + self._cells[:_ON]
        self.onset, _, pitch = self._cells[_ON:]
        self.pitch, self.sounding = int(pitch) if pitch >= 0 else None, False
