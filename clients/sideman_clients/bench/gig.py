"""Measuring the daemon as on stage, with the page, lyrics, recording and changes of style."""

import asyncio
import contextlib
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from pathlib import Path

import aiohttp
import numpy as np

from sideman.formats.style_file import bundled_names
from sideman.library.takes import TakeStore, read_events
from sideman.music import midi
from sideman.music.midi import TimedMessage
from sideman.protocol.events import (
    Event,
    InputEvent,
    LyricEvent,
    PhraseEvent,
    is_note,
)
from sideman.service.priority import HELPER, take_real_time_priority
from sideman_clients.bench.live import PERIOD_MS, PORTS, SERVER, bare_echo, echo_times, note_ons
from sideman_clients.bench.passing import ANSWER, marked, passing_times
from sideman_clients.bench.probe import Probe
from sideman_clients.bench.rig import PERIOD, SIDEMAN, Daemon, daemon, jack_server, running
from sideman_clients.demo_tune import demo_take

_BPM, _BAR = 96, 2.5  # of the demo tune; seconds
_BETWEEN_CHANGES = 15  # seconds
_SONGS = ("Auld Lang Syne", "off", "Amazing Grace", "off", "Greensleeves")
_THEMES = ("old friends", "rain", "moving house")
_IDLE, _FLOOD_FROM, _FLOOD_FOR, _FLOOD_RATE = 10, 10.0, 10, 3000  # seconds; messages a second


def tune(seconds: float) -> list[TimedMessage]:
    """The demo tune, a little off the grid so that its notes fall anywhere in JACK's cycle."""
    messages, random = demo_take(int(seconds / 40) + 1).messages, np.random.default_rng(0)
    notes = [
        pair for pair in zip(messages[::2], messages[1::2], strict=True) if pair[1][0] < seconds
    ]
    return [(at + random.uniform(0, 0.01), message) for pair in notes for at, message in pair]


def cpu_seconds(pid: int) -> float:
    """The CPU time that a process's threads have used."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def _megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def _family(band: Daemon) -> list[int]:
    children = Path(f"/proc/{band.process.pid}/task").glob("*/children")
    return [band.process.pid, *(int(pid) for each in children for pid in each.read_text().split())]


@contextlib.contextmanager
def _open_page(band: Daemon) -> Iterator[int]:
    """The pid of the page's server, whose WebSocket is read as a browser reads it."""

    async def read(address: str) -> None:
        take_real_time_priority(HELPER)  # it shares a GIL with the probe
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(f"{address}/events", origin=address) as page,
        ):
            async for _ in page:
                pass

    options = ("--port", "0", "--no-browser", "--control", band.control, "--publish", band.events)
    with running([*SIDEMAN, "stage", *options]) as server:
        assert server.stdout
        address = server.stdout.readline().split()[1].rstrip("/")
        threading.Thread(target=asyncio.run, args=[read(address)], daemon=True).start()
        yield server.pid


@contextlib.contextmanager
def _changing(band: Daemon) -> Iterator[None]:
    """Change the style every few seconds, and now and then the song and the lyric's theme."""
    over = threading.Event()

    def change() -> None:
        take_real_time_priority(HELPER)  # it shares a GIL with the probe
        songs, themes = cycle(_SONGS), cycle(_THEMES)
        for turn, style in enumerate(cycle(bundled_names())):
            if over.wait(_BETWEEN_CHANGES):
                return
            if turn % 4 == 1:
                band.client.set(song=next(songs), theme=next(themes))
            band.client.set(style=style)

    with ThreadPoolExecutor(1) as pool:
        changes = pool.submit(change)
        try:
            yield
        finally:
            over.set()
        changes.result()


def _recorded(band: Daemon) -> list[Event]:
    time.sleep(1)
    return [event for take in TakeStore(band.takes).takes() for event in read_events(take)]


def _stuck(probe: Probe) -> int:
    held = midi.Held()
    for _, message in probe.heard:
        held.receive(message)
    return len(held.releases())


def _passed(probe: Probe) -> np.ndarray:
    return note_ons([each for each in probe.heard if each[1][0] == midi.NOTE_ON])


@contextlib.contextmanager
def _load(processes: dict[str, int], doing: str, target: str) -> Iterator[None]:
    start, before = time.monotonic(), {name: cpu_seconds(pid) for name, pid in processes.items()}
    yield
    seconds = time.monotonic() - start
    shares = (f"{n} {(cpu_seconds(p) - before[n]) / seconds:.2%}" for n, p in processes.items())
    print(f"{doing}, of one core: {', '.join(shares)} (target {target})")


@contextlib.contextmanager
def _on_stage() -> Iterator[tuple[Daemon, dict[str, int]]]:
    """The band, and the pid of each of its processes."""
    options = ("--api", "jack", "--bpm", str(_BPM), "--pickup", "1", "--thru")
    with daemon(*options) as band, _open_page(band) as page:
        time.sleep(3)
        yield band, dict(zip(("daemon", "lyrics", "page"), [*_family(band), page], strict=True))


def idle() -> None:
    """Print the CPU load with nobody playing, at two periods, since JACK wakes a client in each."""
    for period in (PERIOD, 4 * PERIOD):
        with (
            jack_server(SERVER, period),
            bare_echo() as echo,
            _on_stage() as (_, processes),
            _load({"bare echo": echo, **processes}, f"idle at {period} frames", "1%"),
        ):
            time.sleep(_IDLE)


def gig(seconds: int) -> None:
    """Print the load, memory, lost notes and latency over that many seconds of playing."""
    with jack_server(SERVER, waits=True):
        with bare_echo():
            echo = echo_times(500)[1]
        with _on_stage() as (band, processes), closing(Probe(*PORTS)) as probe:
            pids, memory = processes.values(), list[float]()
            settled = threading.Timer(
                seconds / 10, lambda: memory.append(sum(map(_megabytes, pids)))
            )
            settled.start()
            with _load(processes, "playing", "10%"), _changing(band):
                probe.play(marked(tune(seconds)))
            memory.append(sum(map(_megabytes, pids)))
            band.client.request("stop")
            events = _recorded(band)
    sent, passed = note_ons(probe.sent), _passed(probe)
    kinds = Counter(e.type for e in events if is_note(e))
    lost = (
        len(sent) - len(passed),
        len(sent) - kinds["input"],
        kinds["midi"] - len(note_ons(probe.heard)),
    )
    print(
        f"{len(sent)} notes in {seconds} s: {_stuck(probe)} stuck;"
        " lost: {} of the player's, {} from the take, {} of the band's".format(*lost)
    )
    print(f"JACK cycles that the measuring client missed: {probe.missed}")
    print(f"memory of all three: {memory[0]:.0f} MB after a tenth, {memory[1]:.0f} at the end")
    late = float(np.percentile(passing_times(probe, ANSWER), 99, method="nearest"))
    print(
        f"note to answer, p99: {late:.2f} ms; bare echo {echo:.2f} ms;"
        f" {(late - echo) / PERIOD_MS:+.2f} periods (target 0)"
    )
    ends = {e.onsets[0]: e.time for e in events if isinstance(e, PhraseEvent)}
    # A line may be written again later, and only its first time counts.
    written = {e.onsets[0]: e.time for e in reversed(events) if isinstance(e, LyricEvent)}
    waits = [at - ends[onset] for onset, at in written.items() if onset in ends]
    print(
        f"phrase end to lyric, {len(waits)} of {len(ends)}:"
        f" p95 {1e3 * np.percentile(waits or [np.inf], 95):.0f} ms (target 1,000)"
    )


def _noise(random: np.random.Generator) -> Iterator[TimedMessage]:
    """Half notes, and half controllers and bends, on another channel than the tune."""
    for at in np.arange(0, _FLOOD_FOR, 4 / _FLOOD_RATE) + _FLOOD_FROM:
        pitch, value = random.integers(30, 100, 2).tolist()
        messages = ([0x91, pitch, value], [0xB1, 1, value], [0xE1, 0, value], [0x81, pitch, 0])
        yield from ((at + place / _FLOOD_RATE, each) for place, each in enumerate(messages))


def flood() -> None:
    """Print how far a flood of MIDI drags a followed beat, which is timed by the clock sent."""
    end = _FLOOD_FROM + _FLOOD_FOR
    options = (
        "--api",
        "jack",
        "--clock",
        "follow",
        "--bpm",
        str(_BPM),
        "--pickup",
        "1",
        "--send-clock",
    )
    with jack_server(SERVER), daemon(*options) as band, closing(Probe(*PORTS)) as probe:
        probe.play(midi.merged([tune(end + 4 * _BAR), _noise(np.random.default_rng(0))]))
        waiting = band.client.request("status")["most_waiting"]
        band.client.request("stop")
        events = _recorded(band)
    start = probe.sent[0][0]
    beats = np.array([at - start for at, message in probe.heard if message == [midi.CLOCK]][::24])
    during = beats[(beats > _FLOOD_FROM) & (beats < end + _BAR)]
    heard = [e.time for e in events if isinstance(e, InputEvent) and e.bytes[0] == midi.NOTE_ON]
    resumed = min(at - heard[0] for at in heard if at - heard[0] > end)
    print(
        f"flood of {_FLOOD_RATE} messages a second for {_FLOOD_FOR} s: {len(during)} beats, the"
        f" worst {1e3 * abs(np.diff(during) - 60 / _BPM).max():.1f} ms off its length; at most"
        f" {waiting} messages waited; the tune is heard {resumed - end:.2f} s after it"
        f" (target {_BAR}); {_stuck(probe)} notes stuck"
    )
