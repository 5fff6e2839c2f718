"""Tells broken chords that are played alone, as under a singer, from a tune."""

from collections import deque

# Natural logs of how much likelier a move is in broken chords than in a tune.
_LEAP, _STEP = 1.0, -2.5
_SUREST_OF_TUNE = -16.0  # so that an arpeggio within a tune changes nothing
_SURE_IN_BASS, _SURE_IN_MIDDLE = 7.0, 11.0
_BASS, _MIDDLE = -7, 4  # semitones from the split up to each register's top
_WIDEST_STEP = 2  # semitones


class BrokenChords:
    """Weighs a line of lone keys. `keys` holds the latest."""

    def __init__(self, split: int) -> None:
        self._split = split
        self.keys: deque[int] = deque(maxlen=8)
        self._evidence = 0.0

    def hear(self, pitch: int) -> bool:
        """Take in the line's next key, and say whether the line is broken chords."""
        if self.keys:
            move = _STEP if abs(pitch - self.keys[-1]) <= _WIDEST_STEP else _LEAP
            self._evidence = min(max(self._evidence + move, _SUREST_OF_TUNE), _SURE_IN_MIDDLE)
        self.keys.append(pitch)
        lowest = min(self.keys) - self._split
        needed = _SURE_IN_BASS if lowest <= _BASS else _SURE_IN_MIDDLE
        return lowest <= _MIDDLE and self._evidence >= needed
