"""Simple ways to choose chords, to set the engine's scores against."""

import numpy as np

from sideman.music.chords import Chord
from sideman.music.keys import KEYS
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.evaluation.chord_scores import Heard, melody_sixteenths

_TRIADS = [Chord(root, quality, root) for quality in ("", "m") for root in range(12)]
_TONES = np.array([np.isin(range(12), chord.notes) for chord in _TRIADS], float)
_SCALES = np.array([np.isin(range(12), list(key.scale)) for key in KEYS], float)
_IN_KEY = _SCALES @ _TONES.T == 3


def written(sheet: LeadSheet, beats: np.ndarray) -> list[Heard]:
    """The sheet's own chords, which no method can better."""
    return [
        Heard.of(float(np.interp(at, range(len(beats)), beats)), chord)
        for at, chord in sheet.changes
        if chord
    ]


def constant(sheet: LeadSheet, beats: np.ndarray) -> list[Heard]:
    """The one triad that holds most of the melody, chosen with hindsight."""
    heard = np.bincount(melody_sixteenths(sheet)[1] % 12, minlength=12)
    return [Heard.of(0.0, _TRIADS[int((_TONES @ heard).argmax())])]


def by_rule(sheet: LeadSheet, beats: np.ndarray) -> list[Heard]:
    """On strong beats, the triad in the key so far that best holds this note and the last few."""
    positions, pitches = melody_sixteenths(sheet)
    chords, current = list[Heard](), np.zeros(len(_TRIADS))
    for beat in range(int(np.ceil(positions[0])), len(beats)):
        count, bar, _ = sheet.grid[beat]
        if chords and count != 1 and 2 * (count - 1) != bar:
            continue
        past = positions <= beat
        weights = 0.3 ** (beat - positions[past]) + 2 * (positions[past] == beat)
        recent, so_far = (np.bincount(pitches[past] % 12, each, 12) for each in (weights, None))
        key = int(((_SCALES + 0.5 * _TONES) @ so_far).argmax())
        worth = _TONES @ recent + 0.3 * current + 9 * _IN_KEY[key] + 0.3 * (np.arange(24) == key)
        current = np.eye(len(_TRIADS))[worth.argmax()]
        chords.append(Heard.of(beats[beat], _TRIADS[int(worth.argmax())]))
    return chords
