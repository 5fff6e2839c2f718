"""The choices and limits of the page's controls, from the protocol's declarations."""

from functools import cache
from typing import Any

import msgspec

from sideman import values
from sideman.formats.style_file import MIXER
from sideman.formats.writers import EXPORT_SUFFIXES
from sideman.music.keys import KEYS
from sideman.protocol import commands
from sideman.protocol.options import Option, options_of
from sideman.protocol.settings import OPTIONS

LARGEST_UPLOAD = 50_000_000  # bytes
LARGEST_REQUEST = 1_000_000  # bytes, so also of a chart that is typed or pasted
TAKE_SUFFIXES = (".mid", ".wav", ".pdf", ".musicxml")
LYRIC_SUFFIXES = (".pdf", ".musicxml", ".cho", ".kar")
_ONLY_ANSWER = (commands.Status, commands.Chart, commands.Setup, commands.Lyrics, commands.Job)


@cache
def pedal_commands() -> list[str]:
    """The command lines that the page may give to a pedal or a knob. None names a file."""
    lines = []
    for name, command in commands.COMMANDS.items():
        options = options_of(command)
        required = [each.name for each in msgspec.structs.fields(command) if each.required]
        if issubclass(command, _ONLY_ANSWER) or any(each.names_file for each in options.values()):
            continue
        if not required and command is not commands.Connect:
            lines.append(name)
        elif len(required) == 1 and required[0] in options:
            lines += [f"{name} {each}" for each in values.choices_of(options[required[0]].check)]
    knobs = [name for name, option in OPTIONS.items() if option.knob]
    return lines + [f"set {name}" for name in (*knobs, "bass.volume", "drums.volume")]


def _limits(check: values.Check) -> dict[str, Any]:
    inner = check.check if isinstance(check, values.Unless) else check
    limits: dict[str, Any] = {"choices": values.choices_of(check)}
    if isinstance(inner, values.Number | values.Whole):
        limits |= {"low": inner.low, "high": inner.high}
    return limits


def _setting(option: Option) -> dict[str, Any]:
    """Where a setting's check has no limits to read, its knob's range stands in."""
    low, _, high = option.knob.partition("..")
    knob = {"low": float(low), "high": float(high)} if high else {}
    return {"help": option.help, **knob, **_limits(option.check)}


def declared() -> dict[str, Any]:
    """All that the page needs to build its controls."""
    return {
        "settings": {name: _setting(option) for name, option in OPTIONS.items()},
        "mixer": {name: _limits(check) for name, check in MIXER.items()},
        "keys": [key.symbol for key in KEYS],
        "pedals": pedal_commands(),
        "song_suffixes": EXPORT_SUFFIXES,
        "take_suffixes": TAKE_SUFFIXES,
        "lyric_suffixes": LYRIC_SUFFIXES,
        "largest_upload": LARGEST_UPLOAD,
        "largest_request": LARGEST_REQUEST,
    }
