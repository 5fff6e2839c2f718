"""`sideman songs`: list, add, remove, restore, show and export songs."""

import json
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sideman import values
from sideman.errors import SidemanError, explain
from sideman.formats.chart import chart_text
from sideman.formats.files import check_output, unused_path
from sideman.formats.readers.words import READING, plain
from sideman.formats.songs import is_link
from sideman.formats.writers import EXPORT_SUFFIXES, format_of, write_song
from sideman.library.new_songs import NewSong
from sideman.library.song_files import scan_folder
from sideman.library.song_names import check_unlisted, file_stem
from sideman.library.songs import SongLibrary
from sideman.music.bar import Bar
from sideman.music.song import Song
from sideman.service.config import load_config
from sideman_clients.loading import library_of
from sideman_clients.progress import with_progress
from sideman_clients.song_import import new_songs_in, songs_in, with_any_chords

_MOST_STRAYS = 5  # that are named


class _Problems:
    """Reports what is wrong with one song, so that the rest can go on."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, problem: object) -> None:
        self.count += 1
        print(f"sideman: {problem}", file=sys.stderr)

    def good(self, found: Iterable[Song | SidemanError]) -> Iterator[Song]:
        """The songs that could be read. One with no chords is given some."""
        for song in found:
            if isinstance(song, SidemanError):
                self.report(song)
            else:
                song, remarks = with_any_chords(song)
                for remark in remarks:
                    print(f"sideman: {remark}", file=sys.stderr)
                yield song


def _list(library: SongLibrary, problems: _Problems) -> None:
    print(f"songs in {library.folder}:")
    for name, entry in library.listing(lambda ids: with_progress(ids, "reading")).named():
        if entry.problem:
            problems.report(entry.problem)
            continue
        facts = [plain(entry.composer), entry.key, entry.meter, f"{entry.bars} bars"]
        facts += [] if entry.has_melody else ["chords only"]
        facts += ["songbook"] if entry.in_songbook else []
        print(f"  {plain(name):<40}  {', '.join(filter(None, facts))}")
    for stray in library.files.scan().strays[:_MOST_STRAYS]:
        print(f"{stray} is no .chart file: `sideman songs add` makes it one", file=sys.stderr)


def _sources(written: Sequence[str], problems: _Problems) -> Iterator[Path | str]:
    """Each link and file, and the song files in and beneath each folder."""
    for source in written:
        if is_link(source):
            yield source
        elif os.path.isdir(path := values.path(source)):  # noqa: PTH112 - never raises
            scan = scan_folder(path)
            if not (scan.charts or scan.strays):
                problems.report(f"there are no song files in {path}")
            yield from sorted(path / name for name in scan.charts)
            yield from sorted(map(Path, scan.strays))
        else:
            yield path


def add_songs(library: SongLibrary, found: Iterable[NewSong | SidemanError]) -> Counter[str]:
    """Add the good songs, with a line about each. It counts those added, known and refused."""
    counts: Counter[str] = Counter()

    def refuse(error: SidemanError) -> None:
        counts["refused"] += 1
        print(f"sideman: {explain(error)}", file=sys.stderr)

    def good() -> Iterator[NewSong]:
        for song in found:
            if isinstance(song, SidemanError):
                refuse(song)
            else:
                yield song

    def report(song: NewSong, result: Path | SidemanError | None) -> None:
        if isinstance(result, SidemanError):
            refuse(result)
        elif result is None:
            counts["known"] += 1
            print(f"{plain(song.title)} is in the library already")
        else:
            counts["added"] += 1
            print(f"added {plain(song.title)}: {result}")
            print(*(f"  {READING}: {text}\n" for text in song.readings), sep="", end="")

    library.add(good(), report)
    return counts


def _add(library: SongLibrary, written: Sequence[str], problems: _Problems) -> None:
    counts = add_songs(library, new_songs_in([*_sources(written, problems)]))
    problems.count += counts["refused"]
    if counts["added"] + counts["known"] + problems.count > 1:
        print(f"{counts['added']} added, {counts['known']} there already, {problems.count} bad")


def _source_named(library: SongLibrary, name: str) -> Path | str:
    """The link or the file, or else the file of the library's song with that name."""
    if is_link(name):
        return name
    path = values.path(name)
    is_file = os.path.isfile(path)  # noqa: PTH113 - never raises
    return path if is_file else library.files.path(library.find(name).id)


def _chords_json(bar: Bar) -> list[dict[str, Any]]:
    return [
        {
            "symbol": chord.symbol(bar.key),
            "root": chord.root,
            "bass": chord.bass,
            "notes": list(chord.notes),
            "confidence": 1.0,
            "count": int(beat) + 1 if beat % 1 == 0 else round(beat + 1, 4),
        }
        for beat, chord in bar.chords
        if chord
    ]


def _song_json(song: Song) -> dict[str, Any]:
    """One pass in playing order. A bar of N.C. has no chords."""
    bars = [
        {"section": place.section, "meter": str(bar.meter), "chords": _chords_json(bar)}
        for bar, place in zip(song.bars, song.chorus.places, strict=True)
    ]
    return {
        "title": song.title,
        "composer": song.composer,
        "meter": str(song.meter or song.bars[0].meter),
        "key": song.key.symbol if song.key else None,
        "tempo": song.tempo,
        "readings": [text for name, text in song.about if name == READING],
        "bars": bars,
    }


def _show(songs: Iterable[Song], *, as_json: bool) -> None:
    for number, song in enumerate(songs):
        if as_json:
            print(json.dumps(_song_json(song)))
        else:
            print("\n" * min(number, 1) + chart_text(song), end="")


def _export(library: SongLibrary, name: str, output: Path | None, problems: _Problems) -> None:
    """Of several songs in one file, each gets a file of its own, with its title in the name."""
    if output is None:
        raise SidemanError(f"songs export needs -o FILE, such as song{EXPORT_SUFFIXES[0]}")
    format_of(output)
    source = _source_named(library, name)
    check_output(output, inputs=[Path(source)])
    found = list(songs_in(source))
    for song in problems.good(found):
        titled = output.with_stem(f"{output.stem}-{file_stem(song.title)}")
        write_song(song, path := output if len(found) == 1 else unused_path(titled))
        print(f"wrote {path}")


def main(arguments: Namespace) -> int:
    """Carry out the action, and return 1 if any song was bad. A list only reports those."""
    library, problems = library_of(arguments), _Problems()
    action, name = arguments.action, " ".join(arguments.names)
    if action != "list" and not name:
        wanted = "a file, a folder or a link" if action == "add" else "a song's name"
        raise SidemanError(f"songs {action} needs {wanted}")
    match action:
        case "list":
            _list(library, _Problems())
        case "add":
            _add(library, arguments.names, problems)
        case "remove":
            check_unlisted(name, load_config(arguments.config).setlists)
            title = plain(library.remove(name).title)
            print(f"removed {title}; `sideman songs restore` brings it back")
        case "restore":
            print(f"restored {plain(library.restore(name).title)}")
        case "export":
            _export(library, name, arguments.output, problems)
        case "show":
            found = songs_in(_source_named(library, name))
            _show(problems.good(found), as_json=arguments.json)
    return min(problems.count, 1)
