"""Commands for ports, pedals, preferences and set lists, which are saved in the config."""

import shlex
from collections.abc import Sequence
from typing import Annotated, Any

from sideman import values
from sideman.errors import SidemanError
from sideman.protocol.commands.base import TEXT, Command, Request
from sideman.protocol.options import Option
from sideman.protocol.settings import parse_options

PREFERENCES = ("instrument", "left_instrument", "parts", "split", "offset", "recognise")


def _names(given: object) -> list[object]:
    """A list of names, or one alone. An empty name is none: it would be part of any port's."""
    return [name for name in values.several(values.text_or_number)(given) if str(name).strip()]


_NAMES = Option(_names)
_COMMAND_LINE = Option(values.text, names_file=True)


class Learn(Command, frozen=True):
    """give a command to the next pedal, key or knob that moves: learn COMMAND"""

    command: Annotated[str | None, _COMMAND_LINE] = None

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        return {"command": _as_typed(words)} if words else None


class Map(Command, frozen=True):
    """give a command to a control, as in: map 'cc 67' fill"""

    control: Annotated[str, TEXT]
    command: Annotated[str, _COMMAND_LINE]

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        return {"control": words[0], "command": _as_typed(words[1:])} if words else None


class Unmap(Command, frozen=True):
    """give a control back to the music, as in: unmap cc 67"""

    control: Annotated[str, TEXT]


class Setup(Command, frozen=True):
    """give the ports, the mapped controls and the set lists"""


class Prefer(Command, frozen=True):
    """as set, and save it in the config: prefer instrument=5 bass.volume=90"""

    changes: dict[str, Any]
    written: Request

    @classmethod
    def of(cls, arguments: Request) -> "Prefer":
        if not arguments or not arguments.keys() <= {*PREFERENCES}:
            raise SidemanError(f"prefer is for {', '.join(PREFERENCES)}")
        return cls(parse_options(arguments, live=True), arguments)


class Unmix(Command, frozen=True):
    """give every part its style's own sound and volume again, now and in the config"""


class Connect(Command, frozen=True):
    """choose the MIDI ports, and save them in the config: connect inputs=NAME outputs=NAME"""

    inputs: Annotated[list[str] | None, _NAMES] = None  # with none, every keyboard
    outputs: Annotated[list[str] | None, _NAMES] = None


class Arrange(Command, frozen=True):
    """make or change a set list: arrange NAME SONG..."""

    name: Annotated[str, TEXT]
    songs: Annotated[list[str], _NAMES]

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        return {"name": words[0], "songs": list(words[1:])} if words else None


class Unlist(Command, frozen=True):
    """forget a set list: unlist NAME"""

    name: Annotated[str, TEXT]


def _as_typed(words: Sequence[str]) -> str:
    """A command line that came in quotes as one word, or as several."""
    return words[0] if len(words) == 1 else shlex.join(words)
