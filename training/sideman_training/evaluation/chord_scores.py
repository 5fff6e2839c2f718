"""Chords against a lead sheet's, sampled on the sixteenths where the melody sounds.

The reference comes first and the estimate second. An estimate is read 40 ms after each
sixteenth, from its root and notes alone, and no chord is a miss.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import mir_eval
import numpy as np

from sideman.music.chords import TRIAD_KINDS, Chord, triad_kind
from sideman.music.pitch import NAMES
from sideman.protocol.events import (
    ChordEvent,
    Event,
)
from sideman_training.corpora.sheet import LeadSheet

LATE = 0.04  # seconds
_DEGREES = ("1", "b2", "2", "b3", "3", "4", "b5", "5", "#5", "6", "b7", "7")


class Heard(NamedTuple):
    """A chord that began at `time`, in seconds. Its notes are pitch classes."""

    time: float
    root: int
    bass: int
    notes: tuple[int, ...]

    @classmethod
    def of(cls, time: float, chord: Chord) -> "Heard":
        return cls(time, chord.root, chord.bass, chord.notes)

    @property
    def triad(self) -> int:
        return self.root * TRIAD_KINDS + triad_kind(
            {(note - self.root) % 12 for note in self.notes}
        )

    @property
    def label(self) -> str:
        return (
            f"{NAMES[self.root]}:({','.join(_DEGREES[(n - self.root) % 12] for n in self.notes)})"
        )


class Sample(NamedTuple):
    """One sixteenth of the melody, with the written chord and the band's."""

    position: float
    pitch: int
    reference: Chord | None
    estimate: Heard | None

    @property
    def in_chord(self) -> bool:
        return self.estimate is not None and self.pitch % 12 in self.estimate.notes

    @property
    def same_triad(self) -> bool:
        return bool(
            self.reference and self.estimate and self.reference.triad == self.estimate.triad
        )


class Scored(NamedTuple):
    """One song's samples, the band's chords, and its length in bars."""

    samples: list[Sample]
    chords: list[Heard]  # up to the melody's end
    bars: float


def chords_in(events: Sequence[Event]) -> list[Heard]:
    return [
        Heard(e.time, e.root, e.bass, tuple(e.notes)) for e in events if isinstance(e, ChordEvent)
    ]


def sounding_at(times: np.ndarray, chords: Sequence[Heard]) -> list[Heard | None]:
    """The chord that sounds `LATE` seconds after each time."""
    found = np.searchsorted([chord.time for chord in chords], times + LATE, "right")
    return [chords[index - 1] if index else None for index in found]


def melody_sixteenths(sheet: LeadSheet) -> tuple[np.ndarray, np.ndarray]:
    """The positions, in beats, of the sixteenths on which the melody sounds, and its pitches."""
    sizes = np.where(sheet.grid[:, 2], 6, 4)
    positions = np.concatenate([beat + np.arange(size) / size for beat, size in enumerate(sizes)])
    latest = np.searchsorted(sheet.notes[:, 0], positions + 1e-3) - 1
    sounds = (latest >= 0) & (sheet.notes[latest, 1] > positions + 1e-3)
    return positions[sounds], sheet.notes[latest[sounds], 2].astype(int)


def score(sheet: LeadSheet, beats: np.ndarray, chords: Sequence[Heard]) -> Scored:
    """The chords set beside the sheet's. `beats` has the time of each of its beats."""
    beats = np.append(beats, 2 * beats[-1] - beats[-2])
    positions, pitches = melody_sixteenths(sheet)
    times = np.interp(positions, range(len(beats)), beats)
    columns = (
        positions.tolist(),
        pitches.tolist(),
        sheet.chords_at(positions),
        sounding_at(times, chords),
    )
    bars = (1 / sheet.grid[int(positions[0]) : int(positions[-1]) + 1, 1]).sum()
    played = [chord for chord in chords if chord.time <= times[-1] + LATE]
    return Scored([Sample(*row) for row in zip(*columns, strict=True)], played, bars)


def same_triad(samples: Sequence[Sample]) -> float:
    """The share of the samples with a written chord in which the band has its triad."""
    return float(np.mean([sample.same_triad for sample in samples if sample.reference]))


def summary(songs: Sequence[Scored]) -> dict[str, float]:
    """The figures over all the songs' samples together."""
    samples = [sample for song in songs for sample in song.samples]
    shapes = [[(chord.root, set(chord.notes)) for chord in song.chords] for song in songs]
    changes = sum(old != new for each in shapes for old, new in pairwise(each))
    return {
        "same triad": same_triad(samples),
        "note in chord": float(np.mean([sample.in_chord for sample in samples])),
        "changes a bar": changes / sum(song.bars for song in songs),
        "notes a chord": float(
            np.mean([len(chord.notes) for song in songs for chord in song.chords])
        ),
    }


def mir_eval_triads(songs: Sequence[Scored]) -> float:
    """mir_eval's share of right triads. Unlike ours it tells sus2 from sus4, and aug from major."""
    pairs = Counter(
        (Heard.of(0, s.reference).label, s.estimate.label if s.estimate else "N")
        for song in songs
        for s in song.samples
        if s.reference
    )
    matches = mir_eval.chord.triads(*map(list, zip(*pairs, strict=True)))
    return float(mir_eval.chord.weighted_accuracy(matches, np.array(list(pairs.values()))))
