"""POP909: pop songs on a bar grid, and the piano arrangements they came from."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sideman.music.chords import Chord, nearest_quality
from sideman.music.meter import Meter
from sideman.music.pitch import pitch_class
from sideman_training.corpora.sheet import Change, LeadSheet


def harte_chord(label: str) -> Chord | None:
    """A label such as `F#:maj7/5`, or `N` for no chord."""
    import mir_eval  # slow to load, and needed only when the corpus is not cached

    if label == "N":
        return None
    name, _, interval = label.partition("/")
    root, tones, _ = mir_eval.chord.encode(name, reduce_extended_chords=True)
    bass = mir_eval.chord.scale_degree_to_semitone(interval) if interval else 0
    return Chord(root, nearest_quality(tuple(np.flatnonzero(tones).tolist())), (root + bass) % 12)


def _changes(text: str) -> Iterator[Change]:
    beat = 0.0
    for line in filter(str.strip, text.splitlines()):
        *fields, length = line.split()
        chord = None
        if fields[0] != "N":
            root_name, _, kind = fields[0].partition(":")
            root = pitch_class(root_name)
            # The listed pitch classes are unreliable, and some names are cut off in a bracket.
            kind = "sus4(b7)" if kind.startswith("sus4(b7") else kind.split("(")[0].split("/")[0]
            named = harte_chord(f"{root_name}:{kind}")
            chord = named and Chord(root, named.quality, int(fields[-1]) % 12)
        yield beat, chord
        beat += float(length)
    yield beat, None


def _meter(changes: list[Change]) -> Meter:
    """The corpus states no metre; in its few waltzes chords last three or six beats."""
    lengths = np.diff([start for start, _ in changes])
    return Meter(3, 4) if np.isin(lengths, (3, 6)).mean() > 0.5 else Meter(4, 4)


def read(folder: Path) -> Iterator[LeadSheet]:
    for song in sorted(path.parent for path in folder.glob("*/melody.txt")):
        pitches, sixteenths = np.loadtxt(song / "melody.txt", ndmin=2).T
        ends = sixteenths.cumsum() / 4
        notes = np.column_stack([ends - sixteenths / 4, ends, pitches])[pitches * sixteenths > 0]
        changes = list(_changes((song / "finalized_chord.txt").read_text()))
        meter = _meter(changes)
        bars = [meter] * int(np.ceil(notes[-1, 1] / meter.beats))
        bpm = float((song / "tempo.txt").read_text())
        yield LeadSheet(song.name, f"pop909/{song.name}", bars, notes, changes, bpm)
