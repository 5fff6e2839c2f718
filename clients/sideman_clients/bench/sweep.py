"""Measuring the time from a note to its answer in every style, clock and mode, and with a song."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sideman.formats.style_file import bundled_names
from sideman.music import midi
from sideman.music.midi import TimedMessage
from sideman.protocol.settings import MODES
from sideman.service.priority import HELPER, take_real_time_priority
from sideman_clients.bench.gig import cpu_seconds, tune
from sideman_clients.bench.live import PERIOD_MS, PORTS, SERVER, bare_echo, echo_times, note_ons
from sideman_clients.bench.passing import ANSWER, OWN_NOTE, marked, passing_times
from sideman_clients.bench.probe import Probe
from sideman_clients.bench.rig import Daemon, daemon, jack_server
from sideman_clients.demo_tune import upside_down

_SECONDS, _SECONDS_WITH_NO_CLOCK = 12.5, 4.0  # of each performance
_ECHO_NOTES = 200
_PACE = 2  # the demo tune is played this much faster
_BPM = 96 * _PACE
_BEAT, _START = 60 / _BPM, 0.1  # seconds
_CLOCKS = {  # the daemon's options for each
    "fixed": ("--bpm", str(_BPM), "--pickup", "1"),
    "follow": (),
    "midi": ("--clock", "midi"),
    "none": ("--style", "block"),
}
_NO_SONG, _CHOSEN, _RECOGNISED = "no song", "a chosen song", "a recognised song"
_OWN, _ALL = "the player's own note", "all but first notes"
_SLOWEST_STYLES = ("chorale", "ballad")  # whose networks are the largest; they come more often
_LEFT_HAND = [(41, 45, 48), (41, 45, 48), (43, 48, 52), (43, 48, 52), (41, 45, 48), (46, 50, 53)]
_SPREAD = 0.012  # seconds, within which a chord's keys fall


class Performance(NamedTuple):
    """One song's worth of playing, during which the band takes the styles in turn."""

    clock: str
    mode: str
    song: str
    styles: Sequence[str]
    seconds: float


def performances() -> Iterator[Performance]:
    """Every mode under every clock, with the styles shared out among them."""
    pairs = list(itertools.product(("fixed", "follow", "midi"), MODES))
    styles = [*bundled_names(), *_SLOWEST_STYLES * 2]
    songs = itertools.cycle((_NO_SONG, _CHOSEN, _NO_SONG, _RECOGNISED))
    for number, (clock, mode) in enumerate(pairs):
        yield Performance(clock, mode, next(songs), styles[number :: len(pairs)], _SECONDS)
    for style in ("block", "chorale"):
        yield Performance("none", "melody", _NO_SONG, [style], _SECONDS_WITH_NO_CLOCK)


def _left_hand(seconds: float) -> Iterator[TimedMessage]:
    """A chord every two beats, on another channel than the tune's."""
    random = np.random.default_rng(1)
    starts = np.arange(_START + _BEAT, seconds - 2 * _BEAT, 2 * _BEAT).tolist()
    for start, chord in zip(starts, itertools.cycle(_LEFT_HAND), strict=False):
        for pitch in chord:
            yield start + random.uniform(0, _SPREAD), [midi.NOTE_ON | 1, pitch, 70]
            yield start + 1.8 * _BEAT, [midi.NOTE_OFF | 1, pitch, 0]


def _playing(performance: Performance) -> list[TimedMessage]:
    clock, mode, song, _, seconds = performance
    melody = [(at / _PACE + _START, message) for at, message in tune((seconds - _START) * _PACE)]
    melody = upside_down(melody) if song == _NO_SONG else melody
    parts = [melody] if mode == "melody" else [melody, list(_left_hand(seconds))]
    if clock == "midi":
        ticks = np.arange(_START, seconds, _BEAT / 24).tolist()
        parts.append([(0.0, [midi.START]), *((at, [midi.CLOCK]) for at in ticks)])
    return midi.merged(parts)


def _perform(band: Daemon, performance: Performance) -> list[np.ndarray]:
    """Milliseconds until each note came back, then until the first's answer, then each style's."""
    _, mode, song, styles, seconds = performance
    client, share = band.client, seconds / len(styles)
    client.request("panic")
    client.set(mode=mode, style=styles[0], song="auld lang syne" if song == _CHOSEN else "off")

    def change_styles() -> None:
        take_real_time_priority(HELPER)  # it shares a GIL with the probe
        for style in styles[1:]:
            time.sleep(share)
            client.set(style=style)

    with closing(Probe(*PORTS)) as probe, ThreadPoolExecutor(1) as thread:
        changing = thread.submit(change_styles)
        probe.play(marked(_playing(performance)))
        changing.result()
    starts = note_ons(probe.sent)
    changes = starts[0] + share * np.arange(1, len(styles))
    answers = np.split(passing_times(probe, ANSWER), [1, *np.searchsorted(starts, changes)])
    return [passing_times(probe, OWN_NOTE), *answers]


def _late(times: Sequence[float]) -> str:
    """How many notes missed the period in which an echo's come back, and how many were lost."""
    late, lost = (np.array(times) > PERIOD_MS + 0.01).sum(), np.isinf(times).sum()
    return f"{late} of {len(times)} late" + (f", {lost} of them lost" if lost else "")


def sweep() -> None:
    """Print the p99 of the time until a note has been answered, beside the bare echo's.

    A song's first note also starts the band. Those are a group of their own, since these songs are
    far shorter than real ones.
    """
    groups, by_style = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    most_load = 0.0
    with jack_server(SERVER):
        with bare_echo():
            echo = echo_times(_ECHO_NOTES)
        print(f"bare echo: median {echo[0]:.2f} ms, p99 {echo[1]:.2f} ms", flush=True)
        for clock, of_clock in itertools.groupby(performances(), lambda each: each.clock):
            with daemon("--api", "jack", "--thru", *_CLOCKS[clock]) as band:
                for each in of_clock:
                    before = cpu_seconds(band.process.pid)
                    own, first, *later = _perform(band, each)
                    groups[_OWN] += own.tolist()
                    groups["a song's first note"] += first.tolist()
                    for style, times in zip(each.styles, later, strict=True):
                        by_style[style] += times.tolist()
                        for group in (_ALL, f"clock {clock}", f"mode {each.mode}", each.song):
                            groups[group] += times.tolist()
                    load = (cpu_seconds(band.process.pid) - before) / each.seconds
                    most_load = max(most_load, load)
    for group in [_OWN, _ALL, *sorted(groups.keys() - {_OWN, _ALL})]:
        median, p99 = np.percentile(groups[group], [50, 99], method="nearest")
        print(
            f"note to answer, {group}: median {median:.2f} ms, p99 {p99:.2f} ms"
            f" (target {echo[1]:.2f}); {_late(groups[group])}"
        )
    slow = {style: times for style, times in by_style.items() if max(times) > PERIOD_MS + 0.01}
    print(f"every note took one period in {len(by_style) - len(slow)} of {len(by_style)} styles")
    for style, notes in sorted(slow.items()):
        slowest = max(filter(np.isfinite, notes), default=np.inf)
        print(f"  {style}: {_late(notes)}; the slowest to come back took {slowest:.2f} ms")
    print(f"the most load in any performance: {100 * most_load:.1f}% of a core")
