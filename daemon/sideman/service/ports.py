"""MIDI ports, through python-rtmidi."""

import re
import time
from collections.abc import Callable, Sequence
from typing import Any

import rtmidi

from sideman.errors import SidemanError
from sideman.music.midi import Message
from sideman.service.quiet import quiet_libraries

# In order of preference: rtmidi's own libjack cannot reach PipeWire, whose ALSA ports work.
APIS = {
    "alsa": rtmidi.API_LINUX_ALSA,
    "coremidi": rtmidi.API_MACOSX_CORE,
    "winmm": rtmidi.API_WINDOWS_MM,
    "jack": rtmidi.API_UNIX_JACK,
}
_ADVICE = {
    "jack": "no JACK server is running: start jackd, or use --api alsa",
    "alsa": "there is no ALSA sequencer (/dev/snd/seq): try `modprobe snd-seq` or --api jack",
}
_NOT_A_KEYBOARD = re.compile(
    r"sideman|through|virmidi|virtual|\bIAC\b|loop|network|pipewire-", re.I
)
_JACK_HARDWARE = re.compile(r"^(system|system_midi|a2j|alsa_midi|Midi-Bridge):")
_FIRST_SOFTWARE_CLIENT = 128  # ALSA numbers sound cards below this
_DRAIN = 0.05  # seconds for the last messages to leave


def _client(kind: Callable[..., Any], api: str, name: str) -> Any:
    if APIS[api] not in rtmidi.get_compiled_api():
        raise SidemanError(f"there is no {api} MIDI on this kind of system")
    try:
        with quiet_libraries():
            return kind(APIS[api], name)
    except rtmidi.RtMidiError as error:
        raise SidemanError(_ADVICE.get(api, f"cannot open {api} MIDI: {error}")) from None


def port_names(api: str) -> tuple[list[str], list[str]]:
    """The ports to listen to, and those to play into."""
    names = []
    for kind in (rtmidi.MidiIn, rtmidi.MidiOut):
        client = _client(kind, api, "sideman-scan")
        names.append(client.get_ports())
        client.delete()
    return names[0], names[1]


def first_working_api() -> str | None:
    for api in APIS:
        try:
            port_names(api)
        except SidemanError:
            continue
        return api
    return None


def is_keyboard(api: str, name: str) -> bool:
    """Whether a port looks like hardware. Software ports may well carry the band's own notes."""
    if _NOT_A_KEYBOARD.search(name):
        return False
    if api == "alsa" and (address := re.search(r" (\d+):\d+$", name)):
        return int(address[1]) < _FIRST_SOFTWARE_CLIENT
    return api != "jack" or bool(_JACK_HARDWARE.match(name))


def find_port(wanted: str, names: Sequence[str], direction: str) -> str:
    others = [name for name in names if not name.startswith("sideman-")]
    found = [n for n in others if n == wanted] or [n for n in others if wanted.lower() in n.lower()]
    if not found:
        there = ", ".join(map(repr, others)) or "none"
        raise SidemanError(f"no MIDI {direction} is called {wanted!r}; those here: {there}")
    return found[0]


class Ports:
    """A virtual input and output, and any others by name. `arrive` runs on rtmidi's threads."""

    def __init__(
        self,
        api: str,
        inputs: Sequence[str],
        outputs: Sequence[str],
        arrive: Callable[[Message], None],
    ) -> None:
        self._api = api
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []
        sources, sinks = port_names(api)
        keyboards = [name for name in sources if is_keyboard(api, name)]
        self.listening = (
            list(dict.fromkeys(find_port(name, sources, "input") for name in inputs)) or keyboards
        )
        self.playing = list(dict.fromkeys(find_port(name, sinks, "output") for name in outputs))
        virtual = [] if api == "winmm" else [None]
        try:
            for name in [*virtual, *self.playing]:
                self._outputs.append(self._open(rtmidi.MidiOut, "out", name))
            for name in [*virtual, *self.listening]:
                self._inputs.append(port := self._open(rtmidi.MidiIn, "in", name))
                port.ignore_types(timing=False)
                port.set_callback(lambda event, _: arrive(event[0]))
        except SidemanError:
            self.close()
            raise

    def _open(self, kind: Callable[..., Any], direction: str, name: str | None) -> Any:
        port = _client(kind, self._api, f"sideman-{direction}" + ("-link" if name else ""))
        try:
            if name is None:  # CoreMIDI shows only the port's own name
                port.open_virtual_port(
                    f"sideman {direction}" if self._api == "coremidi" else direction
                )
            else:
                port.open_port(port.get_ports().index(name), direction)
        except (rtmidi.RtMidiError, ValueError) as error:
            port.delete()
            raise SidemanError(
                f"cannot open the MIDI port {name or direction!r}: {error}"
            ) from None
        return port

    def send(self, message: Message) -> None:
        for port in self._outputs:
            port.send_message(message)

    def close(self) -> None:
        for port in self._inputs:
            port.cancel_callback()
        time.sleep(_DRAIN)
        for port in (*self._inputs, *self._outputs):
            port.delete()  # `del` would leave the client open
