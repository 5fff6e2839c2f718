"""What the daemon and the lyric process say to each other, each as a line of JSON."""

from typing import Any

from msgspec import Struct

from sideman.lyrics.tune import Tune
from sideman.lyrics.words import Words


class Question(Struct, frozen=True):
    """Asks for lines that fit a `request`, or else for where a `line` fits the tune."""

    number: int
    tune: Tune
    request: list[Any] | None = None  # a `LineRequest`'s fields
    line: str = ""


class Answer(Struct, frozen=True):
    """The answer to the question with that number. 0 only says that the process is ready."""

    number: int = 0
    lines: list[Words] = []
    unsung: str = ""
    writer: str = ""  # which one serves, once it has loaded
