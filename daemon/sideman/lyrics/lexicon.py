"""The words that can be sung: CMUdict's first pronunciation of each, and what it means."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

RUN, SAYING_BITS = 6, 9_999_991  # words in a run that counts as a quotation; a prime
_VOWEL_GROUP = re.compile("[aeiouy]+")
_RHYME = re.compile(r"[A-Z]+[12][^12]*$")
_KIN = (("M N NG", "n"), ("P T K B D G", "t"), ("S Z SH ZH CH JH", "s"), ("F V TH DH", "f"))
_FAMILY = {consonant: family for consonants, family in _KIN for consonant in consonants.split()}


def run_marks(words: np.ndarray) -> np.ndarray:
    """A hash of each run of word numbers, below SAYING_BITS."""
    marks = np.zeros(max(len(words) - RUN + 1, 0), np.int64)
    for place in range(RUN):
        marks = (marks * 1_000_003 + words[place : place + len(marks)]) % SAYING_BITS
    return marks


class Lexicon:
    """Words are numbered, the commonest first. Only those that have a meaning are suggested."""

    TABLES = ("entries", "meanings", "counts", "sayings")

    def __init__(
        self, entries: np.ndarray, meanings: np.ndarray, counts: np.ndarray, sayings: np.ndarray
    ) -> None:
        fields = entries.tobytes().decode().replace("\n", "\t").split("\t")
        self.spellings, self._sounds = fields[::2], fields[1::2]
        self._numbers = {word.lower(): number for number, word in enumerate(self.spellings)}
        self._meanings, self.counts, self._sayings = meanings, counts, sayings

    def find(self, word: str) -> int | None:
        """Verse writes "heav'n" for "heaven", and songs "lovin'" for "loving"."""
        word = word.lower()
        forms = (word, word.replace("'", "e"), f"{word}g")
        return next((self._numbers[form] for form in forms if form in self._numbers), None)

    def is_quoted(self, words: Sequence[int]) -> bool:
        """Whether the verse has every run of these words. Now and then it wrongly says yes."""
        byte, bit = np.divmod(run_marks(np.array(words, np.int64)), 8)
        return len(words) >= RUN and bool((self._sayings[byte] >> bit & 1).all())

    def sound(self, word: str) -> str:
        number = self.find(word)
        return "" if number is None else self._sounds[number]

    def stresses(self, word: str) -> str:
        """A digit a syllable: 1 for the accent, 2 for a lesser one. A guess for an unknown word."""
        if self.find(word) is not None:
            return re.sub(r"\D", "", self.sound(word))
        spoken = re.sub("(?<=[^aeiouyl])e[sd]?$", "", word.lower())
        return "2" * max(1, len(_VOWEL_GROUP.findall(spoken)))

    def rhyme(self, word: str) -> str:
        """The sounds from the last stressed vowel on. Empty if there is none."""
        found = _RHYME.search(self.sound(word))
        return re.sub(r"\d", "", found[0]) if found else ""

    @cached_property
    def meanings(self) -> np.ndarray:
        vectors = self._meanings.astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def meanings_of(self, words: Sequence[str]) -> np.ndarray:
        """A row for each word that has a meaning."""
        numbers = (self.find(word) for word in words)
        return self.meanings[[n for n in numbers if n is not None and n < len(self.counts)]]


def near(rhyme: str) -> str:
    """What near rhymes share: the vowels, and the family of each consonant."""
    return " ".join(_FAMILY.get(sound, sound) for sound in rhyme.split())
