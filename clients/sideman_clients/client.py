"""Talk to a running daemon from Python."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import zmq

from sideman.errors import SidemanError
from sideman.events import Event
from sideman.service.endpoints import default_endpoint


def _connected(kind: int, endpoint: str) -> zmq.Socket:
    socket: zmq.Socket = zmq.Context.instance().socket(kind)
    socket.linger = 0
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise SidemanError(f"{endpoint!r} is not an endpoint: {error.strerror}") from None
    return socket


def request(
    cmd: str,
    arguments: Mapping[str, object] | None = None,
    *,
    control: str | None = None,
    timeout: float = 2.0,
) -> dict[str, Any]:
    """Send one command and return the reply. A refusal raises SidemanError."""
    endpoint = control or default_endpoint("control")
    with _connected(zmq.REQ, endpoint) as socket:  # a new one, since REQ cannot outlive a timeout
        socket.send_json({**(arguments or {}), "cmd": cmd})
        if not socket.poll(round(1000 * timeout)):
            raise SidemanError(f"no Sideman answers at {endpoint}: start one with `sideman run`")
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
