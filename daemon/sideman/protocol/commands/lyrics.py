"""Commands that shape, save and export the lyric. With no `number`, a line is the latest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from sideman import values
from sideman.protocol.commands.base import FILE, NUMBER, SWITCH, TEXT, Command, Job, Request
from sideman.protocol.options import Option, options_of

_WORDS = Option(values.several(values.text_or_number))


class LyricCommand(Command, frozen=True):
    """A command that the daemon's lyricist carries out."""


def _number_and_words(command: type[Command], words: Sequence[str]) -> tuple[Request, list[str]]:
    """A leading line number as an argument, and the other words. NAME=VALUE pairs give neither."""
    if words and words[0].partition("=")[0] in options_of(command) and "=" in words[0]:
        return {}, []
    has_number = bool(words) and words[0].isdecimal()
    return {"number": words[0]} if has_number else {}, list(words[1:] if has_number else words)


class Lyrics(LyricCommand, frozen=True):
    """give the song's whole lyric so far"""


class Accept(LyricCommand, frozen=True):
    """take a suggested line of lyrics, or your own: accept [LINE|text=WORDS] [number=N]"""

    line: Annotated[int, NUMBER] = 1
    number: Annotated[int | None, NUMBER] = None
    text: Annotated[str | None, TEXT] = None

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        if len(words) == 2 and words[0].isdecimal() and words[1].startswith("number="):
            return {"line": words[0], "number": words[1].removeprefix("number=")}
        return super().positional(words)


class Fit(LyricCommand, frozen=True):
    """say where some words do not fit a line's notes: fit [NUMBER] WORDS"""

    text: Annotated[str, TEXT]
    number: Annotated[int | None, NUMBER] = None

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        number, rest = _number_and_words(cls, words)
        return {**number, "text": " ".join(rest)} if rest else number


class Redraw(LyricCommand, frozen=True):
    """write a line again between its neighbours, around its locked words: redraw [NUMBER]"""

    number: Annotated[int | None, NUMBER] = None


class Rhyme(LyricCommand, frozen=True):
    """as redraw, but ending on another rhyme: rhyme [NUMBER]"""

    number: Annotated[int | None, NUMBER] = None


class Lock(LyricCommand, frozen=True):
    """keep words of a line when it is written again: lock [NUMBER] [WORD...]"""

    number: Annotated[int | None, NUMBER] = None
    words: Annotated[list[str] | None, _WORDS] = None  # each by its text, or its place from 1

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        number, rest = _number_and_words(cls, words)
        return {**number, "words": rest} if rest else number


class Unlock(Lock, frozen=True):
    """let locked words change again: unlock [NUMBER] [WORD...]"""


class Chorus(LyricCommand, frozen=True):
    """put a line in the chorus, which every verse sings: chorus [NUMBER] [off]"""

    number: Annotated[int | None, NUMBER] = None
    on: Annotated[bool, SWITCH] = True

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        number, rest = _number_and_words(cls, words)
        return {**number, "on": " ".join(rest)} if rest else number


class Title(LyricCommand, frozen=True):
    """have the chorus sing the title that is set, if no line does"""


class Verse(LyricCommand, frozen=True):
    """write another verse for the same tune"""


class Rewrite(LyricCommand, frozen=True):
    """write every line that you have not accepted, or all of them: rewrite [all]"""

    all: Annotated[bool, SWITCH] = False

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        return {"all": True} if list(words) == ["all"] else None


class Drop(LyricCommand, frozen=True):
    """remove a line, or a verse: drop [NUMBER|verse=N]"""

    number: Annotated[int | None, NUMBER] = None
    verse: Annotated[int | None, NUMBER] = None


class Undo(LyricCommand, frozen=True):
    """take back the last change to the lyric"""


class NewLyric(LyricCommand, frozen=True, tag="new-lyric"):
    """put the lyric among the drafts, and start another"""


class OpenDraft(LyricCommand, frozen=True, tag="open-draft"):
    """go on with a lyric that was not saved: open-draft NAME"""

    name: Annotated[str, TEXT]


class Drafts(Job, frozen=True):
    """list the lyrics that were worked on and not saved"""


class SaveLyric(Job, frozen=True, tag="save-lyric"):
    """save the lyric with its tune as a song of the library: save-lyric [TITLE]"""

    is_slow = changes_files = True
    title: Annotated[str, TEXT] = ""
    draft: Annotated[str | None, TEXT] = None  # by default the lyric in hand

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        is_named = words and words[0].partition("=")[0] in options_of(cls) and "=" in words[0]
        return {"title": " ".join(words)} if words and not is_named else None


class ExportLyric(Job, frozen=True, tag="export-lyric"):
    """write the lyric under its notes, in the format of the file's suffix: export-lyric FILE"""

    is_slow = True
    path: Annotated[Path, FILE]
    draft: Annotated[str | None, TEXT] = None
