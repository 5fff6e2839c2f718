"""The request for one line of lyrics: its notes, rhyme, theme and mood."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sideman.protocol.events import (
    PhraseEvent,
)

_TOO_FAST = 0.09  # seconds; no singer gets a syllable out in less


class LineRequest(NamedTuple):
    """All that one line must fit, as plain values that can be sent to another process."""

    notes: list[list[float]]  # one a syllable: onset, length, pitch, velocity, strength
    context: Sequence[str] = ()  # the lines before it
    start: str = ""
    theme: str = ""
    rhyme_with: str | None = None
    will_be_rhymed: bool = False
    closes: bool = False  # whether it ends a sentence
    glad: float = 0.0  # from -1 to 1, as is `lively`
    lively: float = 0.0
    temperature: float = 1.0
    seed: Sequence[int] = (0,)
    locked: Sequence[tuple[int, str]] = ()  # words that stay, each with its first note's index
    following: str = ""  # the line after it, when one is rewritten
    avoid_words: Sequence[str] = ()  # it ends on none of these
    avoid_rhymes: Sequence[str] = ()  # nor on a rhyme of these, unless `rhyme_with` is one
    chorus: bool = False
    title: str = ""  # words that it sings whole, where they fit best, if it has room


def sung_notes(phrase: PhraseEvent) -> tuple[list[int], list[list[float]]]:
    """The indices of a phrase's notes that start a syllable, and their rows for a request."""
    onsets = np.array(phrase.onsets)
    sung = [0]
    for index, onset in enumerate(onsets):
        if onset - onsets[sung[-1]] >= _TOO_FAST:
            sung.append(index)
    lengths = np.diff(onsets[sung], append=max(phrase.end, onsets[-1] + _TOO_FAST))
    pitches, velocities, strengths = (
        np.array(each, float)[sung]
        for each in (phrase.pitches, phrase.velocities, phrase.strengths)
    )
    if np.isnan(strengths).any():  # with no beat, the longer notes are the accented ones
        strengths = (0.5 + 0.2 * np.log2(lengths / np.median(lengths)).round()).clip(0.2, 1)
    return sung, np.column_stack([onsets[sung], lengths, pitches, velocities, strengths]).tolist()
