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
        """The arguments that these typed words stand for, or None to read them as NAME VALUE.

        One word is the first argument. A command's only argument may be several words long, if it
        is text or a file's name, so that it needs no quotes.
        """
        options = options_of(cls)
        if not (options and words):
            return None
        name, option = next(iter(options.items()))
        if len(options) == 1 and option in (TEXT, PASSAGE, FILE):
            return {name: " ".join(words)}
        return {name: words[0]} if len(words) == 1 and "=" not in words[0] else None


class Job(Command, frozen=True):
    """A command that another process carries out, so that it cannot delay a note.

    Its reply comes when it is done, and other commands are answered meanwhile.
    """

    is_slow: ClassVar[bool] = False  # slow jobs wait for each other, and quick ones not for them
    changes_files: ClassVar[bool] = False

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        """The words are its arguments in order. The last may be several words long, unless it
        is a file's name that follows another argument: then that one may."""
        options = options_of(cls)
        if not (options and words):
            return None
        if [*options.values()][1:] == [FILE] and len(words) > 1:
            typed = [" ".join(words[:-1]), words[-1]]
        else:
            typed = [*words[: len(options) - 1], " ".join(words[len(options) - 1 :])]
        return {name: each for name, each in zip(options, typed, strict=False) if each}
