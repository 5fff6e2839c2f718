"""A private JACK server, a daemon and a large library, for the benchmarks and the tests."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.library.song_files import SONGBOOK
from sideman_clients.client import Client

RATE, PERIOD = 48_000, 64  # frames
SIDEMAN = (sys.executable, "-m", "sideman_clients")


@contextmanager
def running(command: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    """Run a command with its output piped, and end it afterwards."""
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def jack_server(
    name: str, period: int = PERIOD, *, waits: bool = False
) -> Iterator[subprocess.Popen[bytes]]:
    """A server with no sound card, which this process and its children then use.

    Unless it `waits` for a late client, the MIDI of that cycle is lost, whatever the client does.
    """
    if not shutil.which("jackd"):
        raise SidemanError("this needs a JACK server: `apt install jackd2`")
    os.environ |= {
        "JACK_DEFAULT_SERVER": name,
        "JACK_NO_AUDIO_RESERVATION": "1",
        "JACK_NO_START_SERVER": "1",
    }
    driver = ["-d", "dummy", "-r", str(RATE), "-p", str(period)]
    command = ["jackd", "-n", name, "-R", *["--sync"] * waits, *driver]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            waited = subprocess.run(
                ["jack_wait", "-w", "-t", "10"], capture_output=True, check=False
            )
            if waited.returncode:
                raise SidemanError("jackd did not start")
            yield server
        finally:
            server.terminate()


class Daemon(NamedTuple):
    """A running daemon: its process, its endpoints and its folder of takes."""

    process: subprocess.Popen[str]
    events: str
    control: str
    seconds_to_ready: float
    takes: Path

    @property
    def client(self) -> Client:
        """A client for its endpoints."""
        return Client(self.control, self.events)


@cache
def _compile_once() -> None:
    subprocess.run([sys.executable, "-m", "sideman.service.first_start"], check=True)


@contextmanager
def daemon(*options: str, compiled: bool = True) -> Iterator[Daemon]:
    """Run `sideman run` with these options, and with sockets, config and takes of its own.

    Its code is `compiled` beforehand, since at a first start it would be ready without.
    """
    if compiled:
        _compile_once()
    with tempfile.TemporaryDirectory() as folder:
        events, control = f"ipc://{folder}/events", f"ipc://{folder}/control"
        config = f"{folder}/config.toml"  # neither the user's own settings nor their takes
        Path(config).touch()
        command = [
            *SIDEMAN,
            "run",
            "--publish",
            events,
            "--control",
            control,
            *("--takes", f"{folder}/takes", "--config", config),
        ]
        start = time.perf_counter()
        with running([*command, *options]) as process:
            assert process.stdout
            if not process.stdout.readline().startswith("ready"):
                raise SidemanError("the daemon did not start")
            yield Daemon(
                process, events, control, time.perf_counter() - start, Path(folder, "takes")
            )


def many_charts(first: int = 0) -> Iterator[str]:
    """The songbook's charts without end, each under a title with a new number."""
    texts = [path.read_text("utf-8") for path in sorted(SONGBOOK.glob("*.chart"))]
    for number, text in enumerate(itertools.cycle(texts), first):
        yield re.sub(r"(?m)^Title: .*", rf"\g<0> {number}", text, count=1)


def write_charts(folder: Path, count: int) -> None:
    """Make a folder with so many of `many_charts`."""
    folder.mkdir()
    for number, text in zip(range(count), many_charts(), strict=False):
        (folder / f"{number}.chart").write_text(text, "utf-8")
