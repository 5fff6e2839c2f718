"""Requests from words as people type them, such as `set bpm=96 bass.mute=on`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sideman import values
from sideman.errors import SidemanError
from sideman.protocol.commands import Request, command_type
from sideman.protocol.options import Option, options_of
from sideman.protocol.settings import OPTIONS


def mixer_table(settings: Sequence[str]) -> dict[str, dict[str, str]]:
    """`bass.volume=90` and the like, as the `parts` option."""
    table: dict[str, dict[str, str]] = {}
    for setting in settings:
        target, _, value = setting.partition("=")
        part, _, name = target.partition(".")
        table.setdefault(part, {})[name] = value or "on"
    return table


def option_name(written: str) -> str:
    """An option's own name, from one with - for _ or from an alias."""
    name = written.replace("-", "_")
    return next((own for own, option in OPTIONS.items() if name in option.aliases), name)


def anchored(
    given: Mapping[str, Any], folder: Path, options: Mapping[str, Option] = OPTIONS
) -> dict[str, Any]:
    """The values with whole paths for files in `folder`, since the daemon has its own."""
    anchored = dict(given)
    for name, value in given.items():
        option = options.get(name)
        if option and option.check is values.path:
            anchored[name] = str(folder / values.path(value))
        # Unlike Path's test, this one never raises.
        elif option and option.names_file and os.path.isfile(folder / str(value)):  # noqa: PTH113
            anchored[name] = str(folder / str(value))
    return anchored


def _pairs(words: Sequence[str], folder: Path) -> Request:
    """Arguments from both `bpm=96` and `bpm 96`."""
    pairs, mixer, rest = {}, [], iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        given = value if equals else next(rest, None)
        if given is None:
            raise SidemanError(f"{name} needs a value, as in bpm=96")
        if "." in name:
            mixer.append(f"{name}={given}")
        else:
            pairs[option_name(name)] = given
    return anchored(pairs, folder) | ({"parts": mixer_table(mixer)} if mixer else {})


def request_from(words: Sequence[str], folder: Path) -> Request:
    """The request that the words stand for. File names are relative to `folder`."""
    command, rest = command_type(words[0]), words[1:]
    options = options_of(command)
    is_named = bool(rest) and any(rest[0].startswith(f"{name}=") for name in options)
    arguments = (None if is_named else command.positional(rest)) or _pairs(rest, folder)
    paths = {name: each for name, each in options.items() if each.check is values.path}
    return {**anchored(arguments, folder, paths), "cmd": words[0].lower()}
