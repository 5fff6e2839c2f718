"""Cutting the tune into phrases that could each be sung as one line."""

import math
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from sideman.listen.melody import Melody
from sideman.music.meter import Meter, beat_strength
from sideman.protocol.events import EventLog, PhraseEvent

SHORTEST, LONGEST = 4, 12  # notes, wherever there is a choice
_BREATHLESS = 18  # notes after which a line is cut in hindsight
# From so many notes on, a phrase ends when its last lasts this many usual notes, and seconds.
_PATIENCE = ((9, 1.7, 0.6), (6, 1.75, 0.8), (SHORTEST, 3.2, 1.3), (1, 5.0, 3.0))
_BREATH = 0.3  # seconds of silence, which count double


class Stress(NamedTuple):
    """How a note was struck. With no beat, its strength and its place in the bar are unknown."""

    velocity: int
    strength: float | None = None
    bar_share: float | None = None


def stress_at(velocity: int, into_bar: float, meter: Meter) -> Stress:
    """The stress of a note so many beats into the bar.

    Strength is 1 on a bar line, 0.8 mid-bar, 0.6 on a beat, 0.4 on an eighth and else 0.2.
    """
    parts = 6 if meter.compound else 4
    beat, part = divmod(round(into_bar * parts), parts)
    level = 3 + part % 2 if part else beat_strength(beat % meter.beats + 1, meter.beats)
    return Stress(velocity, (5 - level) / 5, into_bar / meter.beats)


class Phraser:
    """Emits a `phrase` event at each breath or long note."""

    def __init__(self, melody: Melody, log: EventLog) -> None:
        self._melody, self._log = melody, log
        self._stresses: dict[float, Stress] = {}  # by onset, of the notes not yet in a phrase
        self._wait = 0.0
        self.due = math.inf  # when to call `close`

    def hear(self, stress: Stress) -> None:
        """Take in the stress of the melody's newest note."""
        self._stresses[self._melody.onset] = stress
        if len(self._stresses) > _BREATHLESS:
            self._emit_while_over(_BREATHLESS - 1)
        gaps = [later - earlier for earlier, later in pairwise(self._stresses)]
        _, notes, seconds = next(row for row in _PATIENCE if len(self._stresses) >= row[0])
        self._wait = max(notes * median(gaps or [0]), seconds)
        self.due = self._melody.onset + self._wait

    def release(self) -> None:
        """Bring the phrase's end forward if a key or the pedal has left silence."""
        if self._stresses and not self._melody.sounding:
            breathed = self._melody.ended + _BREATH
            self.due = min(self.due, max(breathed, self._melody.onset + self._wait - _BREATH / 2))

    def close(self) -> None:
        self._emit_while_over(0)
        self.due = math.inf

    def _emit_while_over(self, most: int) -> None:
        # The melody has the last word on what was the tune: it takes back the keys of a chord.
        notes = [note for note in self._melody.notes.tolist() if note[0] in self._stresses]
        while len(notes) > most:
            size = len(notes) if len(notes) <= LONGEST else self._best_cut(notes)
            line, notes = notes[:size], notes[size:]
            stresses = [self._stresses[on] for on, _, _ in line]
            phrase = PhraseEvent(
                self._log.now,
                onsets=[on for on, _, _ in line],
                end=notes[0][0] if notes else self._log.now,
                pitches=[int(pitch) for _, _, pitch in line],
                velocities=[stress.velocity for stress in stresses],
                strengths=[stress.strength for stress in stresses],
            )
            self._log.add(phrase)
        self._stresses = {on: self._stresses[on] for on, _, _ in notes}

    def _best_cut(self, notes: list[list[float]]) -> int:
        """How many of the notes make the best line.

        A good line ends on a long or strong note or a rest, and the next starts at the same place
        in the bar as it did.
        """
        first = self._stresses[notes[0][0]]

        def merit(size: int) -> float:
            (on, off, _), (following, _, _) = notes[size - 1 : size + 1]
            last, opening = self._stresses[on], self._stresses[following]
            parallel = 0.0
            if first.bar_share is not None and opening.bar_share is not None:
                parallel = abs((opening.bar_share - first.bar_share + 0.5) % 1 - 0.5) < 0.05
            gap = following - on + max(following - off, 0)
            return (
                math.log(gap) + 0.6 * (last.strength or 0) + 0.7 * parallel - 0.06 * abs(size - 8)
            )

        return max(range(SHORTEST + 1, min(LONGEST, len(notes) - SHORTEST) + 1), key=merit)
