"""A song as a pretrained model reads it. Its fine-tuning and the decoder share this.

    Lyrics of a sad pop song about moving day:

    The truck is backed up to the door
     floor:There's tape and boxes on the floor
    (the plates) news:I wrap the plates in last week's news

A line may be planned: before it stand any words that it must hold, and then its last word. Each
token of a line may also carry cues, which are no part of the text, such as how many syllables are
left. The decoder reads the start of a plan, to learn which last words suit the song, and then
writes plain text.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from sideman.lyrics import text
from sideman.lyrics.cues import MOST_SYLLABLES
from sideman.lyrics.lexicon import Lexicon

Cues = tuple[int, int, int, int]  # rows of a table, whose vectors are added up
NO_CUES: Cues = (0, 0, 0, 0)

# Where each kind of cue starts in the table.
_PLANNING, _VERSE, _CHORUS, _LEFT = 1, 2, 4, 6
_UNTIL_FIXED = _LEFT + MOST_SYLLABLES + 1
CUE_ROWS = _UNTIL_FIXED + MOST_SYLLABLES + 1


class LineShape(NamedTuple):
    """What the cues tell of a line."""

    syllables: int
    chorus: bool
    closes: bool
    fixed: Sequence[int] = ()  # the notes on which fixed words start, in order

    def cues(self, note: int, *, planning: bool = False) -> Cues:
        """The cues of a token after which that note comes."""
        ahead = [start - note for start in self.fixed if start >= note]
        return (
            _PLANNING if planning else 0,
            (_CHORUS if self.chorus else _VERSE) + int(self.closes),
            _LEFT + min(max(self.syllables - note, 0), MOST_SYLLABLES),
            _UNTIL_FIXED + min(ahead[0], MOST_SYLLABLES) if ahead else 0,
        )


class Spelling(NamedTuple):
    """A word's tokens, and how many syllables have been read by the end of each."""

    tokens: list[int]
    syllables: list[int]


def _as_written(word: str, first: bool) -> str:
    return text.joined([word]) if first or word == text.COMMA else f" {word}"


class Prompt:
    """Makes the tokens of each part of a song."""

    def __init__(self, tokenizer: Tokenizer, lexicon: Lexicon) -> None:
        self._tokenizer, self._lexicon = tokenizer, lexicon
        self.spelling = lru_cache(20_000)(self._spelling)
        self.new_line, self.plan_end = self.tokens("\n"), self.tokens(":")

    def tokens(self, written: str) -> list[int]:
        """The tokens of any text."""
        return list(self._tokenizer.encode(written, add_special_tokens=False).ids)

    def heading(self, theme: str, mood: str) -> list[int]:
        """The tokens before a song's first line. The theme and the mood may be empty."""
        about = f" about {theme}" if theme else ""
        return self.tokens(f"Lyrics of a {mood} pop song{about}:\n".replace("  ", " "))

    def fixed(self, words: Iterable[str]) -> list[int]:
        """The part of a plan that names the words which the line must hold."""
        listed = " ".join(words)
        return self.tokens(f"({listed})") if listed else []

    def first_tokens(self, words: Iterable[str], *, first: bool) -> np.ndarray:
        """The first token of each word, at the start of a line or within one."""
        return np.array([self.tokens(_as_written(word, first))[0] for word in words], int)

    def _spelling(self, word: str, first: bool = False) -> Spelling:
        written = _as_written(word, first)
        encoded = self._tokenizer.encode(written, add_special_tokens=False)
        # Counted on the letters so far, so that no cue gives away the rest of the word.
        so_far = [len(self._lexicon.stresses(written[:end].strip())) for _, end in encoded.offsets]
        return Spelling(encoded.ids, so_far)
