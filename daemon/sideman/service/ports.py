"""The daemon's MIDI ports: a virtual pair, and others that come and go."""

import contextlib
import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.midi import Message
from sideman.protocol.daemon_options import DaemonOptions, Input
from sideman.service.alsa import Undelivered
from sideman.service.inputs import Source
from sideman.service.jack_watch import JackWatch
from sideman.service.midi_library import rtmidi
from sideman.service.midi_systems import (
    find_port,
    is_keyboard,
    is_own_input,
    list_ports,
    new_client,
    new_output,
)
from sideman.service.realtime import RealTimeLoop
from sideman.service.reporter import Reporter

_DRAIN = 0.05  # seconds for the last messages to leave
_QUIET = 0.07  # seconds; longer than a tick of the slowest clock
_LAST_CALLBACK = 0.02  # seconds for one to return
_SETTLE = 1.0  # seconds after an output's last failure, before it is mended
_PATIENCE = 2.0  # seconds for the real-time loop to answer
_PROBE = (midi.NOTE_OFF | 15, 0, 0)  # a message that changes nothing


class _Input:
    """An open input, which passes each message to the loop on the MIDI system's own thread."""

    def __init__(self, port: Any, source: Source, loop: RealTimeLoop) -> None:
        self.source, self._port, self._loop = source, port, loop
        self._is_closing, self._cancelled = False, threading.Event()
        port.ignore_types(sysex=False, timing=False)
        port.set_callback(self._arrive)

    def _arrive(self, event: tuple[Message, float], _: None) -> None:
        if self._is_closing:
            self._cancel()
        else:
            self._loop.arrive(self.source, event[0])

    def _cancel(self) -> None:
        with contextlib.suppress(rtmidi.RtMidiError):  # its device may have gone
            self._port.cancel_callback()
        self._cancelled.set()

    def close(self) -> None:
        """Free the port. Both bindings crash or deadlock if a callback is waiting for the GIL then,
        so on a busy port, such as a clock's, the callback cancels itself."""
        self._is_closing = True
        if not self._cancelled.wait(_QUIET):
            self._cancel()
        time.sleep(_LAST_CALLBACK)
        self._port.delete()  # `del` would leave the client open


class _Output:
    """An open output, which notes its failures for `Ports.rescan` to mend."""

    def __init__(self, name: str, port: Any, reporter: Reporter) -> None:
        self.name, self.port, self._reporter = name, port, reporter
        self.failed_at = math.inf  # when it last lost a message
        self.is_broken = False  # it must be opened again

    def send(self, message: Message) -> None:
        if self.is_broken:
            return
        try:
            self.port.send_message(message)
        except Undelivered as error:
            self.failed_at = time.monotonic()
            self._reporter.fault(f"something that listens to {self.name} is missing notes", error)
        except Exception as error:
            self.failed_at, self.is_broken = time.monotonic(), True
            self._reporter.fault(f"the MIDI output {self.name} failed", error)

    @property
    def wants_mending(self) -> bool:
        return time.monotonic() - self.failed_at >= _SETTLE


class Ports:
    """The open ports of one MIDI system. The loop calls `send`, and the control thread the rest.

    Call `rescan` now and then: rtmidi does not say when a port comes or goes.
    """

    def __init__(self, api: str, options: DaemonOptions, loop: RealTimeLoop) -> None:
        self.api, self._options, self._loop = api, options, loop
        self._named_inputs = [each for each in options.inputs if not is_own_input(each.name)]
        # These two also list the other ports, since ALSA has room for few clients.
        self._out = _Output("sideman-out", new_output(api, "sideman-out"), loop.reporter)
        self._in = new_client(rtmidi.MidiIn, api, "sideman-in")
        self._watch = JackWatch() if api == "jack" else None
        self._virtual_input: _Input | None = None
        self.listening: dict[str, _Input] = {}
        self.playing: dict[str, _Output] = {}
        self._sending: list[_Output] = []

    def check_required(self) -> None:
        """Refuse to go on without a port that the command line named."""
        for direction, client, names in (
            ("input", self._in, [each.name for each in self._named_inputs]),
            ("output", self._out.port, self._options.outputs),
        ):
            ports = list_ports(client)
            for name in names:
                if name in self._options.required and not find_port(self.api, name, ports):
                    there = ", ".join(map(repr, ports)) or "none"
                    raise SidemanError(
                        f"no MIDI {direction} is called {name!r}; those here: {there}"
                    )

    def open(self) -> None:
        """Open the virtual pair."""
        if self._has_virtual_ports:
            self._open_virtual(self._out.port, "out")
            self._open_virtual(self._in, "in")
            own = (each for each in self._options.inputs if is_own_input(each.name))
            self._virtual_input = self._listen(self._in, next(own, Input("")))

    @property
    def _has_virtual_ports(self) -> bool:
        return self.api != "winmm"

    def _open_virtual(self, client: Any, direction: str) -> None:
        shows_client = self.api != "coremidi"
        client.open_virtual_port(direction if shows_client else f"sideman {direction}")

    @property
    def server_has_gone(self) -> bool:
        return self._watch is not None and self._watch.gone.is_set()

    @property
    def missing(self) -> list[str]:
        """The ports that were asked for and are not open."""
        wanted = [(each.name, [*self.listening]) for each in self._named_inputs]
        wanted += [(name, [*self.playing]) for name in self._options.outputs]
        return [name for name, opened in wanted if not find_port(self.api, name, opened)]

    def available(self) -> tuple[list[str], list[str]]:
        """The names of the ports that could be listened to, and of those to play into."""
        sources, sinks = list_ports(self._in), list_ports(self._out.port)
        return (
            [name for name in sources if not name.startswith("sideman")],
            [name for name in sinks if not name.startswith("sideman")],
        )

    def choose(self, options: DaemonOptions) -> None:
        """Have the next `rescan` open these options' ports in place of the present ones."""
        self._options = options
        self._named_inputs = [each for each in options.inputs if not is_own_input(each.name)]

    def rescan(self) -> bool:
        """Open the ports that have come, close those that have gone, and mend those that failed.

        It returns whether any came or went.
        """
        if self._out.is_broken and self._out.wants_mending:
            self._reopen_virtual_output()
        sources, sinks = list_ports(self._in), list_ports(self._out.port)
        before = {*self.listening}, {*self.playing}
        self._rescan_inputs(sources)
        self._rescan_outputs(sinks)
        return before != ({*self.listening}, {*self.playing})

    def _rescan_inputs(self, names: list[str]) -> None:
        wanted = {name: Input(name) for name in names if is_keyboard(self.api, name)}
        if self._options.inputs:  # where two entries fit one port, the first has it
            found = ((find_port(self.api, each.name, names), each) for each in self._named_inputs)
            wanted = {name: each for name, each in reversed([*found]) if name}
        for name in self.listening.keys() - wanted.keys():
            keyboard = self.listening.pop(name)
            keyboard.close()
            self._loop.let_go(keyboard.source)
        for name in wanted.keys() - self.listening.keys():
            if port := self._connect(partial(new_client, rtmidi.MidiIn), "in", name):
                self.listening[name] = self._listen(port, wanted[name])

    def _listen(self, port: Any, wanted: Input) -> _Input:
        source = Source(
            wanted.channels or self._options.channels, wanted.keys or self._options.keys
        )
        return _Input(port, source, self._loop)

    def _connect(self, new: Callable[[str, str], Any], direction: str, name: str) -> Any:
        """A new client that is connected to the named port, or None for the next scan to retry."""
        client = None
        try:
            client = new(self.api, f"sideman-{direction}-link")
            if name in (names := list_ports(client)):
                index = names.index(name)
                client.open_port(index, direction)
                if list_ports(client)[index : index + 1] == [name]:  # else the ports had shifted
                    return client
        except (rtmidi.RtMidiError, SidemanError, OSError) as error:
            self._loop.reporter.fault(f"cannot open {name}, which may be in use", error)
        if client:
            client.delete()
        return None

    def _rescan_outputs(self, names: list[str]) -> None:
        found = (find_port(self.api, each, names) for each in self._options.outputs)
        wanted = {name for name in found if name}
        for name, output in [*self.playing.items()]:
            if name not in wanted or (output.is_broken and output.wants_mending):
                self._close_output(self.playing.pop(name))
        for name in wanted - self.playing.keys():
            if port := self._connect(new_output, "out", name):
                self.playing[name] = _Output(name, port, self._loop.reporter)
                self._set_up(self.playing[name])
        self._update_sending()
        for output in self._sending:
            if output.is_broken:
                continue
            if output.wants_mending:  # its listener is back, and has missed releases
                output.failed_at = math.inf
                self._set_up(output)
            elif output.failed_at < math.inf:
                self._loop.send_unannounced(output.send, [_PROBE])

    def _reopen_virtual_output(self) -> None:
        """Only deleting its client closes a virtual port. The loop has stopped using it."""
        old, self._out.port = self._out.port, None
        if old:
            old.delete()
        self._out.port = new_output(self.api, self._out.name)
        self._open_virtual(self._out.port, "out")
        self._out.is_broken = False

    def _update_sending(self) -> None:
        virtual = [self._out] if self._has_virtual_ports else []
        self._sending = [*virtual, *self.playing.values()]

    def _set_up(self, output: _Output) -> None:
        """Silence whatever an output's synth was holding, and send it the band's sounds."""
        self._update_sending()
        self._loop.send_unannounced(output.send, midi.SILENCE)
        self._loop.submit(lambda session: session.conductor.set_up_synths())

    def _close_output(self, output: _Output) -> None:
        output.is_broken = True
        self._update_sending()
        self._loop.submit(lambda _: None).result(_PATIENCE)  # it may be in the middle of a message
        output.port.delete()

    def send(self, message: Message) -> None:
        """Send a message to every output."""
        if not self.server_has_gone:
            for output in self._sending:
                output.send(message)

    def let_go(self) -> None:
        """Lift every key and pedal that is held on any input, and wait until the loop has."""
        for keyboard in filter(None, (self._virtual_input, *self.listening.values())):
            self._loop.let_go(keyboard.source)
        self._loop.submit(lambda _: None).result(_PATIENCE)

    def close(self) -> None:
        """Close every port."""
        time.sleep(_DRAIN)
        for keyboard in self.listening.values():
            keyboard.close()
        if self._virtual_input:
            self._virtual_input.close()
        else:
            self._in.delete()
        for output in (self._out, *self.playing.values()):
            if output.port:
                output.port.delete()
        if self._watch:
            self._watch.close()
