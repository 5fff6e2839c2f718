"""How long a known song takes to follow, beside Matchmaker if it is installed, and to recognise."""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from sideman.engine.session import Session
from sideman.formats.read_midi import read_midi
from sideman.formats.songs import read_song
from sideman.formats.write_midi import write_midi
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.bar import Bar, Note
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.song import Song
from sideman.music.timeline import Timeline
from sideman.protocol.events import SongEvent
from sideman.songs.follower import ScoreFollower
from sideman.songs.index import Repertoire, SongIndex, index_of
from sideman_clients.bench.peers import compared, installed

_ROUNDS, _MOST_NOTES = 3, 500  # Matchmaker takes milliseconds for each note of a long score
_LIBRARY, _TAKES, _BARS, _TIMED_NOTES = 10_000, 20, 32, 64
_SCALE = [pitch for pitch in range(55, 85) if pitch % 12 in Key(0, False).scale]
_RHYTHMS = ((0, 1, 2, 3), (0, 0.5, 1, 2, 3), (0, 1.5, 2), (0, 0.5, 1, 1.5, 2, 2.5, 3), (0, 2))

Keys = list[tuple[float, int]]  # (time or beat, pitch)


def _tune(seed: int, bars: int) -> Keys:
    """A random walk on a scale, in bars of four beats."""
    random = np.random.default_rng(seed)
    rhythms = random.integers(len(_RHYTHMS), size=bars)
    beats = [4 * bar + at for bar, rhythm in enumerate(rhythms) for at in _RHYTHMS[rhythm]]
    walk = random.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], len(beats)).cumsum()
    top = len(_SCALE) - 1
    return [(beat, _SCALE[abs(at % (2 * top) - top)]) for beat, at in zip(beats, walk, strict=True)]


def _played(written: Keys) -> Keys:
    """At about 110 BPM, with rubato and 15 ms of error."""
    errors = np.random.default_rng(0).normal(0, 0.015, len(written))
    return sorted(
        (float(1 + 0.55 * beat + 0.2 * np.sin(beat / 5) + error), pitch)
        for (beat, pitch), error in zip(written, errors, strict=True)
    )


def _messages(keys: Keys) -> list[TimedMessage]:
    ons = [(at, [midi.NOTE_ON, pitch, 80]) for at, pitch in keys]
    return sorted(ons + [(at + 0.2, [midi.NOTE_OFF, pitch, 0]) for at, pitch in keys])


def _pieces(data: Path | None, folder: Path) -> Iterator[tuple[Path, Path]]:
    """Pairs of a score and its performance: ASAP's, or else a short tune and a long piano piece."""
    if data:
        for path in sorted((data / "asap-sample").glob("*.mid"))[::10]:
            yield data / "asap-scores" / f"{path.stem}_score.mid", path
        return
    piano = _tune(1, 256) + [(beat, pitch - 24) for beat, pitch in _tune(2, 256)]
    for name, written in (("tune", _tune(0, _BARS)), ("piano", piano)):
        paths = folder / f"{name}-score.mid", folder / f"{name}.mid"
        score = [(beat / 2, pitch) for beat, pitch in written]
        for path, keys in zip(paths, (score, _played(written)), strict=True):
            write_midi(path, Timeline([(0, 0.5)], [(0, Meter())]), {"piano": _messages(keys)})
        yield paths


def _keys_in(path: Path) -> Keys:
    file = read_midi(path)
    notes = np.vstack([voice.notes for voice in file.voices])
    times = np.interp(notes[:, 0] / file.ticks, *file.timeline.knots())
    return sorted(zip(times.tolist(), notes[:, 2].tolist(), strict=True))


def _our_step(index: SongIndex) -> Callable[[float, int], None]:
    follower = ScoreFollower(index, 0)

    def step(at: float, pitch: int) -> None:
        follower.hear(at, pitch, is_tune=pitch >= _SCALE[0])
        if follower.update():
            follower.search()
        if follower.reading:
            follower.coming_beat(at)

    return step


def _their_step(peer: Any, score: Path, performance: Path) -> Callable[[float, int], None]:
    """Matchmaker's default follower for MIDI, without its threads and queue."""
    made = peer.Matchmaker(score, performance, input_type="midi")

    def step(at: float, pitch: int) -> None:
        message = SimpleNamespace(type="note_on", note=pitch, velocity=80)
        made.score_follower(*made.processor(([(message, at)], at)))

    return step


def _seconds_a_note(step: Callable[[float, int], None], keys: Keys) -> float:
    start = time.process_time()
    for key in keys:
        step(*key)
    return (time.process_time() - start) / len(keys)


def follow(data: Path | None) -> None:
    """CPU time for each note: the best of several alternating rounds."""
    # With FluidSynth to hand, Matchmaker's score reader downloads a sound font when imported.
    sys.modules.setdefault("fluidsynth", None)  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        peer = installed("matchmaker")
        for score, performance in _pieces(data, Path(folder)):
            index, played = index_of(read_song(score)), _keys_in(performance)
            keys = played[:_MOST_NOTES]
            ours, theirs = [], []
            for _ in range(_ROUNDS):
                ours.append(_seconds_a_note(_our_step(index), keys))
                if peer:
                    theirs.append(_seconds_a_note(_their_step(peer, score, performance), keys))
            each = compared(ours, "pymatchmaker", theirs, "us", target="0.5")
            print(f"follow {performance.stem}, {len(played)} notes, each: {each}")


def _song(seed: int) -> Song:
    notes: list[list[Note]] = [[] for _ in range(_BARS)]
    for beat, pitch in _tune(seed, _BARS):
        notes[int(beat // 4)].append(Note(beat % 4, 0.5, pitch))
    return Song(tuple(Bar(((0.0, None),), notes=tuple(each)) for each in notes), str(seed))


def recognise(models: Models) -> None:
    """A note's answer and the work after it, with no library and with 10,000 made-up songs."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "index")
        SongIndex.of((str(seed), _song(seed)) for seed in range(_LIBRARY)).save(path)
        start = time.process_time()
        index = SongIndex.load(path)
        loaded = time.process_time()
        index.changed([("new", _song(_LIBRARY))])
        print(
            f"recognise: the index of {_LIBRARY:,} songs is {path.stat().st_size / 1e6:.0f} MB,"
            f" loads in {1e3 * (loaded - start):.0f} ms (target 300),"
            f" and takes another song in {1e3 * (time.process_time() - loaded):.0f} ms"
        )
        library = Repertoire(index, {str(seed): _song(seed) for seed in range(_TAKES)})
        cases = {
            "no library": (None, _LIBRARY),
            "other tunes": (library, _LIBRARY),
            "the library's tunes": (library, 0),
        }
        _timed_take(Session(models=models, library=library), 0)  # compiling is not counted
        takes: dict[str, list[tuple[np.ndarray, bool]]] = {name: [] for name in cases}
        for take in range(_TAKES):
            for name, (songs, first) in cases.items():
                takes[name].append(_timed_take(Session(models=models, library=songs), first + take))
    for name, results in takes.items():
        times = np.vstack([times for times, _ in results])
        (answer, after), (slow_answer, slow_after) = 1e3 * np.percentile(times, (50, 99), 0)
        print(
            f"recognise, {name}: answer {answer:.2f} ms, p99 {slow_answer:.2f};"
            f" all work after it {after:.2f} ms, p99 {slow_after:.2f};"
            f" {sum(named for _, named in results)} of {_TAKES} named"
        )


def _timed_take(session: Session, seed: int) -> tuple[np.ndarray, bool]:
    """Rows of the CPU seconds for a note's answer and after it, and whether a song was named."""
    rows, named = [], False
    for at, message in _messages(_played(_tune(seed, _BARS)[:_TIMED_NOTES])):
        session.advance(at)
        start = time.thread_time()
        session.receive(message, at)
        answered = time.thread_time()
        named |= any(isinstance(event, SongEvent) for event in session.advance(at))
        if midi.is_note_on(message):
            rows.append((answered - start, time.thread_time() - answered))
    return np.array(rows), named
