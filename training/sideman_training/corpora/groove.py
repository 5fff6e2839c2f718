"""The Groove MIDI Dataset: drummers playing to a click."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import symusic

from sideman.errors import SidemanError
from sideman_training.corpora.arrangements import note_rows


class DrumTake(NamedTuple):
    idiom: str
    fill: bool
    bpm: float
    notes: np.ndarray  # rows of (on, off, drum, velocity), in beats


def read(data: Path, split: str) -> Iterator[DrumTake]:
    """The takes in 4/4, by the set's own split."""
    index = data / "groove" / "info.csv"
    if not index.is_file():
        raise SidemanError(f"no Groove set at {index.parent}: see docs/training.md")
    for row in csv.DictReader(index.read_text("utf-8").splitlines()):
        if row["split"] == split and row["time_signature"] == "4-4":
            track = symusic.Score(index.parent / row["midi_filename"]).to("quarter").tracks[0]
            idiom = row["style"].split("/")[0]
            yield DrumTake(idiom, row["beat_type"] == "fill", float(row["bpm"]), note_rows(track))
