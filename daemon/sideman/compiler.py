"""Numba, set up to compile little and to load quickly, with a cache that the user can write."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache

# Numba sees neither a change in another file nor a removed class, so each version of the
# packages that hold compiled code or its constants has a cache of its own.
_COMPILED = ("music", "listen", "clock", "harmony", "songs")
_SOURCES = [path for name in _COMPILED for path in Path(__file__).with_name(name).rglob("*.py")]
_VERSION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(_SOURCES))))
_CACHES = os.getenv("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("sideman") / "numba"
numba.config.CACHE_DIR = str(Path(_CACHES, f"sideman-{_VERSION:08x}"))

# Reordering sums lets loops vectorise; full fastmath would also assume away infinities.
_OPTIONS = {"no_cfunc_wrapper": True, "fastmath": {"reassoc", "contract"}}
# `_QuickCache` reaches into Numba, so a release that it has not been tried with does without it.
_NEWEST_TRIED = (0, 68)


@cache
def _link_memory_manager() -> None:
    """Tell LLVM where Numba's allocator is, which is all that cached code needs from outside."""
    from numba.core.runtime import _nrt_python

    for name, address in _nrt_python.c_helpers.items():
        llvmlite.binding.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _QuickCache(FunctionCache):
    """Numba's cache, without its first step of starting the whole compiler: 0.4 s and 50 MB."""

    def load_overload(self, signature: object, context: object) -> object:
        _link_memory_manager()
        with self._guard_against_spurious_io_errors():
            if loaded := self._load_overload(signature, context):
                loaded.library._shared_module = None  # its bitcode, for linking into other code
                return loaded
        return None


def entry_point(function: Callable[..., object]) -> Any:
    """The compiled function for Python to call. It is cached, with all that it calls."""
    dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    if numba.version_info.short <= _NEWEST_TRIED:
        dispatcher._cache = _QuickCache(function)
    return dispatcher


def subroutine(function: Callable[..., object]) -> Any:
    """The compiled function for other compiled code to call. Python's wrapper is left out."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def skip_blas() -> None:
    """Keep Numba from loading SciPy's BLAS, which no compiled code here uses."""
    sys.modules.setdefault("scipy.linalg.cython_blas", None)  # type: ignore[arg-type]


class NotCachedError(Exception):
    """A function would have had to be compiled."""


class _Refusal(event.Listener):
    def on_start(self, _: object) -> None:
        raise NotCachedError

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def cached_only() -> Iterator[None]:
    """Raise `NotCachedError` in place of compiling."""
    with event.install_listener("numba:compile", _Refusal()):
        yield
