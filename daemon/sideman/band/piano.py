"""The learned pianist. It writes degrees of the chord, so a corrected chord needs no new bar."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from sideman.band import bars
from sideman.band.bars import DEGREES, LENGTHS, LOWEST_ROOT, PAST_STEPS, PIANO_LANES, STEPS
from sideman.band.context import BeatContext
from sideman.band.form import Cue
from sideman.band.musician import Musician, is_last_chord, time_to_state
from sideman.band.voicing import LOW_LIMITS
from sideman.lazy import np
from sideman.models.store import Models
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman.music.pattern import Hit, beat_sources, fitted
from sideman.music.style import BREAK, FILLS, STOP, Part, Style

_BUSYNESS = (-0.9, -0.1, 0.45, 0.95)  # by level, in the network's units
_TEMPERATURE = 0.8
_KEEPS_FIGURE = 0.97  # a pianist mostly plays the same changes the same way again
_FIGURES = 64
_LEFT_HAND_BELOW = 55
_BASS = 0  # the lane
_BASS_LATE = 0.3  # beats
_LAST_CHORD = (0, 4, 6, 8, 10, 12)  # lanes


class Pianist(Musician):
    """Plays the network's bars, and adds the bass or the third where they would miss a change."""

    one_at_a_time = False
    gives_way = True

    def __init__(self, part: Part, style: Style, models: Models, random: Random) -> None:
        super().__init__(part, style, models, random)
        self._writer = bars.BarWriter(models.session("piano"), random)
        self._past = np.zeros((PAST_STEPS, PIANO_LANES), np.float32)
        self._since: tuple[object, int] = ((), 0)  # a bar's triads, and when they began
        self._figures: dict[object, dict[str, np.ndarray]] = {}
        self._written: tuple[int, np.ndarray] = (0, self._past[STEPS:])  # a bar, and its lanes

    def stab(self, length: float) -> Sequence[Hit]:
        return [Hit(0, length, 4, lane) for lane in _LAST_CHORD]

    def statement(
        self, coming: Sequence[Hit], ringing: Sequence[Hit], context: BeatContext
    ) -> Sequence[Hit]:
        limit, lanes = time_to_state(context), []
        if not any(hit.tone == _BASS and hit.at < _BASS_LATE for hit in coming):
            lanes.append(_BASS)
        if not any(hit.tone % DEGREES == bars.THIRD and hit.at < limit for hit in coming):
            has_seventh = context.chord and len(context.chord.notes) > 3
            lanes += [DEGREES + bars.THIRD, DEGREES + (bars.SEVENTH if has_seventh else bars.FIFTH)]
        return [Hit(0, 2 * limit, -6, lane) for lane in lanes]

    def compose(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        if cue.section in (BREAK, STOP) or is_last_chord(cue):
            return super().compose(cue, context)
        if cue.bar != self._written[0]:
            self._past = np.vstack([self._past[STEPS:], self._written[1]])
        plan = context.plan or [context.chord]
        chords = tuple(plan[source] for source in beat_sources(len(plan), 4))
        triads = tuple(chord and chord.triad for chord in chords)
        # Over a chord that stays, the third and fourth bars get figures of their own.
        stay = (cue.bar - self._since[1]) % 4 if triads == self._since[0] else 0
        self._since = self._since if stay else (triads, cue.bar)
        situation = (cue.level, cue.section, triads, max(stay, 1))
        bar = self._figures.pop(situation, None)
        if bar is None or self.random.random() > _KEEPS_FIGURE:
            bar = self._write(
                chords, _BUSYNESS[cue.level - 1] + 0.4 * (cue.section in FILLS), context
            )
        self._figures[situation] = bar
        if len(self._figures) > _FIGURES:
            del self._figures[next(iter(self._figures))]
        self._written = (cue.bar, bar["lanes"])
        lengths, accents = (
            np.take(LENGTHS, bar["length"].astype(int)) / 4,
            127 * bar["velocity"] - 72,
        )
        hits = [
            Hit(step / 4, min(float(lengths[step]), 4 - step / 4), float(accents[step, lane]), lane)
            for step, lane in np.argwhere(bar["lanes"]).tolist()
        ]
        return fitted(hits, Meter(), cue.meter, self.style.swing)

    def _write(
        self, chords: Sequence[Chord | None], busyness: float, context: BeatContext
    ) -> dict[str, np.ndarray]:
        tune = ((4 * (context.bar_line - position), pitch) for position, pitch in context.tune)
        past, cues = (
            bars.piano_past(self._past, tune),
            bars.piano_cues(chords, context.chord, busyness),
        )
        bar = self._writer.write(past, cues, _TEMPERATURE)
        return {name: bar[name].copy() for name in ("lanes", "velocity", "length")}

    def pitches(self, hit: Hit, context: BeatContext) -> tuple[int, ...]:
        chord = context.chord
        assert chord
        octave, degree = divmod(int(hit.tone), DEGREES)
        intervals = [(note - chord.root) % 12 for note in chord.notes]
        third, fifth = intervals[1], intervals[min(2, len(intervals) - 1)]
        interval = {bars.ROOT: 0, bars.THIRD: third, bars.FIFTH: fifth}.get(degree)
        if degree == bars.SEVENTH and len(intervals) > 3:
            interval = intervals[3]
        elif interval is None:
            wanted, otherwise = {bars.SECOND: (2, third), bars.FOURTH: (5, fifth)}.get(
                degree, (10, 12)
            )
            fits = (chord.root + wanted) % 12 in context.scale and (wanted == 2 or third == 3)
            interval = wanted if fits and octave else otherwise
        pitch = LOWEST_ROOT + chord.root + 12 * octave + interval
        bass = LOWEST_ROOT + chord.bass
        if hit.tone == _BASS:
            pitch = bass
        elif pitch < bass or bass < LOW_LIMITS.get(pitch - bass, 0):
            pitch += 12
        if context.melody is not None and pitch >= max(context.melody, _LEFT_HAND_BELOW):
            pitch -= 12 * ((pitch - max(context.melody, _LEFT_HAND_BELOW)) // 12 + 1)
        if context.left_hand and context.left_hand[0] <= pitch <= context.left_hand[1]:
            pitch += 12 * ((context.left_hand[1] - pitch) // 12 + 1)  # out of its way
            if context.melody is not None and pitch >= context.melody:
                return ()
        playable = max(self.part.low, bass) <= pitch <= self.part.high
        return (pitch,) if playable and not context.clashes(pitch) else ()
