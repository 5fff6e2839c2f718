"""The decoder: a noisy beam search for lines that a word model finds likely and that fit the notes.

A line's score is its log probability over the temperature, plus the logs of its words' weights.
Each step adds a word to every partial line, and keeps the best after Gumbel noise is added. With a
wide enough beam, that draws lines in proportion to the exponential of their scores.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sideman.lyrics.cues import NEW_LINE
from sideman.lyrics.lookahead import Lookahead
from sideman.lyrics.request import LineRequest

_REPEAT, _COMMON_REPEAT, _STUTTER = np.log([0.002, 0.15, 1e-6])  # a word that is in the line
_SYLLABLE_COST = 1.0  # nats, as a guess for each that is still to be written
_WIDENING = (0.5, 1.3)  # the beam at a line's start, and at its end, where rules are hardest
_WORDS_TRIED = 24  # after each partial line
_HOPELESS = 14.0  # nats below the best of those
_FAMILIES = 4  # the fewest different last words, or else first words, in a full beam
_ENOUGH_PARTNERS = 0.015  # the chance that a line ends on one of a word's rhymes
_AIM = 0.4  # the power of a word's chance of coming last, for a model that does not write to it
_NO_GOAL = -1


class Constraints(NamedTuple):
    """Which words may stand where in a line: a model's words, and then the `extra` ones."""

    weights: np.ndarray  # [note on which it starts, word]
    syllables: np.ndarray  # [word]
    common: np.ndarray  # [word]: whether it may come twice
    numbers: np.ndarray  # [word]: its number in the lexicon, or UNKNOWN
    extra: Sequence[str] = ()
    fixed: Sequence[tuple[int, str]] = ()  # the words that it must have, after their first notes
    rhymes: np.ndarray | None = None  # [word]: a number for its rhyme, if a later line must match


class Draft(NamedTuple):
    """A line, or the start of one."""

    words: tuple[int, ...]
    score: float
    goal: int = _NO_GOAL  # its last word, if that was chosen first
    note: int = 0  # on which its next word starts
    hope: float = 0.0  # its score, with a guess at that of the rest


class WordModel(Protocol):
    """A language model. Its chances are log probabilities [partial line, word] of the next word.

    It may only guess a word's chance. It then returns, with the next chances, how far out it was.
    """

    size: int  # how many of the lexicon's words it knows
    per_syllable: float  # a weight on each syllable of a word after its first
    personal: float  # a weight on "I", "you" and "we", which give a song its voice
    theme_gain: float  # how hard the weights push it towards the theme
    lookahead: Lookahead | None  # none if the model itself writes towards a last word

    def beam(self, notes: int) -> int:
        """How many partial lines it has time for."""

    def plan(self, request: LineRequest, constraints: Constraints) -> np.ndarray | None:
        """Begin a line, and return each word's chance of being its last, if the model can tell."""

    def open(self, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The errors, and the chances of the first word, for a line towards each last word."""

    def extend(
        self, parents: np.ndarray, words: np.ndarray, notes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The errors and the chances after each parent, a row of the last answer, gains a word.

        `notes` has the index of the note on which each one's next word starts.
        """

    def rerank(self, drafts: list[Draft]) -> list[Draft]:
        """Whole lines, given with the best first, in the order that it prefers."""


def decode(
    model: WordModel, request: LineRequest, constraints: Constraints, random: np.random.Generator
) -> list[Draft]:
    """Different whole lines, the best first. There are none only if the weights allow none."""
    return _Search(model, request, constraints, random).run()


class _Search:
    def __init__(
        self,
        model: WordModel,
        request: LineRequest,
        constraints: Constraints,
        random: np.random.Generator,
    ) -> None:
        self._model, self._request, self._random = model, request, random
        self._constraints, self._syllables = constraints, constraints.syllables
        self._power, self._notes = 1 / request.temperature, len(constraints.weights)
        self._beam = model.beam(self._notes)
        starts = self._notes - self._syllables
        self._enders = np.flatnonzero((starts >= 0) & (starts < self._notes))  # words
        self._endings = starts[self._enders], self._enders  # their places among the weights

    def _begin(self) -> list[Draft]:
        """Settle the weights, and return the empty lines from which to grow."""
        model, constraints = self._model, self._constraints
        weights, last = constraints.weights.astype(float), model.plan(self._request, constraints)
        if last is not None:
            odds = np.exp(last, dtype=float)
            if (rhymes := constraints.rhymes) is not None:  # it needs partners that suit the song
                partners = np.bincount(rhymes, odds)[rhymes] - odds
                enough = (partners * (rhymes > 0) / _ENOUGH_PARTNERS).clip(1e-6, 1)
                weights[self._endings] *= enough[self._enders]
            # Tempered, the last word would be one of the same few rhymes each time.
            weights[self._endings] *= odds[self._enders] ** (
                _AIM if model.lookahead else min(self._power, 1)
            )
        with np.errstate(divide="ignore"):
            self._weights = np.log(weights).astype(np.float32)
        if model.lookahead:
            self._prospects = model.lookahead.prospects(
                weights, self._syllables, constraints.numbers
            )
            return [Draft((), 0.0)]
        self._prospects, scores = np.zeros_like(self._weights), self._weights[self._endings]
        chosen = np.argsort(-scores - self._noise(len(scores)))[: self._beam // 2]
        return [
            Draft((), scores[at], int(self._enders[at])) for at in chosen if scores[at] > -np.inf
        ]

    def run(self) -> list[Draft]:
        drafts = self._begin()
        errors, chances = self._model.open(np.array([draft.goal for draft in drafts]))
        whole: list[Draft] = []
        while True:
            children: list[tuple[int, Draft]] = []
            for row, draft in enumerate(drafts):
                draft = draft._replace(score=draft.score + self._power * errors[row])
                if draft.note < self._end(draft):
                    children += [(row, child) for child in self._children(draft, chances[row])]
                else:
                    whole.append(self._finished(draft, chances[row]))
            if not children:
                noisy = np.array([each.score for each in whole]) + self._noise(len(whole))
                return [whole[at] for at in np.argsort(-noisy)]
            parents, drafts = map(list, zip(*self._best(children), strict=True))
            words, notes = np.array([(each.words[-1], each.note) for each in drafts]).T
            errors, chances = self._model.extend(np.array(parents), words, notes)

    def _noise(self, count: int) -> np.ndarray:
        return self._random.gumbel(size=count)

    def _end(self, draft: Draft) -> int:
        """The note at which the words that are still to choose must stop."""
        return self._notes - (0 if draft.goal == _NO_GOAL else self._syllables[draft.goal])

    def _finished(self, draft: Draft, chances: np.ndarray) -> Draft:
        if draft.goal == _NO_GOAL:
            return draft._replace(score=draft.score + self._power * chances[NEW_LINE])
        score = draft.score + self._power * chances[draft.goal]
        return draft._replace(words=(*draft.words, draft.goal), score=score)

    def _children(self, draft: Draft, chances: np.ndarray) -> list[Draft]:
        """The partial line with each of its best next words."""
        scores = self._power * chances + self._weights[draft.note]
        scores[self._syllables > self._end(draft) - draft.note] = -np.inf
        said = [word for word in (*draft.words, draft.goal) if word != _NO_GOAL]
        scores[said] += np.where(self._constraints.common[said], _COMMON_REPEAT, _REPEAT)
        if draft.words:  # two commas in a row would never end
            last = draft.words[-1]
            scores[last] += _STUTTER if self._syllables[last] else -np.inf
        hopes = scores + self._prospects[draft.note]
        likely = np.flatnonzero(hopes > hopes.max() - _HOPELESS)
        return [
            Draft(
                (*draft.words, word),
                draft.score + float(scores[word]),
                draft.goal,
                draft.note + int(self._syllables[word]),
                draft.score + float(hopes[word]),
            )
            for word in likely[np.argsort(hopes[likely])[-_WORDS_TRIED:]].tolist()
        ]

    def _best(self, children: list[tuple[int, Draft]]) -> list[tuple[int, Draft]]:
        """A beam's worth of partial lines, of which no family has more than its share."""
        cost = self._power * _SYLLABLE_COST
        hopes = [each.hope - cost * (self._end(each) - each.note) for _, each in children]
        families = [each.words[0] if each.goal == _NO_GOAL else each.goal for _, each in children]
        progress = min(each.note for _, each in children) / self._notes
        beam = math.ceil(self._beam * np.interp(progress, (0, 1), _WIDENING))
        share = math.ceil(beam / min(len(set(families)), _FAMILIES))
        kept, sizes = [], Counter[int]()
        for at in np.argsort(-np.array(hopes) - self._noise(len(hopes))):
            sizes[families[at]] += 1
            if sizes[families[at]] <= share:
                kept.append(children[at])
                if len(kept) == beam:
                    break
        return kept
