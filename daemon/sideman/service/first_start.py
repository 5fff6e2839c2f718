"""Compiling in other processes while the band already plays, as at the first start on a machine.

Meanwhile the harmony runs as plain Python, the beat tracker keeps the notes for later, and no song
is looked for. Run as a module, this compiles one stage or, with no name, them all.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from sideman import jit
from sideman.models.store import Models
from sideman.service.warm_up import STAGES, mark_all_pending, warm_up

_NICENESS = 5
_PATIENCE = 5.0  # seconds after a process has failed, in which the daemon may prove to be closing


class Compilation:
    """Compiles each pending stage into the cache, a process to a core, and loads it on a thread.

    `on_fault` gets the exception of a stage that fails, and `on_done` is called after the last.
    """

    def __init__(
        self,
        models: Models,
        on_fault: Callable[[Exception], object],
        on_done: Callable[[], object] = lambda: None,
    ) -> None:
        self._models, self._on_fault, self._on_done = models, on_fault, on_done
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._threads = ThreadPoolExecutor(os.cpu_count(), "compiling")
        for name, stage in STAGES.items():
            if jit.pending.intersection(stage.packages):
                self._threads.submit(self._compile, name)

    def _compile(self, name: str) -> None:
        try:
            with self._lock:
                if self._closed.is_set():
                    return
                command = [sys.executable, "-P", "-m", __name__, name]
                process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
                self._processes.append(process)
            if process.wait():  # Ctrl-C and systemd signal it along with the daemon
                self._closed.wait(_PATIENCE)
            with self._lock:
                if self._closed.is_set():
                    return
                STAGES[name].load(self._models)  # which compiles here, if that process failed
                gc.freeze()
                if not jit.pending:
                    self._on_done()
        except Exception as error:
            self._on_fault(error)

    def wait(self) -> None:
        """Return once all is compiled and loaded."""
        self._threads.shutdown()

    def close(self) -> None:
        """Stop compiling. What is in the cache by then stays there."""
        with self._lock:
            self._closed.set()
        for process in self._processes:
            process.terminate()
        self.wait()


def compile_all(models: Models) -> None:
    """Return once all the daemon's code is in the cache and loaded."""
    warm_up(models)
    failures: list[Exception] = []
    Compilation(models, failures.append).wait()
    if failures:
        raise failures[0]


def _compile_stage(name: str) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    gc.disable()  # the compiler makes many objects and little garbage
    mark_all_pending()
    STAGES[name].load(Models())
    os._exit(0)  # freeing them all would take half a second


if __name__ == "__main__":
    if stages := sys.argv[1:]:
        _compile_stage(*stages)
    compile_all(Models())
