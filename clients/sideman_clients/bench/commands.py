"""Timing whole commands as users run them, from start to exit, on small and large inputs."""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from sideman.engine import offline
from sideman.protocol.settings import Settings
from sideman_clients.bench.peers import compared
from sideman_clients.bench.rig import SIDEMAN, daemon, write_charts
from sideman_clients.demo_tune import demo_take
from sideman_clients.parallel import cores

_CHORDS = ("C", "Am", "Dm7", "G7", "Em", "F", "G", "Cmaj7", "A7", "Bm7b5", "E7", "Bb")
_GROOVES = {"bossa": "BossaNova", "pop": "PopBallad"}  # MMA's; our `pop` has a learned drummer
_BACKING_TARGETS = {16: "3", 1600: "under 1"}  # by bars
_COMMANDS = (
    "--help",
    "accompany 1.mid -o out.mid",
    "accompany 10.mid -o out.mid",
    "lyrics 1.mid",
    "lyrics 10.mid",
    "compose tune --count 100 -o out.abc",
    "compose tune --count 1000 -o out.abc",
    *(f"compose {kind} -o out.mid" for kind in ("chords", "drums", "chorale", "melody", "song")),
    *(f"compose {kind} --bars 160 -o out.mid" for kind in ("chords", "drums", "chorale", "melody")),
    "compose song --bars 360 -o out.mid",
)
# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / megabyte)
"""


class _Usage(NamedTuple):
    seconds: float
    cpu_seconds: float  # of all its processes
    megabytes: float  # the peak of the largest


def _usage(command: Sequence[str]) -> _Usage:
    printed = subprocess.check_output([sys.executable, "-c", _MEASURE, *command])
    return _Usage(*map(float, printed.split()))


def _seconds(command: Sequence[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def _write_tune(name: str, times: int) -> None:
    offline.write_take(Path(name), demo_take(times), [], Settings(clock="file"))


def backing() -> None:
    """Print the time for a chart of random chords beside MMA's: the best of alternating rounds."""
    draw = random.Random(0)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for bars, target in _BACKING_TARGETS.items():
            chords = draw.choices(_CHORDS, k=bars)
            Path("song.chart").write_text("Title: Bench\nTempo: 96\n" + " |\n".join(chords))
            for style, groove in _GROOVES.items():
                Path("song.mma").write_text(
                    f"Tempo 96\nGroove {groove}\n" + "".join(f"{chord}\n" for chord in chords)
                )
                options = ("--song", "song.chart", "--style", style, "-o", "out.mid")
                ours, theirs = [], []
                for _ in range(7 if bars < 100 else 2):
                    ours.append(_seconds([*SIDEMAN, "accompany", *options]))
                    if shutil.which("mma"):
                        theirs.append(_seconds(["mma", "-m", str(bars + 1), "song.mma"]))
                times = compared(ours, "MMA", theirs, "s", target)
                print(f"backing track, {bars:,} bars of {style}: {times}", flush=True)


def batch() -> None:
    """Print the cores and the memory that one command uses, for few files and ten times as many."""

    def report(job: str, count: int, command: Sequence[str]) -> None:
        seconds, cpu_seconds, megabytes = _usage([*SIDEMAN, *command])
        print(
            f"{job}, {count:,} files: {seconds:.1f} s on {cpu_seconds / seconds:.1f} of {cores()}"
            f" cores; the largest process peaks at {megabytes:.0f} MB",
            flush=True,
        )

    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        _write_tune("tune.mid", 2)
        _seconds([*SIDEMAN, "accompany", "tune.mid", "-o", "out.mid"])  # compiles, if need be
        for count in (8, 80):
            files = [shutil.copy("tune.mid", f"{number}.mid") for number in range(count)]
            report("accompany", count, ["accompany", *files, "-o", f"band-{count}/"])
        for count in (200, 2000):
            write_charts(Path(f"charts-{count}"), count)
            adding = ["songs", "add", f"charts-{count}", "--songs", f"library-{count}"]
            report("songs add", count, adding)


def commands() -> None:
    """Print the time of each command, as the better of two, and of a request to a daemon."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for times in (1, 10):
            _write_tune(f"{times}.mid", times)
        for command in _COMMANDS:
            seconds = min(_seconds([*SIDEMAN, *command.split()]) for _ in range(2))
            print(f"{command}: {seconds:.2f} s", flush=True)
    with daemon("--lyrics", "off") as band:
        asking = [*SIDEMAN, "ctl", "status", "--control", band.control]
        print(f"ctl status: {min(_seconds(asking) for _ in range(5)):.3f} s")
        start = time.perf_counter()
        for _ in range(200):
            band.client.status()
        print(f"a request from Python: {(time.perf_counter() - start) * 5:.2f} ms")
