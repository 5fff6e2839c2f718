"""Chord instruments: keys and pads from patterns, and block chords under the tune."""

import math
from collections import deque
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from msgspec.structs import replace

from sideman.band.chord_scales import degrees_of
from sideman.band.context import BeatContext
from sideman.band.form import Cue
from sideman.band.musician import Musician, time_to_state
from sideman.band.voicing import Voicing, closest, room, room_between_hands, without_clashes
from sideman.models.store import Models
from sideman.music.chords import Chord
from sideman.music.pattern import STRENGTHS, Hit
from sideman.music.style import BREAK, STOP, Part, Style

_BESIDE_LEFT_HAND = 2  # notes
_SUSTAINING = {*range(17, 25), *range(41, 46), *range(49, 105)}  # programs whose notes do not fade
_EIGHTH = 0.51  # beats
_TIED_OVER = 1.5  # beats for which an anticipation rings into its chord
_JUST_STRUCK = 0.3  # beats
_JAZZ_TOP = 64  # four close notes need this much room, even if the tune goes lower
_RUN_TOP = 86


class Anticipation(NamedTuple):
    """The tone of a hit that takes the next chord early."""

    sign: str
    chord: Chord


def sign_of(hit: Hit) -> str:
    return str(hit.tone.sign if isinstance(hit.tone, Anticipation) else hit.tone)


class ChordComper(Musician):
    """Plays a pattern's chords and single voices, and sees that every change is heard."""

    gives_way = True

    def __init__(self, part: Part, style: Style, models: Models, random: Random) -> None:
        super().__init__(part, style, models, random)
        self._voicing: Voicing = ()
        self._anticipated: deque[float] = deque(maxlen=8)  # the positions of those changes
        self._struck_at = -math.inf
        self._run = (-math.inf, 0, -1)  # its latest position and pitch, and its direction

    def compose(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        hits = super().compose(cue, context)
        if not self.part.anticipate or cue.section in (BREAK, STOP):
            return hits
        changes = context.changes_in_bar(cue.meter.beats + 1)
        played: list[Hit] = []
        for hit in hits:
            is_chord = hit.tone in STRENGTHS
            if is_chord and context.bar_line + hit.at in self._anticipated:
                continue
            since, sounding = next(((at, c) for at, c in changes[::-1] if at <= hit.at), (0, None))
            at, chord = next(((at, c) for at, c in changes if at > hit.at), (math.inf, None))
            # The present chord has to be heard first.
            has_been_heard = hit.at - since > 1
            if (
                is_chord
                and chord
                and chord != sounding
                and at - hit.at < _EIGHTH
                and has_been_heard
            ):
                self._anticipated.append(context.bar_line + at)
                tone = Anticipation(hit.tone, chord)
                played.append(replace(hit, tone=tone, length=at - hit.at + _TIED_OVER))
            else:
                played.append(hit)
        return played or hits  # an empty bar would mean that the part sits out

    def statement(
        self, coming: Sequence[Hit], ringing: Sequence[Hit], context: BeatContext
    ) -> Sequence[Hit]:
        for hit in ringing:
            if isinstance(hit.tone, Anticipation) and hit.tone.chord == context.chord:
                return ()
            is_fresh = context.position - self._struck_at < _JUST_STRUCK
            if sign_of(hit) in STRENGTHS and (is_fresh or self.part.program in _SUSTAINING):
                return ()  # its voices move
        limit = time_to_state(context)
        soon = [hit for hit in coming if hit.at < limit]
        broken = [hit for hit in soon if sign_of(hit).isdigit()]
        if len(broken) > 1 or any(hit.tone in STRENGTHS for hit in soon):
            return ()
        # A part that plays short keeps doing so.
        length = next((hit.length for hit in coming if hit.tone in STRENGTHS), 1.5)
        return [Hit(0, min(max(length, 0.5), 2), -6, "x")]

    def restrikes(self, hit: Hit) -> bool:
        return hit.tone != "r"

    def chord_for(self, hit: Hit, context: BeatContext) -> Chord:
        """The present chord, or the next if the hit anticipates it and it is still to come."""
        assert context.chord
        if isinstance(hit.tone, Anticipation):
            change = context.next_change
            is_near = change and change.written and change.position - context.position < _EIGHTH
            if change and change.chord and is_near:
                return change.chord
        return context.chord

    def voice(self, chord: Chord, context: BeatContext) -> Voicing:
        """The chord in the part's voicing, led from the last one."""
        low, high, register = self.part.low, self.part.high, context.register
        kind, key = self.part.voicing, None
        if context.left_hand:  # which has the harmony already, so two notes are enough
            span = room_between_hands(low, high, register, context.left_hand[1])
            self._voicing = closest(chord, *span, self._voicing)
            return self._voicing[:_BESIDE_LEFT_HAND]
        if kind in ("rootless", "drop2"):
            key = None if context.plain else context.key
            register = register and (max(register[0], _JAZZ_TOP + 1), register[1])
        self._voicing = closest(chord, *room(low, high, register), self._voicing, kind, key)
        return self._voicing

    def pitches(self, hit: Hit, context: BeatContext) -> tuple[int, ...]:
        chord, sign = self.chord_for(hit, context), sign_of(hit)
        voicing = self.voice(chord, context)
        if not voicing:
            return ()
        self._struck_at = context.position
        if sign == "n":  # the scale note beneath the top of the chord
            scale = context.scale
            below = (pitch for pitch in range(voicing[-1] - 1, 0, -1) if pitch % 12 in scale)
            voicing = (next(below, voicing[-1]),)
        elif sign == "r":
            voicing = self._run_note(chord, voicing[-1], context)
        elif sign not in STRENGTHS:  # one voice, turning back down past the top
            turn = (*voicing, *voicing[-2:0:-1])
            voicing = (turn[(int(sign) - 1) % len(turn)],)
        return without_clashes(voicing, context)

    def _run_note(self, chord: Chord, top: int, context: BeatContext) -> tuple[int, ...]:
        """The next note of a run through the chord and its ninth. It stops if the tune returns."""
        if context.tune and context.position - context.tune[-1][0] < 1:
            return ()
        position, pitch, direction = self._run
        if context.position - position > 1:
            direction = self.random.choice((-1, -1, 1))
            pitch = min(top + self.random.randint(9, 14), _RUN_TOP) if direction < 0 else top
        adds_ninth = degrees_of(chord, context.key).ninth == 2 and not context.plain
        notes = (*chord.notes, (chord.root + 2) % 12) if adds_ninth else chord.notes
        pitch += direction
        while pitch % 12 not in notes:
            pitch += direction
        self._run = (context.position, pitch, -1 if pitch >= _RUN_TOP else direction)
        return (pitch,)


class BlockComper(Musician):
    """Strikes the chord and its bass beneath each melody note, and lets go with it."""

    _voicing: Voicing = ()

    def answer(self, context: BeatContext, position: float | None) -> Sequence[tuple[int, float]]:
        if context.melody is None or context.chord is None:
            return ()
        high = max(min(self.part.high, context.melody - 1), 11)
        voicing = closest(context.chord, min(self.part.low, high - 11), high, self._voicing)
        self._voicing = voicing
        bass = voicing[0] - 5 - (voicing[0] - 5 - context.chord.bass) % 12
        velocity = context.melody_velocity * self.part.velocity / 100
        return [(pitch, velocity) for pitch in (bass, *voicing)]
