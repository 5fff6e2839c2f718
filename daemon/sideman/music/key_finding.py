"""The key of written music that does not state one."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from sideman.music.bar import Bar
from sideman.music.chords import DIMINISHED, MAJOR, MINOR, NO_THIRD, TRIAD_KINDS, Chord
from sideman.music.keys import KEYS, Key

# How well a triad suits a key, by (semitones above the tonic, kind). Others get _FOREIGN.
_IN_MAJOR = {
    (0, MAJOR): 1.5, (2, MINOR): 1.0, (4, MINOR): 0.9, (5, MAJOR): 1.1, (7, MAJOR): 1.2,
    (9, MINOR): 1.0, (11, DIMINISHED): 0.6, (2, MAJOR): 0.4, (4, MAJOR): 0.2, (9, MAJOR): 0.2,
    (10, MAJOR): 0.3, (5, MINOR): 0.2, (7, MINOR): 0.0, (0, NO_THIRD): 1.3, (7, NO_THIRD): 1.1,
    (5, NO_THIRD): 0.9, (2, NO_THIRD): 0.7, (9, NO_THIRD): 0.7, (4, NO_THIRD): 0.5,
}  # fmt: skip
_IN_MINOR = {
    (0, MINOR): 1.5, (2, DIMINISHED): 1.1, (3, MAJOR): 0.9, (5, MINOR): 1.1, (7, MAJOR): 1.2,
    (7, MINOR): 0.9, (8, MAJOR): 1.0, (10, MAJOR): 0.9, (11, DIMINISHED): 0.6, (5, MAJOR): 0.4,
    (2, MINOR): 0.2, (2, MAJOR): 0.1, (1, MAJOR): 0.1, (0, MAJOR): 0.0, (0, NO_THIRD): 1.2,
    (7, NO_THIRD): 1.0, (5, NO_THIRD): 0.8, (3, NO_THIRD): 0.7, (10, NO_THIRD): 0.7,
    (8, NO_THIRD): 0.7,
}  # fmt: skip
_FOREIGN = -0.3
_STARTS_AT_HOME, _ENDS_AT_HOME, _CADENCES = 0.25, 0.15, 0.2
# Krumhansl and Kessler's ratings of each pitch class above the tonic, less their mean.
_MAJOR_PROFILE = (2.87, -1.25, 0.0, -1.15, 0.9, 0.61, -0.96, 1.71, -1.09, 0.18, -1.19, -0.6)
_MINOR_PROFILE = (2.62, -1.03, -0.19, 1.67, -1.11, -0.18, -1.17, 1.04, 0.27, -1.02, -0.37, -0.54)


def find_key(bars: Sequence[Bar]) -> Key | None:
    """The likeliest key of bars in playing order: from their chords, or else their notes."""
    return _from_chords(bars) or _from_notes(bars)


def _from_chords(bars: Sequence[Bar]) -> Key | None:
    beats: dict[int, float] = {}
    chords: list[Chord] = []
    for bar in bars:
        for (start, chord), (end, _) in pairwise((*bar.chords, (bar.beats, None))):
            if chord:
                beats[chord.triad] = beats.get(chord.triad, 0) + end - start
                if not chords or chord != chords[-1]:
                    chords.append(chord)
    if not chords:
        return None
    total = sum(beats.values()) or 1
    # How often each triad is reached from its dominant seventh
    arrivals = Counter(
        after.triad
        for before, after in pairwise([*chords, chords[0]])
        if (before.root - after.root) % 12 == 7
        and 10 in before.intervals
        and 3 not in before.intervals[:2]
    )

    def score(key: Key) -> float:
        table = _IN_MINOR if key.minor else _IN_MAJOR
        home = key.home.triad
        fit = sum(
            length
            * table.get(((triad // TRIAD_KINDS - key.tonic) % 12, triad % TRIAD_KINDS), _FOREIGN)
            for triad, length in beats.items()
        )
        opening = _STARTS_AT_HOME if chords[0].triad == home else 0
        closing = _ENDS_AT_HOME if chords[-1].triad == home else 0
        return (
            fit / total + opening + closing + _CADENCES * arrivals[home] / (arrivals.total() or 1)
        )

    key = max(KEYS, key=score)
    written = [chord.written.root for chord in chords if chord.written]
    if not written:
        return key
    # Of F# and Gb, the one that the chords are written in.
    middle = sum(written) / len(written) - 1
    sharps = key.signature + 12 * round((middle - key.signature) / 12)
    return Key.from_signature(sharps, minor=key.minor)


def _from_notes(bars: Sequence[Bar]) -> Key | None:
    beats = [0.0] * 12
    for bar in bars:
        for note in bar.notes + bar.accompaniment:
            beats[note.pitch % 12] += note.length

    def score(key: Key) -> float:
        profile = _MINOR_PROFILE if key.minor else _MAJOR_PROFILE
        return sum(rating * beats[(key.tonic + step) % 12] for step, rating in enumerate(profile))

    return max(KEYS, key=score) if any(beats) else None
