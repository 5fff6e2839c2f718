"""Lyrics while the band plays: a thread that keeps the sheet and carries out its commands."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

import msgspec

from sideman.errors import SidemanError, explain
from sideman.formats.chart import parse_chart
from sideman.library.drafts import Draft
from sideman.lyrics.sheet import Entry
from sideman.lyrics.tune import played_tune
from sideman.lyrics.words import Words, typed_line
from sideman.lyrics.written import FACTS, has_melody
from sideman.protocol import commands
from sideman.protocol.events import BeatEvent, ChordEvent, Event, KeyEvent, LyricEvent, PhraseEvent
from sideman.protocol.settings import Settings
from sideman.service.line_queue import LineQueue
from sideman.service.lyric_editor import LyricEditor, Reply
from sideman.service.lyric_process import LyricProcess
from sideman.service.notebook import Notebook, draft_name
from sideman.service.priority import HELPER, take_real_time_priority
from sideman.service.realtime import RealTimeLoop
from sideman.service.reporter import cause_of

_RECENT = 128  # beats or chords, which is more than a phrase lasts
_SHOWN = 6  # lines, for a display that has just connected
_HEARD = frozenset({BeatEvent, ChordEvent, KeyEvent, PhraseEvent})


class Lyricist:
    """Offers lines for each phrase, as `lyric` events. `arguments` are for the writing process.

    The lyric lives here, so the process can die without taking it along. Any thread may call the
    public methods, which only queue work; the rest run on the lyricist's own thread.
    """

    def __init__(
        self, loop: RealTimeLoop, settings: Callable[[], Settings], arguments: list[str]
    ) -> None:
        self._loop, self._settings = loop, settings
        self._chosen: str | None = None  # the name of the song that the band was sent to
        self._inbox = SimpleQueue[Callable[[], object] | None]()
        self._minor: bool | None = None
        self._beats = deque[BeatEvent](maxlen=_RECENT)
        self._chords = deque[ChordEvent](maxlen=_RECENT)
        self._notebook = Notebook(loop.reporter)
        self._melody: object = None  # the written song that the notebook was turned to
        self._is_due_to_turn = True
        self._has_new_settings = False  # a theme or title was typed before there was a line
        self._announced: dict[int, tuple[Entry, Words | None]] = {}
        self.latest: list[LyricEvent] = []
        self.revise: Callable[[], None] = lambda: None  # tells clients to ask again
        self._process = LyricProcess(arguments, loop.reporter, partial(self._later, self._resume))
        self._queue = LineQueue(self._process, settings, self._later, self._after_writing)
        self._editor = LyricEditor(self._notebook, self._queue, self._process, settings)
        self._thread = threading.Thread(target=self._work, name="lyricist")
        self._thread.start()

    def hear(self, event: Event, written: bytes) -> None:
        """Take note of an event. This is the only method for the real-time thread."""
        if type(event) not in _HEARD:
            return
        if isinstance(event, BeatEvent):
            self._beats.append(event)
        elif isinstance(event, ChordEvent):
            self._chords.append(event)
        elif isinstance(event, KeyEvent):
            self._minor = event.mode == "minor"
        elif isinstance(event, PhraseEvent):
            self._inbox.put(partial(self._add, event))

    def obey(self, command: commands.LyricCommand) -> Future[bytes]:
        """Carry out a command. The future gets its reply as JSON, and never an exception."""
        return self._replying(partial(self._obey, command))

    def new_song(self, chosen: str | None) -> None:
        """Leave the lyric for that of the song that was chosen, or of none."""
        self.latest = []
        self._later(partial(self._leave, chosen))

    def follow_settings(self) -> None:
        """Keep a new theme or rhyme scheme with the lyric, and have a new title sung."""
        self._later(self._follow_settings)

    def with_draft(self, start: Callable[[str], Future[bytes]], *, saves: bool) -> Future[bytes]:
        """Start a job on the lyric in hand, which it gets as a draft's name. Gives its reply."""
        reply = Future[bytes]()

        def begin() -> None:
            try:
                name, draft = self._on_disk()
            except Exception as error:
                reply.set_result(self._refusal(error))
                return
            start(name).add_done_callback(lambda job: self._later(partial(end, name, draft, job)))

        def end(name: str, draft: Draft, job: Future[bytes]) -> None:
            self._notebook.drafts.remove(name)
            if not job.cancelled():
                try:
                    if saves:
                        self._note_saving(draft, msgspec.json.decode(job.result()))
                finally:
                    reply.set_result(job.result())

        self._later(begin)
        return reply

    def close(self) -> None:
        self._process.close()
        self._inbox.put(None)
        self._thread.join()

    # The thread

    def _later(self, action: Callable[[], object]) -> None:
        self._inbox.put(action)

    def _work(self) -> None:
        take_real_time_priority(HELPER)
        while action := self._inbox.get():
            try:
                action()
            except Exception as error:
                self._loop.reporter.fault("the lyrics stumbled, and go on", error)

    def _replying(self, action: Callable[[], Reply | None]) -> Future[bytes]:
        reply = Future[bytes]()

        def answer() -> None:
            try:
                reply.set_result(msgspec.json.encode({"ok": True, **(action() or {})}))
            except Exception as error:
                reply.set_result(self._refusal(error))

        self._later(answer)
        return reply

    def _refusal(self, error: Exception) -> bytes:
        if not isinstance(error, SidemanError | OSError):
            self._loop.reporter.fault("a request failed", error)
        return msgspec.json.encode({"ok": False, "error": cause_of(error)})

    # Which lyric is in hand

    def _leave(self, chosen: str | None) -> None:
        self._chosen, self._is_due_to_turn = chosen, True
        if not self._notebook.is_worked_on:
            self._queue.clear()

    def _turn(self, *, afresh: bool = False) -> bool:
        """Take up the lyric of the band's song, and return whether that was still to do.

        It is put off until the lyric is needed, so that a change of song costs a gig nothing.
        With `afresh`, a draft that was waiting there is put away.
        """
        settings, book = self._settings(), self._notebook
        melody = settings.written_song if has_melody(settings.written_song) else None
        if melody is self._melody and not self._is_due_to_turn:
            return False
        name = draft_name(melody, self._chosen)
        is_unsaved = book.is_worked_on and not book.is_saved
        if afresh and name in book.drafts:
            book.drafts.put_away(name)
            self._loop.reporter.tell("This is a new lyric. The last one is among the drafts.")
        if afresh or not (
            name == book.name and (is_unsaved or (melody and book.is_saved_as(melody)))
        ):
            book.turn_to(name, melody, settings)
            self._start_sheet()
        self._melody, self._is_due_to_turn = melody, False
        default = Settings()
        unset = [
            each for each in book.settings if getattr(settings, each) == getattr(default, each)
        ]
        self._set({each: book.settings[each] for each in unset})
        return True

    def _start_sheet(self) -> None:
        self._queue.clear()
        sheet = self._notebook.sheet
        self._announced = {entry.number: (entry, sheet.standing(entry)) for entry in sheet.entries}
        self.latest = []
        self._refit_rough()

    def _set(self, changes: dict[str, str]) -> None:
        """Change the band's settings, and keep with the lyric those that it then has."""
        if any(getattr(self._settings(), name) != value for name, value in changes.items()):
            self._loop.submit(lambda session: session.obey(commands.Set(changes))).result(5)
        self._notebook.settings = {name: getattr(self._settings(), name) for name in FACTS}

    def _follow_settings(self) -> None:
        book, before = self._notebook, self._notebook.settings
        self._has_new_settings = True
        if self._is_due_to_turn and not has_melody(self._settings().written_song):
            return
        asked = {name: getattr(self._settings(), name) for name in FACTS}
        if self._turn():  # the lyric's own settings fill in what was not asked for
            before = book.settings | {name: "" for name in ("theme", "title") if asked[name]}
        self._set({})
        if book.settings != before and (entries := book.sheet.entries):
            self._has_new_settings = False
            if book.settings["title"] not in ("", before.get("title")):
                try:
                    self._editor.place_title()
                except SidemanError as error:
                    self._loop.reporter.tell(explain(error))
            self._after_editing(entries)

    def _on_disk(self) -> tuple[str, Draft]:
        self._turn()
        book = self._notebook
        if not book.sheet.entries:
            raise SidemanError("there is no lyric yet: play a phrase first")
        if self._queue.waiting and self._process.writer:
            raise SidemanError("lines are still being written: try again in a moment")
        return book.drafts.lend(draft := book.draft()), draft

    def _note_saving(self, draft: Draft, reply: Reply) -> None:
        numbers = {entry.number for entry in draft.entries}
        if reply["ok"] and any(number in self._notebook.sheet for number in numbers):
            self._notebook.saved_as(parse_chart(reply["text"]), reply["text"], draft)
        self.revise()

    # Playing and writing

    def _add(self, phrase: PhraseEvent) -> None:
        settings = self._settings()
        if not settings.new_lines or has_melody(settings.written_song):
            return
        self._turn(
            afresh=True
        )  # who plays without having looked at a draft is not going on with it
        if not self._notebook.is_written:
            settings, sheet = self._settings(), self._notebook.sheet
            tune = played_tune(phrase, self._minor, list(self._beats), list(self._chords))
            entry = sheet.add(
                tune, settings.rhyme, may_return=settings.chorus, title=settings.title
            )
            self._queue.add_played(sheet, entry.number)
            self._notebook.changed(by_user=self._has_new_settings)
            self._has_new_settings = False

    def _resume(self) -> None:
        self._refit_rough()
        self._queue.write_next()
        self.revise()

    def _after_writing(self) -> None:
        self._notebook.changed(by_user=False)
        if not self._announce():
            self.revise()

    def _after_editing(self, before: list[Entry] | None) -> None:
        """Make an edit undoable if the entries from `before` it are given, and keep and show it."""
        if before is not None:
            self._notebook.sheet.checkpoint(before)
        self._notebook.changed(by_user=True)
        self._announce()
        self._queue.write_next()
        self.revise()

    def _announce(self) -> bool:
        """Send an event for each entry that has changed, and return whether there was one."""
        sheet, scheme, events = self._notebook.sheet, self._settings().rhyme, []
        before, self._announced = self._announced, {}
        for entry in sheet.entries:
            line, old = sheet.standing(entry), before.get(entry.number)
            if entry.number in self._queue.waiting:
                self._announced[entry.number] = old or (entry, None)
                if not (line and entry.accepted and line is not self._announced[entry.number][1]):
                    continue
            self._announced[entry.number] = entry, line
            if line and not (old and old[0] is entry and old[1] is line):
                events.append(sheet.event(entry, scheme))
        for event in events:
            self._loop.announce(event)
        latest = {each.number: each for each in (*self.latest, *events) if each.number in sheet}
        self.latest = [latest[number] for number in sorted(latest)[-_SHOWN:]]
        return bool(events)

    def _refit_rough(self) -> None:
        """Fit the lines that were typed while the process could not."""
        sheet = self._notebook.sheet

        def refit(number: int, answer: Future[Any]) -> None:
            if not answer.exception() and sheet is self._notebook.sheet:
                sheet.refit(number, answer.result().lines[0])
                self._after_writing()

        for entry in sheet.entries:
            for line in (each for each in entry.lines if each.is_rough):
                then = partial(refit, entry.number)
                answer = self._process.ask(entry.tune, line=line.text)
                answer.add_done_callback(lambda done, then=then: self._later(partial(then, done)))  # type: ignore[misc]

    # Commands

    def _obey(self, command: commands.LyricCommand) -> Reply | None:
        self._turn()
        book, sheet = self._notebook, self._notebook.sheet
        match command:
            case commands.Lyrics():
                return self._editor.view()
            case commands.Fit(text, number):
                return self._editor.verdict(
                    entry := sheet[number], self._editor.fitted(entry, typed_line(text))
                )
            case commands.Undo():
                self._queue.forget(sheet.undo())
                self._after_editing(None)
            case commands.NewLyric():
                book.drafts.put_away(book.name)
                self._set({"title": ""})
                book.is_worked_on, book.name, self._is_due_to_turn = False, "", True
                self._turn()
                self.revise()
            case commands.OpenDraft(name):
                book.open(name)
                self._start_sheet()
                self._set(book.settings)
                self.revise()
            case _:
                before = sheet.entries
                reply = self._editor.edit(command)
                self._after_editing(before)
                self._refit_rough()
                return reply
        return None
