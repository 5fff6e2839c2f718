"""Numba compilation, cached where the user can always write."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., object])

if "NUMBA_CACHE_DIR" not in os.environ:
    numba.config.CACHE_DIR = str(platformdirs.user_cache_path("sideman") / "numba")


def jit(function: Function) -> Function:
    # Reordering sums lets loops vectorise; full fastmath would also assume away infinities.
    return cast(
        Function,
        numba.njit(cache=True, no_cfunc_wrapper=True, fastmath={"reassoc", "contract"})(function),
    )


def is_first_start() -> bool:
    """Whether the code that the daemon needs has yet to be compiled."""
    return not any(Path(numba.config.CACHE_DIR).rglob("tracker._merge*.nbi"))
