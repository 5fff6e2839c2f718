"""Real piano and drum parts, cut into the bars that the bar network learns from."""

from collections.abc import Iterator

import numpy as np

from sideman.band import bars
from sideman.band.bars import DRUM_LANES, LENGTHS, PAST_STEPS, PIANO_LANES, STEPS
from sideman.music.style import GROOVES
from sideman_training.corpora.arrangements import Arrangement, pedalled
from sideman_training.corpora.groove import DrumTake
from sideman_training.corpora.sheet import chords_at
from sideman_training.loop import Example

_DEGREE_OF_INTERVAL = (0, 1, 1, 2, 2, 3, 4, 4, 4, 5, 5, 5)
_WHOLE_BAR = np.ones(STEPS, np.float32)
_USUAL_NOTES = 13  # in a bar of piano
# General MIDI and the Groove set's kit, where they depart from DRUM_LANES.
_SAME_DRUM = {
    35: 36,
    41: 43,
    40: 38,
    22: 42,
    26: 46,
    48: 50,
    45: 47,
    58: 43,
    55: 49,
    57: 49,
    52: 49,
    59: 51,
    53: 51,
}
_SAME_GROOVE = {
    "punk": "rock",
    "afrobeat": "funk",
    "neworleans": "funk",
    "afrocuban": "latin",
    "dance": "pop",
}


def piano_bars(song: Arrangement) -> Iterator[Example]:
    """An example for each bar of 4/4 in which the piano plays, with its notes as chord degrees."""
    times = np.array([time for time, _ in song.beats])
    steps = 4 * np.arange(len(times))
    chords = chords_at(song.changes, times + 0.1)
    velocity = np.zeros((PAST_STEPS + 4 * len(times), PIANO_LANES), np.float32)
    lengths = np.zeros(len(velocity), int)
    notes = song.tracks["PIANO"]
    pedal = np.array([(time, message[2]) for time, message in song.pedal]).reshape(-1, 2)
    ends = pedalled(notes[:, 1], *pedal.T)
    ons, offs = np.interp([notes[:, 0], ends], times, steps)
    for on, off, pitch, loudness in zip(
        ons.tolist(), offs.tolist(), *notes[:, 2:].T.tolist(), strict=True
    ):
        if chord := chords[round(on) // 4]:
            octave, interval = divmod(int(pitch) - bars.LOWEST_ROOT - chord.root, 12)
            lane = min(max(octave, 0), 3) * bars.DEGREES + _DEGREE_OF_INTERVAL[interval]
            lane = 0 if pitch % 12 == chord.bass and pitch < bars.LOWEST_ROOT + 12 else lane
            step = PAST_STEPS + round(on)
            # Each arranger has a level of their own; the touch within a song is what matters.
            velocity[step, lane] = max(loudness - notes[:, 3].mean() + 72, 1) / 127
            lengths[step] = max(
                lengths[step], min(np.searchsorted(LENGTHS, off - on - 0.3), len(LENGTHS) - 1)
            )
    melody = song.tracks["MELODY"]
    tune_steps = np.interp(melody[:, 0], times, steps)
    for beat, (_, place) in enumerate(song.beats[:-4]):
        now = slice(PAST_STEPS + 4 * beat, PAST_STEPS + 4 * beat + STEPS)
        struck = np.count_nonzero(velocity[now])
        if place.beat == 1 and song.beats[beat + 3][1].beat == 4 and struck:
            heard = slice(*np.searchsorted(tune_steps, [4 * beat - PAST_STEPS, 4 * beat]))
            tune = zip(4 * beat - tune_steps[heard], melody[heard, 2], strict=True)
            busyness = 2 * float(np.log(struck / _USUAL_NOTES))
            yield {
                "past": bars.piano_past(velocity[4 * beat : now.start] > 0, tune),
                "cues": bars.piano_cues(chords[beat : beat + 4], chords[beat - 1], busyness),
                "velocity": velocity[now],
                "timing": np.zeros_like(velocity[now]),
                "length": lengths[now],
                "weight": _WHOLE_BAR,
            }


def drum_bars(take: DrumTake) -> Iterator[Example]:
    """An example for each bar that has at least five hits."""
    idiom, fill, _, notes = take
    length = PAST_STEPS + (int(notes[:, 0].max()) // 4 + 2) * STEPS
    velocity, timing = np.zeros((2, length, len(DRUM_LANES)), np.float32)
    for on, _, pitch, loudness in notes.tolist():
        step, drum = round(4 * on), _SAME_DRUM.get(int(pitch), int(pitch))
        if drum in DRUM_LANES and loudness > 15:
            at = PAST_STEPS + step, DRUM_LANES.index(drum)
            if loudness / 127 > velocity[at]:
                velocity[at], timing[at] = loudness / 127, 4 * on - step
    name = _SAME_GROOVE.get(idiom, idiom if idiom in GROOVES else "other")
    for start in range(PAST_STEPS, length, STEPS):
        now = velocity[start : start + STEPS]
        if np.count_nonzero(now) >= 5:
            busyness = np.count_nonzero(now) / STEPS
            yield {
                "past": velocity[start - PAST_STEPS : start] * (not fill),
                "cues": bars.drum_cues(name, float(now[now > 0].mean()), busyness, fill=fill),
                "velocity": now,
                "timing": timing[start : start + STEPS],
                "length": np.zeros(STEPS, int),
                "weight": _WHOLE_BAR,
            }
