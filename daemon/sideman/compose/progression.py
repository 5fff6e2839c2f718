"""Composing chord progressions. A Markov model picks each chord, and the idiom says when."""

import numpy as np

from sideman.compose.composition import CompositionRequest
from sideman.harmony.markov import CERTAINLY, TRIADS, Chain, ChainFilter
from sideman.harmony.vocabulary import VOCABULARY
from sideman.models.store import Models
from sideman.music.chords import MAJOR, MINOR, TRIAD_KINDS, Chord
from sideman.music.meter import beat_strength

# The triads from which a piece comes home, as (semitones above the tonic, kind), by mode.
_CADENCES = (((7, MAJOR), (5, MAJOR)), ((7, MAJOR), (7, MINOR), (10, MAJOR), (5, MINOR)))


def _sample(odds: np.ndarray, request: CompositionRequest) -> int:
    """An index sampled from the odds at the request's temperature."""
    weights = (odds / odds.max()).astype(float) ** (1 / request.temperature)
    return int(request.random.choice(len(weights), p=weights / weights.sum()))


class Progressions:
    """Draws progressions in one idiom, from one kind of Markov model."""

    def __init__(self, models: Models, idiom: str, kind: str) -> None:
        fields = [f"{kind}.{field}" for field in Chain._fields] + ["qualities", "changes"]
        *tables, self._qualities, self._changes = models.tables(
            "idioms", [f"{idiom}.{field}" for field in fields], np.float32
        )
        self._chain = Chain(*tables)

    def draw(self, request: CompositionRequest, *, resolves: bool = True) -> list[Chord]:
        """The chord on each beat, from the tonic to a cadence, and back if it `resolves`."""
        minor, size = int(request.key.minor), request.meter.beats  # the tables are by mode
        keyed = len(self._chain.initial) == 2
        heard = ChainFilter(self._chain, 12 * minor if keyed else None)
        qualities = self._qualities[minor]
        # A model with no idea of key is held to the triads that the idiom uses in this mode.
        usual = np.minimum(qualities.sum(1) / (0.002 if keyed else 0.02) / qualities.sum(), 1)
        cadences = np.isin(range(TRIADS), [TRIAD_KINDS * r + kind for r, kind in _CADENCES[minor]])
        home = triad = (MAJOR, MINOR)[minor]
        last_bar = request.beats - size if resolves else request.beats
        cadence = max(last_bar - size, size // 2, 1)
        chords: list[Chord] = []
        for beat in range(request.beats):
            before, strength = triad, beat_strength(beat % size + 1, size)
            odds = heard.prediction * usual + 1e-12
            if beat >= last_bar:
                triad = home
            elif beat == cadence:
                triad = _sample(odds * cadences, request)
            elif (
                0 < beat < cadence
                and strength < 2
                and request.random.random() < self._changes[strength]
            ):
                triad = _sample(odds * (np.arange(TRIADS) != triad), request)
            if triad != before or not chords:
                root = triad // TRIAD_KINDS
                quality = VOCABULARY[_sample(qualities[triad] + 1e-9, request)]
                chord = Chord(root, quality, root).transposed(request.key.tonic)
            chords.append(chord)
            heard.observe(CERTAINLY[triad])
        return chords
