"""The song that the band is playing from: taking it up, steering through it, letting it go."""

from sideman.band.playhead import Playhead, Practice
from sideman.errors import SidemanError
from sideman.music.passages import passage_named
from sideman.music.song import Song
from sideman.protocol.events import EventLog, SongEvent
from sideman.protocol.settings import Settings

CHOSEN, RECOGNISED = "chosen", "recognised"


class SongReader:
    """Keeps the playhead in step with the settings, and tells clients which song it has."""

    def __init__(self, playhead: Playhead, log: EventLog) -> None:
        self._playhead, self._log = playhead, log
        self._announced: tuple[str | None, int, str] | None = None
        self._versions: dict[str, list[Song]] = {}  # by title: as it came, then as corrected
        self._latest_title = ""

    def take_up(self, song: Song | None, transpose: int, source: str | None) -> None:
        """Play from that song, or from none. A chart has no source, and gets no event."""
        versions = self._versions.get(song.title, []) if song else []
        self._playhead.take_up(versions[-1] if song in versions[:1] else song, transpose, source)
        self.announce()

    def correct(self, song: Song, corrected: Song) -> None:
        """Play the corrected song in that one's place, now and whenever it is taken up again."""
        playhead, versions = self._playhead, self._versions.get(song.title, [])
        if playhead.song is not song:
            raise SidemanError("the band has gone on to another song")
        earlier = versions if versions and versions[-1] is song else [song]
        self._versions[song.title] = [*earlier, corrected]
        self._latest_title = song.title
        playhead.take_up(corrected, playhead.transpose, playhead.source)

    @property
    def corrections(self) -> list[Song]:
        """Each version of the song that was corrected last, from the one that came."""
        if not self._versions:
            raise SidemanError("no chord has been corrected")
        return self._versions[self._latest_title]

    def take_up_given(self, settings: Settings) -> None:
        """Play from the settings' chart or song. With `key`, a song is moved to that key."""
        song, transpose = settings.written_song, 0
        is_song = song is not None and settings.chart is None
        if is_song and song and song.key and settings.key:
            transpose = (settings.key.tonic - song.key.tonic + 5) % 12 - 5
        self.take_up(song, transpose, CHOSEN if is_song else None)

    def announce(self, *, again: bool = False) -> None:
        """Send a `song` event if the song or its transposition is new."""
        playhead, before = self._playhead, self._announced
        if playhead.song and playhead.source:
            self._announced = (playhead.song.title, playhead.transpose, playhead.source)
            if again or self._announced != before:
                self._log.add(SongEvent(self._log.now, *self._announced))
        elif before:
            self._announced = None
            self._log.add(SongEvent(self._log.now, None, 0, before[2]))

    def practise(self, settings: Settings, bar: int) -> None:
        """Go round as the settings ask, from that bar of the band's."""
        song, there = self._playhead.song, self._playhead.at(bar)
        loop = None
        if song and settings.loop:
            loop = passage_named(song, settings.loop, there.number if there else 0)
        practice = Practice(loop, settings.count_in, settings.key_step, settings.choruses)
        self._playhead.set_practice(practice, bar)

    def go_to(self, name: str, bar: int | None) -> None:
        """Make the band's bar the start of that passage. With no bar, start there next time."""
        there = None if bar is None else self._playhead.at(bar)
        passage = passage_named(self._require_song(), name, there.number if there else 0)
        if bar is None:
            self._playhead.start_number = passage.start
            self._playhead.start_at(1)
        else:
            self._playhead.locate(bar, passage.start, last=False)

    def passage(self, name: str | None, bar: int) -> str | None:
        """The `loop` setting for a passage, or with no name for the section at the band's bar."""
        if name is not None and name.lower() == "off":
            return None
        there = self._playhead.at(bar)
        number = max(there.number, 0) if there else 0
        if name is not None:
            bars = passage_named(self._require_song(), name, number)
            return f"{bars.start + 1}-{bars.stop}"
        sections = self._require_song().sections
        section = next((each for each in sections if each.end > number), sections[-1])
        return f"{section.start + 1}-{section.end}"

    def check_passage(self, name: str) -> None:
        """Refuse a name that is no passage of the song that is being played."""
        passage_named(self._require_song(), name)

    def take_last_chorus(self, bar: int) -> None:
        """End with the chorus that the band's bar is in."""
        self._require_song()
        self._playhead.take_last_chorus(bar)

    def _require_song(self) -> Song:
        """The song that is being played. With none, the command that needs one is refused."""
        if self._playhead.song is None:
            raise SidemanError("there is no song or chart")
        return self._playhead.song
