"""A song's written notes as the arrays that the score follower reads.

A *line* is one way to play a song: its tune alone, or its whole score. A coda that only the last
chorus reaches has lines of its own. A set of pitch classes is a mask, with a bit for each.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sideman.music.bar import Note
from sideman.music.chords import Chord
from sideman.music.chorus import Chorus
from sideman.music.song import Song

# The notes that start together. `beat` is from the first bar line, and a pickup lies at the end.
EVENT = np.dtype([("beat", "f4"), ("notes", "u2"), ("top", "u1"), ("entry", "u1")])
BEAT = np.dtype([("chord", "u2"), ("count", "u2")])  # the count in the bar is from 0
LINE = np.dtype(
    [
        ("song", "i4"),
        ("first_event", "i4"),
        ("events", "i4"),
        ("first_beat", "i4"),
        ("beats", "i4"),
        ("period", "f4"),  # seconds in a beat at the written tempo, or 0
        ("whole", "u2"),  # 1 if it holds the accompaniment too
        ("coda", "u2"),  # 1 if its beats are those of the last chorus
    ]
)
# How likely a player is to begin at an event: its `entry`.
ANYWHERE, BAR, PHRASE, SECTION, OPENING = range(5)

FEWEST_EVENTS = 4
SIMULTANEOUS = 0.02  # beats
_PHRASE_BARS = 4
_UPBEAT = 1.6  # beats before a phrase in which its first note may lie


class Line(NamedTuple):
    events: np.ndarray  # of EVENT, by beat
    beats: np.ndarray  # of BEAT
    whole: bool
    coda: bool


def mask_of(pitches: Iterable[int]) -> int:
    return sum({1 << pitch % 12 for pitch in pitches})


def chord_mask(chord: Chord | None) -> int:
    return mask_of((*chord.notes, chord.bass)) if chord else 0


def lines_of(song: Song) -> Iterator[Line]:
    """Each way in which the song's notes can be followed. There is none if it has only chords."""
    passes = [(song.chorus, 0.0)]
    if (last := song.last_chorus) is not song.chorus:
        pairs = zip(song.chorus.places, last.places, strict=False)
        shared = sum(first.written == second.written for first, second in pairs)
        passes.append((last, last.bar_lines[shared]))
    for chorus, start in passes:
        coda = chorus is not song.chorus
        voices = [(False, chorus.melody)]
        if chorus.accompaniment:
            voices.append((True, chorus.melody + chorus.accompaniment))
        for whole, notes in voices:
            kept = [note for note in notes if note.beat >= start] if coda else notes
            if kept and len(events := _events(kept, chorus, coda=coda)) >= FEWEST_EVENTS:
                yield Line(events, _beats(chorus), whole, coda)


def _beats(chorus: Chorus) -> np.ndarray:
    beats = np.zeros(chorus.bar_lines[-1], BEAT)
    lines = np.array(chorus.bar_lines)
    beats["count"] = np.arange(len(beats)) - lines[:-1].repeat(np.diff(lines))
    starts = [start for start, _ in chorus.chords]
    masks = np.array([0, *(chord_mask(chord) for _, chord in chorus.chords)])
    beats["chord"] = masks[np.searchsorted(starts, np.arange(len(beats)) + 0.4)]
    return beats


def _events(notes: Sequence[Note], chorus: Chorus, *, coda: bool) -> np.ndarray:
    length = chorus.bar_lines[-1]
    written = np.array([note.beat for note in notes])
    order = np.argsort(written % length, kind="stable")
    starts, pitches = written[order] % length, np.array([note.pitch for note in notes])[order]
    firsts = np.flatnonzero(np.diff(starts, prepend=-1) > SIMULTANEOUS)
    events = np.zeros(len(firsts), EVENT)
    events["beat"] = starts[firsts]
    events["notes"] = np.bitwise_or.reduceat(1 << pitches % 12, firsts)
    events["top"] = np.maximum.reduceat(pitches, firsts).clip(0, 127)

    lines = np.array(chorus.bar_lines[:-1])
    sections = lines[[section.start for section in chorus.sections]]
    for entry, beats, upbeat in (
        (BAR, lines, 0.0),
        (PHRASE, lines[::_PHRASE_BARS], _UPBEAT),
        (SECTION, sections, _UPBEAT),
    ):
        earliest = np.searchsorted(events["beat"], beats - upbeat - SIMULTANEOUS)
        latest = np.searchsorted(events["beat"], beats - SIMULTANEOUS)
        for back in range(4):
            events["entry"][np.maximum(latest - back, earliest) % len(events)] = entry
    if not coda:
        opening = np.searchsorted(events["beat"], written.min() % length - SIMULTANEOUS)
        events["entry"][[opening % len(events), (opening + 1) % len(events)]] = OPENING
    return events
