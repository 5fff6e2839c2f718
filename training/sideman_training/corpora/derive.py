"""Program-made labels for scores that have none: chords from notes, and keys from chords."""

from collections.abc import Sequence

import numpy as np

from sideman.harmony.vocabulary import TONES, VOCABULARY
from sideman.jit import jit
from sideman.music.chords import DIMINISHED, MAJOR, MINOR, NO_THIRD, TRIAD_KINDS, Chord
from sideman.music.keys import KEYS, Key
from sideman.music.meter import Meter, beat_strength
from sideman_training.corpora.sheet import Change

# Rare chords must fit clearly better, or every passing note would make one.
_RARITY = {"": 0.0, "m": 0.0, "7": 0.05, "m7": 0.2, "dim7": 0.12, "m7b5": 0.24, "dim": 0.14}
_RARITY_OF_OTHERS = 0.36
_CHANGE_COSTS = (0.08, 0.3, 0.6)  # by beat strength: about as sparse as a lead sheet
_KEY_CHANGE_COST = 30.0

# How much a beat of (semitones above the tonic, triad kind) speaks for a major and a minor key.
_KEY_EVIDENCE = (
    {(0, MAJOR): 3.0, (7, MAJOR): 2.4, (5, MAJOR): 2.2, (9, MINOR): 2.0, (2, MINOR): 2.0}
    | {(4, MINOR): 1.8, (11, DIMINISHED): 1.8, (7, NO_THIRD): 2.0, (0, NO_THIRD): 2.0}
    | {(2, MAJOR): 0.9, (4, MAJOR): 0.7, (9, MAJOR): 0.6, (10, MAJOR): 0.9, (5, MINOR): 0.7},
    {(0, MINOR): 3.0, (7, MAJOR): 2.4, (5, MINOR): 2.1, (8, MAJOR): 2.0, (10, MAJOR): 2.0}
    | {(3, MAJOR): 1.9, (7, MINOR): 1.9, (2, DIMINISHED): 1.8, (11, DIMINISHED): 1.8}
    | {(7, NO_THIRD): 2.0, (0, NO_THIRD): 2.0, (5, MAJOR): 0.9, (0, MAJOR): 0.6},
)


@jit
def _best_path(scores: np.ndarray, change_costs: np.ndarray) -> np.ndarray:
    """Viterbi search in which every change of state at a step costs the same."""
    totals = scores.copy()
    for now in range(1, len(scores)):
        totals[now] += np.maximum(totals[now - 1], totals[now - 1].max() - change_costs[now])
    path = np.full(len(scores), totals[-1].argmax())
    for now in range(len(scores) - 1, 0, -1):
        stays = totals[now - 1, path[now]] >= totals[now - 1].max() - change_costs[now]
        path[now - 1] = path[now] if stays else totals[now - 1].argmax()
    return path


@jit
def _by_beat(notes: np.ndarray, beats: int) -> tuple[np.ndarray, np.ndarray]:
    """How much of each pitch class is heard in each beat, and its lowest early pitch."""
    heard, lowest = np.zeros((beats, 12)), np.full(beats, 128)
    for note in notes:
        on, off, pitch = note[0], note[1], int(note[2])
        for beat in range(int(on), min(int(np.ceil(off)), beats)):
            on_beat = on <= beat + 0.01
            heard[beat, pitch % 12] += min(off, beat + 1) - max(on, beat) + 0.3 * on_beat
            if on < beat + 0.5:
                lowest[beat] = min(lowest[beat], pitch)
    return heard, lowest


def derive_chords(notes: np.ndarray, bars: Sequence[Meter]) -> list[Change]:
    """Chords for all the voices of a score, given as rows of (on, off, pitch) in beats."""
    strengths = [beat_strength(count + 1, bar.beats) for bar in bars for count in range(bar.beats)]
    heard, lowest = _by_beat(np.ascontiguousarray(notes, float), len(strengths))
    heard /= heard.sum(1, keepdims=True) + 0.2
    tones = TONES.reshape(-1, 12)
    rarity = np.tile([_RARITY.get(name, _RARITY_OF_OTHERS) for name in VOCABULARY], 12)
    missing = (heard < 0.03) @ tones.T
    scores = heard @ (2 * tones.T - 1) - 0.1 * missing - rarity
    roots = np.repeat(np.arange(12), len(VOCABULARY))
    has_bass = lowest < 62
    scores += has_bass[:, None] * (
        0.2 * (lowest[:, None] % 12 == roots) + 0.2 * tones.T[lowest % 12]
    )
    scores[heard.sum(1) == 0] = 0
    changes: list[Change] = []
    path = _best_path(scores, np.take(_CHANGE_COSTS, strengths))
    starts = np.flatnonzero(np.diff(path, prepend=-1))
    for start, end in zip(starts, [*starts[1:], len(path)], strict=True):
        root, quality = divmod(int(path[start]), len(VOCABULARY))
        bass = int(lowest[start:end][:2].min())
        in_chord = bass < 128 and TONES[root, quality, bass % 12]
        changes.append(
            (float(start), Chord(root, VOCABULARY[quality], bass % 12 if in_chord else root))
        )
    return changes


def derive_keys(chords: Sequence[Chord | None]) -> np.ndarray:
    """A key number for each beat's chord."""
    evidence = np.zeros((12 * TRIAD_KINDS + 1, 24))
    for minor, weights in enumerate(_KEY_EVIDENCE):
        for (degree, kind), weight in weights.items():
            for tonic in range(12):
                evidence[(tonic + degree) % 12 * TRIAD_KINDS + kind, 12 * minor + tonic] = weight
    scores = evidence[[chord.triad if chord else -1 for chord in chords]]
    return _best_path(scores, np.full(len(chords), _KEY_CHANGE_COST))


def main_key(chords: Sequence[Chord | None]) -> Key:
    return KEYS[int(np.bincount(derive_keys(chords)).argmax())]
