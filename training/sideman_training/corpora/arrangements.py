"""POP909's piano arrangements, as played: notes in seconds, with beats and chords."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.timeline import Place
from sideman_training.corpora.pop909 import harte_chord
from sideman_training.corpora.sheet import LeadSheet, split_of, top_line


class Arrangement(NamedTuple):
    name: str
    tracks: dict[str, np.ndarray]  # rows of (on, off, pitch, velocity)
    pedal: list[TimedMessage]
    beats: list[tuple[float, Place]]
    changes: list[tuple[float, Chord | None]]

    def messages(self, tracks: Sequence[str], *, pedal: bool = True) -> list[TimedMessage]:
        notes = [note for name in tracks for note in self.tracks.get(name, [])]
        return note_messages(np.array(notes), self.pedal if pedal else [])

    def in_beats(self) -> tuple[LeadSheet, np.ndarray]:
        """The melody with its chords, and the piano's rows of (on, off, pitch)."""
        first = next(at for at, (_, place) in enumerate(self.beats) if place.beat == 1)
        times, places = zip(*self.beats[first:], strict=True)
        lines = [at for at, place in enumerate(places) if place.beat == 1]
        bars = [Meter(end - start, 4) for start, end in pairwise(lines)]
        melody, piano = (
            np.column_stack([np.interp(rows[:, :2], times, range(len(times))), rows[:, 2]])
            for rows in (self.tracks["MELODY"], self.tracks["PIANO"])
        )
        changes = [
            (float(np.interp(at, times, range(len(times)))), chord) for at, chord in self.changes
        ]
        melody = top_line(melody[(melody[:, 1] > 0) & (melody[:, 0] < lines[-1])].tolist())
        bpm = 60 / float(np.median(np.diff(times)))
        return LeadSheet(self.name, f"pop909/{self.name}", bars, melody, changes, bpm), piano


def note_rows(track: symusic.types.Track) -> np.ndarray:
    """Rows of (on, off, pitch, velocity)."""
    n = track.notes.numpy()
    return np.column_stack(
        [n["time"], n["time"] + n["duration"], n["pitch"], n["velocity"]]
    ).astype(float)


def pedalled(ends: np.ndarray, times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """When notes stop sounding, given when their keys lift and each move of the sustain pedal."""
    down = values >= 64
    lifts = np.append(times[~down], max(ends.max(), times.max(initial=0)))
    held = np.append(False, down)[np.searchsorted(times, ends)]
    return np.where(held, lifts[np.searchsorted(lifts, ends)], ends)


def note_messages(notes: np.ndarray, others: Sequence[TimedMessage] = ()) -> list[TimedMessage]:
    """Rows of (on, off, pitch, velocity) as messages in the order of playing."""
    rows = notes.tolist()
    offs: list[TimedMessage] = [(off, [midi.NOTE_OFF, int(pitch), 0]) for _, off, pitch, _ in rows]
    ons = [(on, [midi.NOTE_ON, int(pitch), int(velocity)]) for on, _, pitch, velocity in rows]
    return midi.merged([offs, others, ons])


def _beats(path: Path) -> list[tuple[float, Place]]:
    times, _, downbeats = np.loadtxt(path).T
    lines = np.flatnonzero(downbeats)
    meter = Meter(3 if np.median(np.diff(lines)) in (3, 6) else 4, 4)
    bar, count, beats = 0, -int(lines[0]) % meter.beats, []
    for time, downbeat in zip(times.tolist(), downbeats, strict=True):
        count = 1 if downbeat else count % meter.beats + 1
        bar += count == 1 or not bar
        beats.append((time, Place(bar, count, meter)))
    return beats


def read(data: Path, split: str) -> Iterator[Arrangement]:
    paths = sorted((data / "pop909").glob("*/[0-9]*.mid"))
    if not paths:
        raise SidemanError(f"no POP909 arrangements in {data / 'pop909'}: see docs/training.md")
    chords: dict[str, Chord | None] = {}
    for path in paths:
        if split_of(f"pop909/{path.stem}") != split:
            continue
        tracks, pedal = {}, list[TimedMessage]()
        for track in symusic.Score(path).to("second").tracks:
            tracks[track.name] = note_rows(track)
            if track.name == "PIANO":
                changes = (each for each in track.controls if each.number == midi.SUSTAIN)
                pedal = [(c.time, [midi.CONTROL, midi.SUSTAIN, c.value]) for c in changes]
        rows = [line.split() for line in (path.parent / "chord_midi.txt").read_text().splitlines()]
        chords |= {label: harte_chord(label) for label in {row[2] for row in rows} - set(chords)}
        labels = [(float(start), chords[label]) for start, _, label in rows]
        labels.append((float(rows[-1][1]), None))
        yield Arrangement(path.stem, tracks, pedal, _beats(path.parent / "beat_midi.txt"), labels)
