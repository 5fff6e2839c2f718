"""Searching the library, and adding to it."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from sideman.errors import SidemanError, explain
from sideman.library.new_songs import NewSong
from sideman.library.song_files import Entry, SongFiles
from sideman.library.song_names import folded, suggestions
from sideman.library.songs import Listing, SongLibrary
from sideman.music.song import Song
from sideman_clients.song_import import new_songs, songs_in

_MOST_SHOWN = 100  # songs, titles or problems in one reply
_MOST_READ = 5  # files that the catalog lacks, in one search
_FRESH = 5.0  # seconds for which a list of the library is searched again
_FACTS = ("composer", "key", "meter", "bars", "has_melody", "in_songbook", "problem")
_folded = cache(folded)


@lru_cache(1)
def _entries(files: SongFiles, listing: Listing) -> list[tuple[str, Entry]]:
    """Each name and entry, the user's own first. Of many new files, most give only their titles."""
    named = sorted(listing.named(), key=lambda each: each[1].in_songbook)
    unread = [at for at, (_, entry) in enumerate(named) if not (entry.bars or entry.problem)]
    for at in unread[:_MOST_READ]:
        name, entry = named[at]
        named[at] = name, files.read(entry.id, entry.stamp)[0]
    return named


def search(library: SongLibrary, words: str) -> dict[str, Any]:
    """The songs whose title or composer has every word, or else those with a like title.

    Titles that start with the words come first, and then the user's own songs.
    """
    named = _entries(library.files, library.recent_titles(_FRESH))
    wanted = [*map(folded, words[:200].split())]
    found = [
        (name, entry)
        for name, entry in named
        if all(word in entry.folded or word in _folded(entry.composer) for word in wanted)
    ]
    if not found:
        alike = suggestions(words, {entry.folded: entry.title for _, entry in named})
        found = [(name, entry) for name, entry in named if entry.title in alike]
    opening = "".join(wanted)
    found.sort(key=lambda each: not each[1].folded.startswith(opening))
    rows = [
        {"name": name, **{fact: getattr(entry, fact) for fact in _FACTS}}
        for name, entry in found[:_MOST_SHOWN]
    ]
    return {"songs": rows, "total": len(found)}


def add(library: SongLibrary, found: Iterable[Song | SidemanError]) -> dict[str, Any]:
    """Add the good songs, and say what became of each. One with no chords is given some."""
    lists: dict[str, list[str]] = {"added": [], "known": [], "problems": [], "readings": []}

    def good() -> Iterator[NewSong]:
        for song in new_songs(found):
            if isinstance(song, SidemanError):
                lists["problems"].append(explain(song))
            else:
                yield song

    def report(song: NewSong, result: Path | SidemanError | None) -> None:
        if isinstance(result, SidemanError):
            lists["problems"].append(explain(result))
        else:
            lists["added" if result else "known"].append(song.title)
            lists["readings"] += [f"{song.title}: {text}" for text in song.readings]

    library.add(good(), report)
    counts = {name: len(each) for name, each in lists.items()}
    return {name: each[:_MOST_SHOWN] for name, each in lists.items()} | {"counts": counts}


def add_file(library: SongLibrary, path: Path) -> dict[str, Any]:
    """Add a file's songs. Problems name the file without its folder."""
    return add(
        library,
        (
            SidemanError(str(song).replace(str(path), path.name))
            if isinstance(song, SidemanError)
            else song
            for song in songs_in(path)
        ),
    )


def add_text(library: SongLibrary, text: str) -> dict[str, Any]:
    """Add the songs of a link, or of any format that is text."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "Pasted song")).write_text(text, "utf-8", "replace")
        return add_file(library, path)
