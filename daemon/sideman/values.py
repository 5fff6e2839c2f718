"""Checks for values that come from a command line, a control message or a style file."""

import contextlib
import difflib
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import Struct

from sideman.errors import SidemanError
from sideman.music.pitch import parse_pitch

Check = Callable[[Any], object]  # returns the converted value, or raises SidemanError
Value = TypeVar("Value")

_SWITCHES = {"true": True, "on": True, "false": False, "off": False}


def shown(value: object) -> str:
    """A user's value for an error message, cut short."""
    return f"{value!r:.60}"


class Number(Struct, frozen=True):
    """A check for a number within limits."""

    low: float
    high: float

    def __call__(self, value: object) -> float:
        with contextlib.suppress(ValueError):
            if self.low <= (parsed := float(str(value))) <= self.high:
                return parsed
        raise SidemanError(f"{shown(value)} is not a number from {self.low:g} to {self.high:g}")


class Whole(Struct, frozen=True):
    """A check for a whole number within limits."""

    low: int
    high: int

    def __call__(self, value: object) -> int:
        with contextlib.suppress(SidemanError):
            if (parsed := Number(self.low, self.high)(value)).is_integer():
                return int(parsed)
        raise SidemanError(f"{shown(value)} is not a whole number from {self.low} to {self.high}")


class OneOf(Struct, frozen=True):
    """A check for one of some names, in any letter case."""

    names: Collection[str]

    def __call__(self, value: object) -> str:
        if (written := str(value)) in self.names:
            return written
        for name in self.names:
            if name.lower() == written.lower():
                return name
        raise unknown(value, self.names)


class Unless(Struct, frozen=True):
    """A check that gives None for one word, such as auto, and leaves the rest to another."""

    word: str
    check: Check

    def __call__(self, value: object) -> object:
        unset = value is None or (isinstance(value, str) and value.lower() == self.word)
        return None if unset else self.check(value)


class Parsed(Struct, Generic[Value], frozen=True):
    """A check that parses text, and lets through a value that has been parsed already."""

    kind: type[Value]
    parse: Callable[[str], Value]

    def __call__(self, value: object) -> Value:
        return value if isinstance(value, self.kind) else self.parse(text(value))


def choices_of(check: Check) -> list[str]:
    """Every value that a check allows, if they are few. Otherwise the list is empty."""
    match check:
        case OneOf(names):
            return list(names)
        case Whole(low, high) if high - low < 12:
            return [str(number) for number in range(low, high + 1)]
        case Unless(word, inner) if listed := choices_of(inner):
            return [word, *listed]
    return []


def missing(name: str) -> SidemanError:
    """The error for a request that lacks a value."""
    return SidemanError(f"the request needs {name!r}")


def unknown(value: object, names: Collection[str]) -> SidemanError:
    """The error for a value that is none of the names."""
    written, by_lower = str(value)[:60].lower(), {name.lower(): name for name in names}
    likely = difflib.get_close_matches(written, by_lower, 2)
    likely.sort(key=lambda name: name[:1] != written[:1])  # a first letter is seldom mistyped
    if likely and len(names) > 12:
        return SidemanError(f"{shown(value)} is unknown: did you mean {by_lower[likely[0]]}?")
    listed = ", ".join(names)
    return SidemanError(
        f"{shown(value)} is not one of {listed:.300}" if names else f"there is no {shown(value)}"
    )


def switch(value: object) -> bool:
    """A check for true, false, on or off."""
    return _SWITCHES[OneOf(_SWITCHES)(value)]


def text(value: object) -> str:
    value = str(value) if isinstance(value, Path) else value
    if not isinstance(value, str) or "\0" in value:
        raise SidemanError(f"{shown(value)} is not text")
    return value


def text_or_number(value: object) -> str:
    return str(value) if isinstance(value, int) else text(value)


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
    """The table with each value checked. A name with no check is refused."""
    if not isinstance(table, dict):
        raise SidemanError(f"{shown(table)} is not a table")
    for key in table:
        if key not in checks:
            raise unknown(key, checks)
    return {key: checked(key, value, checks[key]) for key, value in table.items()}


def each_of(check: Check) -> Callable[[object], dict[str, Any]]:
    """A check for a table with any names, whose values all get one check."""
    return lambda table: checked_table(
        table, dict.fromkeys(table if isinstance(table, dict) else (), check)
    )


def several(check: Check) -> Callable[[object], list[object]]:
    """A check for a list of values, or for one alone."""
    return lambda value: [check(each) for each in (value if isinstance(value, list) else [value])]
