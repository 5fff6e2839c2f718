"""A request for new music, and the finished composition. Time is in beats."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sideman.formats.ensemble import Recording
from sideman.music import bar, midi
from sideman.music.barring import bars_of
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.pitch import nearest_pitch
from sideman.music.song import Song
from sideman.music.timeline import Timeline
from sideman.protocol.events import LyricEvent

Note = tuple[float, float, int, int]  # on, off, pitch, velocity
_LIFT = 0.04  # of a beat, so that a synth hears each note end


class CompositionRequest(NamedTuple):
    """What the user asked for, and the generator from which every choice is drawn."""

    key: Key
    meter: Meter
    bars: int
    bpm: float
    temperature: float
    random: np.random.Generator

    @property
    def beats(self) -> int:
        """The length in beats."""
        return self.bars * self.meter.beats

    @property
    def timeline(self) -> Timeline:
        """The steady tempo and metre."""
        return Timeline([(0, 60 / self.bpm / self.meter.beat_quarters)], [(0, self.meter)])

    def played(self, notes: Sequence[Note], channel: int) -> list[TimedMessage]:
        """The notes as messages on a channel, timed in seconds and in order."""
        seconds = 60 / self.bpm
        messages: list[TimedMessage] = []
        for on, off, pitch, velocity in notes:
            messages.append((on * seconds, [midi.NOTE_ON | channel, pitch, velocity]))
            end = max(off - _LIFT, (on + off) / 2)
            messages.append((end * seconds, [midi.NOTE_OFF | channel, pitch, 0]))
        return sorted(messages, key=lambda timed: timed[0])


@dataclass
class Composition:
    """A finished piece, in each of the forms that its kind has."""

    recording: Recording | None
    text: str = ""  # a chord chart, or ABC
    lyrics: list[LyricEvent] = field(default_factory=list)


def song_of(
    chords: Sequence[Chord | None],
    request: CompositionRequest,
    melody: Sequence[bar.Note] = (),
    sections: Mapping[int, str] | None = None,
) -> Song:
    """The song with this chord on each beat. `sections` are names by their first bars, from 0."""
    meters = [request.meter] * math.ceil(len(chords) / request.meter.beats)
    bars = bars_of(meters, enumerate(chords), melody)
    for first, name in (sections or {}).items():
        bars[first] = bars[first]._replace(section=name)
    return Song.from_bars(bars, key=request.key, tempo=request.bpm)


def held_chords(chords: Sequence[Chord | None], request: CompositionRequest) -> list[TimedMessage]:
    """A part that holds the chord of each beat, struck at each change and each bar line."""
    notes: list[Note] = []
    for (_, chord), run in groupby(
        range(len(chords)), lambda at: (at // request.meter.beats, chords[at])
    ):
        beats = list(run)
        if chord:
            pitches = {nearest_pitch(chord.bass, 42), *(nearest_pitch(t, 57) for t in chord.notes)}
            notes += [(beats[0], beats[-1] + 1, pitch, 58) for pitch in sorted(pitches)]
    return request.played(notes, 1)
