"""The lines of a sheet that wait for the writer, which takes one at a time."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple

from sideman.lyrics.brief import Opening, request_for
from sideman.lyrics.messages import Answer
from sideman.lyrics.request import LineRequest
from sideman.lyrics.sheet import LyricSheet
from sideman.protocol.settings import Settings
from sideman.service.lyric_process import LyricProcess

_BACKLOG = 3  # played phrases; words for older ones would come too late to sing


class _Task(NamedTuple):
    sheet: LyricSheet
    is_played: bool = False
    other_rhyme: bool = False


class LineQueue:
    """For one thread, to which `later` hands an action. `written` is called after each line."""

    def __init__(
        self,
        process: LyricProcess,
        settings: Callable[[], Settings],
        later: Callable[[Callable[[], None]], None],
        written: Callable[[], None],
    ) -> None:
        self._process, self._settings, self._later, self._written = (
            process,
            settings,
            later,
            written,
        )
        self.waiting: dict[int, _Task] = {}  # by the entry's number, with the one being written
        self._is_writing, self._opening = False, Opening()

    def add(
        self,
        sheet: LyricSheet,
        numbers: Iterable[int],
        *,
        at_once: bool = False,
        other_rhyme: bool = False,
    ) -> None:
        """Queue entries, after the others or else `at_once`. Call `write_next` to begin."""
        tasks = {number: _Task(sheet, other_rhyme=other_rhyme) for number in numbers}
        self.forget(tasks)
        self.waiting = tasks | self.waiting if at_once else self.waiting | tasks

    def add_played(self, sheet: LyricSheet, number: int) -> None:
        """Queue a new phrase. If the writer is far behind, an older one is left with no words."""
        played = [each for each, task in self.waiting.items() if task.is_played]
        self.forget(played[1 : 1 - _BACKLOG] if self._is_writing else played[: 1 - _BACKLOG])
        self.waiting[number] = _Task(sheet, is_played=True)
        self.write_next()

    def forget(self, numbers: Iterable[int]) -> None:
        """Write none of these entries, even if one has been begun."""
        for number in numbers:
            self.waiting.pop(number, None)

    def clear(self) -> None:
        """Forget every entry, and start the opening words again."""
        self.waiting, self._opening = {}, Opening()

    def write_next(self) -> None:
        """Begin the first line, if the writer is free."""
        while self.waiting and self._process.writer and not self._is_writing:
            number, task = next(iter(self.waiting.items()))
            sheet, settings = task.sheet, self._settings()
            if number not in sheet or sheet[number] not in sheet.verse(sheet[number].verse):
                del self.waiting[number]  # it has been dropped, or a chorus hides it
                continue
            entry = sheet[number]
            start = self._opening.words_for(entry, settings)
            request = request_for(
                sheet,
                entry,
                settings,
                start=start,
                waiting=self.waiting,
                other_rhyme=task.other_rhyme,
            )
            self._is_writing = True
            self._ask(number, task, request)

    def _ask(self, number: int, task: _Task, request: LineRequest) -> None:
        def answered(answer: Future[Answer]) -> None:
            self._later(partial(self._take, number, task, request, answer))

        self._process.ask(task.sheet[number].tune, request).add_done_callback(answered)

    def _take(self, number: int, task: _Task, request: LineRequest, answer: Future[Answer]) -> None:
        self._is_writing = False
        if self.waiting.get(number) is task:
            del self.waiting[number]
            if number in task.sheet and not answer.exception():
                if not task.sheet[number].lines:
                    self._opening.unsung = answer.result().unsung
                task.sheet.fill(number, answer.result().lines, request.rhyme_with, request.start)
        self.write_next()
        self._written()
