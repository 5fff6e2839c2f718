"""A library's entries and melody index, kept in the cache folder so that a start parses nothing.

All of it can be made again from the charts. A damaged cache is ignored, and one that cannot be
written only costs time.
"""

import contextlib
import hashlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import platformdirs

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.library.song_files import IN_SONGBOOK, Entry, Scan, SongFiles, stamp_of
from sideman.music.song import Song

if TYPE_CHECKING:
    from sideman.songs.index import SongIndex, SongLines

Progress = Callable[[Sequence[str]], Iterable[str]]  # wraps the ids of the files to be read

_ENTRIES = "entries.jsonl"
_PARSERS = ("music/*.py", "formats/chart/*.py", "songs/lines.py", "library/song_*.py")


class _Header(msgspec.Struct):
    parser: str
    index: str  # the name of the index's file


@dataclass(frozen=True)
class Catalog:
    """`entries` are by id. `index_source` is the index itself, its file, or None if it is empty."""

    entries: Mapping[str, Entry] = field(default_factory=dict)
    index_source: "SongIndex | Path | None" = None

    @cached_property
    def index(self) -> "SongIndex":
        """The melodies of the songs that are not shadowed. It raises if its file is damaged."""
        from sideman.songs.index import SongIndex  # a list of songs needs no NumPy

        source = self.index_source
        return SongIndex.load(source) if isinstance(source, Path) else source or SongIndex.of(())

    def stale(self, scan: Scan) -> list[str]:
        """The ids of the files that are new or have changed."""
        known = self.entries
        return [
            file_id
            for file_id, stamp in scan.charts.items()
            if file_id not in known or known[file_id].stamp != stamp
        ]

    def matches(self, scan: Scan) -> bool:
        return len(self.entries) == len(scan.charts) and not self.stale(scan)


def unshadowed(entries: Iterable[Entry]) -> list[Entry]:
    """The entries, less the songbook's songs whose titles the user has too."""
    listed = list(entries)
    own = {entry.folded for entry in listed if not entry.in_songbook}
    return [entry for entry in listed if not (entry.in_songbook and entry.folded in own)]


class CatalogCache:
    """Keeps the catalog of these files. Libraries that hold only the songbook share one."""

    def __init__(self, files: SongFiles) -> None:
        self._files = files
        self._own = _cache_folder(files.songbook, files.folder)
        self._shared = _cache_folder(files.songbook)

    def saved(self, scan: Scan, *, with_index: bool = False) -> Catalog:
        """The catalog as it was last saved, which may be out of date or empty."""
        for folder in dict.fromkeys([self._folder_for(scan), self._shared]):
            with contextlib.suppress(SidemanError, OSError, ValueError):
                catalog = _load(folder)
                if not with_index or catalog.index:
                    return catalog
        return Catalog()

    def current(self, scan: Scan, progress: Progress = iter, *, with_index: bool) -> Catalog:
        """The catalog of the files as they are. Those that have changed are parsed."""
        catalog = self.saved(scan, with_index=with_index)
        if catalog.matches(scan):
            return catalog
        with self.locked():
            return self.update(progress=progress)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes from adding to the library, or updating its catalog."""
        from filelock import FileLock  # slow to import, and most starts change nothing

        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                self._shared.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(self._shared / f"{self._own.name}.lock"))
            yield

    def update(
        self, added: Iterable[tuple[Entry, "SongLines"]] = (), progress: Progress = iter
    ) -> Catalog:
        """Bring the catalog up to date, and save it. Call it while `locked`.

        `added` may write new files as it yields their lines, which are then not parsed again.
        """
        old = self.saved(scan := self._files.scan(), with_index=True)
        entries = {key: entry for key, entry in old.entries.items() if key in scan.charts}
        stale = old.stale(scan)

        def parsed() -> Iterator[tuple[Entry, "Song | SongLines | None"]]:
            yield from (self._files.read(key, scan.charts[key]) for key in progress(stale))
            yield from added

        def melodies() -> Iterator[tuple[str, "Song | SongLines"]]:
            for entry, song in parsed():
                entries[entry.id], scan.charts[entry.id] = entry, entry.stamp
                if song and entry.has_melody:
                    yield entry.id, song

        index = old.index.changed(melodies(), remove=stale)
        wanted = {entry.id for entry in unshadowed(entries.values()) if entry.has_melody}
        if wanted != (indexed := set(index.ids)):
            uncovered = (
                self._files.read(key, scan.charts[key]) for key in sorted(wanted - indexed)
            )
            index = index.changed(((e.id, song) for e, song in uncovered if song), indexed - wanted)
        catalog = Catalog(entries, index)
        if entries != old.entries:
            _save(catalog, self._folder_for(scan))
        return catalog

    def _folder_for(self, scan: Scan) -> Path:
        has_own = any(not file_id.startswith(IN_SONGBOOK) for file_id in scan.charts)
        return self._own if has_own or self._files.hidden.exists() else self._shared


def _cache_folder(*sources: Path) -> Path:
    name = hashlib.sha256(b"\0".join(os.fsencode(each.resolve()) for each in sources))
    return platformdirs.user_cache_path("sideman") / "songs" / name.hexdigest()[:16]


@cache
def _parser_version() -> str:
    """It changes whenever the code that reads and indexes a chart does."""
    package = Path(__file__).parents[1]
    sources = sorted(path for pattern in _PARSERS for path in package.glob(pattern))
    return hashlib.sha256(str([*map(stamp_of, sources)]).encode()).hexdigest()[:16]


_unsaved: dict[Path, Catalog] = {}  # by cache folder, where that cannot be written


def _load(folder: Path) -> Catalog:
    if folder in _unsaved:
        return _unsaved[folder]
    with (folder / _ENTRIES).open("rb") as file:
        header = msgspec.json.decode(file.readline(), type=_Header)
        if header.parser != _parser_version():
            raise SidemanError("another release made the catalog")
        decode = msgspec.json.Decoder(Entry).decode  # a line at a time, to share the GIL
        return Catalog({entry.id: entry for entry in map(decode, file)}, folder / header.index)


def _save(catalog: Catalog, folder: Path) -> None:
    index = folder / f"{uuid.uuid4().hex[:12]}.index"  # Windows cannot replace a mapped file
    rows = [_Header(_parser_version(), index.name), *catalog.entries.values()]
    try:
        earlier = list(folder.glob("*.index"))
        catalog.index.save(index)
        with replacing(folder / _ENTRIES) as partial:
            partial.write_bytes(msgspec.json.Encoder().encode_lines(rows))
    except (SidemanError, OSError):
        _unsaved[folder] = catalog
        return
    _unsaved.pop(folder, None)
    for path in earlier:
        with contextlib.suppress(OSError):
            path.unlink()
