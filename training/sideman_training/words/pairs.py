"""The bigram model with which the decoder looks ahead."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sideman.lyrics import text
from sideman.lyrics.cues import NEW_LINE, UNKNOWN
from sideman.lyrics.lexicon import Lexicon

_SONG_WEIGHT = 8  # lines of verse, for which one of a modern song counts
_DISCOUNT = (
    2  # absolute discounting: uses that are taken from every pair, and shared among all words
)


def count_pairs(
    verse: Sequence[str], songs: Sequence[str], lexicon: Lexicon, size: int
) -> dict[str, np.ndarray]:
    """The tables of a `Lookahead` over the lexicon's first `size` words."""

    @cache
    def number(word: str) -> int:
        found = lexicon.find(word)
        return found if found is not None and found < size else UNKNOWN

    def pairs_in(lines: Sequence[str]) -> np.ndarray:
        words = np.array([n for line in lines for n in (*map(number, text.words(line)), NEW_LINE)])
        return words[:-1] * size + words[1:]

    every = np.append(pairs_in(verse), pairs_in(songs).repeat(_SONG_WEIGHT))
    pairs, uses = np.unique(every, return_counts=True)
    firsts, seconds = np.divmod(pairs, size)
    kept = uses > _DISCOUNT
    chances = (uses - _DISCOUNT)[kept] / np.bincount(firsts, uses, size)[firsts[kept]]
    usual = np.bincount(seconds, np.minimum(uses, _DISCOUNT), size) + 1
    return {
        "firsts": firsts[kept].astype(np.uint16),
        "seconds": seconds[kept].astype(np.uint16),
        "chances": chances.astype(np.float16),
        "backoff": (1 - np.bincount(firsts[kept], chances, size)).astype(np.float32),
        "usual": (usual / usual.sum()).astype(np.float32),
    }
