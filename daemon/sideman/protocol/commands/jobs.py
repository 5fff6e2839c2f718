"""Commands that another process carries out, on the library and the takes."""

from pathlib import Path
from typing import Annotated

from sideman import values
from sideman.protocol.commands.base import FILE, TEXT, Job
from sideman.protocol.options import Option


class Songs(Job, frozen=True):
    """search the library by title and composer: songs [WORDS]"""

    search: Annotated[str, TEXT] = ""


class Styles(Job, frozen=True):
    """list the bundled styles and the imported ones"""


class Source(Job, frozen=True):
    """give a song's chart as text: source NAME"""

    name: Annotated[str, TEXT]


class Check(Job, frozen=True):
    """give the bars of a chart's text, or say where it is wrong: check TEXT"""

    text: Annotated[str, TEXT]


class Write(Job, frozen=True):
    """save a chart's text in the library, perhaps in place of a song: write TEXT [NAME]"""

    changes_files = True
    text: Annotated[str, TEXT]
    name: Annotated[str | None, TEXT] = None


class Add(Job, frozen=True):
    """add a file's songs, or a style, to the library: add FILE"""

    is_slow = changes_files = True
    path: Annotated[Path, FILE]


class Paste(Job, frozen=True):
    """add the songs of a text or an iReal Pro link: paste TEXT"""

    is_slow = changes_files = True
    text: Annotated[str, TEXT]


class Remove(Job, frozen=True):
    """take a song out of the library: remove NAME"""

    changes_files = True
    name: Annotated[str, TEXT]


class Restore(Job, frozen=True):
    """bring back a song that was removed: restore NAME"""

    changes_files = True
    name: Annotated[str, TEXT]


class Export(Job, frozen=True):
    """write a song in the format that the file's suffix names: export NAME FILE"""

    is_slow = True
    name: Annotated[str, TEXT]
    path: Annotated[Path, FILE]


class Takes(Job, frozen=True):
    """list the latest takes: takes [COUNT]"""

    count: Annotated[int, Option(values.Whole(1, 2000))] = 20


class Rename(Job, frozen=True):
    """name a take, which also keeps it: rename TAKE NAME"""

    changes_files = True
    take: Annotated[str, TEXT]
    name: Annotated[str, TEXT]


class Transcribe(Job, frozen=True):
    """make a song of a take: transcribe [TAKE] [TITLE]"""

    is_slow = changes_files = True
    take: Annotated[str, TEXT] = "last"
    title: Annotated[str, TEXT] = ""


class Render(Job, frozen=True):
    """write a take as MIDI, audio or a lead sheet: render TAKE FILE"""

    is_slow = True
    take: Annotated[str, TEXT]
    path: Annotated[Path, FILE]


class Doctor(Job, frozen=True):
    """check the machine, as far as that can be done while the band runs"""

    is_slow = True
