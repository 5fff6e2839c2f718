"""Each style rendered to sound, and its loudness measured as ITU-R BS.1770 does."""

from collections.abc import Iterable, Sequence
from contextlib import closing

import numpy as np
from scipy.signal import sosfilt

from sideman.band.monitor import PLAYER
from sideman.engine.session import Session
from sideman.formats.style_file import bundled_names, load_style
from sideman.music import midi
from sideman.music.style import Style
from sideman.protocol.events import MidiEvent
from sideman.service.synth import RATE, Synth
from sideman_training.evaluation.play import of_type

USUAL, LOUD = (2, 80), (4, 112)  # a main variation, and the player's velocity
_CHART = "C | Am | F | G7"
_TUNE = ((76, 74, 72, 79), (76, 72, 69, 72), (77, 76, 72, 69), (74, 71, 67, 71))  # a bar a chord
_FASTEST = 160  # so that there are enough blocks to measure
_K_WEIGHTING = (  # the standard's two filters, at 48 kHz
    (1.53512485958697, -2.69169618940638, 1.19839281085285, 1, -1.69065929318241, 0.73248077421585),
    (1, -2, 1, 1, -1.99004745483398, 0.99007225036621),
)
_BASSES = range(32, 40)  # programs
_STEP, _STEPS_A_BLOCK = RATE // 10, 4
_SILENCE, _GATE = -70.0, -10.0  # LUFS, and LU below the loudness of all that is not silent


def loudness(sound: np.ndarray) -> float:
    """The integrated loudness in LUFS of [frame, channel] samples, whose full scale is 1."""
    power = (sosfilt(_K_WEIGHTING, sound, axis=0) ** 2).sum(1)
    steps = power[: len(power) // _STEP * _STEP].reshape(-1, _STEP).mean(1)
    blocks = np.convolve(steps, np.ones(_STEPS_A_BLOCK) / _STEPS_A_BLOCK, "valid")

    def lufs(power: np.ndarray) -> np.ndarray:
        return 10 * np.log10(power + 1e-20) - 0.691

    blocks = blocks[lufs(blocks) > _SILENCE]
    if not len(blocks):
        return float("nan")
    return float(lufs(blocks[lufs(blocks) > lufs(blocks.mean()) + _GATE].mean()))


def performance(style: Style, main: int, velocity: int) -> dict[str, list[midi.TimedMessage]]:
    """The messages of the player and of each part, for four bars of a plain tune."""
    bpm, beats = min(style.bpm, _FASTEST), style.meter.beats
    tune: list[midi.TimedMessage] = []
    for number, pitch in enumerate(bar[beat % 4] for bar in _TUNE for beat in range(beats)):
        tune.append((number * 60 / bpm, [midi.NOTE_ON, pitch, velocity]))
        tune.append(((number + 0.9) * 60 / bpm, [midi.NOTE_OFF, pitch, 0]))
    session = Session(
        style=style, chart=_CHART, key="C", bpm=bpm, meter=style.meter, intensity=main,
        mode="melody", library=None,
    )  # fmt: skip
    events = [event for time, message in tune for event in session.receive(message, time)]
    parts: dict[str, list[midi.TimedMessage]] = {part.name: [] for part in style.parts}
    for event in of_type(events, MidiEvent):
        if event.part != PLAYER:
            parts[event.part].append((event.time, event.bytes))
    return {PLAYER: tune} | parts


def rendered(messages: Sequence[midi.TimedMessage], seconds: float) -> np.ndarray:
    """The [frame, channel] samples of the built-in synth, whose full scale is 1."""
    with closing(Synth()) as synth:
        data = b"".join(synth.render(messages, seconds))
    return np.frombuffer(data, np.int16).reshape(-1, 2) / 32768


def levels(style: Style) -> dict[str, float]:
    """The band's loudness, the peak with a loud player, and its parts beside the whole band."""
    usual, loud = performance(style, *USUAL), performance(style, *LOUD)
    seconds = usual.pop(PLAYER)[-1][0]
    stems = {name: rendered(messages, seconds) for name, messages in loud.items()}
    player = stems.pop(PLAYER)
    band = np.sum(list(stems.values()), 0)
    parts = [loudness(stem) - loudness(band) for stem in stems.values() if stem.any()]
    return {
        "Main B, LUFS": loudness(rendered(midi.merged(usual.values()), seconds)),
        "Main D, LUFS": loudness(band),
        "peak, dBFS": 20 * np.log10(np.abs(band + player).max()),
        "player, LU": loudness(player) - loudness(band),
        "loudest part": np.nanmax(parts),
        "softest part": np.nanmin(parts),
    }


def table(names: Iterable[str] = ()) -> dict[str, dict[str, float]]:
    """The levels of these styles, by default the bundled ones."""
    with closing(Synth()):  # it keeps the piano and the drums unpacked for the others
        return {name: levels(load_style(name)) for name in names or bundled_names()}


def program_levels() -> list[int]:
    """The LUFS of each program for notes of full power, as `formats/yamaha/balance.py` has them."""
    found = []
    for program in range(128):
        keys = (31, 36, 40, 43) if program in _BASSES else (52, 60, 67, 74)
        messages: list[midi.TimedMessage] = [(0, [midi.PROGRAM, program])]
        for number, key in enumerate(keys):
            messages.append((number / 2, [midi.NOTE_ON, key, USUAL[1]]))
            messages.append(((number + 1) / 2, [midi.NOTE_OFF, key, 0]))
        found.append(round(loudness(rendered(messages, 2)) - 40 * np.log10(USUAL[1] / 127)))
    return found
