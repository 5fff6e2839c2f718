"""The choice of one chord and its bass, from the network's probabilities."""

from typing import NamedTuple

import numpy as np

from sideman.harmony.vocabulary import KIND_OF, TONES, VOCABULARY, quality_number
from sideman.jit import jit
from sideman.music.chords import NO_THIRD, TRIAD_KINDS, Chord

_PLAIN = np.isin(VOCABULARY, ("", "m", "dim"))
_COLOURED = TONES[0].sum(1) > 3
_Q = len(VOCABULARY)
_NO_CHORD = -1
_INSISTENT = 0.5  # the worth of staying from which even an unlikely chord may stay
_WALKING = 2.8  # added to a bass note's logit


class ChoiceWeights(NamedTuple):
    """What a chord is worth beside its probability. Tuned on validation songs."""

    fit: float = 0.3  # for holding the coming melody
    stay: tuple[float, ...] = (-0.02, 0.08, 0.12, 0.2)  # by beat strength; last, with no clock
    harmonic_rhythm: float = 0.2  # how far the network's odds of a change move that worth
    # Added on beats 2 and 4 of a tune that sounds like a hymn, from none at the first tempo to all
    # at the second. A hymn's chord on every beat is fussy when it is played faster than sung.
    restraint: float = 1.0
    restraint_bpm: tuple[float, float] = (96.0, 100.0)
    half_cadence: float = 4.0  # the factor on the dominant's odds, under a phrase's closing note
    progression: float = 0.12  # the exponent on the chain's prediction
    colour_fit: float = 0.6  # how far a melody note may pull in a sixth or seventh
    corrects: bool = True  # False: choose before the note on the beat, as a slow system must


@jit
def rank(
    odds: np.ndarray,
    melody: np.ndarray,
    change: np.ndarray,
    prediction: np.ndarray,
    current: int,
    worths: tuple[float, float, float, float, float, float],
    best: np.ndarray,
    triads: np.ndarray,
) -> None:
    """For each row of `odds` [row, root, quality], put root * Q + quality in `best`.

    `melody` [row, pitch class] is what the tune will hold during the beat, and `change` [row] the
    chance of leaving the `current` chord. `triads` receives each row's posterior, which is its odds
    weighed by the chain's `prediction`. `worths` has the user's colour, and then `ChoiceWeights`:
    `stay`, `harmonic_rhythm`, `progression`, `fit` and `colour_fit`.
    """
    colour, usual_stay, harmonic_rhythm, progression, fit_worth, colour_fit = worths
    prior = np.empty(len(prediction))
    for triad in range(len(prior)):
        prior[triad] = (prediction[triad] + 1e-3) ** progression
    unweighted = np.empty(triads.shape[1], np.float32)
    for row in range(len(odds)):
        posterior, stay = triads[row], usual_stay + harmonic_rhythm * (0.5 - change[row])
        posterior[:] = 0
        for root in range(12):
            for quality in range(_Q):
                posterior[root * TRIAD_KINDS + KIND_OF[quality]] += odds[row, root, quality]
        total, likeliest = 0.0, 0
        for triad in range(len(posterior)):
            unweighted[triad] = posterior[triad]
            posterior[triad] *= prior[triad]
            total += posterior[triad]
            likeliest = triad if posterior[triad] > posterior[likeliest] else likeliest
        for triad in range(len(posterior)):
            posterior[triad] /= total
        best_worth, floor = -np.inf, 0.05 * posterior[likeliest]
        for triad in range(len(posterior)):
            root, kind = divmod(triad, TRIAD_KINDS)
            staying = current >= 0 and triad == current // _Q * TRIAD_KINDS + KIND_OF[current % _Q]
            unlikely = posterior[triad] < floor and not (staying and stay > _INSISTENT)
            if unlikely or (colour == 0 and kind == NO_THIRD):
                continue
            top, top_appeal, top_fit = 0, -np.inf, 0.0
            for quality in range(_Q):
                if KIND_OF[quality] != kind or (colour == 0 and not _PLAIN[quality]):
                    continue
                fit = 0.0
                for pitch_class in range(12):
                    fit += TONES[root, quality, pitch_class] * melody[row, pitch_class]
                appeal = np.sqrt(odds[row, root, quality] / unweighted[triad]) + colour_fit * fit
                if _COLOURED[quality]:
                    appeal += 1.6 * (colour - 0.5)
                appeal += 0.3 * (root * _Q + quality == current)
                if appeal > top_appeal:
                    top, top_appeal, top_fit = quality, appeal, fit
            # A suspension is an ornament: it earns nothing by swallowing the melody.
            worth = posterior[triad] + (0.0 if kind == NO_THIRD else fit_worth * top_fit)
            if staying:
                worth += stay
            if worth > best_worth:
                best[row], best_worth = root * _Q + top, worth
        if best_worth == -np.inf:  # only a suspension is likely, and plain triads are wanted
            best[row] = likeliest // TRIAD_KINDS * _Q


def number_of(chord: Chord | None) -> int:
    """The chord as `rank` numbers it."""
    return chord.root * _Q + quality_number(chord) if chord else _NO_CHORD


def chord_numbered(number: int) -> Chord:
    root, quality = divmod(number, _Q)
    return Chord(root, VOCABULARY[quality], root)


def with_bass(
    chord: Chord, logits: list[float], before: Chord | None, after: int, colour: float
) -> Chord:
    """Invert the chord where the network favours it, and above all where the bass then walks
    from the chord `before` to the root that is expected `after`."""
    if colour == 0:
        return chord

    def worth(note: int) -> float:
        arrives, leaves = (
            (b - a + 6) % 12 - 6
            for a, b in ((before.bass if before else note, note), (note, after))
        )
        steps_in = 1 <= abs(arrives) <= 2
        walks = steps_in and abs(leaves) <= 2 and arrives * leaves > 0
        readiness = 0.0 if note == chord.root else 2 * colour - 0.8
        return logits[(note - chord.root) % 12] + readiness + steps_in + _WALKING * walks

    return chord._replace(bass=max(chord.notes, key=worth))


def with_ninth(chord: Chord, scale: frozenset[int]) -> Chord:
    """The seventh chord with its ninth, if that is in the key."""
    ninths = {"7": "9", "m7": "m9", "maj7": "maj9", "6": "69"}
    if chord.quality in ninths and (chord.root + 2) % 12 in scale:
        return chord._replace(quality=ninths[chord.quality])
    return chord
