"""Text files that users write: styles and charts."""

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
