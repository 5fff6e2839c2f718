"""The musicians together: their bars go on the scheduler beat by beat, and follow the chord."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from sideman.band.active_notes import ActiveNotes
from sideman.band.bass import Bassist
from sideman.band.chords import BlockComper, ChordComper
from sideman.band.context import REMEMBERED_NOTES, BeatContext, Expected
from sideman.band.drums import Drummer
from sideman.band.form import Cue
from sideman.band.guitar import Guitarist
from sideman.band.loop import PlayedBeat, PlayedNote
from sideman.band.musician import Musician
from sideman.band.part_guard import PartGuard
from sideman.band.piano import Pianist
from sideman.band.recorded import RECORDED
from sideman.band.support import Support
from sideman.band.voices import Singers
from sideman.clock.scheduler import RELEASE, STRIKE, Scheduler
from sideman.listen.swing import Swing
from sideman.models.store import Models
from sideman.music.chords import Chord
from sideman.music.pattern import Hit
from sideman.music.style import BREAK, GAP, STOP
from sideman.music.tape import EARLY
from sideman.protocol.settings import Settings

MUSICIANS: dict[str, type[Musician]] = {
    "drums": Drummer,
    "bass": Bassist,
    "chords": ChordComper,
    "guitar": Guitarist,
    "piano": Pianist,
    "block": BlockComper,
    "voices": Singers,
    **RECORDED,
}
_SUPPORTING = ("chords", "guitar", "piano", "recorded chord", "recorded pad")
_SHORTEST = 0.2  # beats left in a hit for it to be worth striking anew
_LIFT = 0.02  # beats by which a note ends early, so that a synth hears the next one
_JUST_STATED = 0.15  # beats
_SOON = 2.0  # beats ahead that bear on whether a chord needs stating
_PLAIN_BELOW = 0.25  # colour
_TICK_DELAY = 0.05  # beats; the tune's own note on that sixteenth comes first


class _Ring(Struct, eq=False):
    """A hit while it lasts, and the notes that sound for it."""

    musician: Musician
    hit: Hit | None
    start: float
    end: float
    states: bool = False  # it was added so that a new chord is heard
    notes: dict[int, PlayedNote] = {}
    wanted: tuple[int, ...] = ()  # the hit's pitches, some of which a strum has yet to reach


def _is_worth_playing(ring: _Ring, position: float) -> bool:
    return ring.start > position - EARLY or ring.end > position + _SHORTEST


def _cue_for(musician: Musician, cue: Cue) -> Cue:
    """The cue without a gap, if the musician has nothing to answer one with."""
    return replace(cue, gap=False) if cue.gap and GAP not in musician.part.phrases else cue


def _in_root_position(chord: Chord | None) -> Chord | None:
    return chord and Chord(chord.root, chord.quality, chord.root)


class Band:
    """The musicians of a style. It owns their context, and turns their hits into notes."""

    def __init__(
        self, settings: Settings, models: Models, notes: ActiveNotes, scheduler: Scheduler
    ) -> None:
        self.context = BeatContext()
        self.resting = True
        self.supporting = False  # it holds soft chords, since there is no beat to play yet
        self._support: Support | None = None
        self.guard = PartGuard()
        self._models, self._notes, self._scheduler = models, notes, scheduler
        self._random = Random(settings.seed)
        self._rings: list[_Ring] = []
        self._held_back: list[_Ring] = []
        self._waiting = False
        self._record = PlayedBeat()
        self.musicians: list[Musician] = []
        self.answers = False
        self._bars: dict[Musician, tuple[Cue, Sequence[Hit]]] = {}
        self._line = 0  # the position of the bar that is being played
        self._playing: dict[Musician, Sequence[Hit]] = {}  # its hits, unless it is a break
        self._root_bass = False
        self._swing = Swing()

    def seat(self, settings: Settings) -> None:
        """Take up a style and its mixer settings."""
        parts = sorted(settings.band, key=lambda part: part.plays != "drums")
        kept = {id(musician.part.phrases): musician for musician in self.musicians}
        self.musicians = []
        for part in parts:
            musician = kept.get(id(part.phrases))
            if musician is None or musician.part != part:
                musician = MUSICIANS[part.plays](part, settings.style, self._models, self._random)
            self.musicians.append(musician)
        self.answers = any(musician.answers for musician in self.musicians)
        self._bars.clear()
        self._root_bass = settings.bass == "root"
        self.hear(plain=settings.colour < _PLAIN_BELOW)
        chord_parts = (part for part in parts if part.plays in _SUPPORTING and not part.mute)
        softest = min(chord_parts, key=lambda part: part.velocity, default=None)
        if softest != (self._support and self._support.part):
            self.end_support()
            self._support = (
                Support(softest, settings.style, self._models, self._random) if softest else None
            )

    def hear(self, **news: Any) -> None:
        """Give the musicians a context in which these fields are new."""
        if self._root_bass and "chord" in news:
            news["chord"] = _in_root_position(news["chord"])
        self.context = replace(self.context, **news)

    def expect(self, bar_line: int, outlook: Sequence[Expected]) -> None:
        """Take the chords that are planned from that bar line on."""
        if self._root_bass:
            outlook = [each._replace(chord=_in_root_position(each.chord)) for each in outlook]
        earlier = [each for each in self.context.outlook if each.position < bar_line]
        self.hear(outlook=(*earlier[-2:], *outlook))

    def hear_tune(self, position: float, pitch: int) -> None:
        """Take in a note of the tune, and stop any chord note that would rub against it."""
        tune = (*self.context.tune[1 - REMEMBERED_NOTES :], (position, pitch))
        self.hear(tune=tune, swing=self._swing.hear(position))
        for ring in self._rings:
            if ring.musician.gives_way:
                for rubbing in ring.notes.keys() & (pitch - 1, pitch + 1):
                    self._off(ring, rubbing, position)

    def unwritten(self, cue: Cue) -> list[Musician]:
        """The musicians for whom `compose` would do more than look the bar up."""
        return [musician for musician in self.musicians if self._written(musician, cue) is None]

    def _written(self, musician: Musician, cue: Cue) -> Sequence[Hit] | None:
        written = self._bars.get(musician)
        return written[1] if written and written[0] == _cue_for(musician, cue) else None

    def compose(self, musician: Musician, cue: Cue, bar_line: float) -> Sequence[Hit]:
        """The musician's hits for the bar at `bar_line`, which are written once for each cue."""
        if (hits := self._written(musician, cue)) is None:
            cue = _cue_for(musician, cue)
            kicks: tuple[float, ...] = ()
            for drummer in self.musicians if musician.part.lock else ():
                if isinstance(drummer, Drummer):
                    kicks = drummer.kicks(self.compose(drummer, cue, bar_line))
            context = replace(self.context, bar_line=bar_line, kicks=kicks)
            hits = self.guard.ask(musician, musician.compose, cue, context)
            self._bars[musician] = (cue, hits)
        return hits

    def schedule(self, beat: int, count: int, cue: Cue, record: PlayedBeat) -> None:
        """Schedule a beat's hits. A musician with nothing ringing picks up long notes."""
        self._record, line, add = record, beat - count + 1, self._scheduler.add
        if self._held_back:
            self._held_back = [ring for ring in self._held_back if ring.end > beat - 1]
        self._line, self._playing, strike = line, {}, self._strike
        opens, closes = count - 1.0, float(count)  # in beats from the bar line
        for musician in self.musicians:
            hits = self._playing[musician] = self.compose(musician, cue, line)
            for hit in hits:
                if (at := hit.at) >= closes:
                    continue
                if at >= opens:
                    start = line + at
                    add(start, STRIKE, strike, _Ring(musician, hit, start, start + hit.length))
                elif at + hit.length >= closes and not self._rings_past(musician, beat):
                    add(beat, STRIKE, strike, _Ring(musician, hit, beat, line + at + hit.length))
            for tick in range(musician.ticks):
                position = beat + tick / musician.ticks
                add(position + _TICK_DELAY, STRIKE, self._tick, musician, position)
        if cue.section in (BREAK, STOP):
            self._playing = {}

    def _rings_past(self, musician: Musician, position: float) -> bool:
        rings = (*self._rings, *self._held_back)
        return any(ring.musician is musician and ring.end > position for ring in rings)

    def replay(self, beat: int, played: PlayedBeat) -> None:
        """Schedule a beat's notes exactly as they were played before."""
        self._record, later = PlayedBeat(), beat - played.position
        self._playing.clear()
        musicians = {
            musician.part.name: musician for musician in self.musicians if not musician.answers
        }
        for note in played.notes:
            if note.part in musicians:
                ring = _Ring(
                    musicians[note.part], None, note.start + later, note.end + later + _LIFT
                )
                self._scheduler.add(ring.start, STRIKE, self._strike_again, ring, note)

    def wait(self) -> None:
        """Keep pitched hits back until `go`, while the chord is still open."""
        self._waiting = True

    def go(self, position: float) -> None:
        """Play what was kept back, unless its moment has passed."""
        self._waiting = False
        if self.resting or not self._held_back:
            return
        held_back, self._held_back = self._held_back, []
        for ring in held_back:
            if _is_worth_playing(ring, position):
                self._strike(ring, position)

    def follow_chord(self, position: float) -> None:
        """Move the ringing notes to a new chord, and state it where no pattern is about to."""
        context = replace(self.context, position=position)
        striking = {
            musician
            for musician, hits in self._playing.items()
            if hits and musician.pitched and context.chord and self._state(musician, hits, context)
        }
        for ring in self._rings:
            musician = ring.musician
            if ring.hit and musician.pitched:
                lasts = ring.end > position + _SHORTEST and musician not in striking
                self._voice(
                    ring, ring.hit, position, strikes=lasts and musician.restrikes(ring.hit)
                )

    def _state(self, musician: Musician, hits: Sequence[Hit], context: BeatContext) -> bool:
        """Let the musician add hits for a new chord, and say whether it will strike afresh now."""
        position = context.position
        now = position - self._line
        coming = [
            replace(ring.hit, at=0)
            for ring in self._held_back
            if ring.hit and ring.musician is musician and _is_worth_playing(ring, position)
        ]
        coming += [replace(hit, at=hit.at - now) for hit in hits if -_LIFT < hit.at - now < _SOON]
        ringing = [
            ring.hit
            for ring in self._rings
            if ring.hit and ring.musician is musician and ring.end > position + _SHORTEST
        ]
        added = self.guard.ask(musician, musician.statement, coming, ringing, context)
        self._held_back[:0] = [
            _Ring(musician, hit, position, position + hit.length, states=True) for hit in added
        ]
        return bool(added or (coming and 0 <= coming[0].at < _LIFT and musician.damps(coming[0])))

    def answer(self, position: float | None, *, strike: bool) -> None:
        """Let the musicians that follow the tune respond to it, or to a new chord under it."""
        for musician in self.musicians:
            if musician.answers and not self.resting:
                self._sound(
                    musician,
                    self.guard.ask(musician, musician.answer, self.context, position),
                    position or 0,
                    strike=strike,
                )
        if self.supporting and self._support:
            held = self.guard.ask(self._support, self._support.answer, self.context, None)
            self._sound(self._support, held, 0, strike=False)

    def get_ready(self) -> None:
        """With no clock, let the musicians get ready to answer the next note."""
        for musician in self.musicians:
            self.guard.ask(musician, musician.get_ready)

    def support(self, supporting: bool) -> None:
        """Begin to hold soft chords under the player, or stop."""
        self.supporting = supporting
        if not supporting:
            self.end_support()

    def end_support(self) -> None:
        """Let go of the held chord."""
        for ring in [each for each in self._rings if each.musician is self._support]:
            self._release(ring, 0)
        if self._support:
            self._support.forget()

    def silence(self, position: float, *, only_departed: bool = False) -> None:
        """End every note, or just those of musicians who have left the band."""
        staying = self.musicians if only_departed else ()
        for ring in [ring for ring in self._rings if ring.musician not in staying]:
            if not (self.supporting and ring.musician is self._support):
                self._release(ring, position)
        if self._held_back:
            self._held_back = [ring for ring in self._held_back if ring.musician in staying]

    def _strike(self, ring: _Ring, position: float = -math.inf) -> None:
        musician, hit = ring.musician, ring.hit
        if position < ring.start:
            position = ring.start
        if self.resting or (self._waiting and musician.pitched):
            self._held_back.append(ring)
        elif hit and musician in self.musicians:
            if musician.damps(hit) and not self._damp(ring, position):
                return
            self._begin(ring, position)
            self._voice(ring, hit, position, strikes=True)

    def _damp(self, ring: _Ring, position: float) -> bool:
        """End the musician's earlier hits, unless one has only just stated the chord."""
        earlier = [each for each in self._rings if each.musician is ring.musician]
        for each in earlier:
            if each.states and position - each.start < _JUST_STATED and not ring.states:
                return False
        for each in earlier:
            self._release(each, position)
        return True

    def _strike_again(self, ring: _Ring, note: PlayedNote) -> None:
        if not self.resting:
            self._begin(ring, ring.start)
            self._on(ring, note.pitch, note.velocity, ring.start)

    def _begin(self, ring: _Ring, position: float) -> None:
        self._rings.append(ring)
        end = ring.end - _LIFT if ring.end - _LIFT > position + _LIFT else position + _LIFT
        self._scheduler.add(end, RELEASE, self._release, ring, end)

    def _voice(self, ring: _Ring, hit: Hit, position: float, *, strikes: bool) -> None:
        musician, context = ring.musician, self.context
        wanted: tuple[int, ...] = ()
        if not musician.pitched:
            wanted = self.guard.ask(musician, musician.pitches, hit, context)
        elif context.chord:
            context = replace(context, position=position)
            wanted = self.guard.ask(musician, musician.pitches, hit, context)
        if ring.notes:
            for pitch in [pitch for pitch in ring.notes if pitch not in wanted]:
                self._off(ring, pitch, position)
        ring.wanted, delay, strum = wanted, 0.0, musician.strum(hit) if len(wanted) > 1 else 0.0
        for pitch in wanted if strikes else ():
            if pitch not in ring.notes:
                touch = 6 * (self._random.random() - 0.5)
                velocity = musician.part.velocity + hit.accent + context.lift + touch
                if delay:
                    later = position + delay
                    self._scheduler.add(later, STRIKE, self._pluck, ring, pitch, velocity, later)
                else:
                    self._on(ring, pitch, velocity, position)
                delay += strum

    def _pluck(self, ring: _Ring, pitch: int, velocity: float, position: float) -> None:
        if pitch in ring.wanted and pitch not in ring.notes:
            self._on(ring, pitch, velocity, position)

    def _tick(self, musician: Musician, position: float) -> None:
        if self.resting:
            return
        if notes := self.guard.ask(musician, musician.tick, self.context, round(4 * position)):
            self._sound(musician, notes, position, strike=False)

    def _sound(
        self,
        musician: Musician,
        notes: Sequence[tuple[int, float]],
        position: float,
        *,
        strike: bool,
    ) -> None:
        ring = next((each for each in self._rings if each.musician is musician), None)
        if ring is None:
            self._rings.append(ring := _Ring(musician, None, position, math.inf))
        wanted = dict(notes)
        for pitch in [pitch for pitch in ring.notes if strike or pitch not in wanted]:
            self._off(ring, pitch, position)
        for pitch, velocity in wanted.items():
            if pitch not in ring.notes:
                self._on(ring, pitch, velocity, position)

    def _on(self, ring: _Ring, pitch: int, velocity: float, position: float) -> None:
        part = ring.musician.part
        if not part.mute:
            end = ring.end - _LIFT
            ring.notes[pitch] = note = PlayedNote(part.name, pitch, velocity, position, end)
            if not (ring.musician.answers or ring.musician is self._support):
                self._record.notes.append(note)
            self._notes.on(part.name, part.channel - 1, pitch, velocity, ring)

    def _off(self, ring: _Ring, pitch: int, position: float) -> None:
        ring.notes.pop(pitch).end = position
        self._notes.off(ring.musician.part.channel - 1, pitch, ring)

    def _release(self, ring: _Ring, position: float) -> None:
        ring.wanted = ()
        for pitch in [*ring.notes]:
            self._off(ring, pitch, position)
        if ring in self._rings:
            self._rings.remove(ring)
