"""Timing the engine's own work, with no ports or processes."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from sideman.engine import offline
from sideman.formats.style_file import load_style
from sideman.formats.take import read_take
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


def accompany(models: Models) -> None:
    """Print how many times faster than real time a MIDI file is read, accompanied and written."""
    cases = [("pop", "file", 5), ("pop", "file", 50), ("pop", "follow", 5)]
    cases += [(style, "file", 5) for style in ("ballad", "chorale", "block")]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.mid"), Path(folder, "out.mid")
        for style, clock, times in cases:
            settings = Settings(clock=clock, style=load_style(style))
            offline.write_take(source, demo_take(times), [], Settings(clock="file"))
            offline.events_for(demo_take(), settings, models)  # start-up is not counted
            start = time.perf_counter()
            take = read_take(source)
            offline.write_take(target, take, offline.events_for(take, settings, models), settings)
            length = take.messages[-1][0]
            speed = length / (time.perf_counter() - start)
            print(
                f"accompany, {style}, {clock} clock, {length / 60:.0f} minutes:"
                f" {speed:.0f}x real time (aim 500x)"
            )
