import itertools
from collections import Counter

import numpy as np
import pytest

from sideman.lyrics.cues import NEW_LINE
from sideman.lyrics.decoder import Constraints, decode
from sideman.lyrics.lookahead import Lookahead
from sideman.lyrics.request import LineRequest

SYLLABLES = np.array([0, 0, 0, 0, 1, 1, 1, 2, 2])  # the four marks, and then five words
WORDS, NOTES = np.arange(len(SYLLABLES)), 3
PAIRS = np.random.default_rng(1).dirichlet([1] * len(WORDS), len(WORDS))
PAIRS = 0.9 * PAIRS + 0.1 / len(WORDS)


def lookahead():
    firsts, seconds = np.indices(PAIRS.shape).reshape(2, -1)
    even = np.full(len(WORDS), 1 / len(WORDS))
    return Lookahead(firsts, seconds, (PAIRS - 0.1 * even).ravel(), np.full(len(WORDS), 0.1), even)


class Bigrams:
    size, lookahead = len(WORDS), lookahead()

    def __init__(self, beam):
        self.beam = lambda notes: beam

    def plan(self, request, constraints):
        return None

    def open(self, goals):
        return np.zeros(1), np.log(PAIRS[:1])

    def extend(self, parents, words, notes):
        return np.zeros(len(words)), np.log(PAIRS[words])


def some_weights():
    weights = np.ones((NOTES, len(WORDS)), np.float32) * (SYLLABLES > 0)
    weights[2, 4], weights[1, 7] = 0, 0.1
    return weights


def chances(lines, weights, temperature=1.0):
    return {
        line: PAIRS[[0, *line], [*line, NEW_LINE]].prod() ** (1 / temperature)
        * weights[np.cumsum([0, *SYLLABLES[list(line[:-1])]]), line].prod()
        for line in lines
        if SYLLABLES[list(line)].sum() == NOTES
    }


def drawn(weights, beam, count, temperature=1.0):
    constraints = Constraints(weights, SYLLABLES, np.zeros(len(WORDS), bool), WORDS)
    request, random = LineRequest([], temperature=temperature), np.random.default_rng(0)
    return [decode(Bigrams(beam), request, constraints, random) for _ in range(count)]


@pytest.mark.parametrize("temperature", [1.0, 0.6])
def test_a_wide_beam_draws_lines_in_proportion_to_their_probability(temperature):
    lines = (each for size in (2, 3) for each in itertools.permutations(range(4, 9), size))
    exact = chances(lines, some_weights(), temperature)
    best = Counter(each[0].words for each in drawn(some_weights(), 200, 400, temperature))
    for line, chance in exact.items():
        assert best[line] / 400 == pytest.approx(chance / sum(exact.values()), abs=0.06)
    assert not any(line[-1] == 4 for line in best)


def test_the_lookahead_sums_every_way_to_finish():
    lines = (each for size in (2, 3) for each in itertools.product(range(4, 9), repeat=size))
    exact = chances(lines, some_weights())
    prospects = np.exp(lookahead().prospects(some_weights(), SYLLABLES, WORDS))
    for first in range(4, 9):
        total = sum(chance for line, chance in exact.items() if line[0] == first)
        assert PAIRS[0, first] * prospects[0, first] == pytest.approx(total, rel=1e-4)


def test_a_beam_of_one_does_not_walk_into_a_dead_end():
    weights = np.zeros((NOTES, len(WORDS)), np.float32)
    weights[0, 4:] = weights[1, 7] = 1  # after a word of two syllables, nothing fits
    assert all(each and each[0].words[1:] == (7,) for each in drawn(weights, 1, 20))
