"""The real-time loop. It sleeps until the next deadline or message, and never touches the disk."""

import contextlib
import json
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import NamedTuple

import zmq

from sideman.band.monitor import PLAYER
from sideman.commands import Action
from sideman.engine import Engine
from sideman.errors import SidemanError
from sideman.events import Event
from sideman.music.midi import Message
from sideman.service.echo_guard import EchoGuard

Send = Callable[[Message], None]

_PRIORITY = 5  # beneath JACK's own threads
_STALLED = 1.0  # seconds late, as after a suspend, from which the lost time is skipped


class _Command(NamedTuple):
    action: Action
    reply: Future[object]


class Outputs(NamedTuple):
    ports: Sequence[Send]
    synths: Sequence[Send]
    thru: bool


class RealTimeLoop:
    def __init__(self, engine: Engine, publisher: zmq.Socket, echo_window: float) -> None:
        self.outputs = Outputs((), (), thru=False)
        self._engine, self._publisher = engine, publisher
        self._guard = EchoGuard(echo_window)
        self._inbox: SimpleQueue[tuple[float, Message | _Command | None]]
        self.begin()

    def begin(self) -> None:
        """Start the time axis here, without whatever was played during start-up."""
        self._inbox, self._origin = SimpleQueue(), time.perf_counter()

    def now(self) -> float:
        return time.perf_counter() - self._origin

    def arrive(self, message: Message) -> None:
        """From any thread, JACK's real-time one included."""
        self._inbox.put((self.now(), message))

    def submit(self, action: Action) -> Future[object]:
        command = _Command(action, Future())
        self._inbox.put((self.now(), command))
        return command.reply

    def quit(self) -> None:
        self._inbox.put((self.now(), None))

    def run(self) -> None:
        """Until `quit`. However it ends, no note is left sounding."""
        if sys.platform == "linux":
            with contextlib.suppress(PermissionError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))
        try:
            self._deliver(self._engine.advance(0))
            while self._turn():
                pass
        finally:
            self._deliver(self._engine.shut_down())

    def _turn(self) -> bool:
        engine = self._engine
        deadline = engine.next_deadline()
        try:
            at, item = self._inbox.get(
                timeout=None if deadline == math.inf else max(deadline - self.now(), 0)
            )
        except Empty:
            late = self.now() - deadline
            self._origin += late * (late > _STALLED)  # else every missed note would sound at once
            self._deliver(engine.advance(self.now()))
            return True
        if isinstance(item, _Command):
            try:
                result, events = engine.perform(item.action, at)
            except SidemanError as error:
                self._deliver(engine.advance(at))
                item.reply.set_exception(error)
            else:
                self._deliver(events)
                item.reply.set_result(result)
        elif item is not None and not self._guard.is_echo(item, at):
            self._deliver(engine.receive(item, at))
        return item is not None

    def _deliver(self, events: list[Event]) -> None:
        """Notes go out before anything is said about them."""
        ports, synths, thru = self.outputs
        for event in events:
            if event["type"] == "midi":
                message = event["bytes"]
                if ports and (thru or event["part"] != PLAYER):
                    for send in ports:
                        send(message)
                    self._guard.sent(message, self.now())
                for send in synths:
                    send(message)
        for event in events:
            self._publisher.send(event["type"].encode(), zmq.SNDMORE)
            self._publisher.send(json.dumps(event).encode())
