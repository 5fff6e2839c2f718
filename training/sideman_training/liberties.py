"""A known song as someone might really play it: in another key, with slips and liberties."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sideman.music.midi import TimedMessage
from sideman_training.corpora.arrangements import note_messages
from sideman_training.corpora.sheet import Change, LeadSheet
from sideman_training.performances import Performance, simulated
from sideman_training.two_hands import two_handed

WRONG = MISSED = 0.04  # shares of the notes
_ORNAMENTED, _ANTICIPATED = 0.1, 0.15  # shares of the long notes, and of those on a beat
_GRACE = 0.07  # seconds


class Liberties(NamedTuple):
    """How a take is played. `drift` and `error` are as `wander` and `error` in `simulated`."""

    hands: str = "tune"  # tune, both or left
    drift: float = 0.06
    error: float = 0.015
    free: bool = False  # with swing, ornaments and anticipated notes
    jumps: bool = False  # from the ninth bar, with eight bars left out later


class Take(NamedTuple):
    """One simulated performance of a known song. `transpose` is in semitones."""

    sheet: LeadSheet  # as it was meant, in the key and the order in which it was played
    performance: Performance
    messages: list[TimedMessage]
    transpose: int


def take_of(sheet: LeadSheet, liberties: Liberties, bars: int, random: np.random.Generator) -> Take:
    """So many bars of the song in a random key and octave, going round again if it is shorter."""
    transpose = int(random.integers(-5, 7))
    song = range(sheet.first_bar, len(sheet.bars))
    steps = np.arange(bars)
    if liberties.jumps:
        steps += np.where(steps < bars // 2, 8, 16)
    order = [song[step % len(song)] for step in steps]
    sheet = _in_order(sheet, order if liberties.jumps else [*range(song.start), *order])
    sheet = _transposed(sheet, transpose + 12 * int(random.integers(-1, 2) > 0))
    played = _freely(sheet, random) if liberties.free else sheet
    pedal: Sequence[TimedMessage] = ()
    if liberties.hands == "tune":
        performance = simulated(played, random, liberties.drift, liberties.error)
    else:
        both = two_handed(played, random, liberties.drift, liberties.error)
        performance, pedal = both.performance, both.pedal
        if liberties.hands == "left":
            performance = performance._replace(notes=performance.notes[both.left])
    notes = _with_slips(performance.notes, random)
    notes = _with_ornaments(notes, random) if liberties.free else notes
    return Take(sheet, performance._replace(notes=notes), note_messages(notes, pedal), transpose)


def _in_order(sheet: LeadSheet, bars: Sequence[int]) -> LeadSheet:
    """The sheet with just those bars, one after another."""
    notes, changes, start = [], list[Change](), 0
    for bar in bars:
        first, end = sheet.bar_lines[bar : bar + 2]
        inside = (sheet.notes[:, 0] >= first) & (sheet.notes[:, 0] < end)
        notes.append(sheet.notes[inside] + np.array([start - first, start - first, 0]))
        changes.append((start, sheet.chords_at(np.array([first]))[0]))
        changes += [(at - first + start, chord) for at, chord in sheet.changes if first < at < end]
        start += end - first
    rows = np.vstack(notes)
    rows[:, 1] = np.minimum(rows[:, 1], np.append(rows[1:, 0], start))
    return replace(sheet, bars=[sheet.bars[bar] for bar in bars], notes=rows, changes=changes)


def _transposed(sheet: LeadSheet, semitones: int) -> LeadSheet:
    changes = [(at, chord and chord.transposed(semitones)) for at, chord in sheet.changes]
    return replace(sheet, notes=sheet.notes + np.array([0, 0, semitones]), changes=changes)


def _freely(sheet: LeadSheet, random: np.random.Generator) -> LeadSheet:
    """With some notes half a beat early, and with swing."""
    notes = sheet.notes.copy()
    room = (np.diff(notes[:, 0], prepend=np.inf) >= 1) & (notes[:, 0] % 1 == 0)
    notes[room & (random.random(len(notes)) < _ANTICIPATED), 0] -= 0.5
    notes[:-1, 1] = np.minimum(notes[:-1, 1], notes[1:, 0])
    beats, parts = np.divmod(notes[:, :2], 1)
    notes[:, :2] = beats + np.interp(parts, [0, 0.5, 1], [0, random.uniform(0.56, 0.68), 1])
    return replace(sheet, notes=notes)


def _with_slips(notes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    notes, luck = notes.copy(), random.random(len(notes))
    notes[:, 2] += (luck < WRONG) * random.choice([-2, -1, 1, 2], len(notes))
    return notes[luck < 1 - MISSED]


def _with_ornaments(notes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With a grace note before some long notes, or a mordent on them."""
    added = []
    for on, off, pitch, velocity in notes[1:].tolist():
        if off - on > 4 * _GRACE and random.random() < _ORNAMENTED:
            steps = [(-1, -1)] if random.random() < 0.5 else [(1, 2), (2, 0)]
            added += [
                (on + at * _GRACE, on + (at + 0.9) * _GRACE, pitch + up, velocity)
                for at, up in steps
            ]
    notes = np.vstack([notes, np.reshape(added, (-1, 4))])
    return notes[notes[:, 0].argsort()]
