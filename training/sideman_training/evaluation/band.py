"""`sideman evaluate band`: what the players play, against real parts where there are any."""

import tempfile
import wave
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from sideman.band.style import bundled_names, load_style
from sideman.band.voices import RANGES, parallel_perfect
from sideman.events import Event
from sideman.model_store import Models
from sideman.music import midi
from sideman.runtime import Step
from sideman.service.synth import Synth
from sideman.settings import Settings
from sideman_training import corpora, variations, voices_network
from sideman_training.corpora import arrangements, scores
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.evaluation.chord_scores import LATE, chords_in, sounding_at
from sideman_training.evaluation.play import click, of_type, play, play_to_click, times_of
from sideman_training.evaluation.table import print_table
from sideman_training.performances import simulated

_SONGS = 40


def _settings(style: str) -> Settings:
    return Settings(clock="file", style=load_style(style))


def struck(events: Sequence[Event]) -> np.ndarray:
    """Rows of (time, channel, pitch, velocity)."""
    ons = [event for event in of_type(events, "midi") if midi.is_note_on(event["bytes"])]
    return np.array(
        [(event["time"], event["bytes"][0] & 0x0F, *event["bytes"][1:]) for event in ons]
    )


def _bars(
    notes: np.ndarray, beats: np.ndarray, first: int, size: int
) -> list[frozenset[tuple[int, ...]]]:
    """Each bar as a set of (sixteenth, further columns). The first column of `notes` is time."""
    steps = np.rint(4 * (np.interp(notes[:, 0], beats, range(len(beats))) - first)).astype(int)
    rows = np.column_stack([steps % (4 * size), notes[:, 1:]]).astype(int)
    return [
        frozenset(map(tuple, rows[steps // (4 * size) == bar].tolist()))
        for bar in range(steps.max() // (4 * size))
    ]


def _default_style(sheets: Sequence[LeadSheet], models: Models) -> dict[str, dict[str, float]]:
    rows: list[tuple[Any, ...]] = []
    for seed, sheet in enumerate(sheets):
        take = simulated(sheet, np.random.default_rng(seed))
        events = play_to_click(sheet, take, models, _settings("pop"))
        notes = struck(events)
        pitched = notes[notes[:, 1] != midi.DRUM_CHANNEL]
        chords = sounding_at(pitched[:, 0] - LATE, chords_in(events))
        inside = np.mean(
            [
                c is not None and p % 12 in c.notes
                for p, c in zip(pitched[:, 2], chords, strict=True)
            ]
        )
        bars = _bars(
            pitched[:, :2], take.beats, sheet.bar_lines[sheet.first_bar], sheet.bars[0].beats
        )[:32]
        take.notes[:, 3] = 105
        loud = struck(play_to_click(sheet, take, models, _settings("pop")))
        take.notes[:, 3] = 45
        soft = struck(play_to_click(sheet, take, models, _settings("pop")))
        rows.append(
            (inside, len(set(bars)), loud[:, 3].mean() - soft[:, 3].mean(), len(loud) / len(soft))
        )
    names = (
        "notes in the chord",
        "rhythms in 32 bars",
        "velocity, 105 against 45",
        "notes, 105 over 45",
    )
    return {
        "mean": dict(zip(names, np.mean(rows, 0), strict=True)),
        "least": dict(zip(names, np.min(rows, 0), strict=True)),
    }


def _piano(data: Path, split: str, models: Models) -> dict[str, dict[str, float]]:
    """The learned pianist hears each song's melody, played at a middling velocity."""
    figures: dict[str, list[tuple[float, ...]]] = {"learned": [], "real": []}
    for song in islice(
        (each for each in arrangements.read(data, split) if each.beats[0][1].meter.beats == 4),
        _SONGS,
    ):
        melody = song.tracks["MELODY"] * np.array([1, 1, 1, 0]) + np.array([0, 0, 0, 80])
        events = play(
            arrangements.note_messages(melody), click(song.beats), models, _settings("piano")
        )
        beats = np.array([time for time, _ in song.beats])
        first = next(
            at
            for at, (time, place) in enumerate(song.beats)
            if place.beat == 1 and time >= melody[0, 0]
        )
        for name, notes in (
            ("learned", struck(events)[:, [0, 2]]),
            ("real", song.tracks["PIANO"][:, [0, 2]]),
        ):
            notes = notes[(notes[:, 0] >= beats[first]) & (notes[:, 0] <= melody[-1, 0])]
            bars = _bars(notes, beats, first, 4)
            rhythms = {frozenset(step for step, _ in bar) for bar in bars}
            spread = np.ptp(np.percentile(notes[:, 1], [5, 95]))
            figures[name].append(
                (
                    len(notes) / len(bars),
                    spread,
                    len(set(bars)) / len(bars),
                    len(rhythms) / len(bars),
                )
            )
    names = ("notes a bar", "range, 5-95%", "distinct bars", "distinct rhythms")
    return {name: dict(zip(names, np.mean(rows, 0), strict=True)) for name, rows in figures.items()}


def _parallels(pieces: Sequence[np.ndarray]) -> float:
    """For each 100 changes of chord, over all pairs of voices."""
    moves = [
        (old, new)
        for steps in pieces
        for old, new in pairwise(steps.tolist())
        if old != new and min(old + new) > 0
    ]
    pairs = list(combinations(range(4), 2))
    found = sum(
        parallel_perfect((old[a], old[b]), (new[a], new[b])) for old, new in moves for a, b in pairs
    )
    return 100 * found / len(moves)


def _sung(steps: np.ndarray, models: Models) -> np.ndarray:
    """The band's three voices beneath a chorale's soprano, sampled each sixteenth."""
    sheet = scores.chorale_sheet("", steps)
    take = simulated(sheet, np.random.default_rng(0))
    events = of_type(play_to_click(sheet, take, models, _settings("chorale")), "midi")
    positions = np.arange(sheet.notes[0, 0], sheet.notes[-1, 1], 0.25)
    done = np.searchsorted(
        times_of(events), np.interp(positions + 0.1, range(len(take.beats)), take.beats)
    )
    sounding, rows = set[int](), []
    for position, (start, end) in zip(positions, pairwise([0, *done]), strict=True):
        for event in events[start:end]:
            if event["bytes"][0] < midi.CONTROL:
                sounding ^= {event["bytes"][1]}
        soprano = sheet.notes[np.searchsorted(sheet.notes[:, 0], position + 0.01) - 1, 2]
        rows += [[soprano, *sorted(sounding, reverse=True)]] if len(sounding) == 3 else []
    return np.array(rows, int)


def _log_likelihood(pieces: Sequence[np.ndarray], models: Models) -> float:
    """Nats for each voice token, from the shipped graph."""
    losses = []
    for piece in map(voices_network.example, pieces):
        step = Step(models.session("voices"))
        for before, now, place in zip(piece["before"], piece["now"], piece["place"], strict=True):
            step.arrays["before"][:], step.arrays["now"][:], step.arrays["place"][:] = (
                before,
                now,
                place,
            )
            step.run()
            logits = step.arrays["logits"]
            losses.append(np.logaddexp.reduce(logits, 1) - logits[range(4), now])
    return float(np.mean(losses))


def _voices(data: Path, split: str, models: Models) -> dict[str, dict[str, float]]:
    chorales = scores.chorale_voices(data / corpora.CORPORA["chorales"].folder)[
        "test" if split == "test" else "valid"
    ]
    rows = {}
    for name, pieces in (
        ("Sideman", [_sung(steps, models) for steps in chorales]),
        ("Bach", chorales),
    ):
        steps = np.vstack(pieces)
        singable = [
            (low <= steps[:, voice]) & (steps[:, voice] <= high)
            for voice, (low, high) in RANGES.items()
        ]
        rows[name] = {
            "parallels in 100 moves": _parallels(pieces),
            "in range": float(np.mean(singable)),
        }
    rows["Sideman"]["NLL a token"] = _log_likelihood(chorales, models)
    return rows


def _loudness(messages: Sequence[midi.TimedMessage]) -> tuple[float, float]:
    """Peak and RMS, in decibels below full scale."""
    with tempfile.TemporaryDirectory() as folder, closing(Synth()) as synth:
        synth.write_wav(path := Path(folder, "take.wav"), messages, messages[-1][0])
        with wave.open(str(path)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
    return 20 * np.log10(np.abs(samples).max()), 10 * np.log10(np.mean(samples**2))


def _levels(sheet: LeadSheet, style: str, models: Models) -> dict[str, float]:
    """Loud playing, so that every part is in. A part's level is given against the player's."""
    take = simulated(replace(sheet, bpm=load_style(style).bpm), np.random.default_rng(0))
    take.notes[:, 3] = 110
    events = of_type(play_to_click(sheet, take, models, _settings(style)), "midi")
    player = arrangements.note_messages(take.notes)
    mix = sorted(
        [*player, *((event["time"], event["bytes"]) for event in events)],
        key=lambda timed: timed[0],
    )
    row, reference = dict(zip(("peak", "RMS"), _loudness(mix), strict=True)), _loudness(player)[1]
    for number, part in enumerate(load_style(style).parts, 1):
        alone = [(event["time"], event["bytes"]) for event in events if event["part"] == part.name]
        row[f"part {number}"] = _loudness(alone)[1] - reference
    return row


def report(data: Path, split: str, models: Models) -> None:
    songs = corpora.load_split(data, ["pop909"], split)["pop909"]
    print_table(
        "pop", _default_style([variations.opening(sheet, 33) for sheet in songs[:_SONGS]], models)
    )
    print_table("piano", _piano(data, split, models))
    print_table("chorale", _voices(data, split, models))
    print_table(
        "dB",
        {
            style: _levels(variations.opening(songs[0], 8), style, models)
            for style in bundled_names()
        },
    )
