"""Freezing: the band remembers each beat that it played, and can play it the same again."""

from msgspec import Struct

from sideman.music.chords import Chord
from sideman.music.timeline import Place

_REMEMBERED_BEATS = 2048


class PlayedNote(Struct, gc=False):  # thousands are kept, and a collection would stop the band
    part: str
    pitch: int
    velocity: float
    start: float
    end: float


class PlayedBeat(Struct, gc=False):
    position: int = 0
    chord: Chord | None = None
    notes: list[PlayedNote] = []


class Loop:
    def __init__(self) -> None:
        self.frozen = False
        self._bars: int | None = None  # None: the loop is a DAW's, so bar numbers repeat
        self._first = 1
        self._beats: dict[tuple[int, int], PlayedBeat] = {}

    def freeze(self, bars: int | None, bar_now: int) -> None:
        """Repeat the `bars` that end with this one, or the first so many if it is too early."""
        self.frozen, self._bars = True, bars
        self._first = max(bar_now - (bars or 0) + 1, 1)

    def forget(self, first_bar: int | None = None) -> None:
        self._beats.clear()
        self._first = first_bar or self._first

    def _key(self, bar: int, beat: int) -> tuple[int, int]:
        if self.frozen and self._bars and bar >= self._first:
            bar = self._first + (bar - self._first) % self._bars
        return bar, beat

    def recall(self, bar: int, beat: int) -> PlayedBeat | None:
        played = self._beats.get(self._key(bar, beat)) if self.frozen else None
        return played if played and played.chord else None

    def changes(self, place: Place) -> list[tuple[float, Chord | None]] | None:
        """The chords of the whole bar, if it will be played from memory."""
        if not self.frozen:
            return None
        played = [self.recall(place.bar, beat + 1) for beat in range(place.meter.beats)]
        return [(at, each.chord) for at, each in enumerate(played) if each] if all(played) else None

    def record(self, place: Place, position: int) -> PlayedBeat:
        key = self._key(place.bar, place.beat)
        self._beats.pop(key, None)
        if len(self._beats) >= _REMEMBERED_BEATS:
            del self._beats[next(iter(self._beats))]
        played = self._beats[key] = PlayedBeat(position)
        return played
