"""The daemon's end of the process that writes and checks lyrics."""

import contextlib
import itertools
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future

import msgspec

from sideman.errors import SidemanError
from sideman.lyrics.messages import Answer, Question
from sideman.lyrics.request import LineRequest
from sideman.lyrics.tune import Tune
from sideman.service.helper_process import exit_error
from sideman.service.priority import HELPER, take_real_time_priority
from sideman.service.reporter import Reporter

_HUNG = 60.0  # seconds
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 60.0  # seconds between restarts
_encode = msgspec.json.Encoder(enc_hook=float).encode  # NumPy's numbers too


class LyricProcess:
    """Keeps the process running. `changed` is called when it has become able to do more or less."""

    def __init__(
        self, arguments: list[str], reporter: Reporter, changed: Callable[[], None]
    ) -> None:
        self._command = [sys.executable, "-P", "-m", "sideman.lyrics.worker", *arguments]
        self._reporter, self._changed = reporter, changed
        self.can_fit = threading.Event()
        self.writer = ""  # which one serves; empty until it has loaded
        self._process: subprocess.Popen[bytes] | None = None
        self._open: dict[int, Future[Answer]] = {}
        self._numbers, self._lock = itertools.count(1), threading.Lock()
        self._pause, self._closed = _FIRST_PAUSE, threading.Event()
        self._thread = threading.Thread(target=self._keep_running, name="lyric process")
        self._thread.start()

    def ask(self, tune: Tune, request: LineRequest | None = None, line: str = "") -> Future[Answer]:
        """Ask for lines to be written, or one to be fitted. It fails if the process is down."""
        answer, number = Future[Answer](), next(self._numbers)
        question = Question(number, Tune(tune.phrase, tune.notes), request and list(request), line)
        with self._lock:
            if not (self.can_fit.is_set() and (process := self._process) and process.stdin):
                answer.set_exception(SidemanError("the lyric writer is still starting"))
                return answer
            self._open[number] = answer
            with contextlib.suppress(OSError, ValueError):  # it has died, which its thread sees
                process.stdin.write(_encode(question) + b"\n")
                process.stdin.flush()
        if request:
            (timer := threading.Timer(_HUNG, process.kill)).start()
            answer.add_done_callback(lambda _: timer.cancel())
        return answer

    def _keep_running(self) -> None:
        """Start the process again whenever it or this thread fails, less often each time."""
        take_real_time_priority(HELPER)
        while not self._closed.is_set():
            try:
                self._serve()
            except Exception as error:
                self._give_up()
                if not self._closed.wait(self._pause):
                    self._reporter.fault("the lyrics stopped, and start again", error)
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _serve(self) -> None:
        """Pass on one process's answers, until it ends."""
        pipe = subprocess.PIPE
        with (
            contextlib.suppress(OSError, msgspec.DecodeError),  # it died in mid-line
            subprocess.Popen(self._command, stdin=pipe, stdout=pipe) as process,
        ):
            self._process = process
            if self._closed.is_set():
                process.kill()
            for line in process.stdout or ():
                self._hear(msgspec.json.decode(line, type=Answer))
        raise exit_error(process.wait())

    def _hear(self, answer: Answer) -> None:
        if answer.writer and answer.number:
            self._pause = _FIRST_PAUSE
        is_news = not answer.number or answer.writer not in ("", self.writer)
        self.writer = answer.writer or self.writer
        self.can_fit.set()
        if asked := self._open.pop(answer.number, None):
            asked.set_result(answer)
        if is_news:
            self._changed()

    def _give_up(self) -> None:
        with self._lock:
            self.can_fit.clear()
            self.writer, asked, self._open = "", self._open, {}
        for each in asked.values():
            each.set_exception(SidemanError("the lyric writer stopped"))
        self._changed()

    def close(self) -> None:
        self._closed.set()
        if self._process:
            self._process.kill()
        self._thread.join()
