"""Reading songs to add or show: those with no chords get some, and many files share the cores."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sideman.errors import SidemanError, explain
from sideman.formats.readers.words import OFF_THE_BEAT, READING
from sideman.formats.songs import read_songs
from sideman.library.new_songs import NewSong
from sideman.music.song import Song

_WORTH_SHARING = 8  # files


def songs_in(source: Path | str) -> Iterator[Song | SidemanError]:
    """As `read_songs`, but the band finds the bars of a MIDI file that was played freely."""
    for song in read_songs(source):
        if isinstance(song, Song) and _is_free_playing(song):
            from sideman_clients.free_playing import song_by_ear  # it loads the models

            with suppress(SidemanError):  # where the band finds no beat, the file's stands
                song = song_by_ear(song, Path(source))
        yield song


def _is_free_playing(song: Song) -> bool:
    """Whether it is off its file's beat, and has no chords or words that would be lost."""
    if (READING, OFF_THE_BEAT) not in song.about or song.has_chords:
        return False
    return not any(note.words for bar in song.written for note in bar.notes)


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
        yield from new_songs(song for source in sources for song in songs_in(source))
        return
    from sideman_clients.parallel import in_parallel

    for songs in in_parallel(_all_in, sources):
        yield from songs


def _all_in(source: Path | str) -> list[NewSong | SidemanError]:
    return [*new_songs(songs_in(source))]
