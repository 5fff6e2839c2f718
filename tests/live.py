"""Helpers for tests of the running daemon."""

import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

from playing import Rehearsal, tune
from sideman.formats.chart import parse_chart
from sideman.protocol.daemon_options import DAEMON_OPTIONS, DaemonOptions
from sideman.protocol.events import to_dict
from sideman.protocol.settings import parse_options
from sideman.service.config import load_config
from sideman.service.daemon import Daemon
from sideman.service.midi_library import rtmidi
from sideman_clients.client import Client, Subscription, request

PORTS = ("sideman-in:in", "sideman-out:out")


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class InProcess:
    """A daemon on threads of the test's own, with real sockets. `seen` has all of its events."""

    def __init__(self, daemon):
        self.daemon, self.loop, self.seen = daemon, daemon.loop, []
        self.control, self.events = daemon.control_at, daemon.events_at
        self.client = Client(self.control, self.events)
        self.loop.outputs.listeners.append(lambda event, _: self.seen.append(to_dict(event)))
        self.session = self.loop.submit(lambda session: session).result(30)

    def of(self, kind, since=0):
        return [event for event in self.seen[since:] if event["type"] == kind]

    def notices(self, part):
        return [event["text"] for event in self.of("notice") if part in event["text"]]

    def send(self, *messages):
        for message in messages:
            self.client.request("midi", bytes=message)


@cache
def _compile():
    """In place of the daemon's warm-up, which changes the whole interpreter."""
    song = parse_chart("Unit: 1/4\nC | G\nm: c e g e | c d z2")
    for options in ({}, {"bpm": 120}, {"library": "songs"}, {"song": song}):
        Rehearsal(**options).finish(tune("C5 E5 G5 E5 C5 D5"))


@contextmanager
def in_process(config=None, **options):
    """An `InProcess` daemon, which uses no MIDI system unless it is named."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        own = {"control": f"ipc://{folder}/control", "publish": f"ipc://{folder}/events"}
        own |= {"lyrics": "off", "record": "takes" in options}
        own |= {name: options.pop(name) for name in DAEMON_OPTIONS if name in options}
        with (
            patch("sideman.service.daemon.warm_up", lambda _: _compile()),
            patch("sideman.service.devices.first_working_api", return_value=None),
        ):
            daemon = Daemon(
                stack, load_config(config), DaemonOptions.of(own), parse_options(options)
            )
        stopping = threading.Event()
        thread = threading.Thread(target=daemon.attend, args=[stopping])
        thread.start()
        try:
            yield InProcess(daemon)
            assert thread.is_alive()
        finally:
            stopping.set()
            thread.join()


def subscribed(band, *types):
    """PUB drops what is sent before a subscription arrives, so wait until one has."""
    subscription = Subscription(*types, *["state"] * bool(types), publish=band.events)
    wait_for(lambda: request("set", {"give": 0.5}, control=band.control) and subscription.next(0.1))
    return subscription


def drained(subscription):
    return list(iter(lambda: subscription.next(0.5), None))


def first(subscription, kind):
    return next(e for e in iter(lambda: subscription.next(30), None) if e["type"] == kind)


def heard(probe):
    return [message for _, message in probe.heard]


def play(band, messages):
    """Through the control socket, in real time."""
    start = time.monotonic()
    for at, message in messages:
        time.sleep(max(start + at - time.monotonic(), 0))
        band.client.request("midi", bytes=message)


@contextmanager
def keyboard(name):
    port = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, name)
    port.open_virtual_port("out")
    try:
        yield port.send_message
    finally:
        port.delete()


@contextmanager
def synth(name):
    port, messages = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, name), []
    port.open_virtual_port("in")
    port.set_callback(lambda event, _: messages.append(event[0]))
    try:
        yield messages
    finally:
        port.cancel_callback()
        port.delete()
