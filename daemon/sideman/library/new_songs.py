"""Saving songs that are being added to the library. The slow part can be done in any process."""

import hashlib
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from sideman.formats.chart import chart_text, parse_chart
from sideman.formats.files import replacing
from sideman.formats.readers.words import READING
from sideman.library.song_files import SUFFIX, Entry, SongFiles, stamp_of
from sideman.library.song_names import file_stem
from sideman.music.song import Song

if TYPE_CHECKING:
    from sideman.songs.index import SongLines


class NewSong(NamedTuple):
    """All that the library keeps of a song. The entry has no file yet."""

    title: str
    readings: list[str]  # how the reader took what was unclear in its file
    chart: str
    entry: Entry
    lines: "SongLines"

    @classmethod
    def of(cls, song: Song) -> "NewSong":
        """It raises `SidemanError` for a song whose chart could not be read again."""
        from sideman.songs.index import SongLines  # a list of songs needs no NumPy

        reopened = parse_chart(chart := chart_text(song), f"{song.title} cannot be kept as a chart")
        readings = [text for name, text in song.about if name == READING]
        entry = Entry.of("", (0, 0), reopened)
        return cls(song.title, readings, chart, entry, SongLines.of(reopened))


class Saver:
    """Writes songs to files of their own. `namesakes` gives the library's entries for a title."""

    def __init__(self, files: SongFiles, namesakes: Callable[[str], list[Entry]]) -> None:
        self._files, self._namesakes = files, namesakes
        self._digests: dict[str, set[bytes]] = {}  # of the charts with each folded title
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))

    def save(self, song: NewSong) -> Entry | None:
        """The new file's entry, or None if the library has the song already."""
        if _digest(song.chart) in (digests := self._digests_of(song.entry)):
            return None
        stem = file_stem(song.title)
        path = self._files.folder / f"{stem}{SUFFIX}"
        while os.path.lexists(path):
            path = path.with_name(f"{stem}-{next(self._numbers[stem])}{SUFFIX}")
        with replacing(path) as partial:
            partial.write_text(song.chart, "utf-8")
        digests.add(_digest(song.chart))
        return replace(song.entry, id=path.name, stamp=stamp_of(path) or (0, 0))

    def _digests_of(self, new: Entry) -> set[bytes]:
        if new.folded not in self._digests:
            digests = self._digests[new.folded] = set()
            for entry in self._namesakes(new.title):
                if song := self._files.read(entry.id, entry.stamp)[1]:
                    stored = self._files.path(entry.id).read_text("utf-8", "replace")
                    digests |= {_digest(stored), _digest(chart_text(song))}
        return self._digests[new.folded]


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
