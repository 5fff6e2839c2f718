"""Checks for values that come from a command line, a control message or a style file."""

from collections.abc import Callable, Collection

from sideman.errors import SidemanError
from sideman.music.pitch import parse_pitch

_SWITCHES = {"true": True, "on": True, "false": False, "off": False}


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


def one_of(names: Collection[str]) -> Callable[[object], str]:
    def check(value: object) -> str:
        if str(value).lower() not in names:
            raise SidemanError(f"{shown(value)} is not one of {', '.join(names)}")
        return str(value).lower()

    return check


def switch(value: object) -> bool:
    return _SWITCHES[one_of(_SWITCHES)(value)]


def text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise SidemanError(f"{shown(value)} is not text")
    return value


def pitch(value: object) -> int:
    return parse_pitch(str(value)[:20])


def checked(name: str, value: object, check: Callable[[object], object]) -> object:
    """The checked value, or an error that starts with its name."""
    try:
        return check(value)
    except SidemanError as error:
        raise SidemanError(f"{name}: {error}") from None
