"""The song library: the user's `.chart` files, and the songbook behind them. See docs/songs.md."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from sideman import values
from sideman.errors import SidemanError
from sideman.formats.chart import chart_text, parse_chart
from sideman.formats.files import replacing, unused_path
from sideman.formats.readers.words import plain
from sideman.formats.songs import SONG_SUFFIXES, read_song
from sideman.library import song_files
from sideman.library.new_songs import NewSong, Saver
from sideman.library.song_catalog import CatalogCache, Progress, unshadowed
from sideman.library.song_files import SUFFIX, Entry, Scan, SongFiles, scan_folder, stamp_of
from sideman.library.song_names import file_stem, folded, suggestions
from sideman.music.song import Song
from sideman.protocol.settings import Settings, SongName

if TYPE_CHECKING:
    from sideman.songs.index import SongIndex, SongLines


class Listing:
    """Entries by name. A name is the title, or for further songs with that title `Title (2)`."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._by_title: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_title[entry.folded].append(entry)

    def namesakes(self, title: str) -> list[Entry]:
        """The entries with that title, however it is spelt, in the order of their numbers."""
        found = self._by_title.get(folded(title), [])
        return sorted(found, key=lambda entry: (len(entry.id), entry.id))

    def named(self) -> Iterator[tuple[str, Entry]]:
        """Each name and its entry, in alphabetical order."""
        for _, entries in sorted(self._by_title.items()):
            ordered = self.namesakes(entries[0].title) if len(entries) > 1 else entries
            for number, entry in enumerate(ordered, 1):
                yield entry.title if number == 1 else f"{entry.title} ({number})", entry

    def get(self, name: str) -> Entry | None:
        if found := self.namesakes(name):
            return next((entry for entry in found if entry.title == name), found[0])
        title, _, number = name.strip().removesuffix(")").rpartition("(")
        found = self.namesakes(title)
        return found[int(number) - 1] if number in map(str, range(1, len(found) + 1)) else None

    def find(self, name: str, place: str = "the library", also: Iterable[str] = ()) -> Entry:
        if entry := self.get(name):
            return entry
        if name.lower().endswith((*SONG_SUFFIXES, ".song")):
            raise SidemanError(f"no such file: {name}")
        titles = {key: each[0].title for key, each in self._by_title.items()}
        likely = suggestions(name, titles | {folded(each): each for each in also})
        hint = f": did you mean {' or '.join(map(repr, likely))}?" if likely else ""
        raise SidemanError(f"there is no song {values.shown(name)} in {place}{hint}")


class SongLibrary:
    """The songs in `folder`, by default in the user's data folder. Nothing is read until needed."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or platformdirs.user_data_path("sideman") / "songs").absolute()
        if self.folder.is_file():
            raise SidemanError(f"songs: {folder} is a file, not a folder")
        self.files = SongFiles(self.folder, song_files.SONGBOOK)
        self._listed: tuple[Scan, Listing] | None = None
        self._listed_at = 0.0
        self._fetched: dict[str, Song | None] = {}

    @cached_property
    def cache(self) -> CatalogCache:
        return CatalogCache(self.files)

    # Finding

    def listing(self, progress: Progress = iter) -> Listing:
        """Every song, with all that a list shows. Files that have changed are parsed."""
        catalog = self.cache.current(self.files.scan(), progress, with_index=False)
        return Listing(unshadowed(catalog.entries.values()))

    def titles(self) -> Listing:
        """Every song, quickly: a file that has changed gives only its title."""
        scan = self.files.scan()
        catalog = self.cache.saved(scan)
        fresh = {key: self.files.glance(key, scan.charts[key]) for key in catalog.stale(scan)}
        entries = (fresh.get(key) or catalog.entries[key] for key in scan.charts)
        self._listed = scan, Listing(unshadowed(entries))
        self._listed_at = time.monotonic()
        return self._listed[1]

    def recent_titles(self, seconds: float) -> Listing:
        """As `titles`, but a file that was edited in place may be missed for so many seconds."""
        is_recent = time.monotonic() - self._listed_at < seconds
        if self._listed and is_recent and not self._listed[0].folders_changed:
            return self._listed[1]
        return self.titles()

    def has_own(self, name: str) -> bool:
        """Whether the user has a song of that name. The songbook's do not count."""
        is_fresh = self._listed and not self._listed[0].folders_changed
        entry = (self._listed[1] if self._listed and is_fresh else self.titles()).get(name)
        return entry is not None and not entry.in_songbook

    def is_damaged(self, name: str) -> bool:
        """Whether there is a song of that name whose file cannot be read."""
        entry = self.titles().get(name)
        return entry is not None and self.files.read(entry.id, entry.stamp)[1] is None

    def find(self, name: str, also: Iterable[str] = ()) -> Entry:
        """The entry of that name, whatever its case, accents and punctuation.

        The error suggests like titles, and any like names in `also`.
        """
        if self._listed and not self._listed[0].folders_changed:
            entry = self._listed[1].get(name)
            if entry and stamp_of(self.files.path(entry.id)) == entry.stamp:
                return entry
        return self.titles().find(name, also=also)

    def song(self, name: str) -> Song:
        """The song of that name, as its file is now."""
        return read_song(self.files.path(self.find(name).id))

    def with_song(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Checked options, with a song's name replaced by the song."""
        if not isinstance(named := options.get("song"), SongName):
            return dict(options)
        song = values.checked("song", named.text, lambda name: self.song(str(name)))
        return {**options, "song": song}

    def resolve(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """As `with_song`, and the song is ready to be followed."""
        resolved = self.with_song(options)
        if isinstance(song := resolved.get("song"), Song):
            prepared(song)
        return resolved

    # Recognising, where there is time to wait. The daemon has service/song_watcher.py.

    @cached_property
    def index(self) -> "SongIndex":
        return self.cache.current(self.files.scan(), with_index=True).index

    def fetch(self, file_id: str, /) -> Song | None:
        """The song with that id in the index, unless its file has since gone or broken."""
        if file_id not in self._fetched:
            self._fetched[file_id] = self.files.read(file_id, (0, 0))[1]
        return self._fetched[file_id]

    # Changing

    def add(
        self,
        songs: Iterable[NewSong],
        report: Callable[[NewSong, Path | SidemanError | None], object],
    ) -> None:
        """Save each song. `report` gets its new file, its error, or None if it is there already."""
        with self.cache.locked():
            saver = Saver(self.files, self.titles().namesakes)

            def saved() -> Iterator[tuple[Entry, "SongLines"]]:
                for song in songs:
                    try:
                        entry = saver.save(song)
                    except SidemanError as error:
                        report(song, error)
                        continue
                    report(song, self.files.path(entry.id) if entry else None)
                    if entry:
                        yield entry, song.lines

            self.cache.update(saved())

    def keep_corrected(self, versions: Sequence[Song], title: str | None = None) -> Path:
        """Save the last version of a song in place of any other, and return its file.

        The file that it replaces goes among the removed songs. A new title makes a new song.
        """
        song = replace(versions[-1], title=plain(title)) if title else versions[-1]
        if not song.title:
            raise SidemanError("the chart has no title: give one, as in remember My Song")
        charts, text = {chart_text(each) for each in versions}, chart_text(song)
        for entry in self.titles().namesakes(song.title):
            stored = None if entry.in_songbook else self.files.read(entry.id, entry.stamp)[1]
            if stored and chart_text(stored) == text:
                return self.files.path(entry.id)
            if stored and chart_text(replace(stored, title=versions[0].title)) in charts:
                return self._save(text, song.title, in_place_of=entry)
        return self._save(text, song.title)

    def write(self, text: str, name: str | None = None) -> Song:
        """Save a chart as it was typed, in place of the song `name` if it keeps that title.

        The file that it replaces goes among the removed songs.
        """
        song, old = parse_chart(text, "the chart"), self.find(name) if name else None
        if not song.title:
            raise SidemanError("the chart needs a title, as in the line Title: My Song")
        is_same = old and not old.in_songbook and old.folded == folded(song.title)
        self._save(text, song.title, in_place_of=old if is_same else None)
        return song

    def _save(self, text: str, title: str, *, in_place_of: Entry | None = None) -> Path:
        """Write a chart to a new file, or over a song's once that is among the removed songs."""
        if in_place_of:
            path = self.files.path(in_place_of.id)
            with replacing(unused_path(self.files.removed / path.name)) as partial:
                partial.write_bytes(path.read_bytes())
        else:
            path = self._new_path(title)
        with replacing(path) as partial:
            partial.write_text(text, "utf-8")
        return path

    def _new_path(self, title: str) -> Path:
        return unused_path(self.folder / (file_stem(title) + SUFFIX))

    def remove(self, name: str) -> Entry:
        """Put the song where `restore` can get it back."""
        entry = self.find(name)
        path = self.files.path(entry.id)
        if entry.in_songbook:
            with replacing(self.files.hidden / path.name):
                pass
        else:
            self.files.removed.mkdir(exist_ok=True)
            os.utime(path.rename(unused_path(self.files.removed / path.name)))
        return entry

    def restore(self, name: str) -> Entry:
        """Bring back the song of that name that was removed last."""
        files, removed = self.files, SongFiles(self.files.removed, self.files.songbook)
        hidden = [song_files.IN_SONGBOOK + name for name in scan_folder(files.hidden).charts]
        stamps = dict.fromkeys(hidden, (0, 0)) | scan_folder(files.removed).charts
        listing = Listing(removed.glance(*each) for each in stamps.items())
        namesakes = listing.namesakes(listing.find(name, "the removed songs").title)
        entry = max(namesakes, key=lambda each: each.stamp[1])
        path = removed.path(entry.id)
        if entry.in_songbook:
            (files.hidden / path.name).unlink()
        else:
            path.rename(self._new_path(entry.title))
        return entry


def prepared(song: Song) -> Song:
    """The song, with what the followers need worked out, so that the real-time thread need not."""
    from sideman.songs.changes import chart_of
    from sideman.songs.index import index_of

    index_of(song)
    chart_of(song)
    Settings().style_for(song)  # which reads the style's file, once
    return song
