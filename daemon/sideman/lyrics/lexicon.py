"""The dictionary for lyrics: each word's pronunciation from CMUdict, and its embedding."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sideman.lyrics.text import COMMA

NGRAM, NGRAM_BITS = 6, 9_999_991  # words in a run that counts as a quotation; a prime
_VOWEL_GROUP = re.compile("[aeiouy]+")
_RHYME = re.compile(r"[A-Z]+[12][^12]*$")
_KIN = (("M N NG", "n"), ("P T K B D G", "t"), ("S Z SH ZH CH JH", "s"), ("F V TH DH", "f"))
_FAMILY = {consonant: family for consonants, family in _KIN for consonant in consonants.split()}


def ngram_hashes(words: np.ndarray) -> np.ndarray:
    """A hash below NGRAM_BITS for each run of NGRAM word numbers."""
    marks = np.zeros(max(len(words) - NGRAM + 1, 0), np.int64)
    for place in range(NGRAM):
        marks = (marks * 1_000_003 + words[place : place + len(marks)]) % NGRAM_BITS
    return marks


class Lexicon:
    """Numbered words, the commonest first. Only those with an embedding are ever suggested."""

    TABLES = ("entries", "meanings", "counts", "sayings")

    def __init__(
        self, entries: np.ndarray, meanings: np.ndarray, counts: np.ndarray, sayings: np.ndarray
    ) -> None:
        fields = entries.tobytes().decode().replace("\n", "\t").split("\t")
        self.spellings, self._sounds = fields[::2], fields[1::2]
        self._numbers = {word.lower(): number for number, word in enumerate(self.spellings)}
        self._meanings, self.counts, self._sayings = meanings, counts, sayings

    def find(self, word: str) -> int | None:
        """A word's number, or None. "heav'n" is found as "heaven", and "lovin'" as "loving"."""
        word = word.lower().rstrip(COMMA) or word
        forms = (word, word.replace("'", "e"), f"{word}g") if word else ()
        return next((self._numbers[form] for form in forms if form in self._numbers), None)

    def is_quoted(self, words: Sequence[int]) -> bool:
        """Whether the training verse has every run of these words. It may wrongly say yes."""
        byte, bit = np.divmod(ngram_hashes(np.array(words, np.int64)), 8)
        return len(words) >= NGRAM and bool((self._sayings[byte] >> bit & 1).all())

    def sound(self, word: str) -> str:
        """A word's phonemes, as in `HH AE1 P IY0`. Empty for an unknown word."""
        number = self.find(word)
        return "" if number is None else self._sounds[number]

    def stresses(self, word: str) -> str:
        """A digit for each syllable: 1 for the accent, 2 for a lesser one, and else 0.

        For an unknown word the number of syllables is a guess.
        """
        if self.find(word) is not None:
            sound = self.sound(word)
            return re.sub(r"\D", "", sound) or ("2" if sound else "")  # "hmm" has no vowel
        spoken = re.sub("(?<=[^aeiouyl])e[sd]?$", "", word.lower().rstrip(COMMA))
        return "2" * max(1, len(_VOWEL_GROUP.findall(spoken)))

    def rhyme(self, word: str) -> str:
        """The sounds from the last stressed vowel on. Empty if there is none."""
        found = _RHYME.search(self.sound(word))
        return re.sub(r"\d", "", found[0]) if found else ""

    @cached_property
    def meanings(self) -> np.ndarray:
        """Embeddings [word, width], each of length 1."""
        vectors = self._meanings.astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def meanings_of(self, words: Sequence[str]) -> np.ndarray:
        """The embeddings of those of the words that have one."""
        numbers = (self.find(word) for word in words)
        return self.meanings[[n for n in numbers if n is not None and n < len(self.counts)]]


def near_rhyme(rhyme: str) -> str:
    """A rhyme reduced to what near rhymes share: the vowels, and the family of each consonant."""
    return " ".join(_FAMILY.get(sound, sound) for sound in rhyme.split())
