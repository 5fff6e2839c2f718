"""Real-time scheduling, exact timers and ready memory, where the system allows them."""

import contextlib
import ctypes
import os
import sys
from functools import cache

LOOP = 4  # beneath the threads of JACK's clients, which have 5 by default
# For the daemon's other threads. One that lost the CPU while it held the GIL would stop the loop.
HELPER = 1

_HEAP_BYTES = 2_000_000  # more than a song's start allocates

# From Windows' processthreadsapi.h and winbase.h
_THIS_PROCESS, _THIS_THREAD = ctypes.c_void_p(-1), ctypes.c_void_p(-2)
_ABOVE_NORMAL, _HIGHEST = 1, 2
_POWER_THROTTLING, _THROTTLING_VERSION = 4, 1
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 1, 4


@cache
def sharpen_timers() -> None:
    """Make this process's timed waits exact to 1 ms. On Windows they otherwise tick at 15.6 ms."""
    if sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
        # Windows 11 takes that back, and slows the process, while its window is hidden.
        controlled = _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION
        neither = (ctypes.c_ulong * 3)(_THROTTLING_VERSION, controlled, 0)
        with contextlib.suppress(AttributeError):  # Wine lacks it
            ctypes.windll.kernel32.SetProcessInformation(
                _THIS_PROCESS, _POWER_THROTTLING, neither, ctypes.sizeof(neither)
            )


def take_real_time_priority(priority: int = LOOP) -> bool:
    """Ask for it for the calling thread alone, and return whether it was granted."""
    sharpen_timers()
    if sys.platform == "win32":
        level = _HIGHEST if priority == LOOP else _ABOVE_NORMAL
        return bool(ctypes.windll.kernel32.SetThreadPriority(_THIS_THREAD, level))
    if sys.platform == "linux":
        with contextlib.suppress(PermissionError):
            os.sched_setscheduler(
                0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority)
            )
            return True
    return False


def prefault_heap() -> None:
    """Touch the calling thread's heap, so that its first notes wait for no page faults.

    glibc maps the first large block by itself. Once that is freed, such blocks stay in the heap.
    """
    for _ in range(2):
        bytearray(_HEAP_BYTES)
