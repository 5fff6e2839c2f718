"""Composing a drum groove that keeps its figure, with a fill at the end of each phrase."""

from random import Random

import numpy as np
from msgspec.structs import astuple

from sideman.band.bars import DRUM_LANES, PAST_STEPS, STEPS, BarWriter, drum_cues
from sideman.compose.composition import CompositionRequest, Note
from sideman.models.store import Models
from sideman.music.meter import Meter
from sideman.music.pattern import DRUMS, Hit, fitted

_PHRASE = 4  # bars
_LENGTH = 0.12  # beats
_KICK, _SNARE = (DRUM_LANES.index(DRUMS[name]) for name in ("kick", "snare"))
_TOMS = [DRUM_LANES.index(DRUMS[name]) for name in ("high", "tom", "floor")]
_BACKBEAT = slice(_SNARE, _SNARE + 2)  # the snare and its rim
_DRAWS = 6
_LOUDNESS = 0.62


def _is_groove(lanes: np.ndarray) -> bool:
    """Whether a bar of strokes [step, lane] has a downbeat and a backbeat, and hardly any toms."""
    return bool(lanes[0, _KICK] and lanes[:, _BACKBEAT].any() and lanes[:, _TOMS].sum() < 2)


def _is_fill(lanes: np.ndarray) -> bool:
    """Whether the snare and the toms drive its last beat to the bar line."""
    return bool(lanes[-4:, [_SNARE, *_TOMS]].sum() >= 3)


def groove(request: CompositionRequest, idiom: str, models: Models) -> list[Note]:
    """The drum notes for all the bars. `idiom` is one of the grooves that the network learnt."""
    writer = BarWriter(models.session("drums"), Random(int(request.random.integers(2**32))))
    past = np.zeros((PAST_STEPS, len(DRUM_LANES)), np.float32)
    busyness = request.random.uniform(0.8, 1.25)

    def bar(*, fill: bool) -> tuple[np.ndarray, np.ndarray]:
        """Velocities and timings [step, lane] of the first draw that does its job."""
        for _ in range(_DRAWS):
            cues = drum_cues(idiom, _LOUDNESS, busyness, fill=fill)
            drawn = writer.write(np.zeros_like(past) if fill else past, cues, request.temperature)
            lanes = drawn["lanes"] > 0
            if _is_fill(lanes) if fill else _is_groove(lanes):
                break
        return drawn["velocity"].clip(0.15, 1) * lanes, 0.5 * drawn["timing"].clip(-0.4, 0.4)

    notes: list[Note] = []
    for number in range(1, request.bars + 1):
        velocity, timing = bar(fill=False)
        past = np.vstack([past[STEPS:], velocity])
        if number % _PHRASE == 0 or number == request.bars:
            start = STEPS // 2 if number % (2 * _PHRASE) else 0  # every second fill is a whole bar
            velocity[start:], timing[start:] = (each[start:] for each in bar(fill=True))
        elif number % _PHRASE == 1 and number > 1:
            velocity[0, DRUM_LANES.index(DRUMS["crash"])] = 0.8
        hits = [
            Hit(max(step + timing[step, lane], 0) / 4, _LENGTH, 127 * velocity[step, lane], lane)
            for step, lane in np.argwhere(velocity).tolist()
        ]
        line = (number - 1) * request.meter.beats
        for at, _, accent, lane in map(astuple, fitted(hits, Meter(), request.meter, 0.5)):
            on = max(line + float(at), 0)
            notes.append((on, on + _LENGTH, DRUM_LANES[int(lane)], int(accent)))
    return notes
