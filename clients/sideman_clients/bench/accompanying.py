"""Timing `accompany` from file to file, with the settings that a user gets."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import sideman
from sideman.engine import offline
from sideman.formats.take import read_take
from sideman.models.store import Models
from sideman_clients.demo_tune import demo_take, upside_down

_CASES: dict[str, tuple[dict[str, str], int]] = {  # the options, and the target in times real time
    "to a click": ({}, 1000),
    "following": ({"clock": "follow"}, 500),
    "in ballad": ({"style": "ballad"}, 1000),
    "in chorale": ({"style": "chorale"}, 500),
}
_ROUNDS, _POP_SONGS = 3, 3
_SHORT, _LONG = 5, 25  # times through the demo tune


def _inputs(folder: Path, data: Path | None) -> Iterator[tuple[str, list[Path]]]:
    """A name for each kind of input, and its MIDI files."""
    known, long = demo_take(_SHORT), demo_take(_LONG)
    for name, take in {
        "a known song": known,
        "an unknown tune": known._replace(messages=upside_down(known.messages)),
        "17 minutes of it": long._replace(messages=upside_down(long.messages)),
    }.items():
        offline.write_take(path := folder / f"{name}.mid", take, [], offline.file_settings({}))
        yield name, [path]
    if data and (songs := sorted(data.glob("pop909/*/*.mid"))[-_POP_SONGS:]):
        yield f"{len(songs)} of POP909", songs


def _least_cpu_seconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(_ROUNDS):
        start = time.process_time()
        action()
        times.append(time.process_time() - start)
    return min(times)


def accompany(models: Models, data: Path | None) -> None:
    """Print how many times faster than real time a MIDI file is read, accompanied and written.

    It is the best of three runs in CPU time, so start-up is not counted.
    """
    with tempfile.TemporaryDirectory() as name:
        (songs := Path(name, "songs")).mkdir()  # empty, so that only the songbook is known
        play = partial(sideman.accompany, output=Path(name, "band.mid"), songs=songs)
        inputs = dict(_inputs(Path(name), data))
        for case, (options, target) in _CASES.items():
            speeds = []
            for kind, paths in inputs.items():
                runs = (partial(play, path, models=models.folder, **options) for path in paths)
                music = sum(read_take(path).playing[-1][0] for path in paths)
                speeds.append(f"{kind} {music / sum(map(_least_cpu_seconds, runs)):.0f}x")
            print(f"accompany {case} (target {target}x real time): {'; '.join(speeds)}", flush=True)
