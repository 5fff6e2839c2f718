"""Harmony with no clock, where each note of the tune is a beat."""

import math

from sideman.harmony.harmonizer import Harmonizer
from sideman.listen.melody import TOGETHER, Melody

_LENGTHS = (0.14, 0.2, 0.29, 0.42, 0.6, 0.87, 1.26, 1.8, 2.6)  # seconds
_LONG = 4.0


class Unclocked:
    """Steps the network between notes, so that the next note needs only a look-up.

    The step depends on how long this note lasts, so it is done again as time passes.
    """

    def __init__(self, harmonizer: Harmonizer, melody: Melody) -> None:
        self._harmonizer, self._melody = harmonizer, melody
        self._onset = 0.0
        self.forget()

    def forget(self) -> None:
        self.due = math.inf  # when to call `get_ready`
        self._ready = False

    def hear_note(self, time: float) -> None:
        """Before it is added to the melody."""
        if not self._ready:
            self._harmonizer.prepare(self._melody, time, None)
        self._harmonizer.beat_fell(time)
        self._ready, self._onset, self.due = False, time, time + TOGETHER

    def get_ready(self) -> None:
        onset = self._onset
        until = next((each for each in _LENGTHS if onset + each > self.due), math.inf)
        self._harmonizer.prepare(
            self._melody, onset + min(until / 1.2, _LONG), None, again=self._ready
        )
        self._ready, self.due = True, onset + until
