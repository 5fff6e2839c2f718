"""The corpora kept as CSV tables: the Rock Corpus and the Weimar Jazz Database."""

import csv
import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman.music.chords import QUALITIES, Chord
from sideman.music.meter import Meter
from sideman.music.pitch import NAME_PATTERN, pitch_class
from sideman_training.corpora.sheet import Change, LeadSheet, top_line, tune_name

_LONGEST_ROCK_NOTE = 2.0  # beats; the corpus has onsets only
_INVERSIONS = {"6": 1, "64": 2, "65": 1, "43": 2, "42": 3}
# Weimar suffixes by how they begin, longest first. Extensions are dropped.
_JAZZ_QUALITIES = {"m7b5": "m7b5", "sus7": "7sus4", "sus": "7sus4", "-j7": "m", "+j7": "aug"} | {
    "-7": "m7", "-6": "m6", "j7": "maj7", "+7": "7", "o7": "dim7",
    "-": "m", "+": "aug", "o": "dim", "6": "6", "7": "7", "": "",
}  # fmt: skip


def _rows_by(path: Path, column: str) -> dict[str, list[dict[str, str]]]:
    groups = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as table:
        for row in csv.DictReader(table):
            groups[row[column]].append(row)
    return groups


def roman_chord(roman: str, root: int) -> Chord:
    numeral, mark, figures = re.findall(r"([IViv]+)([ohxad]?)(.*)", roman.split("/")[0])[0]
    seventh = figures in ("7", "65", "43", "42", "9", "11")
    if "s4" in figures or (figures == "11" and numeral == "V"):
        quality = "sus4" if figures == "s4" else "7sus4"
    elif mark:
        quality = {"o": "dim", "h": "m7b5", "x": "dim7", "a": "aug", "d": "7"}[mark]
    elif numeral.islower():
        quality = "m7" if seventh else "m"
    else:
        quality = ("7" if numeral == "V" else "maj7") if seventh else ""
    return Chord(root, quality, (root + QUALITIES[quality][_INVERSIONS.get(figures, 0)]) % 12)


def read_rock(folder: Path) -> Iterator[LeadSheet]:
    all_bars, all_chords = (
        _rows_by(folder / f"{name}.csv.gz", "song") for name in ("bars", "chords")
    )
    for song, rows in _rows_by(folder / "notes.csv.gz", "song").items():
        bars = [
            Meter.parse(row["meter"]) if row["meter"] != "0" else Meter() for row in all_bars[song]
        ]
        lines = np.cumsum([0, *(bar.beats for bar in bars)])
        numbers = np.arange(len(lines))
        onsets = np.interp([float(row["onset_bars"]) for row in rows], numbers, lines)
        notes = top_line(
            (on, min(on + _LONGEST_ROCK_NOTE, lines[-1]), int(row["midi_pitch"]))
            for on, row in zip(onsets, rows, strict=True)
            if on < lines[-1]
        )
        changes: dict[float, Chord | None] = {}
        for row in all_chords[song]:
            span = np.interp([float(row["start_bars"]), float(row["end_bars"])], numbers, lines)
            start, end = (span * 6).round() / 6  # the table rounds to hundredths of a bar
            changes |= {start: roman_chord(row["roman"], int(row["root_pc"])), end: None}
        seconds = np.array([float(row["start_seconds"] or "nan") for row in all_bars[song]])
        tempos = 60 * np.diff(lines[:-1]) / np.maximum(np.diff(seconds), 0.1)
        bpm = float(np.nanmedian(tempos)) if np.isfinite(tempos).any() else 110.0
        yield LeadSheet(song, f"rock/{song}", bars, notes, sorted(changes.items()), bpm)


def jazz_chord(label: str) -> Chord | None:
    found = re.fullmatch(rf"({NAME_PATTERN})([^/]*)(?:/({NAME_PATTERN}))?", label)
    if not found:
        return None
    quality = next(name for start, name in _JAZZ_QUALITIES.items() if found[2].startswith(start))
    return Chord(pitch_class(found[1]), quality, pitch_class(found[3] or found[1]))


class Solo(NamedTuple):
    name: str
    tune: str
    beats: list[dict[str, str]]  # from the first bar line
    seconds: np.ndarray  # of each beat
    notes: np.ndarray  # rows of (on, off, pitch), in seconds


def jazz_solos(folder: Path) -> Iterator[Solo]:
    melodies = _rows_by(folder / "melody.csv.gz", "solo")
    for name, rows in _rows_by(folder / "beats.csv.gz", "solo").items():
        rows = rows[next(index for index, row in enumerate(rows) if row["beat"] == "1") :]
        notes = np.array(
            [[row["onset"], row["duration"], row["pitch"]] for row in melodies[name]], float
        )
        notes[:, 1] += notes[:, 0]
        tune = tune_name(re.sub(r"[-=].*", "", name.partition("_")[2]))
        yield Solo(name, tune, rows, np.array([row["onset"] for row in rows], float), notes)


def read_jazz(folder: Path) -> Iterator[LeadSheet]:
    for name, tune, rows, seconds, played in jazz_solos(folder):
        lines = [index for index, row in enumerate(rows) if row["beat"] == "1"]
        bars = [Meter(int(beats), 4) for beats in np.diff([*lines, len(rows)])]
        played[:, :2] = np.interp(played[:, :2], seconds, range(len(seconds)))
        changes: list[Change] = [
            (beat, jazz_chord(row["chord"])) for beat, row in enumerate(rows) if row["chord"]
        ]
        if len({chord for _, chord in changes}) > 3:  # modal vamps have no changes to learn
            notes = top_line(played[played[:, 1] > played[:, 0]].tolist())
            yield LeadSheet(
                name, tune, bars, notes, changes, float(60 / np.median(np.diff(seconds)))
            )
