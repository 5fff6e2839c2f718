"""The words that a line must have, and the notes on which they start."""

import numpy as np

from sideman.lyrics import text
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.request import LineRequest
from sideman.lyrics.weights import accent_fits, long_notes


def fixed_words(request: LineRequest, lexicon: Lexicon) -> tuple[dict[int, str], str]:
    """The fixed words by their first note, and the opening words for which there was no room.

    Locked words are placed first, then the opening, and then the title. A word keeps its comma.
    """
    fixed: dict[int, str] = {}
    free = np.ones(len(request.notes), bool)

    def length(word: str) -> int:
        return len(lexicon.stresses(word))

    def has_room(note: int, count: int) -> bool:
        return note >= 0 and free[note : note + count].sum() == count

    def place(words: list[str], note: int) -> list[str]:
        """Fix the words from that note on, and return those that are left over."""
        for index, word in enumerate(words):
            if not has_room(note, length(word)):
                return words[index:]
            fixed[note], free[note : note + length(word)] = word, False
            note += length(word)
        return []

    for note, words in request.locked:
        place(_with_commas(words), note)
    unsung = place(_with_commas(request.start), 0)
    title = _with_commas(request.title)
    count = sum(map(length, title))
    if title and (starts := [note for note in range(len(free)) if has_room(note, count)]):
        place(title, min(starts, key=lambda note: _awkwardness(title, note, request, lexicon)))
    return dict(sorted(fixed.items())), " ".join(unsung)


def _with_commas(line: str) -> list[str]:
    return " ".join(text.tokens(line)).replace(f" {text.COMMA}", text.COMMA).split()


def _awkwardness(words: list[str], first: int, request: LineRequest, lexicon: Lexicon) -> float:
    """How badly words sit from that note on: 1 for each broken rule, and less for a poor place."""
    _, lengths, _, _, strengths = np.array(request.notes).T
    long, note, faults = long_notes(lengths), first, 0.0
    plain = text.words(" ".join(words))
    for word in plain:
        stresses = lexicon.stresses(word)
        faults += not accent_fits(stresses, strengths[note : note + len(stresses)])
        faults += word in text.WEAK and long[note]
        note += len(stresses)
    if note < len(lengths):  # a title is best last, and next best first
        return faults + (0.2 if first == 0 else 0.4)
    if request.rhyme_with and lexicon.rhyme(request.rhyme_with) != lexicon.rhyme(plain[-1]):
        faults += 0.9
    return faults
