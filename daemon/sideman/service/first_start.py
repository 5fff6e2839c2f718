"""Loading compiled code while the band already plays. At a first start other processes compile it.

Meanwhile the harmony runs as plain Python, and the beat tracker and the song finder keep the notes
for later. Run as a module, this compiles one stage or, with no name, them all.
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
from sideman.service.priority import HELPER, take_real_time_priority
from sideman.service.warm_up import STAGES, mark_all_pending, warm_up

_NICENESS = 5
_PATIENCE = 5.0  # seconds after a process has failed, in which the daemon may prove to be closing


class Compilation:
    """Loads each pending stage on a thread. Those not in the cache are compiled, a process each.

    `on_fault` gets the exception of a stage that fails. If any had to be compiled, `on_start` is
    called before that, and `on_done` after the last.
    """

    def __init__(
        self,
        models: Models,
        on_fault: Callable[[Exception], object],
        on_start: Callable[[], object] = lambda: None,
        on_done: Callable[[], object] = lambda: None,
    ) -> None:
        self._models, self._on_fault = models, on_fault
        self._on_start, self._on_done = on_start, on_done
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._thread = threading.Thread(target=self._load_all, name="loading")
        self._thread.start()

    def _load_all(self) -> None:
        take_real_time_priority(HELPER)
        try:
            pending = [name for name, stage in STAGES.items() if jit.pending & {*stage.packages}]
            missing = [name for name in pending if not STAGES[name].load_cached(self._models)]
            gc.freeze()
            if missing:
                self._on_start()
                with ThreadPoolExecutor(os.cpu_count(), "compiling") as threads:
                    threads.map(self._compile, missing)
        except Exception as error:
            self._on_fault(error)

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
        self._thread.join()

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
