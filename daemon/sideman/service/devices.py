"""The daemon's MIDI ports and its speaker: which of them to open, and news of them."""

import copy
import logging
import time
from contextlib import ExitStack, closing, suppress

from msgspec.structs import force_setattr

from sideman.errors import SidemanError
from sideman.protocol.daemon_options import DaemonOptions, Input
from sideman.service.midi_systems import find_port, first_working_api, is_own_input
from sideman.service.ports import Ports
from sideman.service.realtime import RealTimeLoop
from sideman.service.speaker import Speaker

log = logging.getLogger(__name__)

_REJOIN_EVERY = 1.0  # seconds between tries at a JACK server that has stopped


class Devices:
    """Opens what the options ask for as the loop's outputs, for as long as `stack` is open."""

    def __init__(self, stack: ExitStack, options: DaemonOptions, loop: RealTimeLoop) -> None:
        self._stack, self._options, self._loop = stack, options, loop
        self._api = options.api or first_working_api()
        self._ports: Ports | None = None  # while there is no MIDI system, or its server is away
        self._rejoin_at = 0.0
        stack.callback(self._close_ports)
        self._start_midi()
        self._speaker = self._open_speaker()
        self._open: set[str] = set()  # as `names` last gave them
        loop.outputs.synths = [self._speaker.send] if self._speaker else []
        loop.outputs.thru = options.thru
        loop.report(sound=self._speaker is not None)

    def _start_midi(self) -> None:
        options = self._options
        if self._api:
            self._open_ports(self._api).check_required()
        elif options.outputs or not all(is_own_input(each.name) for each in options.inputs):
            raise SidemanError("--in and --out need a MIDI system, and none was found")
        else:
            log.warning("no MIDI system found: play on the stage page, or send notes over ZeroMQ")

    def _open_ports(self, api: str) -> Ports:
        self._ports = ports = Ports(api, self._options, self._loop)
        ports.open()
        self._loop.outputs.ports = [ports.send]
        return ports

    def _close_ports(self) -> None:
        ports, self._ports = self._ports, None
        if ports:
            ports.close()

    def _follow_server(self) -> None:
        """Leave a JACK server that has stopped, and join the next one. The band plays on."""
        if self._ports and self._ports.server_has_gone:
            self._loop.outputs.ports = []
            self._ports.let_go()
            self._close_ports()
            self._loop.reporter.warn("the JACK server has stopped: waiting for it")
        elif self._api and not self._ports and time.monotonic() >= self._rejoin_at:
            self._rejoin_at = time.monotonic() + _REJOIN_EVERY
            with suppress(SidemanError):
                self._open_ports(self._api)
                self._loop.reporter.tell("the JACK server is back")

    def _open_speaker(self) -> Speaker | None:
        options = self._options
        if options.sound == "off":
            return None
        try:
            return self._stack.enter_context(closing(Speaker(options, self._loop)))
        except SidemanError as error:
            if options.sound != "auto" or options.device or options.sound_font:
                raise
            log.warning("%s: going on without sound", error)
            return None

    def names(self) -> list[str]:
        """A few words for the MIDI system, each open port and the sound."""
        ports, names = self._ports, []
        if ports:
            names += [f"{ports.api} MIDI", *(f"from {name}" for name in ports.listening)]
            names += [f"to {name}" for name in ports.playing]
        return [*names, f"sound through {self._speaker.driver}"] if self._speaker else names

    def connect(self) -> None:
        """Open the keyboards and synths that are there at the start."""
        self._scan()
        self._report_ports()

    def available(self) -> tuple[list[str], list[str]]:
        """The names of the MIDI inputs and outputs that are there, open or not."""
        return self._ports.available() if self._ports else ([], [])

    def choose(self, inputs: list[str] | None, outputs: list[str] | None) -> DaemonOptions:
        """Open these ports in place of the present ones, and return the options that say so.

        None leaves that direction alone. An input that stays keeps its filters.
        """
        if self._ports is None:
            raise SidemanError("no MIDI system is running")
        api, options = self._ports.api, self._options

        def filtered(name: str) -> Input:
            earlier = (each for each in options.inputs if find_port(api, each.name, [name]))
            return next(earlier, Input(name))

        chosen = options.inputs if inputs is None else [*map(filtered, inputs)]
        played = options.outputs if outputs is None else outputs
        self._options = copy.copy(options)  # `replace` would check the checked values again
        force_setattr(self._options, "inputs", chosen)
        force_setattr(self._options, "outputs", played)
        self._ports.choose(self._options)
        self.rescan()
        return self._options

    def rescan(self) -> None:
        """Look for ports that have come, gone or failed."""
        if self._scan():
            now = set(self.names())
            for name in sorted(now ^ self._open):
                log.info("MIDI %s: %s", name, "connected" if name in now else "gone")
            self._report_ports()

    def _scan(self) -> bool:
        """Whether the open ports differ from those last reported."""
        try:
            self._follow_server()
            if self._ports:
                self._ports.rescan()
        except Exception as error:
            if not (self._ports and self._ports.server_has_gone):
                self._loop.reporter.fault("cannot look for MIDI ports", error)
        return set(self.names()) != self._open

    def _report_ports(self) -> None:
        ports, self._open = self._ports, set(self.names())
        self._loop.report(
            inputs=[*ports.listening] if ports else [], outputs=[*ports.playing] if ports else []
        )
        if ports and ports.missing:
            self._loop.reporter.warn(f"waiting for {', '.join(ports.missing)}")
