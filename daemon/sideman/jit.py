"""The `@jit` decorator: Numba compiles the function at its first call, or loads it from a cache.

Numba is not imported before then, since that alone takes longer than many a command.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])

# The packages, such as "clock", whose code another process is still compiling. Their functions run
# as plain Python meanwhile, and callers for whom that is too slow ask `is_compiled` and wait.
pending: set[str] = set()
# In these packages a function that has never been called stays plain Python too. So a real-time
# loop does not stop for a second to compile a helper that it seldom needs.
sealed: set[str] = set()


class _Thread(threading.local):
    loads: tuple[str, ...] = ()  # the pending packages that are not so for this thread


_this_thread = _Thread()


def is_compiled(package: str) -> bool:
    """Whether that package's `@jit` functions run as machine code."""
    return package not in pending or package in _this_thread.loads


@contextmanager
def loading(*packages: str) -> Iterator[None]:
    """Let this thread alone call those pending packages' machine code, and so load it."""
    _this_thread.loads = packages
    try:
        yield
    finally:
        _this_thread.loads = ()


class _Jitted:
    """A function that is called from Python, or from other compiled functions."""

    def __init__(self, function: Callable[..., object]) -> None:
        update_wrapper(self, function)
        self._function, self._package = function, function.__module__.split(".")[1]
        self._compiled: Callable[..., object] | None = None

    def __call__(self, *arguments: object, **keywords: object) -> object:
        if pending or self._compiled is None:
            return self._best_form()(*arguments, **keywords)
        return self._compiled(*arguments, **keywords)

    def _best_form(self) -> Callable[..., object]:
        package = self._package
        is_held_back = package in pending or (package in sealed and self._compiled is None)
        if is_held_back and package not in _this_thread.loads:
            return self._function
        if self._compiled is None:
            from sideman import compiler

            self._compiled = compiler.entry_point(self._function)
        return self._compiled

    @cached_property
    def _subroutine(self) -> Any:
        from sideman import compiler

        return compiler.subroutine(self._function)

    @property
    def _numba_type_(self) -> object:
        """Numba asks for this when it meets a call in compiled code."""
        return self._subroutine._numba_type_


def jit(function: Function) -> Function:
    """The function, compiled to machine code."""
    return cast(Function, _Jitted(function))
