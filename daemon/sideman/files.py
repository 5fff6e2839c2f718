"""Reading the text files that users write, and writing files whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sideman.errors import SidemanError

LARGEST_TEXT = 1_000_000  # bytes


def read_text(path: Path) -> str:
    if not path.is_file():
        raise SidemanError(f"no such file: {path}")
    if path.stat().st_size > LARGEST_TEXT:
        raise SidemanError(f"{path} is over the limit of 1 MB")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise SidemanError(f"{path} is not UTF-8 text: save it again as UTF-8") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which becomes `path` only when whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem}.part{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
