"""`sideman evaluate songs`: following a known song, and recognising one, in the real engine."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import mir_eval
import numpy as np

from sideman.engine.session import Session
from sideman.errors import SidemanError
from sideman.formats.songs import read_song
from sideman.models.store import Models
from sideman.music.song import Song
from sideman.protocol.events import BeatEvent, Event, SongEvent
from sideman.protocol.settings import Settings
from sideman.songs.index import Repertoire
from sideman_training import corpora
from sideman_training.corpora.arrangements import note_messages
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.evaluation import cold_start
from sideman_training.evaluation.chord_scores import chords_in, same_triad, score
from sideman_training.evaluation.play import click, of_type, times_of
from sideman_training.evaluation.table import means, print_table
from sideman_training.liberties import Liberties, Take, take_of
from sideman_training.performances import Performance, real_performances
from sideman_training.sheet_song import song_of

PARTS = ("melody", "chords", "library", "pianists")
SONGS, BARS, LIBRARY = 60, 32, 200
WAYS_OF_PLAYING = {
    "one hand": Liberties(),
    "two hands": Liberties(hands="both"),
    "swing, ornaments, anticipations": Liberties(free=True),
    "twice the rubato and error": Liberties(drift=0.12, error=0.03),
    "from bar 9, and a cut": Liberties(jumps=True),
}
_CORPORA = ("standards", "nottingham", "pop909", "hymns")
_TEMPOS = (90, 150)
_BARS_TO_LISTEN, _BARS_TO_NAME = 2, 4
_RUBATO_WINDOW = 0.1  # seconds


def known_song(sheet: LeadSheet, *, melody: bool = True) -> Song:
    """The sheet as a song that gives no tempo away."""
    song = replace(song_of(sheet), tempo=None)
    bare = tuple(bar._replace(notes=()) for bar in song.written)
    return song if melody else replace(song, written=bare)


def sheets_of(data: Path, split: str, count: int) -> list[LeadSheet]:
    """Tunes of 16 bars or more, taken from each corpus in turn, at the tempos to be played."""
    random, ranked, names = np.random.default_rng(0), [], set()
    for corpus, sheets in corpora.load_split(data, _CORPORA, split).items():
        for rank, sheet in enumerate(sheets):
            long_enough = len(sheet.bars) - sheet.first_bar >= 16
            if long_enough and len(set(sheet.bars)) == 1 and sheet.tune not in names:
                names.add(sheet.tune)
                bpm = random.uniform(*_TEMPOS) / (1.5 if sheet.bars[0].compound else 1)
                ranked.append((rank, sheet if corpus == "pop909" else replace(sheet, bpm=bpm)))
    return [sheet for _, sheet in sorted(ranked, key=lambda pair: pair[0])][:count]


def _played(
    take: Take, models: Models, library: Repertoire | None, **options: object
) -> list[Event]:
    """The events for a take. Chords and beats do not depend on who plays them, so nobody does."""
    timeline = None
    if options.get("clock") == "file":
        timeline = click(
            list(zip(take.performance.beats.tolist(), take.sheet.places(), strict=True))
        )
    settings = Settings.of(options).without_band()
    session = Session(settings, models=models, timeline=timeline, library=library)
    return list(session.play_through(take.messages))


def _figures(take: Take, events: Sequence[Event], bars_to_listen: int) -> dict[str, float]:
    sheet, performance = take.sheet, take.performance
    start = sheet.bar_lines[sheet.first_bar + bars_to_listen]
    samples = score(sheet, performance.beats, chords_in(events)).samples
    keys = [each.transpose for each in of_type(events, SongEvent) if each.title is not None]
    return {
        "in time": float(cold_start.in_time(sheet, performance, events, bars_to_listen)[1]),
        "same triad": same_triad([each for each in samples if each.position >= start]),
        "right key": float(keys[-1:] == [take.transpose]),
    }


def given_figures(
    sheet: LeadSheet,
    liberties: Liberties,
    seed: int,
    models: Models,
    bars: int = BARS,
    *,
    melody: bool = True,
    clock: str = "follow",
) -> dict[str, float]:
    """One take of a song that the band was given. With a melody from bar 3, and else from bar 5."""
    take = take_of(sheet, liberties, bars, np.random.default_rng(seed))
    events = _played(take, models, None, song=known_song(sheet, melody=melody), clock=clock)
    return _figures(take, events, _BARS_TO_LISTEN if melody else _BARS_TO_NAME)


def library_figures(
    sheet: LeadSheet,
    liberties: Liberties,
    seed: int,
    models: Models,
    library: Repertoire,
    bars: int,
) -> dict[str, float]:
    """One take of a song that may or may not be in the library.

    A stranger is played to a click, which is quicker. Naming does not depend on the clock.
    """
    take = take_of(sheet, liberties, bars, np.random.default_rng(seed))
    is_known = sheet.name in library.songs
    events = _played(take, models, library, clock="follow" if is_known else "file")
    named = [each for each in of_type(events, SongEvent) if each.title is not None]
    if not is_known:
        return {"others named": float(bool(named))}
    bar_5 = take.performance.beats[take.sheet.bar_lines[take.sheet.first_bar + _BARS_TO_NAME]]
    first = min((each.time for each in named if each.title == sheet.name), default=math.inf)
    return {
        "named by bar 5": float(first <= bar_5),
        "named at all": float(first < math.inf),
        "misnamed": float(any(each.title != sheet.name for each in named)),
    } | _figures(take, events, _BARS_TO_NAME)


def pianists(data: Path) -> list[tuple[str, Song, Performance, np.ndarray]]:
    """Each real performance's name, score, notes and bar lines."""
    if not (scores := data / "asap-scores").is_dir():
        raise SidemanError(f"no scores at {scores}: see docs/training.md")
    found, paths = [], sorted((data / "asap-sample").glob("*.mid"))
    for path, performance in zip(paths, real_performances(data, "asap", "test"), strict=True):
        rows = path.with_name(f"{path.stem}_annotations.txt").read_text().splitlines()
        lines = np.array([float(row.split()[0]) for row in rows if "\tdb" in row])
        found.append((path.stem, read_song(scores / f"{path.stem}_score.mid"), performance, lines))
    return found


def bar_line_score(
    song: Song, performance: Performance, lines: np.ndarray, models: Models
) -> float:
    """The F-measure of the band's bar lines, up to the pianist's last."""
    session = Session(Settings(song=song).without_band(), models=models, library=None)
    beats = of_type(list(session.play_through(note_messages(performance.notes))), BeatEvent)
    played = times_of([beat for beat in beats if beat.count == 1])
    played = played[played <= lines[-1] + _RUBATO_WINDOW]
    return float(mir_eval.beat.f_measure(lines, played, _RUBATO_WINDOW)) if len(played) else 0.0


def _given_row(
    sheets: Sequence[LeadSheet], liberties: Liberties, models: Models, bars: int, **how: bool | str
) -> dict[str, float]:
    return {"takes": len(sheets)} | means(
        [
            given_figures(sheet, liberties, seed, models, bars, **how)  # type: ignore[arg-type]
            for seed, sheet in enumerate(sheets)
        ]
    )


def _library_rows(
    data: Path, split: str, models: Models, songs: int, bars: int
) -> dict[str, dict[str, float]]:
    sheets = sheets_of(data, split, LIBRARY)
    library = Repertoire.of((sheet.name, known_song(sheet)) for sheet in sheets)
    # The other tunes are training songs, which no follower learns from: half for each split.
    others = sheets_of(data, "train", 4 * songs)
    others = others[1::2] if split == "test" else others[::2]
    rows = {}
    strangers = {"one hand": others, "two hands": others[:songs], "from bar 9, and a cut": []}
    for name, unknown in strangers.items():
        liberties, row = WAYS_OF_PLAYING[name], dict[str, float](library=len(sheets))
        for tunes in filter(None, (sheets[:songs], unknown)):
            row |= means(
                [
                    library_figures(sheet, liberties, seed, models, library, bars)
                    for seed, sheet in enumerate(tunes)
                ]
            )
        rows[name] = row
    return rows


def report(
    data: Path,
    split: str,
    models: Models,
    parts: Sequence[str] = (),
    songs: int | None = None,
    bars: int | None = None,
) -> None:
    """Print the tables for some of `PARTS`, or all. Every third pianist is validation data."""
    parts, songs, bars = parts or PARTS, songs or SONGS, bars or BARS
    sheets = sheets_of(data, split, songs)
    if "melody" in parts:
        rows = {
            name: _given_row(sheets, each, models, bars) for name, each in WAYS_OF_PLAYING.items()
        }
        rows["one hand, to a click"] = _given_row(sheets, Liberties(), models, bars, clock="file")
        print_table("with its melody, from bar 3", rows)
    if "chords" in parts:
        rows = {
            f"{name}, {beat}": _given_row(
                sheets, Liberties(hands), models, bars, melody=False, clock=clock
            )
            for beat, clock in (("to a click", "file"), ("followed", "follow"))
            for name, hands in (("the tune", "tune"), ("chords", "left"))
        }
        print_table("chords alone, from bar 5", rows)
    if "library" in parts:
        print_table("recognised", _library_rows(data, split, models, songs, bars))
    if "pianists" in parts:
        rows, everyone = {}, pianists(data)
        for name, tuned in (("tuned on", True), ("the rest", False))[: 2 if split == "test" else 1]:
            chosen = [each for at, each in enumerate(everyone) if (at % 3 == 0) == tuned][:songs]
            scores = [bar_line_score(*each[1:], models) for each in chosen]
            rows[name] = {
                "performances": len(scores),
                "bar-line F at 100 ms": float(np.mean(scores)),
                "worst": min(scores),
            }
        print_table("real pianists", rows)
