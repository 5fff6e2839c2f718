"""Checks for values that come from a command line, a control message or a style file."""

import difflib
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sideman.errors import SidemanError
from sideman.music.pitch import parse_pitch

Check = Callable[[Any], object]

_SWITCHES = {"true": True, "on": True, "false": False, "off": False}


class Option(NamedTuple):
    check: Check
    metavar: str
    help: str
    live: bool = True  # whether `set` may change it


def shown(value: object) -> str:
    return f"{value!r:.60}"


def number(low: float, high: float) -> Callable[[object], float]:
    def check(value: object) -> float:
        try:
            if low <= (parsed := float(str(value))) <= high:
                return parsed
        except ValueError:
            pass
        raise SidemanError(f"{shown(value)} is not a number from {low:g} to {high:g}")

    return check


def whole(low: int, high: int) -> Callable[[object], int]:
    def check(value: object) -> int:
        try:
            if (parsed := number(low, high)(value)) % 1 == 0:
                return int(parsed)
        except SidemanError:
            pass
        raise SidemanError(f"{shown(value)} is not a whole number from {low} to {high}")

    return check


def unknown(value: object, names: Collection[str]) -> SidemanError:
    likely = difflib.get_close_matches(str(value)[:60], names, 1)
    if likely and len(names) > 12:
        return SidemanError(f"{shown(value)} is unknown: did you mean {likely[0]}?")
    listed = ", ".join(names)
    return SidemanError(
        f"{shown(value)} is not one of {listed:.300}" if names else f"there is no {shown(value)}"
    )


def one_of(names: Collection[str]) -> Callable[[object], str]:
    """In any case."""

    def check(value: object) -> str:
        if (written := str(value)) in names:
            return written
        for name in names:
            if name.lower() == written.lower():
                return name
        raise unknown(value, names)

    return check


def switch(value: object) -> bool:
    return _SWITCHES[one_of(_SWITCHES)(value)]


def text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise SidemanError(f"{shown(value)} is not text")
    return value


def path(value: object) -> Path:
    return Path(os.path.expanduser(text(value)))  # noqa: PTH111 - unlike Path's, it never raises


def pitch(value: object) -> int:
    return parse_pitch(str(value)[:20])


def checked(name: str, value: object, check: Callable[[object], object]) -> object:
    """The checked value, or an error that starts with its name."""
    try:
        return check(value)
    except SidemanError as error:
        raise SidemanError(f"{name}: {error}") from None


def checked_table(table: object, checks: Mapping[str, Check]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise SidemanError(f"{shown(table)} is not a table")
    for key in table:
        if key not in checks:
            raise unknown(key, checks)
    return {key: checked(key, value, checks[key]) for key, value in table.items()}


def each_of(check: Check) -> Callable[[object], dict[str, Any]]:
    """A table with any names."""
    return lambda table: checked_table(
        table, dict.fromkeys(table if isinstance(table, dict) else (), check)
    )


def several(check: Check) -> Callable[[object], list[object]]:
    """A list, or one alone."""
    return lambda value: [check(each) for each in (value if isinstance(value, list) else [value])]
