"""The rules by which an arranger fits notes that were recorded over one chord to another.

They are those of Yamaha's style files, which docs/yamaha.md describes. Yamaha does not publish its
tables, so these follow what its manuals say of each, and take passing notes from the key.
"""

from collections.abc import Sequence
from enum import IntEnum, auto
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from sideman.music.chords import NO_THIRD, QUALITIES, Chord, nearest_quality, triad_kind
from sideman.music.pitch import nearest_pitch

# Yamaha's chord types, in its order. The fourth from the end is a bare octave.
CHORD_TYPES = (
    "", "6", "maj7", "maj7#11", "add9", "maj9", "69", "aug", "m", "m6", "m7", "m7b5", "madd9",
    "m9", "m11", "mMaj7", "mMaj9", "dim", "dim7", "7", "7sus4", "7b5", "9", "7#11", "13", "7b9",
    "7b13", "7#9", "maj7#5", "7#5", "5", "5", "sus4", "sus2",
)  # fmt: skip
_TYPE_NUMBERS = {quality: number for number, quality in enumerate(CHORD_TYPES)}
NO_CHORD = len(CHORD_TYPES)  # the type that a part's drums need, to play before any chord
ALL_ROOTS, ALL_TYPES = (1 << 12) - 1, (1 << (NO_CHORD + 1)) - 1  # as masks

ROOT, SECOND, THIRD, FOURTH, FIFTH, SIXTH, SEVENTH = range(7)
# The semitones above a root that each degree may be, the likeliest first.
_SIZES = ((0,), (2, 1, 3), (4, 3), (5, 6), (7, 6, 8), (9, 8), (10, 11))
_DEGREE_OF = (0, 1, 1, 2, 2, 3, 4, 4, 5, 5, 6, 6)  # by semitones above a root
_FEWEST_IN_SCALE = 5  # pitch classes; with no key, a scale has only the chord's


class Movement(IntEnum):
    """The note transposition rule (NTR)."""

    WITH_ROOT = auto()  # the phrase keeps its shape
    NEAREST = auto()  # each note stays as near as it can
    GUITAR = auto()  # each note names a string


class Table(IntEnum):
    """The note transposition table (NTT)."""

    BYPASS = auto()
    MELODY = auto()
    CHORD = auto()
    MELODIC_MINOR = auto()
    HARMONIC_MINOR = auto()
    NATURAL_MINOR = auto()
    DORIAN = auto()
    ALL_PURPOSE = auto()  # this and the rest are for guitars
    STROKE = auto()
    ARPEGGIO = auto()


class Retrigger(IntEnum):
    """What a sounding note does when the chord changes (RTR)."""

    STOP = auto()
    FOLLOW = auto()
    TO_ROOT = auto()


# The notes of the major scale that each table lowers in minor.
_LOWERED = {
    Table.MELODIC_MINOR: (4,),
    Table.HARMONIC_MINOR: (4, 9),
    Table.NATURAL_MINOR: (4, 9, 11),
    Table.DORIAN: (4, 11),
}


class Rule(NamedTuple):
    """How one recorded track follows the chord."""

    movement: Movement = Movement.WITH_ROOT
    table: Table = Table.MELODY
    alters_fifth: bool = False  # a minor table also follows diminished and augmented chords
    takes_bass: bool = False  # it plays the bass of a slash chord
    high_key: int = 11  # on a root above this pitch class, it moves down and not up
    low: int = 0
    high: int = 127
    retrigger: Retrigger = Retrigger.FOLLOW
    source: Chord = Chord(0, "maj7", 0)  # what it was recorded over
    roots: int = ALL_ROOTS  # a bit for each root on which it plays
    types: int = ALL_TYPES  # and for each of CHORD_TYPES
    in_scale: bool = False  # it plays under the tune, so even its own harmony must suit the key
    voicing: tuple[int, ...] = ()  # the pitch classes of the source chord that it uses

    def plays_on(self, chord: Chord | None) -> bool:
        if chord is None:
            return bool(self.types >> NO_CHORD & 1 or self.types & 1)
        return bool(self.roots >> chord.root & 1 and self.types >> chord_type(chord.quality) & 1)

    def within_limits(self, pitch: int) -> int:
        """The pitch, moved by octaves to lie between the note limits."""
        if pitch > self.high:
            pitch = self.high - (self.high - pitch) % 12
        return self.low + (pitch - self.low) % 12 if pitch < self.low else pitch


class Recorded(NamedTuple):
    """The tone of a hit: keys that were struck together, and the rule that they follow."""

    keys: tuple[int, ...]
    rule: Rule


@lru_cache(maxsize=1024)
def chord_type(quality: str) -> int:
    """The number of the nearest of CHORD_TYPES."""
    if quality not in _TYPE_NUMBERS:
        quality = nearest_quality(QUALITIES[quality], CHORD_TYPES)
    return _TYPE_NUMBERS[quality]


@lru_cache(maxsize=4096)
def _degrees(chord: Chord, scale: frozenset[int]) -> tuple[int, ...]:
    """Semitones above the root for each of the seven degrees: the chord's, else the scale's."""
    own, rest = chord.intervals, {(note - chord.root) % 12 for note in scale}
    degrees = [
        next((size for among in (own, rest) for size in sizes if size in among), sizes[0])
        for sizes in _SIZES
    ]
    if triad_kind(own) == NO_THIRD:
        degrees[THIRD] = own[1]  # the suspended note, or the fifth
    if own[2:4] == (6, 9):
        degrees[SEVENTH] = 9  # a diminished seventh
    return tuple(degrees)


def _nearest_chord_tone(size: int, chord: Chord) -> int:
    return min(
        (nearest_pitch(tone, size) for tone in chord.intervals), key=lambda tone: abs(tone - size)
    )


@lru_cache(maxsize=8192)
def _by_degree(
    source: Chord, chord: Chord, scale: frozenset[int], chordal: bool, passing: bool
) -> tuple[int, ...]:
    """For each of the 12 sizes above the source's root, the size above the new root."""
    written, wanted = _degrees(source, frozenset()), _degrees(chord, scale)
    sizes = []
    for size in range(12):
        if size in written:
            degree = THIRD if size == written[THIRD] != 7 else written.index(size)
            new = wanted[degree]
        elif passing and not chordal and size + 1 in (*written, 12):  # it leads into the next
            degree, new = None, (*wanted, 12)[(*written, 12).index(size + 1)] - 1
        else:
            degree = _DEGREE_OF[size]
            new = wanted[degree]
        if new not in chord.intervals and (chordal or (degree == SEVENTH and not passing)):
            sixth_chord = degree == SEVENTH and 9 in chord.intervals
            up = 9 if sixth_chord else 12
            new = up if degree == SEVENTH else _nearest_chord_tone(new, chord)
        sizes.append(new)
    return tuple(sizes)


def _by_mode(size: int, rule: Rule, chord: Chord) -> int:
    """A size above the root, in a phrase that has its own harmony and follows only the mode."""
    was_minor, is_minor = (each.intervals[1] == 3 for each in (rule.source, chord))
    if is_minor and not was_minor and size in _LOWERED[rule.table]:
        return size - 1
    if was_minor and not is_minor and size + 1 in _LOWERED[rule.table]:
        return size + 1
    if rule.alters_fifth and size == 7:
        return _degrees(chord, frozenset())[FIFTH]
    return size


def _essential(chord: Chord, count: int) -> Sequence[int]:
    """The `count` pitch classes that say most about a chord, or all that it has."""
    if len(chord.notes) <= count:
        return chord.notes
    root, third, fifth, seventh, *tensions = chord.notes
    altered = [fifth] if chord.intervals[2] != 7 else []
    # The bass has the root.
    return list(dict.fromkeys([third, seventh, *altered, *tensions[::-1], fifth, root]))[:count]


@lru_cache(maxsize=8192)
def _voice_leading(voicing: tuple[int, ...], chord: Chord) -> dict[int, int]:
    """For each pitch class of a voicing, the one of the chord that it moves to, by least motion."""
    tones = _essential(chord, len(voicing))
    spare = len(voicing) - len(tones)
    choices = [sorted([*tones, *[doubled] * spare]) for doubled in (tones if spare else tones[:1])]
    inversions = (each[turn:] + each[:turn] for each in choices for turn in range(len(voicing)))

    def motion(inversion: Sequence[int]) -> int:
        return sum(
            (nearest_pitch(new, old) - old) ** 2
            for old, new in zip(voicing, inversion, strict=True)
        )

    return dict(zip(voicing, min(inversions, key=motion), strict=True))


def transposed(key: int, rule: Rule, chord: Chord, scale: frozenset[int], *, passing: bool) -> int:
    """The pitch that a recorded key plays over a chord, by any rule but a guitar's.

    `scale` holds the pitch classes that suit the chord. Only a `passing` note may lie outside it.
    """
    size = (key - rule.source.root) % 12
    stays = rule.movement is Movement.NEAREST
    if rule.table is Table.BYPASS:
        if stays:
            return key
        new = size
    elif rule.table in _LOWERED:
        new = _by_mode(size, rule, chord)
    elif stays and rule.table is Table.CHORD and len(rule.voicing) > 2 and key % 12 in rule.voicing:
        return rule.within_limits(nearest_pitch(_voice_leading(rule.voicing, chord)[key % 12], key))
    else:
        new = _by_degree(rule.source, chord, scale, rule.table is Table.CHORD, passing)[size]
    literal = rule.table is Table.BYPASS or rule.table in _LOWERED
    chromatic = passing and size not in _degrees(rule.source, frozenset())
    if literal and rule.in_scale and not chromatic and len(scale) > _FEWEST_IN_SCALE:
        new += next((step for step in (0, -1, 1) if (chord.root + new + step) % 12 in scale), 0)
    root = chord.root - 12 if chord.root > rule.high_key else chord.root
    source_root = rule.source.root - 12 if rule.source.root > rule.high_key else rule.source.root
    pitch = key - size + new + root - source_root
    if rule.takes_bass and chord.bass != chord.root and size in (0, 7):
        # The fifth takes the bass too, or the line would lose the inversion.
        pitch = nearest_pitch(chord.bass, pitch)
    return rule.within_limits(nearest_pitch(pitch % 12, key) if stays else pitch)


_OPEN_STRINGS = (40, 45, 50, 55, 59, 64)
_STRING_OF = {2: 0, 3: 0, 4: 1, 5: 2, 6: 2, 7: 3, 8: 3, 9: 4, 10: 4, 11: 5}  # by a key's class
_POSITIONS = {5: 2, 6: 5, 7: 7}  # the lowest fret, by a key's octave; below them it is 0
_REACH = 5  # frets


@lru_cache(maxsize=4096)
def _strings(chord: Chord, fret: int) -> tuple[int, ...]:
    """A pitch for each string from the lowest, at or above a fret. The top four say the most."""

    def reached(string: int, classes: Sequence[int]) -> list[int]:
        pitches = sorted(string + fret + (each - string - fret) % 12 for each in classes)
        return [pitch for pitch in pitches if pitch < string + fret + _REACH] or pitches[:1]

    needed = _essential(chord, 4)

    def cost(shape: tuple[int, ...]) -> int:
        classes = [pitch % 12 for pitch in shape]
        missing = sum(4 - rank for rank, each in enumerate(needed) if each not in classes)
        return 4 * missing + 4 * (4 - len(set(shape))) + sum(shape)

    top = min(product(*(reached(string, chord.notes) for string in _OPEN_STRINGS[2:])), key=cost)
    return (*(reached(string, chord.notes[:3])[0] for string in _OPEN_STRINGS[:2]), *top)


def on_guitar(key: int, rule: Rule, chord: Chord) -> int | None:
    """The pitch for a key that names a string, or None if a strum leaves that string out.

    D, E, F, G, A and B are the strings from the lowest; C is the bass note and C sharp the fifth.
    """
    fret, lowest = _POSITIONS.get(key // 12, 0), _OPEN_STRINGS[0]
    bass = lowest + ((chord.bass if rule.takes_bass else chord.root) - lowest) % 12
    if key % 12 not in _STRING_OF:
        fifth = chord.root + _degrees(chord, frozenset())[FIFTH]
        return rule.within_limits(lowest + (fifth - lowest) % 12 if key % 12 else bass)
    string = _STRING_OF[key % 12]
    pitch = _strings(chord, fret)[string]
    if string < 2 and pitch < bass:  # it would change the inversion
        return None if rule.table is Table.STROKE else rule.within_limits(bass)
    return rule.within_limits(pitch)
