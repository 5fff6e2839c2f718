"""A learnt song on disk: the melody as the song memory heard it, one row a beat."""

from __future__ import annotations

import json
from pathlib import Path

from sideman.errors import SidemanError
from sideman.formats.files import check_output, replacing
from sideman.lazy import np
from sideman.music.tape import SILENT, STRUCK, TAPE_COLUMNS

FORMAT = 1
_LARGEST_FILE = 1_000_000  # bytes, about ten times a full memory


def is_saved_song(path: Path) -> bool:
    """Whether the file is meant as a learnt song. It may have been saved under any name."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".song" or b'"format"' in file.read(20)


def load_song(path: Path) -> np.ndarray:
    """The saved melody, as an int8 array [beat, TAPE_COLUMNS]."""
    try:
        with path.open("rb") as file:
            stored = json.loads(file.read(_LARGEST_FILE))
        if stored["format"] != FORMAT:
            raise SidemanError(
                f"{path} has format {stored['format']!r}; this release reads {FORMAT}"
            )
        tape = np.array(stored["beats"], np.int8)
        if tape.shape[1:] == (TAPE_COLUMNS,) and tape.min() >= SILENT:
            return tape
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass
    raise SidemanError(f"{path} is not a saved song")


def check_song_output(path: Path) -> None:
    """Refuse a path that `save_song` could not write, or that holds another kind of file."""
    check_output(path)
    if path.is_file() and path.stat().st_size:
        load_song(path)


def save_song(tape: np.ndarray, path: Path) -> None:
    """Write the song. It replaces an earlier song, and no other kind of file."""
    played = np.flatnonzero(tape[:, STRUCK:-1].any(1))
    if not len(played):
        raise SidemanError("no melody has been heard yet, so there is no song to save")
    check_song_output(path)
    beats = tape[played[0] : played[-1] + 5].tolist()
    with replacing(path) as partial:
        partial.write_text(json.dumps({"format": FORMAT, "beats": beats}), "utf-8")
