"""The bass: roots and slash notes, locked to the kick or walking, leading into the next chord."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from sideman.band.context import BeatContext
from sideman.band.form import Cue
from sideman.band.musician import Musician
from sideman.band.walking import LONGEST, walk
from sideman.music.chords import Chord
from sideman.music.pattern import Hit
from sideman.music.pitch import folded, nearest_pitch
from sideman.music.style import BREAK, LAST_CHORD, STOP

_CLOSE = 0.13  # beats within which a hit and a kick are the same
_HIGH = 18  # semitones up the range, from where a leap to the fifth goes down
_LATE = 0.3  # beats; the bass states a chord sooner than this


class Bassist(Musician):
    """States each chord's bass first, and then plays the pattern's degrees or walks."""

    _chord: Chord | None = None
    _root = _last = 38
    _landing: int | None = None  # the pitch that the latest notes lead to
    _ahead: tuple[int, ...] = ()  # the rest of a walk
    _walks = False  # in the latest bar
    _beats = 4

    def compose(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        hits = super().compose(cue, context)
        self._beats, self._walks = cue.meter.beats, any(hit.tone == "w" for hit in hits)
        if not (self.part.lock and hits and context.kicks):
            return hits
        if cue.section in (BREAK, STOP, LAST_CHORD):
            return hits
        # Each kick gets a note. Written notes between kicks keep their place.
        locked = {hit.at: hit for hit in hits}
        for kick in context.kicks:
            near = min(locked, key=lambda at: abs(at - kick))
            hit = locked.pop(near) if abs(near - kick) < _CLOSE else Hit(kick, 0.5, -6, "1")
            locked[kick] = replace(hit, at=kick)
        return [locked[at] for at in sorted(locked)]

    def statement(
        self, coming: Sequence[Hit], ringing: Sequence[Hit], context: BeatContext
    ) -> Sequence[Hit]:
        if ringing or (coming and coming[0].at < _LATE):
            return ()
        return [Hit(0, min(coming[0].at, 2) if coming else 1, 0, "x")]

    def pitches(self, hit: Hit, context: BeatContext) -> tuple[int, ...]:
        chord = context.chord
        assert chord
        if chord != self._chord or (hit.at == 0 and self._landing and hit.tone in "Xx"):
            self._chord, self._root = chord, self._arrival(chord.bass)
            pitch, self._landing, self._ahead = self._root, None, ()
        elif hit.tone == "w":
            pitch = self._walk(hit, chord, context)
        elif hit.tone == "a":
            pitch = self._approach(hit, chord, context)
        elif hit.tone == "o" and self._walks:  # a skip
            pitch = self._last
        else:
            pitch = self._degree(hit.tone, chord, context)
        self._last = self._in_range(pitch)
        return (self._last,)

    def _in_range(self, pitch: int) -> int:
        return folded(pitch, self.part.low, self.part.high)

    def _arrival(self, pitch_class: int) -> int:
        """The octave that the line has led to, or else one near the last note and low down."""
        if self._landing is not None and self._landing % 12 == pitch_class:
            return self._in_range(self._landing)
        around = max((self._last + 2 * self.part.low + 14) // 3, self._last - 7)
        return self._in_range(nearest_pitch(pitch_class, around))

    def _walk(self, hit: Hit, chord: Chord, context: BeatContext) -> int:
        change, left, target = context.next_change, self._beats - hit.at, chord.bass
        if change and change.chord and change.position - context.position < left + _LATE:
            left, target = change.position - context.position, change.chord.bass
        length = max(math.ceil(left - _LATE), 1)
        is_pedal = chord.bass != chord.root and (
            target == chord.bass or chord.bass not in chord.notes
        )
        if is_pedal and (length > 1 or target == chord.bass):
            return self._root + 12 if length == 2 else self._root
        if length > LONGEST:  # a long bar goes by way of the fifth
            length, target = min(length - LONGEST, LONGEST), chord.notes[:3][-1]
        if len(self._ahead) != length or self._landing is None or self._landing % 12 != target:
            within = (self.part.low, self.part.high)
            line = walk(chord, context.key, self._last, target, length, within, self.random)
            self._ahead, self._landing = line.notes, line.landing
        pitch, self._ahead = self._ahead[0], self._ahead[1:]
        return pitch

    def _approach(self, hit: Hit, chord: Chord, context: BeatContext) -> int:
        """A step from the next chord's bass. A long note has to belong to the present chord."""
        change, target = context.next_change, chord.bass
        if (
            change
            and change.chord
            and change.position - context.position < max(hit.length, 1) + 0.1
        ):
            target = change.chord.bass
        if target == chord.bass and (self._last - chord.root) % 12 != 7:
            return self._degree("5", chord, context)
        self._landing = None
        landing = self._arrival(target)
        side = 1 if self._last > landing else -1
        fitting = chord.notes if hit.length > 1 else context.scale
        for step in (side, 2 * side, -side, -2 * side):
            pitch = landing + step
            if pitch % 12 in fitting and pitch != self._last and pitch == self._in_range(pitch):
                self._landing = landing
                return pitch
        return self._degree("5", chord, context)

    def _degree(self, tone: str, chord: Chord, context: BeatContext) -> int:
        if tone == "8":
            return self._root + 12
        if tone not in "3567" or chord.bass != chord.root:
            return self._root
        intervals = chord.intervals
        if tone == "3":
            return self._root + intervals[1]
        if tone == "6" and (chord.root + 9) % 12 in context.scale:
            return self._root + 9
        if tone == "7":
            return self._root + next((each for each in (10, 11) if each in intervals), 12)
        fifth = self._root + intervals[:3][-1]
        is_high = fifth > self.part.low + _HIGH and self._last == self._root
        return fifth - 12 if is_high else fifth
