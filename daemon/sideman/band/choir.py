"""Four voices from a network that steps once a sixteenth, kept to the rules of part-writing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache

from sideman.band.context import BeatContext
from sideman.lazy import np
from sideman.models.runtime import InferenceSession, Step
from sideman.music.chords import Chord
from sideman.music.pitch import folded

# A token is a pitch above LOWEST, or REST. The order of choosing is soprano, bass, alto, tenor.
LOWEST, PITCHES = 28, 64
REST = PITCHES
_EVERY_PITCH = range(LOWEST, LOWEST + PITCHES)
ORDER = (0, 3, 1, 2)
RANGES = {1: (53, 74), 2: (48, 69), 3: (40, 62)}
SIXTEENTHS = 4  # the network knows where in the beat it is

_FORBIDDEN, _OUT_OF_CHORD, _OUT_OF_KEY, _DOUBLED = -1e4, -14.0, -6.0, -1.5
SOPRANO_RANGE = (60, 81)
_PERFECT = (0, 7)  # semitones: octaves and fifths


def parallel_perfect(old: Sequence[int], new: Sequence[int]) -> bool:
    """Whether two voices move together from a fifth or an octave to the same again."""
    interval = abs(old[0] - old[1]) % 12
    together = (new[0] - old[0]) * (new[1] - old[1]) > 0
    return together and interval in _PERFECT and interval == abs(new[0] - new[1]) % 12


@lru_cache(maxsize=512)
def _harmony_costs(
    scale: frozenset[int] | None, chord: Chord | None, taken: frozenset[int], *, on_bass: bool
) -> list[float]:
    """What each pitch class costs for leaving the scale or the chord, or for being `taken`."""
    costs = [_OUT_OF_KEY if scale and note not in scale else 0.0 for note in range(12)]
    if chord:
        for note in range(12):
            is_in_chord = note in chord.notes or note == chord.bass
            costs[note] = 0.0 if is_in_chord else costs[note] + _OUT_OF_CHORD
            costs[note] += _DOUBLED * (note in taken)
        costs[chord.bass] -= _OUT_OF_CHORD * on_bass
    return costs


class Choir:
    """Sings one sixteenth at a time. `temperature` sets how freely it departs from the network."""

    def __init__(
        self, session: InferenceSession, noise: np.random.Generator, temperature: float = 0.6
    ) -> None:
        self._step, self._noise, self._temperature = Step(session), noise, temperature
        self._arrays = self._step.arrays
        self._arrays["before"][:] = self._arrays["now"][:] = REST
        self._sung: list[int] = []  # the latest pitches, soprano first
        self.sixteenth = 0
        self._ran_with: list[float] | None = None  # `now`, if the network has run on this sixteenth
        self.on_root = False  # whether the bass must take a chord's root, as in a cadence

    def move_to(self, sixteenth: int) -> None:
        """Commit the steps that have passed. Until then a step can be sung again."""
        arrays, first = self._arrays, max(self.sixteenth, sixteenth - SIXTEENTHS)
        for step in range(first, sixteenth) if self._sung else ():
            self._go_to(step)
            self.get_ready()
            arrays["state"][:], arrays["before"][:] = arrays["next_state"], arrays["now"]
        self._go_to(sixteenth)

    def _go_to(self, sixteenth: int) -> None:
        if sixteenth != self.sixteenth:
            self.sixteenth, self._ran_with = sixteenth, None
            self._arrays["place"][0] = sixteenth % SIXTEENTHS

    def get_ready(self) -> None:
        """Do now what leaving this sixteenth needs, which does not depend on what it sings."""
        self._run_for(ORDER[0])

    def _run_for(self, voice: int) -> None:
        """Run the network, unless all that this voice hears is as it was on the last run."""
        now, last = self._arrays["now"].tolist(), self._ran_with
        if last is None or any(now[each] != last[each] for each in ORDER[: ORDER.index(voice)]):
            self._step.run(keep_state=False)
            self._ran_with = now

    def choose(self, voice: int, costs: Mapping[int, float]) -> int:
        """One of the pitches that have `costs`, which are added to the network's log odds."""
        self._run_for(voice)
        logits, heat = self._arrays["logits"][voice].tolist(), self._temperature
        noise = self._noise.gumbel(size=PITCHES).tolist()
        _, pitch = max(
            (logits[pitch - LOWEST] / heat + cost + noise[pitch - LOWEST], pitch)
            for pitch, cost in costs.items()
        )
        self._arrays["now"][voice] = pitch - LOWEST
        return pitch

    def repeat(self, pitches: Sequence[int]) -> None:
        """Sing all four as they are given."""
        self._sung = [folded(pitch, LOWEST, LOWEST + PITCHES - 1) for pitch in pitches]
        self._arrays["now"][:] = [pitch - LOWEST for pitch in self._sung]

    def sing(self, context: BeatContext, melody: int, *, in_chord: bool) -> list[int]:
        """Alto, tenor and bass."""
        soprano = folded(melody, *SOPRANO_RANGE)  # the network hears it in a soprano's octave
        drop = min(melody - soprano, 0)  # beneath a low tune the choir moves down with it
        self._arrays["now"][0] = soprano - LOWEST
        chosen = {0: soprano}
        for voice in ORDER[1:]:
            costs = self._rules(voice, chosen, context, drop, in_chord=in_chord)
            chosen[voice] = self.choose(voice, costs)
        self._sung = [chosen[voice] for voice in range(4)]
        return [pitch + drop for pitch in self._sung[1:]]

    def _rules(
        self, voice: int, chosen: dict[int, int], context: BeatContext, drop: int, *, in_chord: bool
    ) -> dict[int, float]:
        """What each pitch costs: voices keep their order and range, and avoid parallels."""
        low, high = RANGES[voice]
        low -= drop if low - drop <= chosen[0] - 6 * voice else 0
        # Each voice leaves room for those still to be placed.
        high = min(high, chosen[0] - 10 if voice == 3 else chosen[voice - 1] - 1)
        low = max(low, chosen[3] + (7 if voice == 1 else 1)) if voice < 3 else low
        chord = context.chord if in_chord else None
        taken = frozenset([pitch % 12 for pitch in chosen.values()] if chord else ())
        on_bass = bool(voice == 3 and chord and (self.on_root or chord.bass != chord.root))
        scale = context.scale if context.key else None
        by_class = _harmony_costs(scale, chord, taken, on_bass=on_bass)
        pitches = _EVERY_PITCH[low - LOWEST : high - LOWEST + 1] or _EVERY_PITCH
        costs = {pitch: by_class[pitch % 12] for pitch in pitches}
        for other, pitch in chosen.items() if self._sung else ():
            old = (self._sung[other], self._sung[voice])
            if pitch == old[0] or abs(old[0] - old[1]) % 12 not in _PERFECT:
                continue
            for candidate in pitches[(old[1] + pitch - old[0] - pitches[0]) % 12 :: 12]:
                if parallel_perfect(old, (pitch, candidate)):
                    costs[candidate] += _FORBIDDEN
        return costs
