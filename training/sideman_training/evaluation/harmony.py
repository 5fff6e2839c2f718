"""`sideman evaluate harmony`: melody and hands to chords, through the engine."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sideman.harmony.choice import ChoiceWeights
from sideman.models.store import Models
from sideman_training import corpora
from sideman_training.corpora import arrangements
from sideman_training.corpora.sheet import LeadSheet, chords_at
from sideman_training.evaluation import baselines, pictures
from sideman_training.evaluation.chord_scores import (
    Heard,
    Sample,
    Scored,
    chords_in,
    mir_eval_triads,
    same_triad,
    score,
    sounding_at,
    summary,
)
from sideman_training.evaluation.play import BASS_ONLY, click, play, play_to_click
from sideman_training.evaluation.table import print_table
from sideman_training.examples import variations
from sideman_training.performances import simulated

Method = Callable[[LeadSheet, np.ndarray], list[Heard]]
_TRITONE = 6


def through_engine(
    sheets: Sequence[LeadSheet], models: Models, weights: ChoiceWeights | None = None
) -> list[Scored]:
    """Each tune played to a click into the engine, and scored."""
    scored = []
    for seed, sheet in enumerate(sheets):
        performance = simulated(sheet, np.random.default_rng(seed))
        events = play_to_click(sheet, performance, models, weights=weights)
        scored.append(score(sheet, performance.beats, chords_in(events)))
    return scored


def by_method(sheets: Sequence[LeadSheet], method: Method) -> list[Scored]:
    """Each tune harmonised by a baseline, and scored."""
    clicks = [np.arange(len(sheet.grid)) * 60 / sheet.bpm for sheet in sheets]
    return [
        score(sheet, beats, method(sheet, beats))
        for sheet, beats in zip(sheets, clicks, strict=True)
    ]


def _after_a_jump(sheets: Sequence[LeadSheet], models: Models) -> dict[str, float]:
    """Bars 7 and 8 of each tune, with and without a leap of a tritone at bar 5."""
    figures = {}
    for name, semitones in (("after a tritone", _TRITONE), ("without it", 0)):
        openings = [
            variations.opening(sheet, 8)
            for sheet in sheets
            if len(sheet.bars) >= sheet.first_bar + 8
        ]
        moved = [
            variations.transposed_from(s, s.bar_lines[s.first_bar + 4], semitones) for s in openings
        ]
        samples = [
            sample
            for sheet, scored in zip(moved, through_engine(moved, models), strict=True)
            for sample in scored.samples
            if sample.position >= sheet.bar_lines[sheet.first_bar + 6]
        ]
        figures[name] = same_triad(samples)
    return figures


def _repeats(sheets: Sequence[LeadSheet], songs: Sequence[Scored]) -> dict[str, float]:
    """Four-bar phrases that come back note for note: their first time, and their second."""
    first: list[Sample] = []
    second: list[Sample] = []
    for sheet, song in zip(sheets, songs, strict=True):
        phrases = defaultdict(list)
        lines = sheet.bar_lines[sheet.first_bar :: 4]
        for start, end in pairwise(lines):
            samples = [sample for sample in song.samples if start <= sample.position < end]
            phrases[tuple((round(s.position - start, 2), s.pitch) for s in samples)].append(samples)
        for times in phrases.values():
            if len(times) > 1:
                first += times[0]
                second += times[1]
    return (
        {"phrase, first time": same_triad(first), "second time": same_triad(second)}
        if first
        else {}
    )


def piano_mode(data: Path, split: str, models: Models) -> dict[str, float]:
    """Same triad on every sixteenth that has a chord, from the piano track alone."""
    matches = []
    for song in arrangements.read(data, split):
        events = play(
            song.messages(["PIANO"]), click(song.beats), models, replace(BASS_ONLY, mode="piano")
        )
        beats = [time for time, _ in song.beats]
        times = np.interp(np.arange(0, len(beats) - 1, 0.25), range(len(beats)), beats)
        references = chords_at(song.changes, times + 1e-3)
        for reference, heard in zip(references, sounding_at(times, chords_in(events)), strict=True):
            if reference:
                matches.append(heard is not None and heard.triad == reference.triad)
    return {"same triad": float(np.mean(matches))}


def _report_corpus(
    name: str, sheets: Sequence[LeadSheet], models: Models
) -> tuple[list[Scored], dict[str, float]]:
    songs = through_engine(sheets, models)
    rows: Mapping[str, list[Scored]] = {
        "Sideman": songs,
        "first 16 bars": through_engine(
            [variations.opening(sheet, 16) for sheet in sheets], models
        ),
        "before the note on the beat": through_engine(
            sheets, models, ChoiceWeights(corrects=False)
        ),
        "without the HSMM": through_engine(sheets, models, ChoiceWeights(progression=0.0)),
        "rule": by_method(sheets, baselines.by_rule),
        "best constant triad": by_method(sheets, baselines.constant),
        "written chords": by_method(sheets, baselines.written),
    }
    figures = {
        row: summary(scored) | {"mir_eval": mir_eval_triads(scored)} for row, scored in rows.items()
    }
    print_table(f"{name}, {len(sheets)} songs", figures)
    return songs, _after_a_jump(sheets, models) | _repeats(sheets, songs)


def report(data: Path, split: str, names: Sequence[str], models: Models, out: Path) -> None:
    scored, memory = {}, {}
    for name, sheets in corpora.load_split(data, names, split).items():
        if sheets:
            scored[name], memory[name] = _report_corpus(name, sheets, models)
    print_table("same triad", memory)
    if "pop909" in names:
        print_table("--mode piano", {"pop909": piano_mode(data, split, models)})
    print(f"drew {pictures.chord_distributions(scored, out)}")
