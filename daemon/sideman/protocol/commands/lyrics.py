"""Commands that shape the lyric."""

from typing import Annotated

from sideman.protocol.commands.base import NUMBER, TEXT, Command


class Accept(Command, frozen=True):
    """take a suggested line of lyrics, or your own: accept [LINE|text=WORDS]"""

    line: Annotated[int, NUMBER] = 1
    number: Annotated[int | None, NUMBER] = None
    text: Annotated[str | None, TEXT] = None


class Undo(Command, frozen=True):
    """take back the last line of lyrics that was accepted"""


class Lyrics(Command, frozen=True):
    """give the song's whole lyric so far"""


class Redraw(Command, frozen=True):
    """suggest other lines"""

    number: Annotated[int | None, NUMBER] = None
