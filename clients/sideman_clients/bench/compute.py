"""Timing the engine's own work, with no ports or processes."""

import time
from collections.abc import Callable
from statistics import median

from sideman.harmony.choice import ChoiceWeights
from sideman.harmony.guessing import GuessingHarmonizer
from sideman.listen.melody import Melody
from sideman.models.runtime import Step, open_session
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.timeline import Place
from sideman.protocol.events import EventLog
from sideman.protocol.settings import Settings
from sideman_clients.demo_tune import demo_take

_ROUNDS, _BEATS_A_ROUND, _STEPS_A_ROUND = 20, 50, 10


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def decision(models: Models) -> None:
    """Print the time of a chord decision, in a song of 1,000 beats, beside a transformer's step.

    They run in alternating rounds, so that both meet the same machine.
    """
    from sideman_clients.bench.transformer import transformer_step  # onnx is an extra

    transformer = Step(open_session(transformer_step()))
    for array in transformer.arrays.values():
        array[...] = 0.1
    harmonizer = GuessingHarmonizer(Settings(), models, EventLog(), ChoiceWeights())
    melody = Melody()
    tune = [message[1] for _, message in demo_take(20).messages if midi.is_note_on(message)]
    ours: list[float] = []
    theirs: list[float] = []

    def decide() -> None:
        beat = len(ours)
        harmonizer.prepare(melody, beat / 2, Place(beat // 4 + 1, beat % 4 + 1, Meter()))
        melody.add(tune[beat], beat / 2)
        harmonizer.hear_onset(tune[beat])
        harmonizer.decide()

    for _ in range(_ROUNDS):
        for _ in range(_BEATS_A_ROUND):
            ours.append(_seconds(decide))
        theirs += [_seconds(transformer.run) for _ in range(_STEPS_A_ROUND)]
    print(
        f"chord decision: median {1e3 * median(ours):.3f} ms;"
        f" transformer step {1e3 * median(theirs):.2f} ms;"
        f" {median(theirs) / median(ours):.1f}x faster (target 20x)"
    )
