"""How the band comes in: on which beat, and whether clicks lead up to it."""

import math

from sideman.band.active_notes import ActiveNotes
from sideman.engine.beat import CurrentBeat
from sideman.music import midi
from sideman.music.pattern import DRUMS
from sideman.music.tape import EARLY
from sideman.music.timeline import Place

_COUNT_IN = "count-in"
_FIRST_CLICK, _OTHER_CLICKS = 100, 80  # velocities


class Entry:
    """The band plays from `first_beat` on. If it `has_clicks`, the beats before are counted in."""

    def __init__(self, beat: CurrentBeat, notes: ActiveNotes) -> None:
        self._beat, self._notes = beat, notes
        self.first_beat, self.has_clicks = 0, False
        self._is_before_bar_one = False

    @property
    def is_awaited(self) -> bool:
        """Whether the clock runs towards the bar line on which the band will come in."""
        return self._is_before_bar_one and self._beat.next_number <= self.first_beat

    def plan(self, position: float, *, clicks: bool) -> None:
        """Come in on the first beat from `position` on, but not before bar 1."""
        clock = self._beat.clock
        self.first_beat, self.has_clicks = math.ceil(position - EARLY), clicks
        while clock.place(self.first_beat).bar < 1:
            self.first_beat += 1
        self._is_before_bar_one = clock.place(math.floor(position + EARLY)).bar < 1

    def call_off(self) -> None:
        self.has_clicks = self._is_before_bar_one = False

    def click(self, place: Place) -> None:
        """Sound the sticks for that beat."""
        note = (midi.DRUM_CHANNEL, DRUMS["stick"])
        self._notes.on(_COUNT_IN, *note, _FIRST_CLICK if place.beat == 1 else _OTHER_CLICKS, self)
        self._notes.off(*note, self)
