"""Reading songs to add or show: those with no chords get some, and many files share the cores."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sideman.errors import SidemanError, explain
from sideman.formats.songs import read_songs
from sideman.library.new_songs import NewSong
from sideman.music.song import Song

_WORTH_SHARING = 8  # files


def with_any_chords(song: Song) -> tuple[Song, list[str]]:
    """The song, analysed if it has no chords, and a remark if that could not be done."""
    if song.has_chords:
        return song, []
    from sideman.engine.analysis import with_chords  # it loads the models

    try:
        return with_chords(song), []
    except SidemanError as error:
        return song, [explain(error)]


def new_songs(found: Iterable[Song | SidemanError]) -> Iterator[NewSong | SidemanError]:
    """Each song ready for the library, or in its place what is wrong with it."""
    for each in found:
        if isinstance(each, SidemanError):
            yield each
            continue
        song, remarks = with_any_chords(each)
        try:
            new = NewSong.of(song)
        except SidemanError as error:
            yield error
        else:
            yield new._replace(readings=new.readings + remarks)


def new_songs_in(sources: Sequence[Path | str]) -> Iterator[NewSong | SidemanError]:
    """The `new_songs` of each file or link, in order."""
    if len(sources) < _WORTH_SHARING:
        yield from new_songs(song for source in sources for song in read_songs(source))
        return
    from sideman_clients.parallel import in_parallel

    for songs in in_parallel(_all_in, sources):
        yield from songs


def _all_in(source: Path | str) -> list[NewSong | SidemanError]:
    return [*new_songs(read_songs(source))]
