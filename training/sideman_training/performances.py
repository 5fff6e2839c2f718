"""Playing with known beats, real and simulated, for the beat tracker."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic

from sideman.errors import SidemanError
from sideman.music.meter import Meter
from sideman_training.corpora import arrangements, groove, tables
from sideman_training.corpora.sheet import LeadSheet, split_of

TIMING_ERROR = 0.015  # seconds, one standard deviation


class Performance(NamedTuple):
    """Played notes, with the true beats."""

    notes: np.ndarray  # rows of (on, off, pitch, velocity), in seconds and in order
    beats: np.ndarray  # their times
    counts: np.ndarray  # and their places in the bar, from 1
    meter: Meter


def simulated(
    sheet: LeadSheet, random: np.random.Generator, wander: float = 0.0, error: float = TIMING_ERROR
) -> Performance:
    """The tune with timing error. With `wander`, the tempo drifts at random, as widely as a sine
    wave of that amplitude, and slows by twice that share at the end of every fourth bar."""
    count, beats = sheet.grid[:, 0], sheet.grid[:, 1]
    lengths = np.full(len(count), 60 / np.clip(sheet.bpm, 55, 180))
    if wander:
        drift = np.convolve(random.normal(size=len(count) + 24), np.hanning(25), "valid")
        phrase_end = (np.cumsum(count == 1) - sheet.first_bar) % 4 == 0
        lengths *= np.exp(wander / np.sqrt(2) * drift / np.linalg.norm(np.hanning(25)))
        lengths *= 1 + 2 * wander * phrase_end * (count / beats) ** 2
    times = np.append(0, lengths.cumsum()) + 1.0
    notes = np.column_stack([sheet.notes, random.normal(80, 6, len(sheet.notes)).round()])
    notes[:, :2] = np.interp(notes[:, :2], range(len(times)), times)
    notes[:, 1] -= 0.05 * (notes[:, 1] - notes[:, 0])
    notes[:, :2] += random.normal(0, error, (len(notes), 1))
    return Performance(in_order(notes), times[:-1], count, sheet.bars[0])


def in_order(notes: np.ndarray) -> np.ndarray:
    """Rows of notes, sorted by their first column."""
    return notes[notes[:, 0].argsort(kind="stable")]


def _asap(folder: Path) -> Iterator[Performance]:
    for path in sorted(folder.glob("*.mid")):
        rows = [
            line.split("\t")
            for line in path.with_name(f"{path.stem}_annotations.txt").read_text().splitlines()
        ]
        labels = [row[2].split(",") for row in rows]
        meter = Meter(
            *map(int, next(label[1] for label in labels if label[1:] and label[1]).split("/"))
        )
        downbeats = np.flatnonzero([label[0] == "db" for label in labels])
        beats = int(np.median(np.diff(downbeats)))  # as annotated: two in a bar of 2/2
        meter = Meter(3 * beats, 8) if meter.numerator == 3 * beats else Meter(beats, 4)
        counts = (np.arange(len(rows)) - downbeats[0]) % beats + 1
        tracks = symusic.Score(path).to("second").tracks
        notes = np.vstack([arrangements.note_rows(track) for track in tracks])
        yield Performance(in_order(notes), np.array([row[0] for row in rows], float), counts, meter)


def real_performances(data: Path, source: str, split: str) -> Iterator[Performance]:
    """The performances of pop909 melody, pop909 piano, jazz, groove, or asap (all test data)."""
    if source.startswith("pop909"):
        for song in arrangements.read(data, split):
            tracks = ["MELODY"] if source.endswith("melody") else ["MELODY", "PIANO"]
            times, places = zip(*song.beats, strict=True)
            notes = in_order(np.vstack([song.tracks[name] for name in tracks]))
            yield Performance(
                notes, np.array(times), np.array([p.beat for p in places]), places[0].meter
            )
    elif source == "jazz":
        for solo in tables.jazz_solos(data / "wjazzd"):
            if split_of(solo.tune) == split:
                counts = np.array([row["beat"] for row in solo.beats], int)
                notes = np.column_stack([solo.notes, np.full(len(solo.notes), 80)])
                yield Performance(
                    notes, solo.seconds, counts, Meter(int(np.percentile(counts, 95)), 4)
                )
    elif source == "groove":
        for take in groove.read(data, split):
            if not take.fill and take.notes[-1, 0] > 16:
                beats = np.arange(int(take.notes[-1, 0]) + 2)
                notes = take.notes * np.array([60 / take.bpm, 60 / take.bpm, 1, 1])
                yield Performance(notes, beats * 60 / take.bpm, beats % 4 + 1, Meter())
    elif (data / "asap-sample").is_dir():
        yield from _asap(data / "asap-sample")
    else:
        raise SidemanError(f"no performances at {data / 'asap-sample'}: see docs/training.md")
