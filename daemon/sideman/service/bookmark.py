"""The place in the set list, kept on disk so that a restart goes back to it."""

import hashlib
import os
import time
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

from sideman.formats.files import replacing

_LONGEST_BREAK = 12 * 3600  # seconds, after which it is another day's playing


class Bookmark(msgspec.Struct, frozen=True):
    """A set list and a song. `started_with` is what the daemon was asked for at its start."""

    started_with: dict[str, Any]
    setlist: str | None
    song: str | None
    number: int  # in the set list, from 1; 0 is before its first song


def _path_for(config: Path) -> Path:
    name = hashlib.sha256(os.fsencode(config.resolve())).hexdigest()[:12]
    return platformdirs.user_data_path("sideman") / "bookmarks" / f"{name}.json"


def load_bookmark(config: Path) -> Bookmark | None:
    """The bookmark for that config file, if there is a readable one.

    An old one gives only its set list, or the band would play yesterday's song to today's tune.
    """
    path = _path_for(config)
    try:
        bookmark = msgspec.json.decode(path.read_bytes(), type=Bookmark)
        is_old = time.time() - path.stat().st_mtime > _LONGEST_BREAK
    except (OSError, ValueError):
        return None
    return msgspec.structs.replace(bookmark, song=None, number=0) if is_old else bookmark


def save_bookmark(config: Path, bookmark: Bookmark) -> None:
    with replacing(_path_for(config)) as partial:
        partial.write_bytes(msgspec.json.encode(bookmark))
