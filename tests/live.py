"""Helpers for tests of the running daemon."""

import time
from contextlib import contextmanager

import rtmidi

from sideman_clients.client import Subscription, request

PORTS = ("sideman-in:in", "sideman-out:out")


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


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
