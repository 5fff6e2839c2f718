"""The beat tracker's tables, counted from scores and from real playing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from sideman.music.meter import Meter
from sideman.pulse.accents import stresses
from sideman.pulse.follow import heard_beats, table_number
from sideman.pulse.tracker import (
    GRID,
    LONGEST_STEP,
    MOST_BEATS,
    SLOW,
    STRENGTHS,
    Rhythm,
    place_number,
    step_number,
)
from sideman_training import corpora
from sideman_training.corpora import scores
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.performances import groups_in, real_performances
from sideman_training.progressions.sequences import normalised

CORPORA = ("pop909", "nottingham", "rock", "jazz", "hymns", "lieder", "groove")
_STEPS = LONGEST_STEP + 1
_BACK_OFF = 30.0  # pseudo-counts that pull a rare place in the bar towards its place in the beat


class _Line(NamedTuple):
    meter: Meter
    places: np.ndarray  # of each onset, in twelfths of a beat from a bar line
    weight: float
    bpm: float


def _written(sheet: LeadSheet, weight: float) -> Iterator[_Line]:
    if len(set(sheet.bars)) == 1:
        yield _Line(
            sheet.bars[0],
            np.unique(np.rint(sheet.notes[:, 0] * GRID).astype(int)),
            weight,
            sheet.bpm,
        )


def _step_tables(lines: Sequence[_Line], *, fast: bool) -> tuple[np.ndarray, np.ndarray]:
    counts = np.zeros((2 * MOST_BEATS, MOST_BEATS * GRID, _STEPS))
    pairs = np.zeros((_STEPS, _STEPS))
    for meter, places, importance, bpm in lines:
        fastness = 1 / (1 + (60 / SLOW / bpm) ** 8)
        weight = importance * (fastness if fast else 1 - fastness)
        steps = [step_number(step) for step in np.diff(places)]
        np.add.at(
            counts[table_number(meter)], (places[:-1] % (heard_beats(meter) * GRID), steps), weight
        )
        np.add.at(pairs, (steps[:-1], steps[1:]), weight)
    # Whatever the corpora lack, any run of sixteenths, triplets or sextuplets stays possible.
    lands = (np.arange(GRID)[:, None] + np.arange(_STEPS)) % GRID
    unheard = np.where(lands % 3 == 0, 1.0, np.where(lands % 2 == 0, 0.3, 0.01)) * np.exp(
        -np.arange(_STEPS) / 16
    )
    unheard[:, 0] = 0
    tables = []
    for family in (counts[:MOST_BEATS], counts[MOST_BEATS:]):
        in_beat = family.reshape(-1, GRID, _STEPS).sum(0) + unheard
        in_beat = 0.98 * normalised(in_beat) + 0.02 * normalised(unheard)
        tables.append(
            0.8 * normalised(family + _BACK_OFF * np.tile(in_beat, (MOST_BEATS, 1)))
            + 0.2 * np.tile(in_beat, (MOST_BEATS, 1))
        )
    expected = pairs.sum(1, keepdims=True) * normalised(pairs.sum(0))
    return np.concatenate(tables), np.sqrt((pairs + 20) / (expected + 20))


def _accent_table(strengths: np.ndarray, features: np.ndarray) -> np.ndarray:
    """With the classes balanced, the regression's logits are log likelihood ratios."""
    model = LogisticRegression(class_weight="balanced", fit_intercept=False).fit(
        features, strengths
    )
    assert len(model.coef_) == STRENGTHS.max() + 1
    return model.coef_ - model.coef_.mean(0)


def fit(data: Path) -> Rhythm:
    """Tables for a tune alone, and for two hands."""
    written = []
    for sheets in corpora.load_split(
        data, ("pop909", "nottingham", "rock", "hymns", "lieder"), "train"
    ).values():
        weight = 30_000 / sum(len(sheet.notes) for sheet in sheets)
        written += [line for sheet in sheets for line in _written(sheet, weight)]
    scored = [
        line._replace(bpm=bpm)  # the scores give no tempo, so they count as both slow and fast
        for sheet, notes in scores.songs_with_piano(data / corpora.CORPORA["lieder"].folder)
        if sheet.split == "train"
        for line in _written(replace(sheet, notes=notes), 1.0)
        for bpm in (60, 120)
    ]
    textures = []
    for lines, sources in (
        (list(written), {"pop909 melody": 0.3, "jazz": 0.03}),
        (written + scored, {"pop909 piano": 0.4, "groove": 0.2}),
    ):
        strengths, features = [], list[list[float]]()
        for source, weight in sources.items():
            for performance in real_performances(data, source, "train"):
                _, places, heard = groups_in(performance)
                bpm = 60 / np.median(np.diff(performance.beats))
                lines.append(_Line(performance.meter, np.unique(places), weight, bpm))
                if source != "groove":  # a drum's number is no pitch
                    bar = heard_beats(performance.meter)
                    strengths += [STRENGTHS[place_number(at % (bar * GRID), bar)] for at in places]
                    features += map(stresses, heard)
        (slow, slow_pairs), (fast, fast_pairs) = (
            _step_tables(lines, fast=each) for each in (False, True)
        )
        accents = _accent_table(np.array(strengths), np.array(features))
        textures.append((np.stack([slow, fast], 1), np.sqrt(slow_pairs * fast_pairs), accents))
    return Rhythm(*(np.array(each) for each in zip(*textures, strict=True)))
