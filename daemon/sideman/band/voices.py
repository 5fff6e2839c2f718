"""Alto, tenor and bass beneath the tune, from a network that steps once a sixteenth."""

from collections.abc import Sequence
from random import Random

import numpy as np

from sideman.band.player import Player
from sideman.band.scene import Scene
from sideman.band.style import Part, Style
from sideman.model_store import Models
from sideman.music.pitch import folded
from sideman.runtime import Step

# A token is a pitch above LOWEST, or REST. The order of choosing is soprano, bass, alto, tenor.
LOWEST, PITCHES = 28, 64
REST = PITCHES
ORDER = (0, 3, 1, 2)
RANGES = {1: (53, 74), 2: (48, 69), 3: (40, 62)}
SIXTEENTHS = 4  # the network knows where in the beat it is

_PITCH = np.arange(LOWEST, LOWEST + PITCHES)
_TEMPERATURE = 0.6
_FORBIDDEN, _OUT_OF_CHORD, _OUT_OF_KEY, _DOUBLED = -1e4, -14.0, -6.0, -1.5
_SOPRANO_RANGE = (60, 81)


def parallel_perfect(old: Sequence[int], new: Sequence[int]) -> bool:
    """Whether two voices move together from a fifth or an octave to the same again."""
    interval = abs(old[0] - old[1]) % 12
    together = (new[0] - old[0]) * (new[1] - old[1]) > 0
    return together and interval in (0, 7) and interval == abs(new[0] - new[1]) % 12


class VoicesPlayer(Player):
    answers = True
    ticks = SIXTEENTHS

    def __init__(self, part: Part, style: Style, models: Models, random: Random) -> None:
        super().__init__(part, style, models, random)
        self._step = Step(models.session("voices"))
        self._arrays = self._step.arrays
        self._arrays["before"][:] = self._arrays["now"][:] = REST
        self._noise = np.random.default_rng(random.getrandbits(32))
        self._sung: list[int] = []  # the latest pitches, soprano first
        self._sixteenth, self._answered = 0, False

    def answer(self, scene: Scene, position: float | None) -> Sequence[tuple[int, float]]:
        if scene.melody is None:
            return ()
        # With no clock, each note counts as a beat.
        self._move_to(self._sixteenth + 4 if position is None else round(4 * position))
        self._answered = True
        return self._sing(scene, scene.melody, in_chord=True)

    def tick(self, scene: Scene, sixteenth: int) -> Sequence[tuple[int, float]] | None:
        """Under a held note the voices may move on any eighth."""
        self._move_to(sixteenth)
        if self._answered or scene.melody is None or sixteenth % 2:
            return None
        return self._sing(scene, scene.melody, in_chord=sixteenth % SIXTEENTHS == 0)

    def _move_to(self, sixteenth: int) -> None:
        """Commit the steps that have passed. Until then a step can be sung again."""
        for step in range(max(self._sixteenth, sixteenth - SIXTEENTHS), sixteenth):
            self._answered = False
            if self._sung:
                self._arrays["place"][:] = step % SIXTEENTHS
                self._step.run()
                self._arrays["before"][:] = self._arrays["now"]
        self._sixteenth = sixteenth

    def _sing(self, scene: Scene, melody: int, *, in_chord: bool) -> Sequence[tuple[int, float]]:
        soprano = folded(melody, *_SOPRANO_RANGE)  # the network hears it in a soprano's octave
        drop = min(melody - soprano, 0)  # beneath a low tune the choir moves down with it
        self._arrays["now"][0], self._arrays["place"][:] = (
            soprano - LOWEST,
            self._sixteenth % SIXTEENTHS,
        )
        chosen = {0: soprano}
        for voice in ORDER[1:]:
            self._step.run(keep_state=False)
            logits = self._arrays["logits"][voice, :PITCHES] / _TEMPERATURE
            worth = logits + self._rules(voice, chosen, scene, drop, in_chord=in_chord)
            token = int((worth + self._noise.gumbel(size=PITCHES)).argmax())
            self._arrays["now"][voice], chosen[voice] = token, LOWEST + token
        self._sung = [chosen[voice] for voice in range(4)]
        velocity = scene.melody_velocity * self.part.velocity / 100
        return [(pitch + drop, velocity) for pitch in self._sung[1:]]

    def _rules(
        self, voice: int, chosen: dict[int, int], scene: Scene, drop: int, *, in_chord: bool
    ) -> np.ndarray:
        """What each pitch costs: voices keep their order and range, and avoid parallels."""
        low, high = RANGES[voice]
        low -= drop if low - drop <= chosen[0] - 6 * voice else 0
        # Each voice leaves room for those still to be placed.
        high = min(high, chosen[0] - 10 if voice == 3 else chosen[voice - 1] - 1)
        low = max(low, chosen[3] + (7 if voice == 1 else 1)) if voice < 3 else low
        by_class = np.zeros(12)
        if scene.key:
            by_class += _OUT_OF_KEY
            by_class[list(scene.scale)] = 0
        if in_chord and scene.chord:
            by_class += _OUT_OF_CHORD
            by_class[[*scene.chord.notes, scene.chord.bass]] = 0
            by_class[[pitch % 12 for pitch in chosen.values()]] += _DOUBLED
            if voice == 3 and scene.chord.bass != scene.chord.root:
                by_class[scene.chord.bass] -= _OUT_OF_CHORD
        costs = by_class[_PITCH % 12] + 2 * _FORBIDDEN * ((low > _PITCH) | (high < _PITCH))
        for other, pitch in chosen.items() if self._sung else ():
            old = (self._sung[other], self._sung[voice])
            for candidate in range(old[1] + (pitch - old[0]) % 12 - 24, LOWEST + PITCHES, 12):
                if candidate >= LOWEST and parallel_perfect(old, (pitch, candidate)):
                    costs[candidate - LOWEST] += _FORBIDDEN
        return costs
