"""What all commands share: their base classes, and the usual kinds of argument."""

from collections.abc import Sequence
from typing import Any, ClassVar

from sideman import values
from sideman.errors import SidemanError
from sideman.protocol.options import Checked, Option, keywords_for, options_of

Request = dict[str, Any]  # a command as JSON: its name under `cmd`, and its arguments

NUMBER = Option(values.Whole(1, 10**9))
TEXT = Option(values.text)
PASSAGE = Option(values.text_or_number)
SWITCH = Option(values.switch)
FILE = Option(values.path, names_file=True)


class Command(Checked, frozen=True, tag_field="cmd", tag=str.lower):
    """A request whose arguments have been checked."""

    @classmethod
    def of(cls, arguments: Request) -> "Command":
        """The command for a request's arguments. This may read files."""
        if arguments and not options_of(cls):
            raise SidemanError(f"{cls.__struct_config__.tag} takes no arguments")
        return cls(**keywords_for(cls, arguments))

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        """The arguments that these typed words stand for, or None if they are NAME=VALUE pairs."""
        names = list(options_of(cls))
        return {names[0]: words[0]} if names and len(words) == 1 and "=" not in words[0] else None


class Job(Command, frozen=True):
    """A command that another process carries out, so that it cannot delay a note.

    Its reply comes when it is done, and other commands are answered meanwhile.
    """

    is_slow: ClassVar[bool] = False  # slow jobs wait for each other, and quick ones not for them
    changes_files: ClassVar[bool] = False

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        """The words are its arguments in order, and the last may be several words long."""
        names = list(options_of(cls))
        if not names or not words or words[0].partition("=")[0] in names:
            return None
        values_given = [*words[: len(names) - 1], " ".join(words[len(names) - 1 :])]
        return {name: each for name, each in zip(names, values_given, strict=False) if each}


def one_phrase(name: str, words: Sequence[str]) -> Request | None:
    """All the words as one argument, so that a name with spaces needs no quotes."""
    return {name: " ".join(words)} if words else None
