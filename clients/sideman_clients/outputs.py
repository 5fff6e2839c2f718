"""Care with the files that commands write."""

import os
from collections.abc import Iterable
from pathlib import Path

from sideman.errors import SidemanError
from sideman.files import replacing

MIDI, SOUND = (".mid", ".midi", ".kar"), (".wav",)


def check_suffix(path: Path, *suffixes: str) -> Path:
    if path.suffix.lower() not in suffixes:
        named = [suffix for suffix in suffixes if suffix not in MIDI[1:]]
        raise SidemanError(f"{path}: name the output {' or '.join(named)}")
    return path


def _identity(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_dev, found.st_ino


def refuse_to_overwrite(inputs: Iterable[Path], targets: Iterable[Path]) -> None:
    identities = {_identity(path) for path in inputs if os.path.exists(path)}  # noqa: PTH110
    for target in targets:
        if target.exists() and _identity(target) in identities:
            raise SidemanError(f"{target} is an input, and would be overwritten")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, "utf-8")
