"""How likely a line is to come to a good end from each word, judged by pairs of words alone.

A model that writes from left to right cannot see the rhyme coming. A bigram model can, since all
its lines can be summed backwards from the last note. This guides the search, and scores no line.
"""

import numpy as np

from sideman.lyrics.cues import NEW_LINE, UNKNOWN

_RARE_WORD = 1e-4  # the share of one, among the words that it does not know
_ANY_WORD = 0.03  # the least share of a word's followers that are drawn from all words


class Lookahead:
    """A bigram model over the lexicon's first `len(backoff)` words. NEW_LINE ends a line.

    The pairs are sorted by their first word. `backoff` is the share of each word's followers that
    they leave out, and `usual` the share of each word among those.
    """

    TABLES = ("firsts", "seconds", "chances", "backoff", "usual")

    def __init__(self, *tables: np.ndarray) -> None:
        firsts, seconds, chances, backoff, usual = tables
        self._followed, self._starts = np.unique(firsts, return_index=True)
        self._seconds, self._chances = seconds.astype(np.intp), chances.astype(float)
        self._backoff, self._usual = np.maximum(backoff, _ANY_WORD), usual.astype(float)

    def _expected(self, values: np.ndarray) -> np.ndarray:
        """For each word, the mean of `values` over the word that follows it."""
        means = self._backoff * (self._usual @ values)
        paired = self._chances * values[self._seconds]
        means[self._followed] += np.add.reduceat(paired, self._starts)
        return means

    def prospects(
        self, weights: np.ndarray, syllables: np.ndarray, numbers: np.ndarray
    ) -> np.ndarray:
        """The log weight [note, word] of all ways to finish, after a word that starts on the note.

        `weights` has that shape too, and `numbers` has each word's number in the lexicon.
        """
        count, size = len(weights), len(self._usual)
        known = np.where(numbers < size, numbers, UNKNOWN)
        shares = np.where(known == UNKNOWN, _RARE_WORD, 1)
        ends = np.minimum(np.arange(count)[:, None] + syllables, count + 1)
        after = np.zeros((count + 2, size))  # [the next word's note, the word before]
        after[count] = self._expected((np.arange(size) == NEW_LINE).astype(float))
        for note in reversed(range(count)):
            values = shares * weights[note] * after[ends[note], known]
            after[note] = self._expected(np.bincount(known, values, size))
        return np.log(after + 1e-300).astype(np.float32)[ends, known]
