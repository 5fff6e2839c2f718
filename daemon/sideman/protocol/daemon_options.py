"""The options of `sideman run` that are not about the music. Each is declared here once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from msgspec import field

from sideman import values
from sideman.errors import SidemanError
from sideman.music.pitch import NAME_PATTERN
from sideman.protocol.options import Checked, Option, keywords_for, options_of
from sideman.values import Number, OneOf, checked_table

APIS = ("alsa", "jack", "coremidi", "winmm")
LOG_LEVELS = ("debug", "info", "warning", "error")
_NOTE = rf"{NAME_PATTERN}-?\d|\d+"


@dataclass(frozen=True)
class Input:
    """A MIDI input, by part of its name. A filter that is None is `--channels` or `--keys`."""

    name: str
    channels: frozenset[int] | None = None  # from 0
    keys: range | None = None


def _channels(value: object) -> frozenset[int]:
    listed = value if isinstance(value, list) else str(value).split(",")
    return frozenset(values.Whole(1, 16)(each) - 1 for each in listed)


def _keys(value: object) -> range:
    written = "-".join(map(str, value)) if isinstance(value, list) else values.text(value)
    found = re.fullmatch(rf"({_NOTE})\s*(?:-|\.\.)\s*({_NOTE})", written)
    if not found or not (keys := range(values.pitch(found[1]), values.pitch(found[2]) + 1)):
        raise SidemanError(f"{values.shown(value)} is not a range of keys such as C2-C7")
    return keys


def _input(value: object) -> Input:
    if not isinstance(value, dict):
        return Input(values.text(value))
    checks = {"name": values.text, "channels": _channels, "keys": _keys}
    return Input(**checked_table({"name": None} | value, checks))


def _on_off_or(*words: str) -> values.Check:
    """A check for a switch that has further positions."""

    def check(value: object) -> str:
        written = {"true": "on", "false": "off"}.get(str(value).lower(), value)
        return OneOf(("on", "off", *words))(written)

    return check


class DaemonOptions(Checked, frozen=True, kw_only=True):
    """Ports, sound, sockets and folders. It is made from values as users write them."""

    # fmt: off
    api: Annotated[str | None, Option(
        OneOf(APIS), "|".join(APIS), "MIDI system (default: the first that works)",
    )] = None
    inputs: Annotated[Sequence[Input], Option(
        values.several(_input), "NAME",
        "listen to this port (default: every keyboard); sideman: only the virtual one",
        repeats=True,
    )] = field(default=(), name="in")
    outputs: Annotated[Sequence[str], Option(
        values.several(values.text), "NAME", "also play into this port", repeats=True,
    )] = field(default=(), name="out")
    channels: Annotated[frozenset[int], Option(
        _channels, "N,N", "hear only these MIDI channels",
    )] = frozenset(range(16))
    keys: Annotated[range, Option(
        _keys, "LOW-HIGH", "hear only these keys, such as C2-C7",
    )] = range(128)
    thru: Annotated[bool, Option(
        values.switch, "on|off", "send your own notes to MIDI out too",
    )] = False
    echo_window: Annotated[float, Option(
        Number(0, 2000), "MS", "ignore our notes if they return this soon (default 20)",
    )] = 20.0
    sound: Annotated[str, Option(
        _on_off_or("auto"), "on|off|auto", "the built-in synth; auto: if there is a sound device",
    )] = "off"
    device: Annotated[str | None, Option(
        values.text, "[DRIVER:]NAME", "sound device, such as alsa:hw:1 or jack",
    )] = None
    buffer: Annotated[float, Option(
        Number(2, 500), "MS", "sound buffer (default 10 at most)",
    )] = 10.0
    sound_font: Annotated[Path | None, Option(
        values.path, "FILE", "a General MIDI .sf2 file", aliases=("soundfont",),
    )] = None
    publish: Annotated[str | None, Option(
        values.text, "ENDPOINT", "ZeroMQ endpoint for events",
    )] = None
    control: Annotated[str | None, Option(
        values.text, "ENDPOINT", "ZeroMQ endpoint for commands",
    )] = None
    models: Annotated[Path | None, Option(
        values.path, "DIR", "models to use in place of the shipped ones",
    )] = None
    provider: Annotated[str, Option(
        OneOf(("cpu", "cuda")), "cpu|cuda", "where networks run (default cpu)",
    )] = "cpu"
    lyrics: Annotated[str, Option(
        _on_off_or("bundled", "fluent"), "on|off|bundled|fluent", "suggest words (default on)",
    )] = "on"
    record: Annotated[bool, Option(
        values.switch, "on|off", "record every take (default on)",
    )] = True
    takes: Annotated[Path | None, Option(
        values.path, "DIR", "where takes go (default: your data folder)",
    )] = None
    songs: Annotated[Path | None, Option(
        values.path, "DIR", "the song library (default: in your data folder)",
    )] = None
    take_budget: Annotated[float, Option(
        Number(0.1, 10**7), "MB", "room for takes that are not kept (default 1000)",
    )] = 1000.0
    log_level: Annotated[str, Option(
        OneOf(LOG_LEVELS), "|".join(LOG_LEVELS), "how much to log (default info)",
    )] = "info"
    stage: Annotated[bool, Option(values.switch, "on|off", "open the stage page too")] = False
    required: Sequence[str] = ()  # names of ports that must be there at the start
    # fmt: on

    @classmethod
    def of(cls, given: Mapping[str, object], required: Sequence[str] = ()) -> "DaemonOptions":
        """The options that a user gave, whose names are checked too."""
        return cls(**keywords_for(cls, given), required=required)


DAEMON_OPTIONS = options_of(DaemonOptions)
