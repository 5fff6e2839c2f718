"""The commands that change or show the lyric in hand."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from sideman.errors import SidemanError
from sideman.lyrics.sheet import Entry
from sideman.lyrics.view import sheet_text, sheet_view
from sideman.lyrics.words import Words, pieces_of, spread, typed_line
from sideman.protocol import commands
from sideman.protocol.settings import Settings
from sideman.service.line_queue import LineQueue
from sideman.service.lyric_process import LyricProcess
from sideman.service.notebook import Notebook

Reply = dict[str, Any]

_PATIENCE = 0.7  # seconds for the process to start, and again to fit a line


@dataclass
class LyricEditor:
    """For the lyricist's thread. New lines are only queued here, and come later."""

    _notebook: Notebook
    _queue: LineQueue
    _process: LyricProcess
    _settings: Callable[[], Settings]

    def fitted(self, entry: Entry, line: str) -> Words:
        """The user's line on an entry's notes."""
        self._process.can_fit.wait(_PATIENCE)
        try:
            (words,) = self._process.ask(entry.tune, line=line).result(_PATIENCE).lines
        except TimeoutError:
            raise SidemanError("the lyric writer is busy") from None
        return replace(words, is_own=True)

    def edit(self, command: commands.LyricCommand) -> Reply | None:
        """Carry out a command that changes the sheet, and return the fields of its reply."""
        sheet = self._notebook.sheet
        match command:
            case commands.Accept(line, number, text):
                entry = sheet[number]
                entry = sheet.accept(entry, words := self._chosen_line(entry, line, text))
                return self.verdict(entry, words)
            case commands.Redraw(number) | commands.Rhyme(number):
                sheet.reopen(entry := sheet[number])
                other_rhyme = isinstance(command, commands.Rhyme)
                self._queue.add(sheet, [entry.number], at_once=True, other_rhyme=other_rhyme)
            case commands.Lock(number, words):
                sheet.lock(sheet[number], words or (), on=not isinstance(command, commands.Unlock))
            case commands.Chorus(number, on):
                sheet.set_chorus(sheet[number], on=on)
            case commands.Title():
                self.place_title()
            case commands.Verse():
                sheet.add_verse()
                self._queue.add(sheet, [e.number for e in sheet.in_order() if _is_blank(e)])
            case commands.Rewrite(even_accepted):
                self._rewrite(even_accepted=even_accepted)
            case commands.Drop(number, None):
                sheet.drop(entry := sheet[number])
                self._queue.forget([entry.number])
            case commands.Drop(_, int(verse)):
                sheet.drop_verse(verse)
        return None

    def _chosen_line(self, entry: Entry, line: int, typed: str | None) -> Words:
        """The offered line with that place from 1 or that text, or else the user's own."""
        lines = self._notebook.sheet.lines(entry)
        if typed is None:
            if line > len(lines):
                raise SidemanError(f"that phrase has only {len(lines)} lines")
            return lines[line - 1]
        text = typed_line(typed)
        if offered := [each for each in lines if each.text == text]:
            return offered[0]
        try:
            return self.fitted(entry, text)
        except SidemanError:
            return spread(text, entry.tune.notes)

    def verdict(self, entry: Entry, words: Words) -> Reply:
        """A line's syllables on an entry's notes, and its problems there."""
        sheet = self._notebook.sheet
        partner = sheet.partners(entry.verse, self._settings().rhyme).get(entry.number)
        return {
            "number": entry.number,
            **words.line,
            "pieces": pieces_of(words.line),
            "words": [word for word, _ in words.by_word()],
            "problems": sheet.problems(words, partner),
        }

    def place_title(self) -> None:
        """Have the chorus sing the title, unless it does."""
        sheet, title = self._notebook.sheet, self._settings().title
        if not (title and sheet.entries):
            raise SidemanError("give a tune and a title first, as in: set title=Home")
        if not sheet.sings(entry := sheet.place_title(title), title):
            sheet.reopen(entry)
            self._queue.add(sheet, [entry.number], at_once=True)

    def _rewrite(self, *, even_accepted: bool) -> None:
        sheet = self._notebook.sheet
        if not sheet.entries:
            raise SidemanError("there is no tune yet: play a phrase, or choose a song")
        if title := self._settings().title:
            with contextlib.suppress(SidemanError):  # the user has been told that it is too long
                sheet.place_title(title)
        entries = [
            e for e in sheet.in_order() if not e.repeats and (even_accepted or not e.accepted)
        ]
        if not entries:
            raise SidemanError("every line is accepted, so none is written again")
        for entry in entries:
            sheet.reopen(entry, even_accepted=True)
        self._queue.add(sheet, [entry.number for entry in entries])

    def view(self) -> Reply:
        """The reply to `lyrics`."""
        book, settings = self._notebook, self._settings()
        sheet, title = book.sheet, settings.title
        return {
            "lyrics": sheet_view(sheet, settings.rhyme, self._queue.waiting),
            "text": sheet_text(sheet),
            "song": book.title,
            "written": book.is_written,
            "saved": book.is_saved,
            "sings_title": bool(title) and any(sheet.sings(e, title) for e in sheet.verse(1)),
            "writer": self._process.writer,
        }


def _is_blank(entry: Entry) -> bool:
    return not (entry.lines or entry.accepted or entry.repeats)
