"""What the learned piano and drums have in common: a network that writes a bar of 16 steps.

A step is one of a fixed list of shapes, each a set of lanes (drums, or notes of the chord)
struck together. Training and playing both describe bars with the functions here.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random

from sideman.lazy import np
from sideman.models.runtime import InferenceSession, Step
from sideman.music.chords import TRIAD_KINDS, Chord
from sideman.music.style import GROOVES

STEPS = 16
PAST_STEPS = 2 * STEPS

# The piano's lanes are six degrees in each of four octaves, counted from the chord's root.
ROOT, SECOND, THIRD, FOURTH, FIFTH, SEVENTH = range(6)
DEGREES = 6
PIANO_LANES = 4 * DEGREES
LOWEST_ROOT = 36
LENGTHS = (1, 2, 3, 4, 6, 8, 12, 16)  # in steps
PIANO_PAST, PIANO_CUES = PIANO_LANES + 2, TRIAD_KINDS + 4

DRUM_LANES = (36, 38, 37, 42, 46, 44, 50, 47, 43, 49, 51)
DRUM_CUES = len(GROOVES) + 3


def piano_cues(chords: Sequence[Chord | None], before: Chord | None, busyness: float) -> np.ndarray:
    """For each step of a bar: its beat's chord, whether that is new, and how busy the bar is."""
    cues = np.zeros((STEPS, PIANO_CUES), np.float32)
    for beat, chord in enumerate(chords):
        if chord:
            rows = cues[4 * beat : 4 * beat + 4]
            rows[:, chord.triad % TRIAD_KINDS] = 1
            rows[0, TRIAD_KINDS] = before is None or before.triad != chord.triad
            rows[:, TRIAD_KINDS + 1] = len(chord.notes) > 3
            rows[:, TRIAD_KINDS + 2] = (chord.root - 5.5) / 6
        before = chord
    cues[:, -1] = busyness
    return cues


def piano_past(lanes: np.ndarray, tune: Iterable[tuple[float, int]]) -> np.ndarray:
    """The last two bars' lanes, beside tune notes given in steps before the bar line."""
    past = np.zeros((PAST_STEPS, PIANO_PAST), np.float32)
    past[:, :PIANO_LANES] = lanes
    for steps_ago, pitch in tune:
        if 2 < steps_ago < PAST_STEPS:  # the bar is written half a beat ahead
            past[PAST_STEPS - round(steps_ago), PIANO_LANES:] = 1, (pitch - 70) / 12
    return past


def drum_cues(groove: str, loudness: float, busyness: float, *, fill: bool) -> np.ndarray:
    cues = np.zeros((STEPS, DRUM_CUES), np.float32)
    cues[:, GROOVES.index(groove)] = 1
    cues[:, -3:] = loudness, busyness, fill
    return cues


class BarWriter:
    def __init__(self, session: InferenceSession, random: Random) -> None:
        self._step = Step(session)
        self._random = np.random.default_rng(random.getrandbits(32))

    def write(
        self, past: np.ndarray, cues: np.ndarray, temperature: float
    ) -> dict[str, np.ndarray]:
        """`lanes`, `velocity` and `timing` as [step, lane], and each step's `length`."""
        arrays = self._step.arrays
        arrays["past"][:], arrays["cues"][:] = past, cues
        for name in ("shape_noise", "length_noise"):
            uniform = self._random.random(arrays[name].shape, np.float32)
            arrays[name][:] = -temperature * np.log(1e-9 - np.log(uniform + 1e-9))  # Gumbel
        self._step.run()
        return arrays
