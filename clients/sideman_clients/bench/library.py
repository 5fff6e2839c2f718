"""Measuring what imports, renders and searches in a large library cost a note."""

import itertools
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from sideman.library.songs import SongLibrary
from sideman.service.priority import HELPER, take_real_time_priority
from sideman_clients.bench.live import PORTS, SERVER, answer_times, bare_echo, echo_times
from sideman_clients.bench.rig import daemon, jack_server, many_charts, write_charts

_SONGS = 2000
_SEARCHES = ("", "a", "the", "love 17", "traditional", "amazng grace")
_SEARCHING = 8.0  # seconds, with no other job
_KEYSTROKE = 0.15  # seconds between searches


def _timed(job: Callable[[], object], pause: float, done: threading.Event) -> list[float]:
    """The milliseconds that a job took each time, from now until `done`."""
    take_real_time_priority(HELPER)  # it shares a GIL with the probe
    times: list[float] = []
    while not (times and done.wait(pause)):
        start = time.perf_counter()
        job()
        times.append(1e3 * (time.perf_counter() - start))
    return times


def library(count: int) -> None:
    """Print the time from a note to its chord with no job, and with all three kinds going on."""
    charts, searches = many_charts(first=_SONGS), itertools.cycle(_SEARCHES)
    with tempfile.TemporaryDirectory() as folder, jack_server(SERVER):
        write_charts(songs := Path(folder, "songs"), _SONGS)
        SongLibrary(songs).listing()
        with bare_echo():
            echo = echo_times(count)
        options = ("--api", "jack", "--style", "block", "--recognise", "off", "--songs", str(songs))
        with daemon(*options) as band, ThreadPoolExecutor(3) as threads:
            ask, done = band.client.request, threading.Event()
            ask("songs")
            quiet, take = answer_times(PORTS, count), ask("keep")["take"]
            jobs = {
                "search": (lambda: ask("songs", search=next(searches)), _KEYSTROKE),
                "import": (lambda: ask("paste", text=next(charts)), 0),
                "render": (lambda: ask("render", take=take, path=f"{folder}/take.wav"), 0),
            }
            threading.Timer(_SEARCHING, (searched := threading.Event()).set).start()
            alone = threads.submit(_timed, *jobs["search"], searched).result()
            running = {name: threads.submit(_timed, *job, done) for name, job in jobs.items()}
            try:
                busy = answer_times(PORTS, count)
            finally:
                done.set()
            times = {name: each.result() for name, each in running.items()}
    print(f"bare echo: median {echo[0]:.2f} ms, p99 {echo[1]:.2f} ms")
    during = ", ".join(f"{len(each)} {name}" for name, each in times.items())
    for name, answers in (("no job", quiet), (f"jobs ({during})", busy)):
        median, p99 = np.percentile(answers, [50, 99], method="nearest")
        print(f"note to whole chord, {count} with {name}: median {median:.2f} ms, p99 {p99:.2f} ms")
    for name, each in (("alone", alone), ("beside an import and a render", times["search"])):
        median, p99 = np.percentile(each, [50, 99], method="nearest")
        print(f"search of {_SONGS:,} {name}: median {median:.0f} ms, p99 {p99:.0f} (target 100)")
