"""Two-handed playing to batches for the piano network, through the engine's own features."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sideman.listen.keyboard import Keyboard, Moment
from sideman.listen.piano_features import PianoFeatures
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.tape import EARLY
from sideman.music.timeline import Place
from sideman_training.corpora.arrangements import Arrangement, note_messages
from sideman_training.corpora.sheet import LeadSheet, chords_at
from sideman_training.examples import variations
from sideman_training.loop import UNKNOWN, Example
from sideman_training.networks.by_root import chord_labels
from sideman_training.two_hands import two_handed

_SIMULATED_BARS = 20


def example(
    song: Arrangement, messages: Sequence[TimedMessage], clocked_from: float = -math.inf
) -> Example:
    """A step for each group of keys. The network is told no beat before the time `clocked_from`."""
    beat_times = np.array([time for time, _ in song.beats])
    positions = np.interp([time for time, _ in messages], beat_times, range(len(beat_times)))
    keyboard, features = Keyboard(), PianoFeatures()
    pitches, context, struck_at = [], [], []
    for (time, message), position in zip(messages, positions.tolist(), strict=True):
        if time >= features.due:
            features.read(keyboard)
            pitches.append(features.pitches.astype(np.float16))
            context.append(features.context.copy())
        keyboard.receive(message)
        if midi.is_note_on(message):
            place = song.beats[int(position)][1]
            struck_at += [] if features.struck else [position]
            moment = Moment(time, place.beat - 1 + position % 1, place.meter.beats)
            features.press(message[1], moment if time >= clocked_from else Moment(time))
    onsets = np.array(struck_at[: len(pitches)])
    next_beats, next_onsets = np.floor(onsets + EARLY) + 1, np.append(onsets[1:], onsets[-1] + 1)
    times = np.interp(
        np.column_stack([onsets, next_beats]) + EARLY, range(len(beat_times)), beat_times
    )
    labelled = chord_labels(chords_at(song.changes, times.ravel()))
    labels, basses = (np.reshape(each, times.shape) for each in labelled)
    # Each answer counts for as long as it would sound.
    lasts = np.column_stack(
        [np.minimum(next_onsets, next_beats) - onsets, next_onsets - next_beats]
    )
    return {
        "pitches": np.array(pitches),
        "context": np.array(context),
        "chords": labels[..., None],
        "bass": basses,
        "weight": ((labels != UNKNOWN) * lasts.clip([0.1, 0], 3)).astype(np.float32),
    }


def varied_example(song: Arrangement, random: np.random.Generator) -> Example:
    """Some of a real arrangement's tracks, at another tempo and in another key."""
    tracks = [["PIANO"], ["PIANO", "MELODY"], ["PIANO", "MELODY", "BRIDGE"]]
    messages = song.messages(
        tracks[random.choice(3, p=[0.5, 0.4, 0.1])], pedal=random.random() < 0.75
    )
    pace, shift = 2 ** random.uniform(-0.3, 0.3), int(random.integers(-3, 4))
    moved: list[TimedMessage] = [
        (time * pace, [status, first + shift * (status < midi.CONTROL), second])
        for time, (status, first, second) in messages
    ]
    song = song._replace(
        beats=[(time * pace, place) for time, place in song.beats],
        changes=[(time * pace, chord and chord.transposed(shift)) for time, chord in song.changes],
    )
    return example(song, moved, -math.inf if random.random() < 0.85 else math.inf)


def simulated_example(sheet: LeadSheet, random: np.random.Generator) -> Example:
    """A lead sheet under a simulated left hand, with a beat that is found late, or wrongly."""
    sheet = variations.opening(sheet, _SIMULATED_BARS)
    sheet = replace(sheet, bpm=sheet.bpm if random.random() < 0.3 else random.uniform(75, 160))
    both = two_handed(sheet, random, wander=0.05, error=random.uniform(0, 0.02))
    notes, times, places = both.performance.notes, both.performance.beats, sheet.places()
    changes = [(float(np.interp(at, range(len(times)), times)), c) for at, c in sheet.changes]
    if random.random() < 0.2:
        meter, first = Meter(int(random.choice([3, 4])), 4), int(random.integers(4))
        times = times[first % 2 :: 2] if random.random() < 0.4 else times
        places = [Place(1, (first + at) % meter.beats + 1, meter) for at in range(len(times))]
    song = Arrangement(sheet.name, {}, [], list(zip(times.tolist(), places, strict=True)), changes)
    if both.left.any() and random.random() < 0.06:
        notes = notes[both.left]
    listens_for = random.choice([0, random.uniform(2, 10), math.inf], p=[0.25, 0.65, 0.1])
    return example(song, note_messages(notes, both.pedal), notes[0, 0] + listens_for)
