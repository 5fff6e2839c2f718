"""Hands imports, renders, searches and other jobs to processes of low priority."""

import contextlib
import json
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import msgspec

from sideman.errors import SidemanError
from sideman.library.takes import TakeStore
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service.helper_process import exit_error
from sideman.service.priority import HELPER, take_real_time_priority

_PROGRAM = "sideman_clients.jobs"  # it shares its work with the terminal's commands
_QUICK, _SLOW = "5", "15"  # the niceness of each process
_OPTIONS = ("songs", "takes", "sound_font", "models", "api")  # that it is told


class _Queue:
    """One process, which starts with its first job. Each request and reply is a line of JSON."""

    def __init__(self, command: list[str]) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._thread = ThreadPoolExecutor(1, "jobs", take_real_time_priority, (HELPER,))

    def start(self, request: bytes) -> Future[bytes]:
        return self._thread.submit(self._run, request)

    def _run(self, request: bytes) -> bytes:
        try:
            process = self._running_process()
            assert process.stdin and process.stdout
            process.stdin.write(request + b"\n")
            process.stdin.flush()
            if not (reply := process.stdout.readline()).endswith(b"\n"):
                raise exit_error(process.wait())
        except (SidemanError, OSError) as error:
            self._end_process()
            return json.dumps({"ok": False, "error": f"the job was cut short: {error}"}).encode()
        return reply

    def _running_process(self) -> subprocess.Popen[bytes]:
        """The process. It is started if there is none, or if it has died since its last job."""
        if self._is_closed:
            raise SidemanError("Sideman is stopping")
        if (process := self._process) is None or process.poll() is not None:
            self._end_process()
            pipe = subprocess.PIPE
            self._process = process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
        return process

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()

    def close(self) -> None:
        self._is_closed = True
        if process := self._process:
            process.kill()
        self._thread.shutdown(cancel_futures=True)
        self._end_process()


class JobRunner:
    """Slow jobs have a process of their own, so that a search need not wait for a render."""

    def __init__(self, options: DaemonOptions, config: Path) -> None:
        self.takes = TakeStore(options.takes)
        given = {name: str(value) for name in _OPTIONS if (value := getattr(options, name))}
        command = [sys.executable, "-P", "-m", _PROGRAM, json.dumps(given), str(config)]
        self._quick, self._slow = _Queue([*command, _QUICK]), _Queue([*command, _SLOW])

    def start(self, request: object, *, is_slow: bool) -> Future[bytes]:
        """Queue a request. The future gets its reply as JSON, and never an exception."""
        return (self._slow if is_slow else self._quick).start(msgspec.json.encode(request))

    def close(self) -> None:
        self._quick.close()
        self._slow.close()
