"""Listing takes."""

import contextlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from sideman.errors import SidemanError
from sideman.library.takes import TakeStore, summary_of


@lru_cache(4096)
def _seconds(path: Path, size: int) -> int:
    """A take's length. `size` is there so that one which has grown is read again."""
    return round(summary_of(path).seconds)


def latest(store: TakeStore, count: int) -> dict[str, Any]:
    """So many takes, newest first. `ended` is in seconds since 1970."""
    paths, rows = store.takes(), []
    for path in paths[: -count - 1 : -1]:
        with contextlib.suppress(SidemanError, OSError):
            status = path.stat()
            facts = {"seconds": _seconds(path, status.st_size), "ended": status.st_mtime}
            rows.append({"name": path.stem, "kept": store.is_kept(path), **facts})
    return {"takes": rows, "total": len(paths)}
