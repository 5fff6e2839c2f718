"""Measuring the daemon as a player meets it: in its own process, under a real JACK server."""

import itertools
import math
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import numpy as np

from sideman.music import midi
from sideman.music.midi import TimedMessage
from sideman_clients.bench.probe import Probe
from sideman_clients.bench.rig import PERIOD, RATE, daemon, jack_server, running
from sideman_clients.client import Subscription, request
from sideman_clients.demo_tune import demo_take

SERVER = "sideman-bench"
PORTS = ("sideman-in:in", "sideman-out:out")
PERIOD_MS = 1e3 * PERIOD / RATE
_NOTE_GAP = 0.045  # seconds; just too long for two notes to count as one chord


def _notes(count: int) -> list[TimedMessage]:
    """The demo tune, each note at a random point in JACK's cycle."""
    tune = itertools.cycle(
        message[1] for _, message in demo_take().messages if midi.is_note_on(message)
    )
    starts = np.cumsum(_NOTE_GAP + np.random.default_rng(0).uniform(0, 0.005, count)).tolist()
    return [
        (start + 0.025 * (velocity == 0), [midi.NOTE_ON, pitch, velocity])
        for start, pitch in zip(starts, tune, strict=False)
        for velocity in (90, 0)
    ]


def note_ons(messages: list[TimedMessage]) -> np.ndarray:
    """The time of each note's start."""
    return np.array([at for at, message in messages if midi.is_note_on(message)])


def answer_times(ports: tuple[str, str], count: int) -> np.ndarray:
    """Milliseconds from each note to the last note of its answer. No answer is infinite."""
    with closing(Probe(*ports)) as probe:
        probe.play(_notes(count))
    sent, heard = note_ons(probe.sent), np.append(-math.inf, note_ons(probe.heard))
    last = heard[np.searchsorted(heard, sent + _NOTE_GAP - 0.002) - 1]
    return 1e3 * np.where(last >= sent - PERIOD_MS / 1e3, last - sent, math.inf)


@contextmanager
def bare_echo() -> Iterator[int]:
    """Run the baseline, which only sends each message back, and give its process's id."""
    with running([sys.executable, "-m", "sideman_clients.bench.echo"]) as process:
        assert process.stdout and process.stdout.readline()
        yield process.pid


def echo_times(count: int) -> np.ndarray:
    """The running echo's median and p99 latency over that many notes, in milliseconds."""
    times = answer_times(("echo-in:in", "echo-out:out"), count)
    return np.percentile(times, [50, 99], method="nearest")


def latency(count: int) -> None:
    """Print the time from a note to its whole chord, beside the bare echo's."""
    with jack_server(SERVER):
        with bare_echo():
            echo = echo_times(count)
        with daemon("--api", "jack", "--style", "block"):
            ours = np.percentile(answer_times(PORTS, count), [50, 99], method="nearest")
    for name, answer, bare, target in zip(("median", "p99"), ours, echo, (0, 0), strict=True):
        print(
            f"note to whole chord, {name} of {count}: {answer:.2f} ms; bare echo {bare:.2f} ms;"
            f" {(answer - bare) / PERIOD_MS:+.2f} periods (target {target})"
        )


def _intended_times(subscription: Subscription) -> list[float]:
    times = []
    for event in subscription:
        if event["type"] == "midi" and midi.is_note_on(event["bytes"]):
            times.append(event["time"])
        elif event["type"] == "state" and times and not event["playing"]:
            break
    return times


def timing(seconds: float) -> None:
    """Print the error and drift of scheduled notes as they reach a JACK client.

    The median is taken off, since that is latency.
    """
    tune = [each for each in demo_take(int(seconds / 40) + 1).messages if each[0] < seconds]
    with (
        jack_server(SERVER),
        daemon("--api", "jack", "--bpm", "96", "--pickup", "1") as band,
        Subscription("midi", "state", publish=band.events) as subscription,
        closing(Probe(*PORTS)) as probe,
        ThreadPoolExecutor(1) as pool,
    ):
        listening = pool.submit(_intended_times, subscription)
        try:
            probe.play(tune)
        finally:
            request("stop", control=band.control)
        intended = np.array(listening.result())
        time.sleep(0.1)
    arrived = np.array(
        [
            at
            for at, (_, message) in zip(probe.wall, probe.heard, strict=True)
            if midi.is_note_on(message)
        ]
    )
    if len(arrived) != len(intended):
        print(f"scheduled notes: {len(intended)} were played, but {len(arrived)} arrived")
        return
    errors = 1e3 * (arrived - intended)[intended > intended[0]]  # the first answer the first note
    errors -= np.median(errors)
    tenth = len(errors) // 10
    print(
        f"scheduled notes, {len(errors)} in {seconds:g} s:"
        f" p99 error {np.percentile(abs(errors), 99):.2f} ms"
        f" (target {PERIOD_MS:.2f});"
        f" drift {np.median(errors[-tenth:]) - np.median(errors[:tenth]):+.2f} ms"
    )
