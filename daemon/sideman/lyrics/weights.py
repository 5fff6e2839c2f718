"""Weights for how well each word suits each note and the song. They multiply probabilities."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from sideman.lyrics import text
from sideman.lyrics.cues import PAUSE, SPECIAL_TOKENS, UNKNOWN
from sideman.lyrics.decoder import Constraints, WordModel
from sideman.lyrics.lexicon import Lexicon, near_rhyme
from sideman.lyrics.request import LineRequest

_ARCHAIC, _NEAR_RHYME, _OFF_BEAT, _USED = 0.003, 0.001, 0.45, 0.02
_HELD = 0.005  # for a rhyme in which one word holds the other
_SAME_RHYME = 0.4  # for each recent line that has it
_LONG = 1.7  # times the usual note, and at least
_LONG_SECONDS = 0.45
_THEME_FROM = 0.22  # a cosine
_THEME_GAIN, _THEME_MOST = 11.0, 4.2  # natural logs of a weight
_MOST_THEME_WORDS = 12
_MOOD_GAIN = 0.3
_ENOUGH_RHYMES = 800  # uses of the other words with that rhyme
_FRESH_ENDINGS = 6  # lines, none of which ends on the same word
_COMMON = 60  # the commonest words, which may come again and again


def accent_fits(stresses: str, strengths: np.ndarray) -> bool:
    """Whether a word's accent is on a beat at least as strong as those beside it."""
    accent = max(stresses.find("1"), 0)
    return bool(strengths[accent] >= strengths[max(accent - 1, 0) : accent + 2].max())


def long_notes(lengths: np.ndarray) -> np.ndarray:
    """A mask of the notes that are held, from a phrase's note lengths in seconds."""
    return lengths >= max(_LONG * np.median(lengths), _LONG_SECONDS)


def _word_weight(word: str) -> float:
    if text.is_blocked(word) or word in text.FRAGMENTS:
        return 0
    return _ARCHAIC if text.is_archaic(word) else 1


class WordWeights:
    """Weights for stress, rhyme, theme and mood, over the words that a model knows."""

    def __init__(self, lexicon: Lexicon, model: WordModel) -> None:
        self._lexicon, self._size = lexicon, (size := model.size)
        self._theme_gain = model.theme_gain
        words = [word.lower() for word in lexicon.spellings[:size]]
        self._words = np.array(words)
        self._shapes, self._shape = np.unique(
            [lexicon.stresses(word) for word in words], return_inverse=True
        )
        self.syllables = np.array([len(shape) for shape in self._shapes])[self._shape]
        self._weak = np.array([word in text.WEAK for word in words])
        self.common = self._weak | (np.arange(size) < _COMMON)
        self._allowed = np.array([_word_weight(word) for word in words])
        self._allowed = self._allowed * model.per_syllable ** (self.syllables - 1)
        self._allowed *= np.where([text.is_personal(word) for word in words], model.personal, 1)
        self._allowed[: len(SPECIAL_TOKENS)] = 0
        rhymes = [lexicon.rhyme(word) for word in words]
        self._rhymes, self._rhyme = np.unique(rhymes, return_inverse=True)
        self._near = np.array([hash(near_rhyme(rhyme)) for rhyme in self._rhymes])
        self._sounds = np.array([hash(lexicon.sound(word)) for word in words])
        uses = np.minimum(lexicon.counts[:size], _ENOUGH_RHYMES / 4) * self._allowed * ~self._weak
        others = np.bincount(self._rhyme, uses)[self._rhyme] - uses
        self._rhymable = np.minimum(others / _ENOUGH_RHYMES, 1) ** 3 * np.array(rhymes, bool)
        self._moods = [self._axis("glad", "sad"), self._axis("lively", "calm")]
        self._theme = lru_cache(4)(self._theme_gains)

    def _axis(self, high: str, low: str) -> np.ndarray:
        ends = [self._lexicon.meanings_of(text.MOODS[name]).mean(0) for name in (high, low)]
        lean = self._lexicon.meanings[: self._size] @ (ends[0] - ends[1])
        return (lean / lean.std()).clip(-2, 2) * ~self.common

    def _theme_gains(self, theme: str) -> np.ndarray:
        meant = self._lexicon.meanings_of([w for w in text.words(theme) if w not in text.WEAK])
        likeness = (self._lexicon.meanings[: self._size] @ meant.T).max(1, initial=0)
        gains = (_THEME_GAIN * (likeness - _THEME_FROM)).clip(0, _THEME_MOST)
        return self._theme_gain * gains * ~self.common

    def preference(self, request: LineRequest) -> np.ndarray:
        """A weight [word] for the theme, the mood and recent use, wherever the word falls."""
        mood = request.glad * self._moods[0] + request.lively * self._moods[1]
        weights = self._allowed * np.exp(self._theme(request.theme) + _MOOD_GAIN * mood)
        for back, line in enumerate(reversed(request.context)):
            used = [n for n in map(self._lexicon.find, text.words(line)) if n and n < self._size]
            fading = 1 / (1 + back / 5)
            weights[used] *= np.where(self.common[used], 0.75, 5 * _USED) ** fading
            weights[used[-1:]] *= _USED ** (2 * fading)
        return weights

    def ending(self, request: LineRequest) -> np.ndarray:
        """A weight [word] for standing last in the line, mostly for the rhyme."""
        weights = ~self._weak * (self._rhymable + 1e-6 if request.will_be_rhymed else 1.0)
        if request.rhyme_with and (rhyme := self._lexicon.rhyme(request.rhyme_with)):
            match = np.maximum(
                self._rhymes == rhyme, _NEAR_RHYME * (self._near == hash(near_rhyme(rhyme)))
            )
            other = self._sounds != hash(self._lexicon.sound(request.rhyme_with))
            partner = request.rhyme_with.lower()  # "stairs" and "upstairs" are hardly a rhyme
            held = np.char.endswith(self._words, partner) | np.char.endswith(partner, self._words)
            other = other * np.where(
                held & (self.syllables != len(self._lexicon.stresses(partner))), _HELD, 1
            )
            weights = weights * (match[self._rhyme] * other + 1e-12)
        # A pretrained model would otherwise repeat whole lines that it has just read.
        for line in request.context[-_FRESH_ENDINGS:]:
            weights = weights * (self._sounds != hash(self._lexicon.sound(text.words(line)[-1])))
            if not request.rhyme_with:
                same = self._rhymes == self._lexicon.rhyme(text.words(line)[-1])
                weights = weights * np.where(same, _SAME_RHYME, 1)[self._rhyme]
        for word in request.avoid_words:
            weights = weights * (self._sounds != hash(self._lexicon.sound(word)))
        for rhyme in map(self._lexicon.rhyme, request.avoid_rhymes):
            if rhyme != self._lexicon.rhyme(request.rhyme_with or ""):
                weights = weights * (self._rhymes != rhyme)[self._rhyme]
        return weights

    def by_note(self, request: LineRequest) -> np.ndarray:
        """The whole weight [note on which it starts, word]. It is 0 where a rule forbids it."""
        _, lengths, _, _, strengths = np.array(request.notes).T
        count, long = len(lengths), long_notes(lengths)
        table = np.zeros((count, self._size), np.float32)
        preference, ending = self.preference(request), self.ending(request)
        around = np.convolve(np.pad(strengths, 1, "reflect"), [0.5, 0, 0.5], "valid")
        for note in range(count):
            fits = [
                0 < len(shape) <= count - note
                and accent_fits(shape, strengths[note:][: len(shape)])
                for shape in self._shapes
            ]
            row = preference * np.array(fits)[self._shape]
            if long[note]:
                row[self._weak] = 0
            elif strengths[note] > around[note]:
                row[self._weak] *= _OFF_BEAT
            elif strengths[note] < around[note]:
                row[~self.common & (self.syllables == 1)] *= _OFF_BEAT
            table[note] = row * np.where(note + self.syllables == count, ending, 1)
            table[note, PAUSE] = 0 if note == 0 else 1 if long[note - 1] else 0.25
        return table

    def _rare_theme_words(self, request: LineRequest) -> list[str]:
        """The theme's words that the dictionary has and the model's list lacks."""
        said = {word for line in request.context[-2:] for word in text.words(line)}
        return [
            word
            for word in dict.fromkeys(text.words(request.theme)[:_MOST_THEME_WORDS])
            if (self._lexicon.find(word) or 0) >= self._size
            and _word_weight(word) == 1
            and word not in said
        ]

    def constraints(self, request: LineRequest, fixed: Mapping[int, str]) -> Constraints:
        """The weights for a line that has the `fixed` words, by their first notes."""
        rare, count = self._rare_theme_words(request), len(request.notes)
        extra = [*fixed.values(), *rare]
        stresses = [self._lexicon.stresses(word) for word in extra]
        syllables = np.append(self.syllables, [len(each) for each in stresses]).astype(int)
        table = np.pad(self.by_note(request), [(0, 0), (0, len(extra))])
        strengths = np.array(request.notes)[:, -1]
        for column, shape in list(enumerate(stresses, self._size))[len(fixed) :]:
            for note in range(count - len(shape)):  # never last, where it would need a rhyme
                table[note, column] = accent_fits(shape, strengths[note:][: len(shape)])
        for column, (first, word) in enumerate(fixed.items(), self._size):
            after, number = first + syllables[column], self._lexicon.find(word)
            if number is not None and number < self._size and not self.common[number]:
                table[:, number] *= _USED
            table[:first] *= np.arange(first)[:, None] + syllables <= first
            table[first:after] = 0
            table[first, column] = 1
            if word.endswith(text.COMMA):
                table[after : after + 1, PAUSE] = 0
        common = np.pad(self.common, (0, len(extra)))
        known = [self._lexicon.find(word) or UNKNOWN for word in extra]
        numbers = np.append(np.arange(self._size), known).astype(int)
        # The empty rhyme is number 0.
        rhymes = (
            np.pad(self._rhyme * ~self._weak, (0, len(extra))) if request.will_be_rhymed else None
        )
        return Constraints(table, syllables, common, numbers, extra, list(fixed.items()), rhymes)
