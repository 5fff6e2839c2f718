"""The drums: written patterns, played with a learned drummer's variations, touch and fills."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from random import Random

from msgspec.structs import replace

from sideman.band.bars import DRUM_LANES, STEPS, BarWriter, drum_cues
from sideman.band.context import BeatContext
from sideman.band.form import Cue
from sideman.band.musician import TWO_FOUR, Musician
from sideman.lazy import np
from sideman.models.store import Models
from sideman.music.meter import Meter
from sideman.music.pattern import DRUMS, Bar, Hit
from sideman.music.style import FILLS, MAINS, Part, Phrases, Style

_KICK, _CRASH = DRUMS["kick"], DRUMS["crash"]
_TIME = (DRUMS["hat"], DRUMS["open"], DRUMS["ride"])
_SKINS = [DRUM_LANES.index(DRUMS[name]) for name in ("snare", "high", "tom", "floor")]
_LENGTH = 0.12  # beats; a drum rings on by itself
_GROOVE_TEMPERATURE, _FILL_TEMPERATURE = 0.7, 0.9
_LOOSENESS = 0.6  # the share of the drummer's micro-timing that is kept
_TOUCH = 0.35  # and of their dynamics, in a written stroke
_ADDED_ACCENT = -10  # of a stroke that is added to a groove
# Once it has so many ways of playing a pattern, it makes up another in only this share of bars.
_REPERTOIRE, _NEW_IDEA = 16, 0.2


class Drummer(Musician):
    """Plays the patterns, crashes into sections, and stops where the chart has no chord."""

    pitched = False
    one_at_a_time = False

    def __init__(self, part: Part, style: Style, models: Models, random: Random) -> None:
        super().__init__(part, style, models, random)
        learned = part.groove and style.meter == Meter()
        self._writer = BarWriter(models.session("drums"), random) if learned else None
        self._groove: tuple[object, Sequence[Hit]] = (None, ())  # the bar it would suit, and hits
        self._repertoire = defaultdict[object, deque[Sequence[Hit]]](
            lambda: deque(maxlen=_REPERTOIRE)
        )

    def compose(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        written = super().compose(cue, context)
        hits = [Hit(hit.at, _LENGTH, hit.accent, hit.tone) for hit in written]
        if cue.crash and cue.section in MAINS and hits:  # the crash takes the timekeeping hand
            hits = [hit for hit in hits if hit.at > 0 or hit.tone not in (*_TIME, _KICK, _CRASH)]
            hits[:0] = [Hit(0, _LENGTH, 10, _KICK), Hit(0, _LENGTH, 0, _CRASH)]
        return self._with_stops(hits, cue, context)

    def _with_stops(self, hits: list[Hit], cue: Cue, context: BeatContext) -> list[Hit]:
        """The bar without what falls in a rest of the band's that follows a chord.

        A longer passage with no chords is the drummer's own.
        """
        if all(each.chord for each in context.outlook):
            return hits
        changes = context.changes_in_bar(cue.meter.beats)
        before = [each.chord for each in context.outlook if each.position < context.bar_line]
        has_played = any(before[-1:])
        for (at, chord), (end, _) in pairwise([*changes, (cue.meter.beats, None)]):
            if chord is None and has_played:
                lead_in = cue.meter.beats - 1 if cue.section in FILLS else end
                hits = [hit for hit in hits if not at <= hit.at < min(end, lead_in)]
            has_played = chord is not None
        return hits

    def kicks(self, hits: Sequence[Hit]) -> tuple[float, ...]:
        """Where a bar has kicks that a bass should lock to: all but ghost notes."""
        return tuple(hit.at for hit in hits if hit.tone == _KICK and hit.accent > -20)

    def pitches(self, hit: Hit, context: BeatContext) -> tuple[int, ...]:
        return (int(hit.tone),)

    def stab(self, length: float) -> Sequence[Hit]:
        return [Hit(0, _LENGTH, 10, _KICK), Hit(0, _LENGTH, 4, _CRASH)]

    def written(self, cue: Cue, phrases: Phrases, meter: Meter) -> Sequence[Hit]:
        filling = cue.section in FILLS
        if self._writer is None or meter != Meter() or not (filling or cue.section in MAINS):
            return super().written(cue, phrases, meter)
        pattern = self.pattern_bar(replace(cue, section=MAINS[cue.level - 1]), phrases)
        if not pattern:
            return pattern
        # Two bars of 2/4 are the halves of one that the network writes.
        figure = (cue.section, cue.section_bar, pattern)
        if cue.meter == TWO_FOUR and not filling and self._groove[0] == (cue.bar, figure):
            return self._groove[1]
        situation = (tuple(pattern), cue.level, filling)
        known = self._repertoire[situation]
        if len(known) < _REPERTOIRE or self.random.random() < _NEW_IDEA:
            hits = self._improvise(self._writer, *situation)
            if hits is None:
                return super().written(cue, phrases, meter)
            known.append(hits)
        else:
            hits = self.random.choice(known)
        self._groove = ((cue.bar + 1, figure), hits)
        return hits

    def _improvise(
        self, writer: BarWriter, pattern: Bar, level: int, filling: bool
    ) -> Sequence[Hit] | None:
        """The network's groove on that pattern, or a fill. None if it trails off too early."""
        groove, others = _on_grid(pattern)
        strokes = _on_grid(())[0] if filling else groove
        busyness = max(groove.count + 1, 14 * filling) / STEPS
        cues = drum_cues(str(self.part.groove), 0.45 + 0.06 * level, busyness, fill=filling)
        temperature = _FILL_TEMPERATURE if filling else _GROOVE_TEMPERATURE
        bar = writer.write(strokes.as_past, cues, temperature)
        if filling and bar["lanes"][-4:, _SKINS].sum() < 2:
            return None
        return [*others, *strokes.played(bar)]


class _Strokes:
    """A written bar as the network sees it. `grid` [step, lane] has velocities from 0 to 1."""

    def __init__(self, grid: np.ndarray) -> None:
        self.count, self.as_past = int(np.count_nonzero(grid)), np.vstack([grid, grid])
        self._written = written = grid > 0
        self._may_add = np.ones_like(grid)
        self._may_add[:, DRUM_LANES.index(_CRASH)] = 0  # a crash belongs on a section's first beat
        if self.count:
            self._may_add *= written.any(0)
            kick = DRUM_LANES.index(_KICK)
            self._may_add[:, kick] *= ~np.roll(written[:, kick], 1)
        # An accent is part the written one and part the drummer's. Added strokes are softer.
        added = _ADDED_ACCENT if self.count else 0
        self._accents = np.where(written, (1 - _TOUCH) * (127 * grid - 80), added)
        self._touch = np.where(written, _TOUCH, 1)
        self._steps = np.arange(STEPS, dtype=np.float32)[:, None]
        # On the beat the drums keep strict time, which the chords and a DAW's grid rely on.
        self._looseness = np.float32(_LOOSENESS) * (self._steps % 4 > 0)

    def played(self, bar: dict[str, np.ndarray]) -> list[Hit]:
        """The written strokes with the drummer's touch, and any added on the same drums."""
        struck = (bar["lanes"] * self._may_add + self._written).nonzero()
        accents = self._accents + self._touch * (127 * bar["velocity"] - 80)
        steps = self._steps + self._looseness * bar["timing"].clip(-0.4, 0.4)
        return [
            Hit(step / 4, _LENGTH, accent, DRUM_LANES[lane])
            for step, accent, lane in zip(
                steps[struck].tolist(), accents[struck].tolist(), struck[1].tolist(), strict=True
            )
        ]


@lru_cache(maxsize=256)
def _on_grid(pattern: Bar) -> tuple[_Strokes, list[Hit]]:
    """A bar's strokes that lie on the network's steps and drums, and its other hits."""
    grid, others = np.zeros((STEPS, len(DRUM_LANES)), np.float32), []
    for hit in pattern:
        if hit.tone in DRUM_LANES and hit.at * 4 % 1 == 0:
            grid[int(hit.at * 4), DRUM_LANES.index(int(hit.tone))] = (80 + hit.accent) / 127
        else:
            others.append(hit)
    return _Strokes(grid), others
