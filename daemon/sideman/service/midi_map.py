"""Pedals, keys, knobs and program changes that stand for commands."""

import math
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sideman import values
from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.midi import Message
from sideman.protocol.commands import Request, parse_request
from sideman.protocol.settings import OPTIONS
from sideman.protocol.words import request_from

_MIXER_KNOBS = {"volume": "0..127", "pan": "0..127", "program": "1..128", "mute": "off..on"}
_KNOBS = {name: option.knob for name, option in OPTIONS.items()} | _MIXER_KNOBS
_PRESSED, _RELEASED = 64, 40  # values; the gap between them absorbs a pedal's wobble
_BOUNCE = 0.03  # seconds within which a contact closes again by itself
_LAYERS = 1.0  # seconds within which a press on another channel is the same press
# Controllers that keyboards send ahead of another message: bank select, data entry, MPE's timbre,
# fine velocity and parameter numbers. Some knobs use them too, and send several values in a row.
_PREFIXES = frozenset({0, 32, 6, 38, 74, 88, *range(96, 102)})


class Control(NamedTuple):
    """A controller or a key, on one channel or on any."""

    kind: str  # cc or key
    number: int
    channel: int | None = None  # from 1

    @classmethod
    def parse(cls, text: str) -> "Control":
        found = re.fullmatch(r"\s*(cc|key)\s*(\S+)(?:\s+channel\s*(\d+))?\s*", text, re.I)
        if not found:
            raise SidemanError(f"{values.shown(text)} is not like 'cc 67' or 'key C1 channel 10'")
        kind = found[1].lower()
        number = values.Whole(0, 119)(found[2]) if kind == "cc" else values.pitch(found[2])
        return cls(kind, number, values.Whole(1, 16)(found[3]) if found[3] else None)

    def __str__(self) -> str:
        name = f"{self.kind} {self.number}"
        return f"{name} channel {self.channel}" if self.channel else name


def _sweep(ends: str) -> list[str]:
    """The value at each of a knob's 128 places, for a range such as 40..110."""
    low, _, high = ends.partition("..")
    if {low, high} == {"on", "off"}:
        return [low] * 64 + [high] * 64
    start, end = map(values.Number(-1000, 1000), (low, high))
    digits = 3 if "." in low + high else 0
    return [f"{start + (end - start) * at / 127:.{digits}f}" for at in range(128)]


def _words(command: str) -> list[str]:
    """A command's words, quoted as in a shell, but with a Windows path's backslashes kept."""
    hidden = re.sub(r"""\\(?![\s'"])""", "\0", command)
    return [word.replace("\0", "\\") for word in shlex.split(hidden)]


def requests_for(command: str, folder: Path) -> list[Request]:
    """The request of a switch, or one for each of a knob's 128 places."""
    try:
        words = _words(command)
    except ValueError as error:
        raise SidemanError(f"{values.shown(command)}: {error}") from None
    if not words:
        raise SidemanError("give a command, such as fill")
    name, equals, ends = words[-1].partition("=")
    usual = _KNOBS.get(name.rpartition(".")[2])
    if words[:-1] == ["set"] and usual and (".." in ends or not equals):
        requests = [
            request_from(["set", f"{name}={each}"], folder) for each in _sweep(ends or usual)
        ]
    else:
        requests = [request_from(words, folder)]
    for request in (requests[0], requests[-1]):
        parse_request(request)
    return requests


@dataclass
class _Switch:
    """A pedal, button or key. One gesture may arrive as many messages, and is one press."""

    channel: int | None = None  # the one that holds it down
    pressed: float = -math.inf  # when it last acted
    moved: float = -math.inf  # when it last went down or up
    sends_releases: bool = False  # some buttons and pads send each press, and nothing between

    def acts(self, channel: int, value: int, time: float) -> bool:
        """Take in a value from 0 to 127, and say whether it is a new press."""
        if value < _PRESSED:
            self.sends_releases = True
            if value <= _RELEASED and channel == self.channel:
                self.channel, self.moved = None, time
            return False
        if self.channel is not None:
            is_layer = channel != self.channel and time - self.moved < _LAYERS
            if self.sends_releases or is_layer or value < 127:
                return False
        bounces = self.pressed > -math.inf and time - self.moved < _BOUNCE
        self.channel, self.moved = channel, time
        if not bounces:
            self.pressed = time
        return not bounces


class MidiMap:
    """Turns controls into requests, and gives them to `post`.

    It runs on the real-time thread, so it only looks them up. While `has_songs` says so, a
    program change chooses a song.
    """

    def __init__(
        self,
        mapped: Mapping[Control, list[Request]],
        post: Callable[[Request], None],
        has_songs: Callable[[], bool] = lambda: False,
    ) -> None:
        self.mapped = dict(mapped)
        self.learning: str | None = None  # the command for the next control that moves
        self._post, self._has_songs = post, has_songs
        self._switches: dict[Control, _Switch] = defaultdict(_Switch)
        self._knobs: dict[Control, Request] = {}  # the last request of each
        self._music = midi.Held()  # what went to the music, and so must be released there
        self._doubtful: tuple[Control, int] | None = None  # and its value, while learning
        self._last_program = (-math.inf, 0)  # its time and channel

    def takes(self, message: Message, time: float) -> bool:
        """Whether a channel message is a command, and so no part of the music."""
        taken = not self._music.is_release(message) and self._takes(message, time)
        if not taken:
            self._music.receive(message)
        return taken

    def _takes(self, message: Message, time: float) -> bool:
        kind, channel = message[0] & 0xF0, (message[0] & 0x0F) + 1
        if kind == midi.PROGRAM and self._has_songs():
            self._choose_song(message[1] + 1, channel, time)
            return True
        if kind == midi.CONTROL and message[1] < midi.ALL_SOUND_OFF:
            control, value = Control("cc", message[1], channel), message[2]
        elif kind in (midi.NOTE_ON, midi.NOTE_OFF):
            control = Control("key", message[1], channel)
            value = 127 if midi.is_note_on(message) else 0
        else:
            return False
        if self.learning and self._learns(control, value):
            self._post({"cmd": "map", "control": str(control), "command": self.learning})
            self.learning = self._doubtful = None
            self._switches[control].acts(channel, value, -math.inf)  # this press is spent
            return True
        if (
            control not in self.mapped
            and (anywhere := control._replace(channel=None)) in self.mapped
        ):
            control = anywhere
        requests = self.mapped.get(control, ())
        if len(requests) > 1:
            if self._knobs.get(control) != requests[value]:
                self._knobs[control] = requests[value]
                self._post(requests[value])
        elif requests or control in self._switches:  # one just learnt may not be mapped yet
            acts = self._switches[control].acts(channel, value, time)
            if acts and requests:
                self._post(requests[0])
        return bool(requests)

    def _learns(self, control: Control, value: int) -> bool:
        """Whether the player has moved this control on purpose."""
        before, self._doubtful = self._doubtful, (control, value)
        if control.kind == "key":
            return value > 0
        if value > 0 and control.number not in _PREFIXES:
            return True
        return before is not None and before[0] == control and before[1] != value

    def _choose_song(self, number: int, channel: int, time: float) -> None:
        """A layered keyboard sends a program on each of its channels. The first one counts."""
        last_time, last_channel = self._last_program
        if channel == last_channel or time - last_time > _BOUNCE:
            self._last_program = (time, channel)
            self._post({"cmd": "song", "number": number})
