"""Puts any line of words on a tune's notes, and says where it does not fit them."""

import re
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from sideman.lyrics import syllables, text
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.tune import Tune
from sideman.lyrics.weights import accent_fits, long_notes
from sideman.lyrics.words import WORD, Words
from sideman.protocol.events import Problem

# Where a singer may leave a syllable out: ev'ry, fire, fam'ly, glor'ous, op'ning
_ELISIONS = (
    (re.compile(r"ER0 (?=[AEIOU]\w\d)"), "R "),
    (re.compile(r"(?<=A[YW][12]) ER0"), " R"),
    (re.compile(r"(?<=\d)( \w{1,2})+? [AI]H0(?= [LNR] [AEIOU]\w0)"), r"\1"),
    (re.compile(r"IY0 (?=[AEIOU]\w0)"), "Y "),
)
_MOST_ELIDED = 6  # words in a line that are tried so
_EVENNESS = 0.3  # the cost of being a note away from an even spread, where an accent is worth 1


class _Word(NamedTuple):
    """A word as it is written and sung."""

    written: str
    plain: str  # in lower case, with no accents
    sounds: str  # empty if the dictionary lacks it
    stresses: str

    @property
    def pieces(self) -> list[str]:
        return syllables.split(self.written, len(self.stresses), self.sounds)

    @property
    def accents(self) -> list[float]:
        """How much each syllable wants a strong note, from 0 to 1."""
        if self.plain in text.WEAK:
            return [0.0] * len(self.stresses)
        return [{"1": 1.0, "2": 0.5, "0": 0.0}[each] for each in self.stresses]

    def elided(self) -> "_Word":
        """The word with a syllable less, if it can be sung so."""
        for pattern, shorter in _ELISIONS:
            if pattern.search(self.sounds):
                sounds = pattern.sub(shorter, self.sounds, 1)
                return self._replace(sounds=sounds, stresses=re.sub(r"\D", "", sounds))
        return self


def _word(written: str, lexicon: Lexicon) -> _Word:
    plain = "".join(text.words(written))
    # Such a word is seldom the English one that is spelt with no accent, as with "rosé" and "rose".
    sounds = "" if written.lower().endswith("é") and plain != "cafe" else lexicon.sound(plain)
    stresses = re.sub(r"\D", "", sounds)
    if not stresses or len(stresses) > len(written):
        return _Word(written, plain, "", "2" * syllables.guess(written))
    return _Word(written, plain, sounds, stresses)


def fitted(line: str, tune: Tune, lexicon: Lexicon) -> Words:
    """The line on the tune's notes, with its problems. It must have a word."""
    words = _as_sung([_word(each, lexicon) for each in WORD.findall(line)], tune)
    count = sum(len(word.stresses) for word in words)
    notes, rows = tune.sung(count)
    _, lengths, _, _, strengths = np.array(rows).T
    accents = np.array([accent for word in words for accent in word.accents])
    if count <= len(notes):
        places = _matched(accents, strengths)
    else:
        leaders = _matched(strengths, accents)
        places = (np.searchsorted(leaders, range(count), "right") - 1).tolist()
    pieces = [piece for word in words for piece in word.pieces]
    if count == len(notes):
        problems = _stress_problems(words, strengths, long_notes(lengths))
    else:
        problems = [_count_problem(pieces, places, len(notes)), *_guesses(words)]
    return Words(
        line,
        [{"text": piece, "note": notes[at]} for piece, at in zip(pieces, places, strict=True)],
        problems,
        lexicon.rhyme(words[-1].plain).partition(" ")[0],
    )


def _as_sung(words: list[_Word], tune: Tune) -> list[_Word]:
    """The words, with those shortened that bring them nearest to the notes and their stress."""
    spare = sum(len(word.stresses) for word in words) - len(tune.notes)
    able = [at for at, word in enumerate(words) if word.elided() != word][:_MOST_ELIDED]
    readings = [
        [word.elided() if at in chosen else word for at, word in enumerate(words)]
        for chosen in combinations(able, min(max(spare, 0), len(able)))
    ]
    if len(readings) == 1:
        return readings[0]
    _, lengths, _, _, strengths = np.array(tune.sung()[1]).T
    return min(
        readings, key=lambda each: len(_stress_problems(each, strengths, long_notes(lengths)))
    )


def _matched(fewer: np.ndarray, more: np.ndarray) -> list[int]:
    """A rising index into `more` for each of `fewer`, from 0, that sets strong against strong."""
    even = np.linspace(0, len(more) - 1, len(fewer))
    distance = abs(np.arange(len(more)) - even[:, None]) * len(fewer) / len(more)
    gains = 4 * np.outer(fewer - 0.5, more - 0.5) - _EVENNESS * distance
    gains[0, 1:] = -np.inf
    for row, following in pairwise(gains):
        following += [-np.inf, *np.maximum.accumulate(row)[:-1]]
    chosen = [len(more)]
    for row in gains[::-1]:
        chosen.append(int(row[: chosen[-1]].argmax()))
    return chosen[:0:-1]


def _quoted(words: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{words:.40}\N{RIGHT DOUBLE QUOTATION MARK}"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _count_problem(pieces: Sequence[str], places: Sequence[int], notes: int) -> Problem:
    spare, wanted = len(pieces) - notes, f"for {_counted(notes, 'note')}"
    if spare > 0:
        at_fault = [at for at in range(1, len(pieces)) if places[at] == places[at - 1]]
        what = f"{_counted(spare, 'syllable')} too many {wanted}"
        effects = "has no note of its own", "have no notes of their own"
    else:
        steps = np.diff(places, append=notes)
        at_fault = np.flatnonzero(steps > 1).tolist()
        what = f"{_counted(-spare, 'syllable')} too few {wanted}"
        effects = "is held over more than one", "are held over more than one"
    named = ", ".join(_quoted(pieces[at]) for at in at_fault[:4]) + " and more" * (
        len(at_fault) > 4
    )
    effect = effects[0] if len(at_fault) == 1 else effects[1]
    return {"syllables": at_fault, "text": f"{what}: {named} {effect}"}


def _guesses(words: Sequence[_Word]) -> list[Problem]:
    """The words whose syllables were guessed, since one of them may be why the count is wrong."""
    unknown = {word.written: len(word.stresses) for word in words if not word.sounds}
    return [
        {
            "syllables": [],
            "text": f"{_quoted(word)} is not in the dictionary, and counts as "
            f"{_counted(count, 'syllable')}: hyphens can cut it otherwise",
        }
        for word, count in list(unknown.items())[:2]
    ]


def _stress_problems(
    words: Sequence[_Word], strengths: np.ndarray, is_long: np.ndarray
) -> list[Problem]:
    """Where a line with a syllable for each note breaks the rules that suggestions keep."""
    problems: list[Problem] = []
    note = 0
    for word in words:
        own, pieces = strengths[note : note + len(word.stresses)], word.pieces
        if word.sounds and not accent_fits(word.stresses, own):
            accent = max(word.stresses.find("1"), 0)
            beside = [at for at in (accent - 1, accent + 1) if 0 <= at < len(own)]
            strong = max(beside, key=lambda at: own[at])
            why = (
                f"{_quoted(word.written)} is stressed on {_quoted(pieces[accent])}, "
                f"but the tune stresses {_quoted(pieces[strong])}"
            )
            problems.append({"syllables": [note + accent], "text": why})
        elif word.plain in text.WEAK and (is_long[note] or word is words[-1]):
            place = "a long note" if is_long[note] else "the last note"
            why = f"{_quoted(word.written)} is a weak word, and falls on {place}"
            problems.append({"syllables": [note], "text": why})
        note += len(word.stresses)
    return problems
