"""Playing with known beats, real and simulated, for the beat network."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sideman.pulse.follow import heard_beats
from sideman.pulse.tracker import GRID, place_number, tempo_number
from sideman_training import corpora
from sideman_training.corpora import scores
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.examples import variations
from sideman_training.loop import Example
from sideman_training.performances import Performance, groups_in, real_performances, simulated

CORPORA = ("pop909", "nottingham", "rock", "jazz", "hymns", "lieder")
_STEPS = 48
# How many excerpts of tunes, and the tempos to play at where the corpus has none of its own.
_TUNES = {
    "pop909": (22_000, None),
    "rock": (2500, None),
    "nottingham": (5000, (80, 150)),
    "hymns": (2000, (66, 130)),
    "lieder": (5000, (52, 140)),
}
_REAL = {"pop909 piano": 7000, "pop909 melody": 3000, "jazz": 2000}
_SCORES = 12_000


def example(performance: Performance) -> Example:
    times, places, heard = groups_in(performance)
    lengths, beats = np.diff(performance.beats), heard_beats(performance.meter)
    periods = np.interp(times, performance.beats[:-1], lengths)
    return {
        "heard": np.array(heard[:_STEPS], np.float32),
        "place": np.array(
            [place_number(at % (beats * GRID), beats) for at in places[:_STEPS]], int
        ),
        "tempo": np.array([tempo_number(period) for period in periods[:_STEPS]], int),
        "weight": np.ones(len(heard[:_STEPS]), np.float32),
    }


def _from_a_phrase(performance: Performance, random: np.random.Generator) -> Performance:
    """From its start or from after a long note, at a slightly other speed."""
    onsets = performance.notes[:, 0]
    entries = np.flatnonzero(np.diff(onsets, prepend=-99)[: max(len(onsets) - _STEPS, 1)] > 0.9)
    size = _STEPS + 1 if len(np.unique(onsets.round(1))) > 0.75 * len(onsets) else 3 * _STEPS
    notes = performance.notes[random.choice(entries) * (random.random() < 0.85) :][:size].copy()
    pace = np.exp(random.normal(0, 0.06))
    notes[:, :2] *= pace
    return performance._replace(notes=notes, beats=performance.beats * pace)


def _played(
    sheet: LeadSheet, tempos: tuple[int, int] | None, random: np.random.Generator
) -> Performance:
    bpm = np.exp(random.uniform(*np.log(tempos))) if tempos else sheet.bpm
    wander = random.choice([0, 0.03, 0.06, 0.1])
    return simulated(replace(sheet, bpm=bpm), random, wander, random.uniform(0.004, 0.022))


def _as_a_pianist(performance: Performance, random: np.random.Generator) -> Performance:
    """Each beat has a length of its own, and the notes on it may be louder."""
    beats, notes = performance.beats, performance.notes.copy()
    gaps = np.diff(beats) * np.exp(random.normal(0, random.uniform(0.01, 0.07), len(beats) - 1))
    moved = np.append(0, gaps.cumsum())
    on_beat = abs((np.interp(notes[:, 0], beats, range(len(beats))) + 0.5) % 1 - 0.5) < 0.08
    notes[:, 3] += random.uniform(0, 7) * on_beat + 0.4 * (notes[:, 2] - 60)
    notes[:, :2] = np.interp(notes[:, :2], beats, moved)
    return performance._replace(notes=notes, beats=moved)


def _performances(
    data: Path, split: str, share: float, random: np.random.Generator
) -> Iterator[Performance]:
    def some(count: int, among: int) -> np.ndarray:
        return random.integers(among, size=int(share * count))

    for name, sheets in corpora.load_split(data, _TUNES, split).items():
        count, tempos = _TUNES[name]
        sheets = [sheet for sheet in sheets if len(set(sheet.bars)) == 1]
        for at in some(count, len(sheets)):
            varied = (
                variations.embellished(sheets[at], random) if random.random() < 0.3 else sheets[at]
            )
            yield _played(varied, tempos, random)
    for source, count in _REAL.items():
        real = list(real_performances(data, source, split))
        yield from (real[at] for at in some(count, len(real)))
    songs = scores.songs_with_piano(data / corpora.CORPORA["lieder"].folder)
    full = [replace(s, notes=n) for s, n in songs if s.split == split and len(set(s.bars)) == 1]
    for at in some(_SCORES, len(full)):
        played = simulated(
            replace(full[at], bpm=np.exp(random.uniform(3.8, 5.2))), random, 0.07, 0.008
        )
        yield _as_a_pianist(played, random)


def examples(
    data: Path, split: str, share: float, random: np.random.Generator
) -> Iterator[Example]:
    for performance in _performances(data, split, share, random):
        if len((made := example(_from_a_phrase(performance, random)))["weight"]) > 8:
            yield made
