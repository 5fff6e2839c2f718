"""The ways in which a player departs from a lead sheet, for training on more than was written."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sideman.music.meter import Meter
from sideman_training.corpora.sheet import LeadSheet, top_line

# Bars of a sung tune, as onsets in beats.
_PLAIN_RHYTHMS = (
    *((0, 1, 2, 3), (0, 1, 2, 3), (0, 2), (0, 2), (0,), (0,), (0, 3), (0, 3), (0, 2, 3), (0, 1, 2)),
    *((0, 1, 3), (0, 1.5, 2, 3), (0, 0.5, 1.5, 2, 3), (1, 2, 3), (0, 0.75, 1, 1.75, 2), (0, 1.5)),
    *((0, 0.5, 1, 1.5, 2, 3), (0, 2, 2.5, 3, 3.5), (0.5, 1, 1.5, 2, 2.5, 3.5)),
)
# Pairs of old and new beats, for `rebarred`. Half a bar of 4/4 may make a bar of waltz, or a whole.
_AS_WALTZ = (((0, 0.5, 1, 2), (0, 1, 2, 3)), ((0, 2, 4), (0, 2, 3)))
_WALTZ_IN_FOUR = (((0, 1, 3), (0, 2, 4)), ((0, 2, 3), (0, 2, 4)))


def from_bar(sheet: LeadSheet, bar: int) -> LeadSheet:
    """The song as if it began at that bar."""
    start = sheet.bar_lines[bar]
    notes = sheet.notes[sheet.notes[:, 0] >= start] - np.array([start, start, 0])
    changes = [(at - start, chord) for at, chord in sheet.changes]
    return replace(sheet, bars=sheet.bars[bar:], notes=notes, changes=changes)


def opening(sheet: LeadSheet, bars: int) -> LeadSheet:
    """The song up to the end of the tune's first so many bars."""
    kept = sheet.bars[: sheet.first_bar + bars]
    end = sheet.bar_lines[len(kept)]
    notes = sheet.notes[sheet.notes[:, 0] < end]
    return replace(sheet, bars=kept, notes=np.minimum(notes, [end, end, 127]))


def transposed_from(sheet: LeadSheet, beat: float, semitones: int) -> LeadSheet:
    """The song with a sudden change of key."""
    notes = sheet.notes.copy()
    notes[notes[:, 0] >= beat, 2] += semitones
    changes = {beat: sheet.chords_at(np.array([beat]))[0]} | dict(sheet.changes)
    moved = [
        (at, chord.transposed(semitones) if chord and at >= beat else chord)
        for at, chord in sorted(changes.items())
    ]
    return replace(sheet, notes=notes, changes=moved)


def in_longer_notes(sheet: LeadSheet) -> LeadSheet:
    """Every value doubled, as when a tune in 2/4 is written in cut time."""
    bars = [
        doubled
        for bar in sheet.bars
        for doubled in ([Meter(4, 4)] if bar.beats == 2 else [bar, bar])
    ]
    changes = [(2 * at, chord) for at, chord in sheet.changes]
    return replace(sheet, bars=bars, notes=sheet.notes * np.array([2, 2, 1]), changes=changes)


def rebarred(sheet: LeadSheet, old: Sequence[float], new: Sequence[float], bar: Meter) -> LeadSheet:
    """The song in bars of another metre: beats `old` of each span move to beats `new`.

    The last of each is its span's length. The sheet's own bars must all be alike.
    """

    def moved(beats: np.ndarray) -> np.ndarray:
        spans, within = np.divmod(beats, old[-1])
        return spans * new[-1] + np.interp(within, old, new)

    starts = moved(np.array([at for at, _ in sheet.changes])).tolist()
    length = moved(np.array(len(sheet.grid)))
    return replace(
        sheet,
        bars=[bar] * int(np.ceil(length / bar.beats)),
        notes=np.column_stack([moved(sheet.notes[:, :2]), sheet.notes[:, 2]]),
        changes=[(at, chord) for at, (_, chord) in zip(starts, sheet.changes, strict=True)],
    )


def in_another_meter(sheet: LeadSheet, random: np.random.Generator) -> LeadSheet:
    """A tune in 4/4 as a waltz, or a waltz in 4/4. Any other comes back as it is."""
    meters, option = set(sheet.bars), int(random.integers(2))
    if meters == {Meter()} and (sheet.notes[:, 0] % 0.5 > 0.01).mean() < 0.15:
        old, new = _AS_WALTZ[option]
        return rebarred(sheet, old, new, Meter(3, 4))
    if meters == {Meter(3, 4)}:
        old, new = _WALTZ_IN_FOUR[option]
        return rebarred(sheet, old, new, Meter())
    return sheet


def misheard(sheet: LeadSheet, random: np.random.Generator) -> LeadSheet:
    """The song on a grid that a follower might find: the wrong bar line, tempo or metre."""
    bar, mistake = sheet.bars[len(sheet.bars) // 2], random.random()
    if mistake < 0.45:
        late = int(random.choice([bar.beats // 2, int(random.integers(1, max(bar.beats, 2)))]))
        return replace(
            sheet,
            bars=[*sheet.bars, bar],
            notes=sheet.notes + np.array([late, late, 0]),
            changes=[(at + late, chord) for at, chord in sheet.changes],
        )
    if mistake < 0.8:
        return rebarred(sheet, (0, 1), (0, 0.5 if sheet.bpm > 95 else 2), bar)
    return rebarred(sheet, (0, 1), (0, 1), Meter(3, 4) if bar.beats == 4 else Meter())


def as_plain_tune(solo: LeadSheet, random: np.random.Generator) -> LeadSheet:
    """A jazz solo thinned to the pace of a song: mostly its chord tones, in the nearest octave."""
    phrase = random.integers(len(_PLAIN_RHYTHMS), size=4)
    onsets: list[float] = []
    line = 0
    for number, bar in enumerate(solo.bars):
        rhythm = (
            phrase[number % 4] if random.random() < 0.7 else random.integers(len(_PLAIN_RHYTHMS))
        )
        onsets += [line + at for at in _PLAIN_RHYTHMS[rhythm] if at < bar.beats]
        line += bar.beats
    starts, ends = np.array(onsets), np.array([*onsets[1:], line])
    firsts, lasts = np.searchsorted(solo.notes[:, 0], [starts - 0.2, np.maximum(ends, starts + 2)])
    played = solo.notes[:, 2].astype(int).tolist()
    notes, pitch = [], 67
    for on, off, first, last, chord in zip(
        starts, ends, firsts, lasts, solo.chords_at(starts), strict=True
    ):
        options = played[first:last]
        if chord and random.random() < (0.85 if off - on > 1 else 0.6):
            options = [p for p in options if p % 12 in chord.notes] or list(chord.notes)
        if options:
            steps = [(option - pitch + 6) % 12 - 6 for option in options[:3]]
            pitch += min(steps, key=lambda step: abs(step) + 3 * (step == 0))
            pitch += 12 * ((pitch < 57) - (pitch > 79))
            notes.append((on, off, pitch))
    return replace(solo, notes=top_line(notes))


def embellished(sheet: LeadSheet, random: np.random.Generator) -> LeadSheet:
    """Some notes left out, split, bent or moved, so that no song is learnt by heart."""
    notes = sheet.notes.copy()
    on, off, pitch = notes.T
    dropped, split, bent, moved = random.random((4, len(notes))) < random.uniform(0, 0.25, (4, 1))
    weak = (on % 1 != 0) & (off - on <= 0.5)
    # Any of the song's nearby pitches will do for a passing note.
    near = pitch[(np.arange(len(notes)) + random.integers(-6, 7, len(notes))) % len(notes)]
    pitch[bent & weak] = near[bent & weak]
    if not sheet.bars[0].compound:
        # A syncopated note goes to its beat, and a plain one ahead of it.
        late = moved & (on % 1 >= 0.5) & (off > np.ceil(on) + 0.2)
        early = moved & (on % 1 == 0) & (on > 0) & (off - on >= 1) & (random.random() < 0.3)
        on[late], on[early] = np.ceil(on[late]), on[early] - 0.5
    tails = np.column_stack([off - (1 / 3 if sheet.bars[0].compound else 0.5), off, near])
    tails = tails[split & (off - on >= 1)]
    off[:-1] = np.where((dropped & weak)[1:], off[1:], off[:-1])
    kept = notes[~(dropped & weak) | (np.arange(len(notes)) == 0)]
    return replace(sheet, notes=top_line([*kept.tolist(), *tails.tolist()]))


def maybe_swung(
    beats: np.ndarray, onsets: np.ndarray, meter: Meter, least: float, random: np.random.Generator
) -> np.ndarray:
    """Now and then, a tune in eighths has its off-beats moved to `least` of the beat or later."""
    if not meter.compound and (onsets % 0.5 > 0.01).mean() < 0.1 and random.random() < 0.15:
        return beats // 1 + np.interp(beats % 1, [0, 0.5, 1], [0, random.uniform(least, 0.7), 1])
    return beats


def performed(sheet: LeadSheet, random: np.random.Generator) -> np.ndarray:
    """The notes with a player's swing, touch and timing error."""
    notes = sheet.notes.copy()
    on, off = notes[:, 0], notes[:, 1]
    notes[:, :2] = maybe_swung(notes[:, :2], on, sheet.bars[0], 0.58, random)
    touch = random.random()
    if touch < 0.15:  # legato, or the pedal, covers short rests
        off[:-1] = np.minimum(on[1:], off[:-1] + 2)
    elif touch < 0.5:
        off -= (off - on) * random.uniform(0, random.uniform(0.1, 0.6), len(notes))
    beats_a_second = np.clip(sheet.bpm * random.uniform(0.8, 1.3), 60, 180) / 60
    notes[:, :2] += random.normal(0, random.uniform(0, 0.025) * beats_a_second, (len(notes), 1))
    return notes[on.argsort()]
