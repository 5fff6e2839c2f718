"""Sideman, a band that listens. docs/library.md shows how to use it from Python."""

from importlib import import_module
from typing import TYPE_CHECKING

from sideman.errors import SidemanError

if TYPE_CHECKING:
    from sideman.engine.accompany import accompany
    from sideman.engine.session import Session
    from sideman.music.song import Song
    from sideman.music.style import Style
    from sideman.protocol.settings import Settings

__all__ = ["Session", "Settings", "SidemanError", "Song", "Style", "accompany"]

# Loaded on first use, since Numba and onnxruntime take half a second.
_MODULES = {
    "accompany": "engine.accompany",
    "Session": "engine.session",
    "Song": "music.song",
    "Style": "music.style",
    "Settings": "protocol.settings",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'sideman' has no attribute {name!r}")
    return getattr(import_module(f"sideman.{_MODULES[name]}"), name)
