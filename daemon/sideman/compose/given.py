"""The beats, notes and chords of a file or chart that the user gives to compose over."""

import math
from bisect import bisect
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman.compose.composition import Composition, CompositionRequest, Note
from sideman.engine import offline
from sideman.formats import ensemble
from sideman.formats.take import Take, read_take
from sideman.harmony.markov import CERTAINLY, ChainFilter, live_chain
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.chords import Chord
from sideman.music.keys import KEYS, Key
from sideman.music.meter import Meter
from sideman.music.song import Song
from sideman.protocol.events import BeatEvent, ChordEvent
from sideman.protocol.settings import Settings


class GivenMusic(NamedTuple):
    """A MIDI file as the band hears it."""

    take: Take
    meter: Meter
    beats: np.ndarray  # in seconds, from a bar line, and then the end
    notes: np.ndarray  # rows of (on, off, pitch), in beats
    chords: list[Chord | None]  # on each beat

    @property
    def bpm(self) -> float:
        """The median tempo."""
        return 60 / float(np.median(np.diff(self.beats)))

    def with_melody(self, melody: list[Note], request: CompositionRequest) -> Composition:
        """This music as it came, and a melody in beats placed on its tempo map."""
        in_beats = request._replace(bpm=60).played(melody, 0)
        times = np.interp([at for at, _ in in_beats], range(len(self.beats)), self.beats).clip(0)
        tune = [(float(time), message) for time, (_, message) in zip(times, in_beats, strict=True)]
        both = ensemble.together(self.take.music, "piano", {"melody": tune}, self.take.timeline)
        return Composition(
            both._replace(leading_channels=ensemble.played_channels(both.tracks[-1:]))
        )


def key_of(chords: list[Chord | None], models: Models) -> Key:
    """The likeliest key of the chords. They are heard twice, so that the end bears on the start."""
    heard, votes = ChainFilter(live_chain(models)), np.zeros(len(KEYS))
    for chord in filter(None, chords * 2):
        heard.observe(CERTAINLY[chord.triad])
        votes += heard.keys
    return KEYS[int(votes.argmax())]


def beat_chords(chart: Song, meter: Meter, bars: int) -> list[Chord | None]:
    """The chord on each beat of that many bars of a chart, which repeats as needed."""
    changes = (chart.changes(bar, meter.beats) for bar in range(bars))
    return [
        [c for at, c in bar if at <= beat][-1] for bar in changes for beat in range(meter.beats)
    ]


def hear(path: Path, models: Models) -> GivenMusic:
    """Read a MIDI file, and find its chords as `--mode piano` would."""
    take = read_take(path, mode="piano")
    events = offline.events_for(take, Settings(mode="piano", clock="file").without_band(), models)
    meter, end = take.timeline.main_meter, take.playing[-1][0]
    played = [event for event in events if isinstance(event, BeatEvent)]
    times = [beat.time for beat in played]
    pickup = played[0].count - 1
    times = [times[0] - (pickup - at) * (times[1] - times[0]) for at in range(pickup)] + times
    count = math.ceil(bisect(times, end - 0.05) / meter.beats) * meter.beats
    beats = np.interp(range(count + 1), range(len(times)), times)
    struck, notes = dict[tuple[int, int], float](), []
    for time, (status, pitch, *rest) in take.playing:
        if status < midi.CONTROL and (status % 16, pitch) in struck:
            notes.append((struck.pop((status % 16, pitch)), time, pitch))
        if midi.is_note_on([status, pitch, *rest]):
            struck[status % 16, pitch] = time
    rows = np.array(sorted(notes))
    rows[:, :2] = np.interp(rows[:, :2], beats, range(len(beats)))
    changes = [event for event in events if isinstance(event, ChordEvent)]
    chords = [None, *(Chord.parse(event.symbol) for event in changes)]
    found = np.searchsorted([event.time for event in changes], beats[:-1] + 0.6 * np.diff(beats))
    return GivenMusic(take, meter, beats, rows, [chords[at] for at in found])


def sixteenths(notes: np.ndarray) -> list[list[int]]:
    """The pitches on each sixteenth, the highest first, from rows of (on, off, pitch)."""
    steps: list[list[int]] = [[] for _ in range(round(4 * notes[:, 1].max()))]
    for on, off, pitch in notes[(-notes[:, 2]).argsort()].tolist():
        for step in steps[round(4 * on) : max(round(4 * off), round(4 * on) + 1)]:
            step.append(int(pitch))
    return steps
