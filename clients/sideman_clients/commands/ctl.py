import json
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from sideman.errors import SidemanError
from sideman_clients.arguments import mixer_table
from sideman_clients.client import request

_MAY_BE_FILES = ("style", "chart", "song")


def _pairs(words: list[str]) -> dict[str, Any]:
    """Both `bpm=96` and `bpm 96`."""
    pairs, rest = {}, iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        given = value if equals else next(rest, None)
        if given is None:
            raise SidemanError(f"{name} needs a value, as in bpm=96")
        pairs[name if "." in name else name.replace("-", "_")] = given
    return pairs


def _arguments(command: str, words: list[str]) -> dict[str, Any]:
    if command == "midi":
        return {"bytes": words}
    if command == "save" and len(words) == 1:
        return {"path": str(Path(words[0]).absolute())}
    if command == "freeze" and len(words) == 1 and "=" not in words[0]:
        return {"bars" if words[0].isdigit() else "on": words[0]}
    pairs = _pairs(words)
    for name in _MAY_BE_FILES:  # the daemon has a working folder of its own
        if os.path.isfile(pairs.get(name, "")):  # noqa: PTH113 - unlike Path's, it never raises
            pairs[name] = str(Path(pairs[name]).absolute())
    mixer = [f"{name}={pairs.pop(name)}" for name in list(pairs) if "." in name]
    return pairs | ({"parts": mixer_table(mixer)} if mixer else {})


def main(arguments: Namespace) -> None:
    given = _arguments(arguments.cmd, arguments.words)
    print(json.dumps(request(arguments.cmd, given, control=arguments.control)))
