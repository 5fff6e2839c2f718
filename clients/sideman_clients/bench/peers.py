"""Other programs that do one of Sideman's jobs, and how their times are printed beside ours."""

import importlib
from collections.abc import Sequence
from types import ModuleType

_IN_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6}


def installed(name: str) -> ModuleType | None:
    """The peer's module, or None if it is not installed."""
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def compared(
    ours: Sequence[float], peer: str, theirs: Sequence[float], unit: str, target: str = ""
) -> str:
    """The best of our times beside the best of the peer's, which has none if it is not installed.

    The times are in seconds, and are shown in `unit`. `target` is for the ratio.
    """

    def shown(times: Sequence[float]) -> str:
        value = min(times) * _IN_A_SECOND[unit]
        return f"{value:.{0 if value >= 100 else 2}f} {unit}"

    if not theirs:
        return f"{shown(ours)}; {peer} is not installed"
    ratio = f"ours takes {min(ours) / min(theirs):.2f} times as long"
    return f"{shown(ours)}; {peer} {shown(theirs)}; {ratio}{target and f' (target {target})'}"
