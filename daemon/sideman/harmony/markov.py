"""The forward filter that every chord-sequence model shares.

A model is a semi-Markov chain that emits one triad a beat. A state that has lasted `age` beats
is left with probability `leave[age, state]`; a plain HMM has one age, and always leaves.
The key is hidden too: the filter runs a copy of the chain for each.
"""

from typing import NamedTuple

import numpy as np

from sideman.jit import jit
from sideman.music.chords import TRIAD_KINDS

TRIADS = 12 * TRIAD_KINDS
_KEY_CHANGE = 0.004  # a beat
_NEGLIGIBLE = 1e-9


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
def _step(
    chain: Chain,
    belief: np.ndarray,
    evidence: np.ndarray,
    allowed: np.ndarray,
    keys: np.ndarray,
    prediction: np.ndarray,
) -> None:
    ages, states = belief.shape[1:]
    per_state = np.empty(states, np.float32)
    for key in range(len(belief)):
        per_state[:] = 0
        for triad in range(TRIADS):
            weight = evidence[(triad + key % 12 * TRIAD_KINDS) % TRIADS]
            if weight > 0:
                for state in range(states):
                    per_state[state] += weight * chain.emission[key // 12, triad, state]
        mass = np.float32(0)
        for age in range(ages):
            for state in range(states):
                belief[key, age, state] *= per_state[state]
                mass += belief[key, age, state]
        keys[key] = mass
    total = keys.sum()
    keys /= total
    prediction[:] = 0
    kept = np.float32((1 - _KEY_CHANGE) / total)
    for key in range(len(belief)):
        mode = key // 12
        for age in range(ages):
            for state in range(states):
                scaled = belief[key, age, state] * kept
                # Flushing tiny values keeps clear of slow denormal arithmetic.
                belief[key, age, state] = scaled if scaled > 1e-20 else 0
        advance(belief[key], chain.leave[mode], chain.transition[mode])
        per_state[:] = 0
        for state in range(states):
            belief[key, 0, state] += _KEY_CHANGE * allowed[key] * chain.initial[mode, state]
        for age in range(ages):
            for state in range(states):
                per_state[state] += belief[key, age, state]
        for triad in range(TRIADS):
            mass = np.float32(0)
            for state in range(states):
                mass += per_state[state] * chain.emission[mode, triad, state]
            prediction[(triad + key % 12 * TRIAD_KINDS) % TRIADS] += mass


class ChainFilter:
    """After each `observe`: `keys` holds the key's posterior, `prediction` the next triad's."""

    def __init__(self, chain: Chain, key: int | None = None) -> None:
        modes, ages, states = chain.leave.shape
        count = 24 if modes == 2 else 1
        self._chain = chain
        self._allowed = np.full(count, 1 / count) if key is None else np.eye(count)[key]
        self._belief = np.zeros((count, ages, states), np.float32)
        self._belief[:, 0] = self._allowed[:, None] * chain.initial[np.arange(count) // 12]
        self.keys = self._allowed.copy()
        self.prediction = np.full(TRIADS, 1 / TRIADS)

    def observe(self, evidence: np.ndarray) -> None:
        """Take in one beat, as a float32 likelihood for each triad."""
        _step(self._chain, self._belief, evidence, self._allowed, self.keys, self.prediction)


CERTAINLY = np.eye(TRIADS, dtype=np.float32)  # the evidence of a triad that is known
