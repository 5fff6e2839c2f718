"""The decoder: it samples lines from a word model by sequential Monte Carlo.

A line is drawn in proportion to its probability to the power 1 / temperature, times its words'
weights. Particles propose words that fit, and those that were left with the most probability
multiply. Islands of particles that never mix give independent lines.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from sideman.lyrics.cues import NEW_LINE, PAUSE
from sideman.lyrics.request import LineRequest

_REPEAT = 0.002  # the weight of a word that is already in the line
_BLOCK = 128
_NEVER = 1e-300


class WordModel(Protocol):
    """A language model that gives log probabilities [particle, word] of the next word."""

    size: int  # how many of the lexicon's words it knows
    particles: int  # on each island
    per_syllable: float  # a weight on each syllable of a word after its first

    def plan(self, request: LineRequest) -> np.ndarray | None:
        """Begin a line. A model that writes towards its last word returns that word's chances."""

    def open(self, words: Sequence[str], goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each particle's log probability of the opening words, and the chances after them."""

    def extend(self, parents: np.ndarray, words: np.ndarray, notes: np.ndarray) -> np.ndarray:
        """Log probabilities after each parent, a row of the last answer, gains a word.

        `notes` has the index of the note on which each one's next word starts.
        """


class Constraints(NamedTuple):
    """Which words may stand where in a line, and how it must open."""

    weights: np.ndarray  # [note on which it starts, word]
    syllables: np.ndarray
    common: np.ndarray  # the words that may come twice
    opening: Sequence[str] = ()
    first_note: int = 0  # after the opening


def _draw(
    weights: np.ndarray, rows: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A column sampled from each of those rows of weights, and each row's sum.

    It goes by blocks, since a long running sum is slow.
    """
    starts = np.arange(0, weights.shape[1], _BLOCK)
    blocks = np.add.reduceat(weights, starts, 1).cumsum(1, np.float64)[rows]
    chosen = starts[(blocks < random.random((len(rows), 1)) * blocks[:, -1:]).sum(1)]
    columns = chosen[:, None] + np.arange(_BLOCK)
    inside = columns < weights.shape[1]
    within = (weights[rows[:, None], columns * inside] * inside).cumsum(1, np.float64)
    return chosen + (within < random.random((len(rows), 1)) * within[:, -1:]).sum(1), blocks[:, -1]


def _resample(logs: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Systematic resampling within each row of log weights. The result indexes them flat."""
    islands, size = logs.shape
    totals = np.exp(logs - logs.max(1, keepdims=True)).cumsum(1)
    marks = (np.arange(size) + random.random((islands, 1))) / size * totals[:, -1:]
    chosen = (totals[:, None] < marks[..., None]).sum(2)
    return (chosen + size * np.arange(islands)[:, None]).ravel()


def _tempered(chances: np.ndarray, power: float) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities to that power, scaled up to suit float32, and the log of each row's scale."""
    top = chances.max(1, keepdims=True)
    chances -= top
    chances *= power
    return np.exp(np.maximum(chances, -60, out=chances), out=chances), power * top[:, 0]


def decode(
    model: WordModel,
    request: LineRequest,
    constraints: Constraints,
    islands: int,
    random: np.random.Generator,
) -> list[list[int]]:
    """Each island's line, if it found one, as word numbers after the opening; likeliest first."""
    table, syllables, common, opening, first_note = constraints
    count, total, power = len(table), islands * model.particles, 1 / request.temperature
    goals, merit = np.zeros(total, int), np.zeros(total)
    planned = model.plan(request)
    if planned is not None:
        starts = count - syllables
        endings = table[starts.clip(0, count - 1), range(len(starts))] * (starts >= first_note)
        # Tempered, the last word would be one of the same few rhymes each time.
        odds = (
            np.exp(min(power, 1) * (planned - planned.max()).astype(float))
            * endings
            * (syllables > 0)
        )
        goals = random.choice(len(odds), total, p=odds / odds.sum())
        merit = np.log(odds[goals])
    logs, chances = model.open(opening, goals)
    logs = power * logs
    merit = merit + logs
    ends = count - syllables[goals] * (planned is not None)  # where the free words stop
    notes, lines = np.full(total, first_note), np.zeros((total, 0), int)
    active = rows = np.arange(total)  # the unfinished particles, and their rows of `chances`
    fitting = cache(lambda note, end: table[note] * (syllables <= end - note))
    while True:
        closing = notes[active] == ends[active]
        if planned is None:
            closed = power * chances[rows[closing], NEW_LINE]
            logs[active[closing]] += closed
            merit[active[closing]] += closed
        active, rows = active[~closing], rows[~closing]
        if not len(active):
            break
        # Copies of one particle share a row, and so their weights.
        used, firsts, each = np.unique(rows, return_index=True, return_inverse=True)
        weights, scale = _tempered(chances[used], power)
        for row, particle in zip(weights, active[firsts], strict=True):
            row *= fitting(notes[particle], ends[particle])
            said = np.append(goals[particle], lines[particle])
            row[said] *= np.where(common[said], 0.15, _REPEAT)
            row[lines[particle, -1:]] *= _REPEAT**2
        words, mass = _draw(weights, each, random)
        logs[active] += scale[each] + np.log(mass + _NEVER)
        merit[active] += scale[each] + np.log(weights[each, words].astype(float) + _NEVER)
        merit[active[mass == 0]] = -np.inf
        notes[active] = np.where(mass > 0, notes[active] + syllables[words], ends[active])
        lines = np.column_stack([lines, np.zeros(total, int)])
        lines[active, -1] = words
        row_of = np.full(total, -1)
        row_of[active] = rows
        kept = _resample(logs.reshape(islands, -1), random)
        logs = np.zeros(total)
        lines, notes, goals, ends, merit = (a[kept] for a in (lines, notes, goals, ends, merit))
        active = np.flatnonzero((row_of[kept] >= 0) & ((notes < ends) | (planned is None)))
        # Copies of one particle share one step of the model.
        steps = np.column_stack([row_of[kept], lines[:, -1], notes])[active]
        steps, rows = np.unique(steps, axis=0, return_inverse=True)
        if len(active):
            chances = model.extend(*steps.T)
    survivors = _resample(logs.reshape(islands, -1), random).reshape(islands, -1)
    picks = sorted(map(random.choice, survivors), key=lambda particle: -merit[particle])
    return [
        [word for word in (*lines[particle].tolist(), int(goals[particle])) if word >= PAUSE]
        for particle in picks
        if merit[particle] > -np.inf
    ]
