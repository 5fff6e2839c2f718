"""A section's recorded notes, as the bars of hits that a part plays."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from sideman.formats.yamaha import voices
from sideman.formats.yamaha.casm import Route
from sideman.formats.yamaha.track import Note
from sideman.formats.yamaha.voices import Voice
from sideman.music.pattern import Hit, Pattern
from sideman.music.transposition import ALL_ROOTS, Movement, Recorded, Rule, Table

# All in beats.
_EARLY = 0.07  # a note this little before a beat belongs to the beat, and to its chord
_TOGETHER = 0.012  # notes that start this close are one hit
_ALIKE = 0.3  # if their lengths differ by no more than this
_DRUM_LENGTH = 0.12
_SHORTEST = 0.06
_QUIETEST = 8  # velocity


class Take(NamedTuple):
    """One channel's notes in a section."""

    channel: int
    voice: Voice
    route: Route
    notes: list[Note]


def _by_rule(take: Take, *, in_scale: bool) -> Iterator[tuple[Rule, list[Note]]]:
    """Each rule of a pitched take and the notes that follow it, without any noises."""
    route = take.route
    noisy = take.voice.has_noises or route.rules[1].movement is Movement.GUITAR
    top = voices.FIRST_NOISE if noisy else 128
    for rule, keys in route.zones():
        # What never follows the chord is an effect, unless it is for only some roots.
        if (rule.movement, rule.table, rule.roots) != (Movement.NEAREST, Table.BYPASS, ALL_ROOTS):
            low, high = keys.start, min(keys.stop, top)
            notes = [note for note in take.notes if low <= note.key < high]
            used = {note.key % 12 for note in notes}.intersection(rule.source.notes)
            yield rule._replace(voicing=tuple(sorted(used)), in_scale=in_scale), notes


def _tied_once(start: float, length: float, beats: int) -> Iterator[tuple[float, float]]:
    """A long note as one for each bar, since the next bar may be of another section.

    One that anticipates a bar is held through it.
    """
    end = start + length
    line = ((start + 1) // beats + 1) * beats
    while end > line + 1:
        yield start, line - start
        start, line = line, line + beats
    yield start, end - start


class BarMaker:
    """Gathers one part's hits for a section that starts on a tick and has so many bars.

    `beat` is in ticks. Accents are beside `velocity`, on a channel whose volume is `gain` (0 to 1).
    """

    def __init__(
        self, first_tick: int, beat: float, beats: int, bars: int, gain: float, velocity: int
    ) -> None:
        self._first_tick, self._beat, self._beats = first_tick, beat, beats
        self._gain, self._velocity = gain or 1, velocity
        self._bars: list[list[Hit]] = [[] for _ in range(bars)]
        self._end = bars * beats

    def _starts(self, notes: list[Note]) -> list[float]:
        """Where each note starts, in beats."""
        first, beat, late = self._first_tick, self._beat, 1 - _EARLY
        starts = [(note.start - first) / beat for note in notes]
        return [start if start % 1.0 < late else start // 1.0 + 1.0 for start in starts]

    def add_drums(self, take: Take, kit: int) -> None:
        """Add a rhythm take, as that General MIDI kit plays it."""
        keys, rule = voices.drum_keys(take.voice, kit), take.route.rules[1]
        used = keys.keys() & {note.key for note in take.notes}
        tones = {key: Recorded((keys[key],), rule) for key in used}
        beats, gain = self._beats, self._gain
        for note, start in zip(take.notes, self._starts(take.notes), strict=True):
            loudness = note.velocity * note.gain / gain
            if note.key in tones and start < self._end and loudness >= _QUIETEST:
                hit = Hit(start % beats, _DRUM_LENGTH, loudness - self._velocity, tones[note.key])
                self._bars[int(start / beats)].append(hit)

    def add_pitched(self, take: Take, *, own_harmony: bool) -> None:
        """Add a take. An intro or an ending has its `own_harmony`, and is played through."""
        beats, touches = self._beats, voices.touches_of(take.voice)
        for rule, notes in _by_rule(take, in_scale=not own_harmony):
            tones: dict[tuple[int, ...], Recorded] = {}
            for start, length, loudness, keys in self._chords(notes, touches):
                velocity = loudness / len(keys) / self._gain
                if start >= self._end or velocity < _QUIETEST:
                    continue
                tone = tones.get(keys) or tones.setdefault(keys, Recorded(keys, rule))
                spans: Iterable[tuple[float, float]] = ((start, length),)
                if length > 1:
                    length = min(length, self._end - start)
                    spans = ((start, length),) if own_harmony else _tied_once(start, length, beats)
                for at, held in spans:
                    hit = Hit(at % beats, held, velocity - self._velocity, tone)
                    self._bars[int(at / beats)].append(hit)

    def _chords(
        self, notes: list[Note], touches: Sequence[voices.Touch | None]
    ) -> Iterator[tuple[float, float, float, tuple[int, ...]]]:
        """The start, length, summed velocity and keys of notes that sound together.

        They become one hit, so that no pitch is struck twice when two of them meet.
        """
        first_tick, beat = self._first_tick, self._beat
        keys: tuple[int, ...] = ()
        first = held = loudness = 0.0
        for note, start in zip(notes, self._starts(notes), strict=True):
            if (touch := touches[note.velocity]) is None:
                continue
            velocity, longest = touch
            length = (note.end - first_tick) / beat - start
            length = longest if length > longest else length if length > _SHORTEST else _SHORTEST
            if keys and (start - first > _TOGETHER or not -_ALIKE < length - held < _ALIKE):
                yield first, held, loudness, keys
                keys = ()
            if not keys:
                first, held, loudness = start, length, 0.0
            if note.key not in keys:
                keys += (note.key,)
                loudness += velocity * note.gain
        if keys:
            yield first, held, loudness, keys

    def pattern(self) -> Pattern:
        """The bars, each in order of time."""
        return tuple(tuple(sorted(bar, key=attrgetter("at"))) for bar in self._bars)
