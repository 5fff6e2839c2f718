"""A pretrained transformer, as a word model for the decoder."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from sideman.lyrics import text
from sideman.lyrics.cues import NEW_LINE, SPECIAL_TOKENS
from sideman.lyrics.decoder import Constraints, Draft
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.lookahead import Lookahead
from sideman.lyrics.prompt import LineShape, Prompt
from sideman.lyrics.request import LineRequest
from sideman.lyrics.token_tree import Node, TokenTree
from sideman.models.runtime import InferenceSession

_LINES_READ = 4
_MOST_TOKENS, _LONGEST_THEME = 32, 120  # of a line that it reads; characters
_WORDS_A_LINE = 125  # that it reads in a search, which bounds the time
_NARROWEST_BEAM, _WIDEST_BEAM = 8, 28
_RERANKED = 3  # lines that are read again
_CONTRAST = 0.3  # of a line's log probability in any song, which it loses
_LANDING = 0.6  # how much more the end of a line counts, since a forced rhyme is the worst fault
_ECHO = 1.5  # nats, for each pair of words that a nearby line has too


class FluentModel:
    """A `WordModel` that writes from left to right.

    It guesses a word's chance from its first token, and reads the rest once the word is chosen.
    """

    per_syllable = 0.7
    personal = 3.5
    theme_gain = 0.3  # it reads the theme too

    def __init__(
        self, session: InferenceSession, tokenizer: Path, lexicon: Lexicon, lookahead: Lookahead
    ) -> None:
        self._tree, self._lexicon = TokenTree(session), lexicon
        self._prompt = Prompt(Tokenizer.from_file(str(tokenizer)), lexicon)
        self.size = len(lexicon.counts)
        self.lookahead: Lookahead | None = lookahead
        self._known = {first: self._guesses(first=first) for first in (False, True)}
        self._line_ends = [self._prompt.tokens(mark)[-1] for mark in "\n.!?"]

    def beam(self, notes: int) -> int:
        """How many partial lines it has time for."""
        return int(np.clip(_WORDS_A_LINE // notes, _NARROWEST_BEAM, _WIDEST_BEAM))

    def _guesses(self, *, first: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each word's first token, and the log of its share of the words that start so."""
        tokens = self._prompt.first_tokens(self._lexicon.spellings[: self.size], first=first)
        uses = self._lexicon.counts + 1.0
        uses[: len(SPECIAL_TOKENS)] = 1e-3
        return tokens, np.log(uses / np.bincount(tokens, uses)[tokens]).astype(np.float32)

    def _chances(self, nodes: Sequence[Node], *, first: bool) -> np.ndarray:
        """A guess at the log probability [node, word] of the next word."""
        tokens, shares = self._starts[first]
        answer = np.empty((len(nodes), len(tokens)), np.float32)
        for row, node in zip(answer, nodes, strict=True):
            assert node.chances is not None
            row[:] = node.chances[tokens] + shares
            row[NEW_LINE] = np.logaddexp.reduce(node.chances[self._line_ends])
        return answer

    def _after_line(self, node: Node, line: str) -> Node:
        return node.after([*self._prompt.tokens(line)[:_MOST_TOKENS], *self._prompt.new_line])

    def plan(self, request: LineRequest, constraints: Constraints) -> np.ndarray | None:
        """Read the theme and the lines before. A tuned model returns the last word's chances."""
        self._tree.clear()
        prompt, count, extra = self._prompt, len(request.notes), constraints.extra
        self._request, self._words = request, [*self._lexicon.spellings[: self.size], *extra]
        self._starts = {
            first: (
                np.append(tokens, prompt.first_tokens(extra, first=first)),
                np.pad(shares, (0, len(extra))),
            )
            for first, (tokens, shares) in self._known.items()
        }
        theme = " ".join(request.theme.split())[:_LONGEST_THEME]
        # A theme has a mood of its own, which a major key should not overrule.
        mood = "sad" if request.glad < 0 else "happy" if request.glad > 0 and not theme else ""
        song = self._tree.root.after(prompt.heading(theme, mood))
        for line in request.context[-_LINES_READ:]:
            song = song.after([*prompt.new_line, *prompt.tokens(line)[:_MOST_TOKENS]])
        self._start = song.after(prompt.new_line)
        if not self._tree.has_cues:
            self._tree.read([self._start])
            return None
        inner = {
            note: word.rstrip(text.COMMA)
            for note, word in constraints.fixed
            if note + len(self._lexicon.stresses(word)) < count
        }
        cues = LineShape(count, request.chorus, request.closes, list(inner)).cues(0, planning=True)
        planned = song.after([*prompt.new_line, *prompt.fixed(inner.values())], cues)
        self._tree.read([self._start, planned])
        return self._chances([planned], first=False)[0]

    def open(self, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """No error, and the chances of the first word."""
        self._nodes = [self._start]
        return np.zeros(1), self._chances(self._nodes, first=True)

    def extend(
        self, parents: np.ndarray, words: np.ndarray, notes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The errors and the chances after each parent gains a word."""
        first, starts = self._nodes[0] is self._start, [self._nodes[each] for each in parents]
        paths = [
            start.after(self._prompt.spelling(self._words[word], first).tokens).path(start)
            for start, word in zip(starts, words, strict=True)
        ]
        self._tree.read([node for path in paths for node in path])
        self._nodes = [path[-1] for path in paths]
        rests = np.array([sum(node.log_chance() for node in path[1:]) for path in paths])
        return rests - self._starts[first][1][words], self._chances(self._nodes, first=False)

    def _landing(self, draft: Draft) -> float:
        """The log probability of a whole line's last word, and of its ending there."""
        end = before = self._start
        for at, word in enumerate(draft.words):
            before, end = end, end.after(self._prompt.spelling(self._words[word], at == 0).tokens)
        return sum(node.log_chance() for node in end.after(self._prompt.new_line).path(before))

    def rerank(self, drafts: list[Draft]) -> list[Draft]:
        """The best lines first: those that end well, suit this song alone, and lead to the next."""
        request, prompt = self._request, self._prompt
        nearby = (*request.context[-_LINES_READ:], request.following)
        heard = {pair for line in nearby for pair in pairwise(text.words(line))}
        lines = {each: text.joined([self._words[at] for at in each.words]) for each in drafts}
        scores = {
            draft: request.temperature * draft.score
            + _LANDING * self._landing(draft)
            - _ECHO * len(heard.intersection(pairwise(text.words(line))))
            for draft, line in lines.items()
        }
        best = sorted(drafts, key=lambda draft: -scores[draft])
        best, others = best[:_RERANKED], best[_RERANKED:]
        any_song = self._tree.root.after([*prompt.heading("", ""), *prompt.new_line])
        alone, onward = {}, dict[Draft, list[Node]]()
        for draft in best:
            alone[draft] = self._after_line(any_song, lines[draft]).path(any_song)[:-1]
            end = self._after_line(self._start, lines[draft])
            onward[draft] = self._after_line(end, request.following).path(end)[:-1]
        paths = (*alone.values(), *onward.values())
        self._tree.read([node.parent for path in paths for node in path if node.parent])
        for draft in best:
            scores[draft] += sum(node.log_chance() for node in onward[draft])
            scores[draft] -= _CONTRAST * sum(node.log_chance() for node in alone[draft])
        return sorted(best, key=lambda draft: -scores[draft]) + others
