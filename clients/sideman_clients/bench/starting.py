"""Measuring the daemon's first start, its later starts, and its memory with a large library."""

import os
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

from sideman.library.songs import SongLibrary
from sideman.music import midi
from sideman_clients.bench.live import PORTS, SERVER
from sideman_clients.bench.probe import Probe
from sideman_clients.bench.rig import daemon, jack_server, write_charts
from sideman_clients.client import Subscription
from sideman_clients.demo_tune import demo_take

_SONGS, _STARTS = 2000, 3
_LONGEST_COMPILING = 600.0  # seconds

_daemon = partial(daemon, "--api", "jack", compiled=False)


def _play(seconds: float) -> float:
    """Play the demo tune's opening, and return the `perf_counter` of the band's first note."""
    tune = demo_take().messages
    opened = next(at for at, message in tune if midi.is_note_on(message))
    with closing(Probe(*PORTS)) as probe:
        probe.play((at - opened, message) for at, message in tune if 0 <= at - opened < seconds)
        time.sleep(0.2)
    heard = zip(probe.wall, probe.heard, strict=True)
    return next((at for at, (_, message) in heard if midi.is_note_on(message)), float("inf"))


def _first_start() -> None:
    began = time.perf_counter()
    with _daemon() as band, Subscription("notice", publish=band.events) as notices:
        sounded = _play(1.0) - began
        compiled = notices.next(_LONGEST_COMPILING) and time.perf_counter() - began
    print(
        f"first start, with empty caches: ready in {band.seconds_to_ready:.2f} s;"
        f" the band's first note in {sounded:.2f} s (target 5);"
        f" all compiled in {compiled or float('inf'):.1f} s",
        flush=True,
    )


def _later_starts(described: str, *options: str) -> None:
    times = []
    for _ in range(_STARTS):
        with _daemon(*options) as band:
            times.append(band.seconds_to_ready)
    print(f"later start, {described}: ready in {min(times):.2f} s (target 1)", flush=True)


def _memory(songs: Path) -> None:
    with _daemon("--songs", str(songs)) as band:
        _play(10.0)
        band.client.request("songs", search="grace")
        status = Path(f"/proc/{band.process.pid}/status").read_text()
    peak, shared = (
        int(status.partition(name)[2].split()[0]) / 1024 for name in ("VmHWM:", "RssShmem:")
    )
    print(
        f"the daemon's own peak memory, playing with {_SONGS:,} songs: {peak - shared:.0f} MB"
        f" (target 200), beside {shared:.0f} MB of JACK's"
    )


def start() -> None:
    """Print the time to the first sound and to `ready`, and the memory. The caches start empty."""
    with (
        tempfile.TemporaryDirectory() as folder,
        jack_server(SERVER),
        patch.dict(os.environ, NUMBA_CACHE_DIR=folder, XDG_CACHE_HOME=folder),
    ):
        _first_start()
        _later_starts("MIDI only")
        _later_starts("with sound", "--sound", "on", "--device", "jack")
        write_charts(songs := Path(folder, "songs"), _SONGS)
        SongLibrary(songs).listing()
        _later_starts(f"with {_SONGS:,} songs", "--songs", str(songs))
        _memory(songs)
