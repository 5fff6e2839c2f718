"""`sideman run`: ports, sound and sockets around the engine."""

import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import zmq

from sideman.engine import Engine
from sideman.errors import SidemanError
from sideman.jit import is_first_start
from sideman.model_store import Models
from sideman.pulse.choose import pulse_for
from sideman.pulse.link import LinkPulse
from sideman.service.control import reply_to
from sideman.service.endpoints import default_endpoint
from sideman.service.link import LinkSession
from sideman.service.ports import Ports, first_working_api
from sideman.service.realtime import Outputs, RealTimeLoop
from sideman.service.sockets import bound
from sideman.service.synth import Synth
from sideman.service.warm_up import warm_up
from sideman.settings import Settings

_LOOK_UP = 250  # milliseconds between looks for a signal, in the control thread only
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


@dataclass(frozen=True)
class Wiring:
    api: str | None = None
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    thru: bool = False
    echo_window: float = 20.0  # milliseconds
    sound: str | None = None  # on, or auto to go on without a device
    device: str | None = None
    sound_font: Path | None = None
    buffer: float = 10.0  # milliseconds
    publish: str | None = None
    control: str | None = None


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _connect(stack: ExitStack, wiring: Wiring, loop: RealTimeLoop) -> list[str]:
    """Open the ports and the synth, and describe them."""
    ports, synths, described = [], [], []
    api = wiring.api or first_working_api()
    if api:
        opened = stack.enter_context(
            closing(Ports(api, wiring.inputs, wiring.outputs, loop.arrive))
        )
        ports.append(opened.send)
        described += [f"{api} MIDI", *(f"from {name}" for name in opened.listening)]
        described += [f"to {name}" for name in opened.playing]
    elif wiring.inputs or wiring.outputs:
        raise SidemanError("--in and --out need a MIDI system, and none was found")
    else:
        _say("no MIDI system found: taking notes over ZeroMQ (`sideman ctl midi 144 60 100`)")
    if wiring.sound:
        try:
            synth = stack.enter_context(closing(Synth(wiring.sound_font)))
            described.append(f"sound through {synth.play_aloud(wiring.device, wiring.buffer)}")
            synths.append(synth.send)
        except SidemanError as error:
            if wiring.sound != "auto" or wiring.device or wiring.sound_font:
                raise
            _say(f"{error}: going on without sound")
    loop.outputs = Outputs(ports, synths, wiring.thru)
    return described


def serve(settings: Settings, models: Models, wiring: Wiring) -> None:
    """Play until a signal says to stop."""
    stopping = threading.Event()
    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopping.set())
    settings = replace(settings, monitor=bool(wiring.sound) or wiring.thru)
    events_at = wiring.publish or default_endpoint("events")
    control_at = wiring.control or default_endpoint("control")
    with ExitStack() as stack:
        pulse = pulse_for(settings, models)
        context = stack.enter_context(zmq.Context())
        control = stack.enter_context(bound(context, zmq.REP, control_at))
        publisher = stack.enter_context(bound(context, zmq.PUB, events_at))
        loop = RealTimeLoop(Engine(settings, models, pulse), publisher, wiring.echo_window / 1000)
        described = _connect(stack, wiring, loop)
        if is_first_start():
            _say("first start: compiling for this processor, which takes a little while")
        warm_up(models)
        loop.begin()
        playing = stack.enter_context(ThreadPoolExecutor(1, "real-time")).submit(loop.run)
        stack.callback(loop.quit)
        if isinstance(pulse, LinkPulse):
            stack.enter_context(closing(LinkSession(pulse, loop)))
        clock = f"clock {settings.clock}" if settings.clock else "no clock"
        described = [f"style {settings.style.name}", clock, *described]
        described += [
            f"events {publisher.get_string(zmq.LAST_ENDPOINT)}",
            f"control {control.get_string(zmq.LAST_ENDPOINT)}",
        ]
        print("ready: " + ", ".join(described), flush=True)
        while not (stopping.is_set() or playing.done()):
            if control.poll(_LOOK_UP):
                control.send(reply_to(control.recv_multipart(), loop))
    playing.result()
