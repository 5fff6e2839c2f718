"""The MIDI systems that python-rtmidi can use, and the names of their ports."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import rtmidi

from sideman.errors import SidemanError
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


def new_client(kind: Callable[..., Any], api: str, name: str) -> Any:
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
        client = new_client(kind, api, "sideman-scan")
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


def find_port(wanted: str, names: Sequence[str]) -> str | None:
    """By any part of its name. ALSA's numbers at the end change each time it is plugged in."""
    others = [name for name in names if not name.startswith("sideman-")]
    part = re.sub(r" \d+:\d+$", "", wanted).lower()
    found = [n for n in others if n == wanted] or [n for n in others if part in n.lower()]
    return found[0] if found else None
