"""Commands that choose a song, steer through it, and keep what was played."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

from sideman import values
from sideman.protocol.commands.base import FILE, NUMBER, PASSAGE, TEXT, Command, Request
from sideman.protocol.options import Option, options_of


class Goto(Command, frozen=True):
    """from the next bar line, go to a section or a bar of the song: goto SECTION|BAR"""

    to: Annotated[str, PASSAGE]


class Loop(Command, frozen=True):
    """go round this section, or another passage: loop [SECTION|5-8|off]"""

    passage: Annotated[str | None, PASSAGE] = None


class Last(Command, frozen=True):
    """make this chorus the last, with its coda"""


class Correct(Command, frozen=True):
    """change the song's chord to this, or to what you hold: correct [CHORD] [bar=N] [beat=N]"""

    chord: Annotated[str | None, TEXT] = None
    bar: Annotated[int | None, NUMBER] = None
    beat: Annotated[float | None, Option(values.Number(1, 33))] = None

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        if not words or words[0] in options_of(cls):
            return None
        place = " ".join(words[1:]).replace("=", " ").split()
        if all(word[0].isdigit() for word in place) and len(place) <= 2:  # as in: correct G7 5 3
            return {"chord": words[0], **dict(zip(("bar", "beat"), place, strict=False))}
        return {"chord": words[0], **dict(zip_longest(place[::2], place[1::2], fillvalue=""))}


class Remember(Command, frozen=True):
    """save the corrected song in the library: remember [NEW TITLE]"""

    title: Annotated[str | None, TEXT] = None


class Save(Command, frozen=True):
    """save the learnt melody: save FILE"""

    path: Annotated[Path, FILE]


class Keep(Command, frozen=True):
    """keep the latest take, or another, for good: keep [TAKE]"""

    take: Annotated[str | None, TEXT] = None


class ChooseSong(Command, frozen=True, tag="song"):
    """go to a song of the set list or the library: song NAME|NUMBER"""

    number: Annotated[int | None, NUMBER] = None
    name: Annotated[str | None, TEXT] = None

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        typed = " ".join(words)
        return {"number" if typed.isdigit() else "name": typed} if words else None


class Next(Command, frozen=True):
    """go to the next song"""


class Previous(Command, frozen=True):
    """go to the song before"""


class ChooseSetList(Command, frozen=True, tag="setlist"):
    """choose a set list: setlist NAME"""

    name: Annotated[str, TEXT]


class Free(Command, frozen=True):
    """put the song away, and play freely"""


class Chart(Command, frozen=True):
    """give the bars of the band's song, as they sound"""
