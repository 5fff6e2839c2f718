"""Lyrics that the user has worked on and not saved in a song, kept on disk after every edit."""

import contextlib
import re
import time
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
from msgspec.structs import replace

from sideman.errors import SidemanError
from sideman.formats.files import replacing, unused_path
from sideman.lyrics.sheet import Entry, LyricSheet

FORMAT = 1
_MOST_LISTED = 100
_COPY = "_"  # opens the name of a copy for a job
_encode = msgspec.json.Encoder(enc_hook=float).encode  # NumPy's numbers too


class Draft(msgspec.Struct, frozen=True):
    """A whole lyric with its tunes, which needs no other file."""

    format: int
    entries: list[Entry]
    settings: dict[str, str]  # its theme, title and rhyme scheme
    chart: str = ""  # the song that it was written for, or was last saved as

    def sheet(self, earlier: int = 0) -> LyricSheet:
        """Its lines, numbered on from `earlier` ones. Their times belong to no present take."""
        shift = earlier + 1 - min((entry.number for entry in self.entries), default=1)
        moved = (
            replace(
                entry,
                number=entry.number + shift,
                phrase=entry.phrase + shift,
                repeats=entry.repeats and entry.repeats + shift,
                tune=replace(entry.tune, is_live=False),
            )
            for entry in self.entries
        )
        return LyricSheet(earlier, moved)


class DraftStore:
    """A folder of drafts. One that is still in hand is named for its song, and others by date."""

    def __init__(self) -> None:
        self.folder = platformdirs.user_data_path("sideman") / "drafts"

    def _path(self, name: str) -> Path:
        if not re.fullmatch(r"[\w-]{1,60}", name):
            raise SidemanError(f"there is no draft {name[:60]!r}")
        return self.folder / f"{name}.json"

    def __contains__(self, name: str) -> bool:
        return self._path(name).is_file()

    def read(self, name: str) -> Draft:
        if name not in self:
            raise SidemanError(f"there is no draft {name!r}")
        try:
            draft = msgspec.json.decode(self._path(name).read_bytes(), type=Draft)
        except ValueError:
            raise SidemanError(f"{self._path(name)} is not a draft of a lyric") from None
        if draft.format != FORMAT:
            raise SidemanError(f"{self._path(name)} has format {draft.format}, not {FORMAT}")
        return draft

    def write(self, name: str, draft: Draft) -> None:
        entries = []
        for entry in draft.entries:  # one at a time, or the real-time thread would wait for all
            entries.append(msgspec.Raw(_encode(entry)))
            time.sleep(0)
        with replacing(self._path(name)) as partial:
            partial.write_bytes(_encode(replace(draft, entries=entries)))

    def lend(self, draft: Draft) -> str:
        """Write a copy for another process to read, and return its name. No list shows it."""
        self.write(name := f"{_COPY}{uuid.uuid4().hex}", draft)
        return name

    def remove(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def put_away(self, name: str) -> None:
        """Give a draft a name of its own, so that its song starts afresh."""
        if name in self:
            self._path(name).rename(unused_path(self._path(f"{datetime.now():%Y-%m-%d_%H-%M-%S}")))

    def summaries(self) -> list[dict[str, Any]]:
        """The latest drafts, newest first. `changed` is in seconds since 1970."""
        rows = []
        paths = self.folder.glob(f"[!{_COPY}.]*.json")
        dated = sorted((path.stat().st_mtime, path.stem) for path in paths)
        for changed, name in dated[: -_MOST_LISTED - 1 : -1]:
            with contextlib.suppress(SidemanError, OSError):
                draft = self.read(name)
                texts = [entry.lines[0].text for entry in draft.entries if entry.lines]
                title = draft.settings.get("title") or "".join(texts[:1])
                rows.append({"name": name, "title": title, "lines": len(texts), "changed": changed})
        return rows
