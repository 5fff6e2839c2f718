"""The song library as the real-time loop sees it: nothing that it asks for waits for a file."""

import contextlib
import itertools
import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from sideman.formats.songs import read_song
from sideman.library.song_catalog import Catalog, CatalogCache
from sideman.library.song_files import Scan, SongFiles, stamp_of
from sideman.library.songs import SongLibrary, prepared
from sideman.music.song import Song
from sideman.service.helper_process import exit_error
from sideman.service.priority import HELPER, take_real_time_priority
from sideman.service.reporter import Reporter
from sideman.service.worker import Worker

_LOOK_EVERY = 1.0  # seconds
_FILES_A_LOOK = 100  # checked in turn, since an edit in place does not show in the folder's stamp
_MOST_BYTES_AT_START = 200_000  # of changed charts; more are left to the indexing process
_MOST_PROBLEMS = 5  # that are reported at once
_MOST_FETCHED = 32


class SongWatcher:
    """A `Library` that keeps up with the files. Another process parses those that change."""

    def __init__(self, library: SongLibrary) -> None:
        self._library, self._scan = library, library.files.scan()
        self._catalog = library.cache.saved(self._scan, with_index=True)
        changed = sum(self._scan.charts[key][0] for key in self._catalog.stale(self._scan))
        if changed <= _MOST_BYTES_AT_START and not self._catalog.matches(self._scan):
            self._catalog = library.cache.current(self._scan, with_index=True)
        self.index = self._catalog.index
        self._is_stale = not self._catalog.matches(self._scan)
        self._unchecked = iter(self._scan.charts)
        self._fetched: dict[str, Future[Song]] = {}
        self._indexer: subprocess.Popen[bytes] | None = None
        self._reported = Catalog()
        self._reader = ThreadPoolExecutor(1, "songs", take_real_time_priority, (HELPER,))

    def start(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._reader.submit(lambda: None).result()  # its thread starts now, and not in the loop
        self._worker = Worker("the song library", self._look, _LOOK_EVERY, reporter)
        self._worker.start()

    def close(self) -> None:
        self._worker.close()
        self._reader.shutdown(cancel_futures=True)
        if self._indexer:
            self._indexer.terminate()
            self._indexer.wait()

    def fetch(self, file_id: str, /) -> Song | None:
        """The song with that id, or None until another thread has read it."""
        reading = self._fetched.get(file_id)
        if reading is None:
            self._fetched[file_id] = self._reader.submit(self._read, file_id)
        return reading.result() if reading and reading.done() and not reading.exception() else None

    def _read(self, file_id: str) -> Song:
        for earlier in list(self._fetched)[:-_MOST_FETCHED]:
            self._fetched.pop(earlier, None)
        return prepared(read_song(self._library.files.path(file_id)))

    def _look(self) -> None:
        library = self._library
        if self._reported is not self._catalog:
            self._report_problems()
        if self._indexer:
            if (status := self._indexer.poll()) is not None:
                self._indexer = None
                if status:
                    raise exit_error(status)
                self._take_up(library.cache.saved(self._scan, with_index=True))
        elif self._is_stale or self._scan.folders_changed or self._has_edits(self._scan):
            self._is_stale, self._scan = False, library.files.scan()
            self._unchecked = iter(self._scan.charts)
            saved = library.cache.saved(self._scan, with_index=True)
            if saved.matches(self._scan):
                self._take_up(saved)
            else:
                folders = [str(library.folder), str(library.files.songbook)]
                self._indexer = subprocess.Popen([sys.executable, "-P", "-m", __name__, *folders])

    def _has_edits(self, scan: Scan) -> bool:
        turn = list(itertools.islice(self._unchecked, _FILES_A_LOOK))
        if len(turn) < _FILES_A_LOOK:
            self._unchecked = iter(scan.charts)
        return any(stamp_of(self._library.files.path(key)) != scan.charts[key] for key in turn)

    def _take_up(self, catalog: Catalog) -> None:
        self._catalog, self.index, self._fetched = catalog, catalog.index, {}

    def _report_problems(self) -> None:
        before, now = (
            {entry.problem for entry in catalog.entries.values() if entry.problem}
            for catalog in (self._reported, self._catalog)
        )
        for problem in sorted(now - before)[:_MOST_PROBLEMS]:
            self._reporter.warn(f"a song is left out: {problem}")
        self._reported = self._catalog


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    with contextlib.suppress(KeyboardInterrupt):
        files = SongFiles(*map(Path, sys.argv[1:]))
        CatalogCache(files).current(files.scan(), with_index=True)
