"""Chords for a melody: features, one network step a beat, and a choice for each possible note."""

import math
from typing import NamedTuple

import numpy as np

from sideman.harmony.choice import ChoiceWeights, chord_numbered, number_of, rank, with_bass
from sideman.harmony.harmonizer import Choice
from sideman.harmony.markov import TRIADS
from sideman.harmony.opening import earlier_beats, since_silence, third_is_in_doubt
from sideman.harmony.vocabulary import HORIZON, KIND_OF, ONSETS
from sideman.listen import features
from sideman.listen.features import NO_KEY, NO_ONSET
from sideman.models.runtime import InferenceSession, Step
from sideman.music.chords import MAJOR, Chord
from sideman.music.meter import Meter, beat_strength
from sideman.music.timeline import Place

_WEAK, _CLOCKLESS = 2, 3  # places in ChoiceWeights.stay
_NO_MELODY = np.zeros((1, 12), np.float32)
_NO_PRIOR = np.ones(TRIADS)
_EVEN_ODDS = np.full(ONSETS, 0.5, np.float32)
_LONGEST_OPENING = 64  # beats that may be heard again
_STEPS_AGAIN = 3  # of those, the last so many go through the network too
_SHORTEST_BEAT = 0.1  # seconds
_LIKE_A_HYMN = 0.3  # a probability
_TEMPO_JUMP = 1.4  # the ratio of two beats' lengths from which the first was misheard


class Hints(NamedTuple):
    """What the settings say about the music."""

    key: int | None = None  # the number of a pinned key
    idiom: str | None = None
    followed: bool = False  # whether the beat is only a guess
    colour: float = 0.5


class _Beat(NamedTuple):
    """A step of the network. With no clock it has no metre; before the first, no count either."""

    time: float = 0.0
    in_bar: int = 0  # the count, from 1
    meter: Meter | None = None


class ChordPredictor:
    """Call `prepare` just before each beat, and `choose` when its note is known.

    Melodies are given as `notes`: rows of (on, off, pitch), in seconds.
    """

    def __init__(self, session: InferenceSession, weights: ChoiceWeights) -> None:
        self._weights, self._context = weights, np.zeros(features.CONTEXT, np.float32)
        (known,) = next(node.shape for node in session.get_inputs() if node.name == "context")
        self._step = Step(session, context=self._context[:known])  # an older model knows fewer
        self._out = self._step.arrays
        self._best = np.zeros(ONSETS, np.int64)
        self._chords, self._roots_ahead = [0] * ONSETS, [0]
        self.triads = np.zeros((ONSETS, TRIADS), np.float32)  # the posterior, given each onset
        self._hearing = features.new_hearing()
        self._before: Chord | None = None
        self._hints, self._may_thin = Hints(), False
        self._last, self._last_song_ended = _Beat(), -math.inf
        self.begin()

    @property
    def _tape(self) -> np.ndarray:
        return self._hearing.tape[: int(self._hearing.totals[features.TAPE_LENGTH])]

    @property
    def _age(self) -> int:
        """Steps since this song began."""
        return int(self._hearing.totals[features.AGE])

    @property
    def song(self) -> np.ndarray:
        """The tape of the beats heard since this song began."""
        return self._tape[max(len(self._tape) - self._age, 0) :].copy()

    @property
    def keys(self) -> np.ndarray:
        """The probability of each key [24]."""
        return self._out["key"]

    def begin(self, song: np.ndarray | None = None) -> None:
        """Start afresh, expecting the tape `song` from its first beat, or remembering the past."""
        self._past, self._expects_past = self._tape if song is None else song, song is not None
        self._thinned: Chord | None = None  # the guess of which only the fifth is being played
        if self._last.meter:
            self._last_song_ended = self._last.time
        self._forget_song()

    def _forget_song(self) -> None:
        self._hearing = features.new_hearing(self._past, expected=self._expects_past)
        self.rewind()

    def rewind(self) -> None:
        """Make the next beat the first."""
        self._out["state"][:] = 0
        self._last = _Beat()

    def mark(self) -> None:
        """Keep a copy of the memory for `go_back`."""
        memories = (*features.in_use(self._hearing), self._out["state"])
        self._marked = [(memory, memory.copy()) for memory in memories], self._last

    def go_back(self) -> None:
        """Undo the one step since `mark`."""
        copies, self._last = self._marked
        for memory, copy in copies:
            memory[...] = copy

    def beat_fell(self, time: float) -> None:
        """Give the prepared beat its real time, which differs if the tempo is moving."""
        self._last = _Beat(time, self._last.in_bar, self._last.meter)

    def leads_to(self, time: float, place: Place, period: float) -> bool:
        """Whether a beat of `period` seconds carries on the grid of the last step."""
        last = self._last
        return (
            last.meter == place.meter
            and last.in_bar % place.meter.beats + 1 == place.beat
            and period / _TEMPO_JUMP < time - last.time < period * _TEMPO_JUMP
        )

    def hear_again(
        self, notes: np.ndarray, time: float, place: Place, period: float, hints: Hints
    ) -> None:
        """Hear a song's opening anew, on the grid of the beat at `time`.

        The place in the phrase and the song memory are then as if the beat had been known from
        the start. A song that is well under way is left as it was heard.
        """
        notes = since_silence(notes[notes[:, 0] > self._last_song_ended], time)
        if not len(notes) or self._age > _LONGEST_OPENING:
            return
        times = earlier_beats(notes[:, 0].copy(), time, period, _LONGEST_OPENING).tolist()
        self._forget_song()
        self._hints = hints
        for ago, then in zip(range(len(times), 0, -1), times, strict=True):
            count = (place.beat - 1 - ago) % place.meter.beats + 1
            self._hear(notes, _Beat(then, count, place.meter))
            if ago <= _STEPS_AGAIN:
                self._step.run()

    def _hear(self, notes: np.ndarray, beat: _Beat) -> None:
        """Fill the network's inputs for a beat."""
        last, hints, meter = self._last, self._hints, beat.meter
        features.step(
            self._hearing, notes, last.time, beat.time, last.in_bar, beat.in_bar,
            meter.beats if meter else 0, meter.compound if meter else False,
            NO_KEY if hints.key is None else hints.key, self._out["pitches"], self._context,
        )  # fmt: skip
        features.add_hints(self._context, hints.idiom, followed=hints.followed and bool(meter))
        self._last = beat

    def prepare(
        self,
        notes: np.ndarray,
        time: float,
        place: Place | None,
        hints: Hints,
        prediction: np.ndarray,
        before: Chord | None,
    ) -> None:
        """Get ready for the beat at `time`, which has no `place` if there is no clock.

        `prediction` holds the chain's probability of each triad, and `before` is the chord that
        is sounding.
        """
        out, weights, self._hints = self._out, self._weights, hints
        period = max(time - self._last.time, _SHORTEST_BEAT)
        self._hear(notes, _Beat(time, place.beat, place.meter) if place else _Beat(time, 1))
        self._step.run()
        if not weights.corrects and before:
            for name in out.keys() & {"chord", "melody", "bass", "change"}:
                out[name][:] = np.tensordot(out["onset"], out[name], 1)
        if place:
            self._lean_to_half_cadence(place)
        self._may_thin = hints.key is None and (before is None or self._is_thinned(before))
        self._before = self._thinned if before and self._may_thin else before
        worths = (
            hints.colour, self._stay(place, period), weights.harmonic_rhythm, weights.progression,
            weights.fit, weights.colour_fit,
        )  # fmt: skip
        change = out.get("change", _EVEN_ODDS)  # a model of the first version has none
        rank(
            out["chord"], out["melody"], change, prediction, number_of(self._before), worths,
            self._best, self.triads,
        )  # fmt: skip
        # These are read now, since waking NumPy's code would delay the note.
        self._chords = self._best.tolist()
        self._roots_ahead = out["ahead"][1:].sum(2).argmax(1).tolist()

    def _lean_to_half_cadence(self, place: Place) -> None:
        """Favour the dominant if a phrase ends on a long note of it.

        Songwriters often keep the tonic under a long fifth degree, and so does the network. The
        dominant is as good there, and leads the player into the next phrase.
        """
        note = features.closing_note(self._hearing, place.beat)
        if note is not None:
            dominant = Chord(root := (int(self.keys.argmax()) + 7) % 12, "", root)
            if note in dominant.notes:
                self._out["chord"][NO_ONSET, root, KIND_OF == MAJOR] *= self._weights.half_cadence

    def _is_thinned(self, chord: Chord) -> bool:
        return self._thinned is not None and chord == _bare_fifth(self._thinned)

    def _stay(self, place: Place | None, period: float) -> float:
        """What keeping the chord is worth, on a beat of `period` seconds."""
        weights = self._weights
        strength = beat_strength(place.beat, place.meter.beats) if place else _CLOCKLESS
        stay = weights.stay[strength]
        if place and strength == _WEAK and place.meter.beats > 3 and self._sounds_like_a_hymn():
            stay += float(np.interp(60 / period, weights.restraint_bpm, (0, weights.restraint)))
        return stay

    def _sounds_like_a_hymn(self) -> bool:
        """Whether the network takes the tune for a hymn, though the style does not ask for one."""
        inferred = self._out.get("idiom")
        likely = inferred is not None and inferred[features.IDIOMS.index("hymn")] > _LIKE_A_HYMN
        return bool(likely) and self._hints.idiom != "hymn"

    def choose(self, onset: int) -> Choice:
        """The chord, given the pitch class that starts on the beat or NO_ONSET."""
        chord, before = chord_numbered(self._chords[onset]), self._before
        confidence = self.triads.item(onset, chord.triad)
        heard = self._hearing.history
        if self._may_thin and third_is_in_doubt(chord, self.keys, heard[-1] > 0, onset):
            self._thinned = chord
            return Choice(_bare_fifth(chord), confidence)
        if before and before.triad == chord.triad and before.bass in chord.notes:
            # An inversion is on its way somewhere: past a bar line it settles on the root.
            opens_bar = self._last.in_bar == 1
            chord = chord if opens_bar else chord._replace(bass=before.bass)
        else:
            logits = self._out["bass"][onset, chord.root].tolist()
            after = next((root for root in self._roots_ahead if root != chord.root), chord.root)
            chord = with_bass(chord, logits, before, after, self._hints.colour)
        return Choice(chord, confidence)

    def surprise_chance(self) -> float:
        """The probability of a note on the beat that calls for another chord than silence would."""
        outcomes = zip(self._out["onset"].tolist(), self._chords, strict=True)
        return float(sum(chance for chance, chord in outcomes if chord != self._chords[NO_ONSET]))

    def look_ahead(self, first: int, beats: int, before: Chord | None) -> list[Choice]:
        """A chord for each beat of the bar that begins `first` beats after the prepared one."""
        if before and self._is_thinned(before):
            return [Choice(before, float(self.triads[NO_ONSET].max()))] * beats
        best, triads, choices = self._best[:1].copy(), self.triads[:1].copy(), []
        for count in range(beats):
            ahead = min(max(first + count, 0), HORIZON - 1)
            stay = self._weights.stay[beat_strength(count + 1, beats)]
            rank(
                self._out["ahead"][ahead : ahead + 1], _NO_MELODY, _EVEN_ODDS, _NO_PRIOR,
                number_of(before), (self._hints.colour, stay, 0.0, 0.0, 0.0, 0.0), best, triads,
            )  # fmt: skip
            before = chord_numbered(int(best[0]))
            choices.append(Choice(before, float(triads[0, before.triad])))
        return choices


def _bare_fifth(chord: Chord) -> Chord:
    return Chord(chord.root, "5", chord.root)
