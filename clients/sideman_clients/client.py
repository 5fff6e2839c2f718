"""Talk to a running daemon from Python. docs/protocol.md lists the commands and events."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zmq

from sideman.errors import SidemanError
from sideman.protocol.commands import JOBS
from sideman.service.endpoints import LARGEST_REQUEST, default_endpoint, keep_private

Event = dict[str, Any]  # as JSON gives it

_LOOK_EVERY, _LONGEST_WRITING = 0.1, 120.0  # seconds


class NoAnswer(SidemanError):
    """No daemon is running there."""


def _connected(kind: int, endpoint: str) -> zmq.Socket:
    socket: zmq.Socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    keep_private(socket, endpoint, serves=False)
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise SidemanError(f"{endpoint!r} is not an endpoint: {error.strerror}") from None
    return socket


def _whole_path(path: Path) -> str:
    return str(Path(path).absolute())


def _send_job(socket: zmq.Socket, written: bytes, endpoint: str, timeout: float) -> None:
    """Send a job, and return when its reply can be read."""
    with socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hung_up:
        try:
            socket.send(written)
            while not socket.poll(round(1000 * timeout)):
                if hung_up.poll(0):  # a daemon that has started again knows nothing of the job
                    raise NoAnswer("Sideman stopped before the job was done")
                request("status", control=endpoint, timeout=timeout)
        finally:
            socket.disable_monitor()


def request(
    cmd: str,
    arguments: Mapping[str, object] | None = None,
    *,
    control: str | None = None,
    timeout: float = 2.0,
) -> dict[str, Any]:
    """Send one command and return the reply. A refusal raises SidemanError.

    A job, such as an import, is waited for as long as the daemon answers other requests.
    A `Path` is sent whole, since the daemon has a working folder of its own.
    """
    endpoint = control or default_endpoint("control")
    written = json.dumps({**(arguments or {}), "cmd": cmd}, default=_whole_path).encode()
    if len(written) > LARGEST_REQUEST:
        raise SidemanError("the request is over the limit of 1 MB")
    with _connected(zmq.REQ, endpoint) as socket:  # a new one, since REQ cannot outlive a timeout
        if cmd.lower() in JOBS:
            _send_job(socket, written, endpoint, timeout)
        else:
            socket.send(written)
            if not socket.poll(round(1000 * timeout)):
                raise NoAnswer(f"no Sideman answers at {endpoint}: start one with `sideman run`")
        reply: dict[str, Any] = json.loads(socket.recv())
    if not reply["ok"]:
        raise SidemanError(reply["error"])
    return reply


class Subscription:
    """The daemon's events from now on: all of them, or only the types named."""

    def __init__(self, *types: str, publish: str | None = None) -> None:
        self._socket = _connected(zmq.SUB, publish or default_endpoint("events"))
        for name in types or ("",):
            self._socket.subscribe(name)

    def next(self, timeout: float | None = None) -> Event | None:
        """The next event, or None if none comes in `timeout` seconds."""
        if not self._socket.poll(None if timeout is None else round(1000 * timeout)):
            return None
        event: Event = json.loads(self._socket.recv_multipart()[1])
        return event

    def __iter__(self) -> Iterator[Event]:
        return iter(self.next, None)

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()


@dataclass(frozen=True)
class Client:
    """One daemon, at its default endpoints or at these. Any thread may use it."""

    control: str | None = None
    publish: str | None = None

    def request(self, cmd: str, **arguments: object) -> dict[str, Any]:
        """Send a command, and return the reply."""
        return request(cmd, arguments, control=self.control)

    def status(self) -> dict[str, Any]:
        """The daemon's state."""
        return self.request("status")

    def set(self, **options: object) -> None:
        """Change settings, such as `style="rock"`."""
        self.request("set", **options)

    def note(self, pitch: int, velocity: int) -> None:
        """Send a note as if it had been played. Velocity 0 releases it."""
        self.request("midi", bytes=[0x90, pitch, velocity])

    def accept(self, line: int | str = 1, number: int | None = None) -> list[dict[str, Any]]:
        """Accept a suggested line, counted from 1, or your own words. Returns their problems.

        `number` is the lyric's, and by default the latest.
        """
        chosen = {"text": line} if isinstance(line, str) else {"line": line}
        problems: list[dict[str, Any]] = self.request("accept", number=number, **chosen)["problems"]
        return problems

    def lyrics(self) -> list[dict[str, Any]]:
        """Each line of the lyric in singing order, once those that are being written have come."""
        deadline = time.monotonic() + _LONGEST_WRITING
        while True:
            rows: list[dict[str, Any]] = self.request("lyrics")["lyrics"]
            if not any(row["writing"] for row in rows) or time.monotonic() > deadline:
                return rows
            time.sleep(_LOOK_EVERY)

    def events(self, *types: str) -> Subscription:
        """A subscription to events of those types, or of all."""
        return Subscription(*types, publish=self.publish)

    def follow(self, *types: str) -> Iterator[Event]:
        """The events for a display, without end, across restarts of the daemon.

        A `state` comes first, and after each quiet second. While no daemon answers, `absent` does.
        """
        with self.events(*types) as subscription:
            while True:
                try:
                    yield {**request("status", control=self.control, timeout=1), "type": "state"}
                except NoAnswer:
                    yield {"type": "absent"}
                yield from iter(lambda: subscription.next(1), None)
