"""The forward filter that every chord-sequence model shares.

A model is a semi-Markov chain that emits one triad a beat. A state that has lasted `age` beats
is left with probability `leave[age, state]`; a plain HMM has one age, and always leaves.
The key is hidden too: the filter runs a copy of the chain for each.
"""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from sideman.jit import is_compiled, jit
from sideman.models.store import Models
from sideman.music.chords import TRIAD_KINDS

TRIADS = 12 * TRIAD_KINDS
_KEY_CHANGE = 0.004  # a beat
_TURNS = 3  # each key gets its chance to arrive once in so many beats, which saves work
_NEGLIGIBLE, _UNLIKELY_KEY, _FAINT_EVIDENCE = 1e-9, 3e-4, 2e-3


class Chain(NamedTuple):
    """Tables for major and minor with triads counted from the tonic, or for no key at all."""

    initial: np.ndarray  # [mode, state]
    transition: np.ndarray  # [mode, state, next state]
    leave: np.ndarray  # [mode, age, state]
    emission: np.ndarray  # [mode, triad, state]


@jit
def advance(belief: np.ndarray, leave: np.ndarray, transition: np.ndarray) -> None:
    """Move a belief over [age, state] on by one beat. The last age holds all longer stays."""
    ages, states = belief.shape
    leaving = np.zeros(states, np.float32)
    for age in range(ages - 1, -1, -1):
        older = min(age + 1, ages - 1)
        for state in range(states):
            mass = belief[age, state]
            leaving[state] += mass * leave[age, state]
            belief[age, state] = 0
            belief[older, state] += mass - mass * leave[age, state]
    for state in range(states):
        if leaving[state] > _NEGLIGIBLE:
            for target in range(states):
                belief[0, target] += leaving[state] * transition[state, target]


@jit
def _weigh(belief: np.ndarray, emission: np.ndarray, evidence: np.ndarray, tonic: int) -> float:
    """Multiply one key's belief by the evidence, and return the mass that is left."""
    ages, states = belief.shape
    likelihood = np.zeros(states, np.float32)
    for triad in range(TRIADS):
        weight = evidence[(triad + tonic * TRIAD_KINDS) % TRIADS]
        if weight > _FAINT_EVIDENCE:
            for state in range(states):
                likelihood[state] += weight * emission[triad, state]
    mass = np.float32(0)
    for age in range(ages):
        for state in range(states):
            belief[age, state] *= likelihood[state]
            mass += belief[age, state]
    return float(mass)


@jit
def _predict(belief: np.ndarray, emission: np.ndarray, tonic: int, prediction: np.ndarray) -> None:
    """Add one key's share to the probability of each triad."""
    ages, states = belief.shape
    per_state = np.zeros(states, np.float32)
    for age in range(ages):
        for state in range(states):
            per_state[state] += belief[age, state]
    for triad in range(TRIADS):
        mass = np.float32(0)
        for state in range(states):
            mass += per_state[state] * emission[triad, state]
        prediction[(triad + tonic * TRIAD_KINDS) % TRIADS] += mass


@jit
def _step(
    chain: Chain,
    belief: np.ndarray,
    evidence: np.ndarray,
    arriving: np.ndarray,
    keys: np.ndarray,
    prediction: np.ndarray,
) -> None:
    """Update `belief` [key, age, state], `keys` and `prediction` with one beat's `evidence`.

    Keys that have become unlikely are dropped, until their turn to be `arriving` comes.
    """
    for key in range(len(belief)):
        if belief[key, 0].any():
            keys[key] = _weigh(belief[key], chain.emission[key // 12], evidence, key % 12)
        else:
            keys[key] = 0
    total = keys.sum()
    for key in range(len(keys)):
        keys[key] /= total
    prediction[:] = 0
    kept = np.float32((1 - arriving.sum()) / total)
    for key in range(len(belief)):
        mode, flat = key // 12, belief[key].ravel()
        if keys[key] > _UNLIKELY_KEY:
            for index in range(len(flat)):
                # The floor keeps clear of slow denormal arithmetic.
                flat[index] = max(flat[index] * kept, np.float32(1e-20))
            advance(belief[key], chain.leave[mode], chain.transition[mode])
        elif keys[key]:
            flat[:] = 0
        if arriving[key]:
            for state in range(belief.shape[2]):
                belief[key, 0, state] += np.float32(arriving[key]) * chain.initial[mode, state]
        if keys[key] > _UNLIKELY_KEY or arriving[key]:
            _predict(belief[key], chain.emission[mode], key % 12, prediction)


def live_chain(models: Models) -> Chain:
    """The chain that the daemon runs."""
    return models.filled("progressions", Chain, np.float32)


class ChainFilter:
    """Tracks the key and the chain's state through a song.

    After each `observe`, `keys` holds each key's probability, and `prediction` each next triad's.
    """

    def __init__(self, chain: Chain, key: int | None = None) -> None:
        modes, ages, states = chain.leave.shape
        count = 24 if modes == 2 else 1
        self._chain = chain
        self.keys = np.full(count, 1 / count) if key is None else np.eye(count)[key]
        self.prediction = np.full(TRIADS, 1 / TRIADS)
        self._belief = np.zeros((count, ages, states), np.float32)
        self._belief[:, 0] = self.keys[:, None] * chain.initial[np.arange(count) // 12]
        turns = (np.arange(count) % _TURNS == turn for turn in range(_TURNS))
        self._arriving = cycle([_KEY_CHANGE * _TURNS * self.keys * turn for turn in turns])

    def observe(self, evidence: np.ndarray) -> None:
        """Take in one beat, as float32 probabilities of each triad."""
        if is_compiled("harmony"):  # as plain Python it would stall the band, which can do without
            arriving = next(self._arriving)
            _step(self._chain, self._belief, evidence, arriving, self.keys, self.prediction)


CERTAINLY = np.eye(TRIADS, dtype=np.float32)  # the evidence of a triad that is known
