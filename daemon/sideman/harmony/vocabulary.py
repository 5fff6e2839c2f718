"""What the chord network can say, shared by training and playing."""

import numpy as np

from sideman.music.chords import QUALITIES, TRIAD_KINDS, Chord, nearest_quality, triad_kind

VOCABULARY = (
    *("", "7", "maj7", "6", "aug"),
    *("m", "m7", "m6"),
    *("dim", "dim7", "m7b5"),
    *("sus4", "sus2", "7sus4"),
)
HORIZON = 6  # beats that the network looks ahead, the coming one included
ONSETS = 13  # a pitch class starts on the beat, or nothing does

KIND_OF = np.array([triad_kind(QUALITIES[name]) for name in VOCABULARY])
IN_KIND = np.eye(TRIAD_KINDS, dtype=np.float32)[KIND_OF]  # [quality, triad kind]
TONES = np.array(  # [root, quality, pitch class]
    [
        [np.isin(range(12), Chord(root, name, root).notes) for name in VOCABULARY]
        for root in range(12)
    ],
    np.float32,
)


def quality_number(chord: Chord) -> int:
    """The place in VOCABULARY of the quality nearest to this chord's."""
    return VOCABULARY.index(nearest_quality(QUALITIES[chord.quality], VOCABULARY))
