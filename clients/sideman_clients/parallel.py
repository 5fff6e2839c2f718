"""Working through many items on every core, in order, with memory that does not grow."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

from sideman.errors import SidemanError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_PROCESSES = 8  # each may hold the models
_AHEAD = 4  # items for each process that are begun before the first of them is taken

_function: Callable[[Any], Any]  # in a worker


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """As `map`, but in other processes if there are several items and cores.

    The function, the items and the results must be able to be pickled.
    """
    count = min(cores(), len(items), _MOST_PROCESSES)
    if count < 2:
        yield from (_tidily(function, item) for item in items)
        return
    pool = ProcessPoolExecutor(count, initializer=_start_worker, initargs=(function,))
    begun: deque[Future[Result]] = deque()
    try:
        for item in items:
            begun.append(pool.submit(_call, item))
            if len(begun) > _AHEAD * count:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    except BrokenExecutor:
        raise SidemanError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(item: object) -> Any:
    return _tidily(_function, item)


def _tidily(function: Callable[[Item], Result], item: Item) -> Result:
    """The result, with the item's garbage freed: a session is few objects but large arrays."""
    result = function(item)
    gc.collect(1)  # the young generations, which is quick
    return result
