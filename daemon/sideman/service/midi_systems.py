"""The MIDI systems that RtMidi can use, and the names of their ports."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from sideman.errors import SidemanError
from sideman.service import alsa
from sideman.service.midi_library import rtmidi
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
# Ports that may carry the band's own notes.
_SOFTWARE = re.compile(
    r"sideman|midi through|virmidi|virtual|\bIAC\b|loopMIDI|LoopBe|loop[ -]?back|\bnetwork\b"
    r"|rtpMIDI|pipewire-",
    re.IGNORECASE,
)
# A keyboard's further ports, whose buttons and faders send notes that are meant for a DAW.
_CONTROL_SURFACE = re.compile(
    r"(?<![a-z])(DAW\d?|MCU|HUI|ALV|Mackie|InControl|Transport|Editor|MIDIIN\d+)(?![a-z])",
    re.IGNORECASE,
)
_BLUETOOTH = re.compile(r"bluetooth|bluez|\bBLE\b", re.IGNORECASE)
_JACK_HARDWARE = re.compile(r"^(system|system_midi|a2j|alsa_midi|Midi-Bridge):")
_FIRST_SOFTWARE_CLIENT = 128  # ALSA numbers sound cards below this
_OWN_INPUT = re.compile(r"none|sideman([ -]in(:in)?)?( \d+:\d+)?", re.IGNORECASE)
_LISTINGS = 20  # tries, while ports come and go


def new_client(kind: Callable[..., Any], api: str, name: str) -> Any:
    """An `rtmidi.MidiIn` or `rtmidi.MidiOut` with no port yet. Only `delete` frees it."""
    if APIS[api] not in rtmidi.get_compiled_api():
        raise SidemanError(f"there is no {api} MIDI on this kind of system")
    try:
        with quiet_libraries():
            return kind(APIS[api], name)
    except rtmidi.RtMidiError as error:
        raise SidemanError(_ADVICE.get(api, f"cannot open {api} MIDI: {error}")) from None


def new_output(api: str, name: str) -> Any:
    """A client that sends, with the methods of `rtmidi.MidiOut`."""
    if api == "alsa":
        return alsa.AlsaOut(name, new_client(rtmidi.MidiOut, api, "sideman-scan"))
    return new_client(rtmidi.MidiOut, api, name)


def list_ports(client: Any) -> list[str]:
    """The names of the ports that a client could open, by their index.

    rtmidi counts the ports and then asks for each name, which fails if one vanishes in between.
    """
    for _ in range(_LISTINGS):
        with contextlib.suppress(rtmidi.InvalidPortError):
            names: list[str] = client.get_ports(encoding="utf-8")
            if None not in names and "" not in names:
                return names
    raise SidemanError("the MIDI ports keep changing")


def port_names(api: str) -> tuple[list[str], list[str]]:
    """The names of the ports to listen to, and of those to play into."""
    names = []
    for kind in (rtmidi.MidiIn, rtmidi.MidiOut):
        client = new_client(kind, api, "sideman-scan")
        try:
            names.append(list_ports(client))
        finally:
            client.delete()
    return names[0], names[1]


def can_open(api: str, name: str) -> bool:
    """Whether an input can be listened to. On Windows only one program at a time can have it."""
    client = new_client(rtmidi.MidiIn, api, "sideman-scan")
    try:
        client.open_port(list_ports(client).index(name))
    except (rtmidi.RtMidiError, ValueError):
        return False
    finally:
        client.delete()
    return True


def first_working_api() -> str | None:
    """The most preferred MIDI system that is running."""
    for api in APIS:
        try:
            port_names(api)
        except SidemanError:
            continue
        return api
    return None


def is_keyboard(api: str, name: str) -> bool:
    """Whether an input looks like an instrument's keys, and so is heard by default."""
    if _SOFTWARE.search(name) or _CONTROL_SURFACE.search(name):
        return False
    if _BLUETOOTH.search(name):
        return True
    if api == "alsa" and (address := alsa.address_of(name)):
        return address[0] < _FIRST_SOFTWARE_CLIENT or alsa.is_hardware(name)
    return api != "jack" or bool(_JACK_HARDWARE.match(name))


def is_own_input(wanted: str) -> bool:
    """Whether `--in` names Sideman's virtual input, which is always heard."""
    return bool(_OWN_INPUT.fullmatch(wanted.strip()))


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


def _without_numbers(api: str, name: str) -> str:
    """A name without the numbers that its system adds, which change when it is plugged in."""
    numbers = r" \d+$" if api == "winmm" else r" \d+:\d+$| \[\d+\]"
    return _plain(re.sub(numbers, "", name))


def find_port(api: str, wanted: str, names: Sequence[str]) -> str | None:
    """The name that best fits `wanted`, which may be any part of one, in any letter case."""
    others = [name for name in names if not name.startswith("sideman-")]
    whole, part = _plain(wanted), _without_numbers(api, wanted)
    fits: list[Callable[[str], bool]] = [
        lambda name: _plain(name) == whole,
        lambda name: _without_numbers(api, name) == whole,
        lambda name: _without_numbers(api, name) == part,
        lambda name: whole in _plain(name),
        # On Windows the last number may be the name's own, and `Port 2` is not `Port 1`.
        lambda name: api != "winmm" and part in _without_numbers(api, name),
    ]
    return next((name for fit in fits for name in others if fit(name)), None)
