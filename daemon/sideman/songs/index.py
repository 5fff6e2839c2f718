"""The notes of many songs in four arrays, with their interval patterns sorted for look-up.

A song can be recognised and followed from these alone. Its file is read only when the band needs
its chords.
"""

import mmap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
import numpy as np

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.music.song import Song
from sideman.songs.lines import BEAT, EVENT, LINE, Line, lines_of

# A pattern is one number. From the top, it holds whether its line is a whole score, the intervals
# that lead to an event (the latest first, in semitones modulo 12), and the event's index.
INTERVALS, INTERVAL_BITS, EVENT_BITS = 8, 4, 30
EVENT_MASK = (1 << EVENT_BITS) - 1

_VERSION = 1
_TYPES = (np.dtype(np.int64), LINE, EVENT, BEAT)  # widest first, so that each is aligned
_WORD = 8  # bytes


class _Header(msgspec.Struct):
    version: int
    ids: tuple[str, ...]
    sizes: tuple[int, int, int, int]


class SongLines(NamedTuple):
    """What an index holds of one song. It is quick to send to another process, unlike the song."""

    lines: list[Line]
    period: float  # seconds in a beat at the written tempo, or 0

    @classmethod
    def of(cls, song: Song) -> "SongLines":
        return cls([*lines_of(song)], 60 / song.tempo if song.tempo else 0.0)


@dataclass(frozen=True, eq=False)
class SongIndex:
    """Make one with `SongIndex.of`. A line's `song` is its place in `ids`."""

    ids: tuple[str, ...]
    patterns: np.ndarray
    lines: np.ndarray
    events: np.ndarray
    beats: np.ndarray

    @classmethod
    def of(cls, songs: Iterable[tuple[str, Song | SongLines]]) -> "SongIndex":
        """The index of these (id, song) pairs."""
        ids, lines = [], []
        patterns, events, beats = [np.zeros(0, np.int64)], [np.zeros(0, EVENT)], [np.zeros(0, BEAT)]
        for number, (name, song) in enumerate(songs):
            ids.append(name)
            song_lines, period = SongLines.of(song) if isinstance(song, Song) else song
            for line in song_lines:
                sizes = 0, len(line.events), 0, len(line.beats)
                lines.append((number, *sizes, period, line.whole, line.coda))
                patterns.append(_keys(line.events["top"], whole=line.whole))
                events.append(line.events)
                beats.append(line.beats)
        keys = np.concatenate(patterns)
        return cls(
            tuple(ids),
            np.sort(keys << EVENT_BITS | np.arange(len(keys))),
            _laid_out(np.array(lines, LINE)),
            np.concatenate(events),
            np.concatenate(beats),
        )

    def changed(
        self, add: Iterable[tuple[str, Song | SongLines]] = (), remove: Iterable[str] = ()
    ) -> "SongIndex":
        """This index with songs added and removed. An id that is added again is replaced."""
        new = SongIndex.of(add)
        old = self._without({*remove, *new.ids})
        new.lines["song"] += len(old.ids)
        patterns = np.concatenate([old.patterns, new.patterns + len(old.events)])
        return SongIndex(
            old.ids + new.ids,
            np.sort(patterns, kind="stable"),  # which merges two sorted runs in one pass
            _laid_out(np.concatenate([old.lines, new.lines])),
            np.concatenate([old.events, new.events]),
            np.concatenate([old.beats, new.beats]),
        )

    def _without(self, ids: set[str]) -> "SongIndex":
        stays = np.array([name not in ids for name in self.ids], bool)
        if stays.all():
            return self
        kept = stays[self.lines["song"]]
        events, lines = kept.repeat(self.lines["events"]), self.lines[kept]
        lines["song"] = (stays.cumsum() - 1)[lines["song"]]
        patterns = self.patterns[events[self.patterns & EVENT_MASK]]
        return SongIndex(
            tuple(name for name in self.ids if name not in ids),
            patterns - (~events).cumsum()[patterns & EVENT_MASK],
            _laid_out(lines),
            self.events[events],
            self.beats[kept.repeat(self.lines["beats"])],
        )

    def save(self, path: Path) -> None:
        """Write a line of JSON, padded to a whole word, and then the arrays."""
        patterns, lines, events, beats = arrays = self.patterns, self.lines, self.events, self.beats
        sizes = len(patterns), len(lines), len(events), len(beats)
        header = msgspec.json.encode(_Header(_VERSION, self.ids, sizes))
        with replacing(path) as partial, partial.open("wb") as file:
            file.write(header + b" " * (-(len(header) + 1) % _WORD) + b"\n")
            for array in arrays:
                array.tofile(file)

    @classmethod
    def load(cls, path: Path) -> "SongIndex":
        """The saved index, mapped into memory."""
        try:
            with path.open("rb") as file:
                header = msgspec.json.decode(file.readline(), type=_Header)
                # A private map is writable, so Numba takes it as it does an index made afresh.
                offset, mapped = file.tell(), mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            arrays = []
            for dtype, size in zip(_TYPES, header.sizes, strict=True):
                arrays.append(np.frombuffer(mapped, dtype, size, offset))
                offset += size * dtype.itemsize
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise SidemanError(f"cannot read the song index {path}: {error}") from None
        index = cls(header.ids, *arrays)
        if header.version != _VERSION or offset != len(mapped) or not index._is_sound():
            raise SidemanError(f"the song index {path} is damaged, or of another version")
        np.frombuffer(mapped, np.uint8)[:: mmap.PAGESIZE].sum()  # no note should wait for the disk
        return index

    def _is_sound(self) -> bool:
        """Whether compiled code, which checks no bounds, stays within the arrays."""
        lines = self.lines
        blocks = np.array_split(self.patterns, len(self.patterns) // 100_000 + 1)
        return bool(
            np.array_equal(lines, _laid_out(lines.copy()))
            and (lines["events"].sum(), lines["beats"].sum()) == (len(self.events), len(self.beats))
            and ((lines["events"] > 0) & (lines["beats"] > 0) & (lines["whole"] <= 1)).all()
            and ((lines["song"] >= 0) & (lines["song"] < len(self.ids))).all()
            and all(((block & EVENT_MASK) < len(self.events)).all() for block in blocks)
        )


def _keys(tops: np.ndarray, *, whole: bool) -> np.ndarray:
    """For each event, its pattern without the event's index. A line leads back to its start."""
    pitches = tops.astype(np.int64).take(np.arange(-INTERVALS, len(tops)), mode="wrap")
    steps, keys = np.diff(pitches) % 12, np.full(len(tops), int(whole))
    for start in reversed(range(INTERVALS)):
        keys = keys << INTERVAL_BITS | steps[start : start + len(tops)]
    return keys


def _laid_out(lines: np.ndarray) -> np.ndarray:
    """The lines, with each one's events and beats right after those of the one before."""
    lines["first_event"] = lines["events"].cumsum() - lines["events"]
    lines["first_beat"] = lines["beats"].cumsum() - lines["beats"]
    return lines


def index_of(song: Song) -> SongIndex:
    """The index of that song alone. It is kept with the song, so any thread can make it early."""
    if "_index" not in vars(song):
        vars(song)["_index"] = SongIndex.of([("", song)])
    index: SongIndex = vars(song)["_index"]
    return index


class Library(Protocol):
    """Songs that can be recognised."""

    @property
    def index(self) -> SongIndex: ...

    def fetch(self, name: str, /) -> Song | None:
        """The song with that id, or None until another thread has read it."""


@dataclass(frozen=True)
class Repertoire:
    """A `Library` of songs that are in memory."""

    index: SongIndex
    songs: Mapping[str, Song]

    @classmethod
    def of(cls, songs: Iterable[tuple[str, Song]]) -> "Repertoire":
        by_id = dict(songs)
        return cls(SongIndex.of(by_id.items()), by_id)

    def fetch(self, name: str, /) -> Song | None:
        return self.songs.get(name)
