"""A corpus's `LeadSheet` as a `Song`, so that the band can be given it."""

import numpy as np

from sideman.music.bar import Note
from sideman.music.barring import bars_of
from sideman.music.song import Song
from sideman_training.corpora.sheet import LeadSheet


def song_of(sheet: LeadSheet) -> Song:
    """The sheet from its first note's bar or its pickup, with no repeats and an inferred key."""
    notes = [Note(on, off - on, int(pitch)) for on, off, pitch in sheet.notes.tolist()]
    first, lines = sheet.first_bar, sheet.bar_lines
    pickup = max(lines[first] - notes[0].beat, 0)
    bars = bars_of(sheet.bars, sheet.changes, notes)
    held = sheet.chords_at(np.array(lines[:-1]))
    bars = [
        bar._replace(chords=((0.0, chord), *(c for c in bar.chords if c[0] > 0)))
        for bar, chord in zip(bars, held, strict=True)
    ]
    if not pickup:
        return Song.from_bars(bars[first:], title=sheet.name, tempo=sheet.bpm)
    bar = bars[first - 1]
    start = bar.beats - pickup
    upbeat = bar._replace(
        chords=(
            (0.0, bar.chord_at(start)),
            *((at - start, c) for at, c in bar.chords if at > start),
        ),
        notes=tuple(note._replace(beat=note.beat - start) for note in bar.notes),
        length=pickup,
    )
    return Song.from_bars([upbeat, *bars[first:]], title=sheet.name, tempo=sheet.bpm)
