"""The guitar: real shapes, strummed down and up, muted or picked."""

from collections.abc import Sequence

from msgspec.structs import replace

from sideman.band.chords import ChordComper, sign_of
from sideman.band.context import BeatContext
from sideman.band.form import Cue
from sideman.band.fretboard import shapes
from sideman.band.voicing import Voicing, without_clashes
from sideman.music.chords import Chord
from sideman.music.pattern import Hit

_STRUMS = {"X": 0.009, "x": 0.012, "o": 0.014, "U": 0.008, "u": 0.008}  # beats between strings
_STRINGS_STRUCK = {"o": slice(-4, None), "U": slice(-1, -5, -1), "u": slice(-1, -4, -1)}
_MUTED_LENGTH, _PICKED_LENGTH = 0.16, 2.0  # beats
_TRAVEL = 0.25  # the cost of moving the hand by a fret
_FEWEST_STRINGS = 3  # that are kept when the top ones would cover the tune


class Guitarist(ChordComper):
    """Holds one shape for each chord. Picked strings ring on until the shape changes."""

    _held: tuple[Chord | None, int, Voicing] = (None, 3, ())  # the chord, its fret and its pitches

    def compose(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        for expected in context.outlook:  # found now, so that no note has to wait for the search
            if expected.chord:
                shapes(expected.chord, self.part.voicing)
        return [self._ringing(hit, cue.meter.beats) for hit in super().compose(cue, context)]

    def _ringing(self, hit: Hit, beats: int) -> Hit:
        if hit.tone == "m":
            return replace(hit, length=min(hit.length, _MUTED_LENGTH))
        if sign_of(hit).isdigit():
            return replace(hit, length=max(hit.length, min(_PICKED_LENGTH, beats - hit.at)))
        return hit

    def damps(self, hit: Hit) -> bool:
        return not sign_of(hit).isdigit()

    def restrikes(self, hit: Hit) -> bool:
        return self.damps(hit)

    def strum(self, hit: Hit) -> float:
        return _STRUMS.get(sign_of(hit), 0.0) if self.part.voicing == "open" else 0.0

    def voice(self, chord: Chord, context: BeatContext) -> Voicing:
        held, fret, pitches = self._held
        if chord != held:
            _, fret, pitches = min(
                shapes(chord, self.part.voicing),
                key=lambda shape: shape.cost + _TRAVEL * abs(shape.fret - fret),
            )
            self._held = (chord, fret, pitches)
        pitches = tuple(pitch for pitch in pitches if self.part.low <= pitch <= self.part.high)
        if context.left_hand and self.part.voicing != "power":
            return tuple(pitch for pitch in pitches if pitch > context.left_hand[1]) or pitches[-2:]
        if register := context.register:
            beneath = sum(pitch < register[0] for pitch in pitches)
            return pitches[: max(beneath, _FEWEST_STRINGS)]
        return pitches

    def pitches(self, hit: Hit, context: BeatContext) -> tuple[int, ...]:
        chord, sign = self.chord_for(hit, context), sign_of(hit)
        if sign == "2" and chord != self._held[0]:  # a new chord starts on its own bass
            sign = "1"
        strings = self.voice(chord, context)
        if not strings:
            return ()
        self._struck_at = context.position
        if sign == "m":
            strings = strings[:2] if self.part.voicing == "power" else strings[-3:]
        elif sign.isdigit():
            strings = (_picked(strings, int(sign), chord),)
        elif sign in _STRINGS_STRUCK:
            strings = strings[_STRINGS_STRUCK[sign]]
        return without_clashes(strings, context)


def _picked(strings: Voicing, number: int, chord: Chord) -> int:
    """1 is the bass, 2 the alternate bass, and 3 to 6 the top four strings that are held."""
    if number == 1:
        return strings[0]
    if number == 2:
        fifths = (pitch for pitch in strings[1:3] if (pitch - chord.root) % 12 == 7)
        return next(fifths, strings[min(1, len(strings) - 1)])
    return strings[max(len(strings) + number - 7, min(1, len(strings) - 1))]
