"""Keys held together to a chord, as an arranger keyboard reads them."""

from collections.abc import Collection
from functools import cache

from sideman.music.chords import QUALITIES, Chord

_BLACK_KEYS = {1, 3, 6, 8, 10}
_OPEN_SHAPES = {3: "m", 4: "", 7: "5", 10: "7", 11: "maj7"}  # two notes, by interval from the bass
_INVERTED_SHAPES = {5: "5", 8: "", 9: "m"}  # the same, with the root on top


@cache
def _readings() -> dict[frozenset[int], list[Chord]]:
    """Pitch classes to the chords they spell with fewest notes left out, commonest first."""
    readings: dict[frozenset[int], list[Chord]] = {}
    for left_out in ((), (7,), (2, 7)):
        spelt_better = set(readings)
        for quality, intervals in QUALITIES.items():
            has_seventh = 10 in intervals or 11 in intervals or quality in ("69", "m69")
            kept = [each for each in intervals if each not in left_out]
            if len(kept) >= 3 and (not left_out or has_seventh):
                for root in range(12):
                    notes = frozenset((root + each) % 12 for each in kept)
                    if notes not in spelt_better:
                        readings.setdefault(notes, []).append(Chord(root, quality, root))
    return readings


def _spelt(classes: frozenset[int], bass: int, *, plain_only: bool = False) -> Chord | None:
    """The reading whose root is in the bass, or else the commonest as an inversion."""
    readings = _readings().get(classes, [])
    if plain_only:
        readings = [chord for chord in readings if chord.quality in ("", "m", "7", "m7", "maj7")]
    rooted = [chord for chord in readings if chord.root == bass]
    return (rooted or readings)[0]._replace(bass=bass) if readings else None


def full_chord(pitches: Collection[int]) -> Chord | None:
    """The chord spelt by three or more different notes."""
    bass, *upper = sorted(pitches) or [0]
    classes = frozenset(pitch % 12 for pitch in pitches)
    whole = _spelt(classes, bass % 12)
    if whole and whole.root == whole.bass and len(whole.notes) == len(classes):
        return whole
    above = frozenset(pitch % 12 for pitch in upper)
    over_bass = _spelt(above, bass % 12, plain_only=True) if above != classes else None
    if whole and (over_bass is None or whole.quality in ("7", "m7", "maj7", "m7b5", "dim7")):
        return whole
    return over_bass or whole


def recognise(pitches: Collection[int]) -> Chord | None:
    """A full chord, an interval or a one-finger chord; None for an unknown shape."""
    classes = {pitch % 12 for pitch in pitches}
    if len(classes) not in (1, 2):
        return full_chord(pitches)
    low, high = min(pitches), max(pitches)
    if len(classes) == 1:
        return Chord(low % 12, "", low % 12)
    if high - low <= 2:  # one finger on the root, one on a key just to its left
        return Chord(high % 12, "m" if low % 12 in _BLACK_KEYS else "7", high % 12)
    (other,) = classes - {low % 12}
    interval = (other - low) % 12
    if interval in _OPEN_SHAPES:
        return Chord(low % 12, _OPEN_SHAPES[interval], low % 12)
    if interval in _INVERTED_SHAPES:
        return Chord(other, _INVERTED_SHAPES[interval], low % 12)
    return None
