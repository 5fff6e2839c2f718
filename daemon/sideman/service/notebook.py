"""The lyric that is in hand: which song it belongs to, and its draft on disk."""

import contextlib
import hashlib
from collections.abc import Mapping

from sideman.errors import SidemanError, explain
from sideman.formats.chart import chart_text
from sideman.library.drafts import FORMAT, Draft, DraftStore
from sideman.library.song_names import folded
from sideman.lyrics.sheet import LyricSheet
from sideman.lyrics.written import FACTS, facts_of, has_melody, sheet_of
from sideman.music.song import Song
from sideman.music.sung_lines import sung_notes
from sideman.protocol.settings import OPTIONS, Settings
from sideman.service.reporter import Reporter


def draft_name(song: Song | None, chosen: str | None = None) -> str:
    """The name of the draft for a song with a melody, or else for playing under a `chosen` name."""
    if song and has_melody(song):
        identity = [folded(song.title), *(each.note.pitch for each in sung_notes(song))]
    elif chosen:
        identity = [chosen]
    else:
        return "played"
    return "song-" + hashlib.sha256(ascii(identity).encode()).hexdigest()[:12]


class Notebook:
    """One sheet at a time. From the user's first edit until it is saved, it is also on disk."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter, self.drafts = reporter, DraftStore()
        self.sheet, self.name = LyricSheet(), ""
        self.settings: dict[str, str] = {}  # those of `FACTS` that the lyric has
        self.title = ""  # of the song that it belongs to, or was saved as
        self._chart: Song | str = ""  # that song; its text is made only when it is needed
        self.is_worked_on = self.is_saved = False

    @property
    def is_written(self) -> bool:
        """Whether the tune is a song's, and not made of the phrases that were played."""
        return any(entry.tune.first_note is not None for entry in self.sheet.entries[:1])

    def is_saved_as(self, song: Song) -> bool:
        """Whether the song is just what the sheet was last saved as."""
        return self.is_saved and self.is_written and self._chart == chart_text(song)

    def turn_to(self, name: str, song: Song | None, settings: Settings) -> None:
        """Take up the draft of that name if there is one, and else the song's own words."""
        carried = {} if self.sheet.entries else self.settings  # typed before the song was chosen
        melody, earlier = song if has_melody(song) else None, self.sheet.count
        self.sheet = sheet_of(melody, settings, earlier) if melody else LyricSheet(earlier)
        self.name, self._chart, self.title = name, melody or "", melody.title if melody else ""
        self.settings = carried | _usable(facts_of(melody)) if melody else {}
        self.is_worked_on, self.is_saved = False, melody is not None
        if name in self.drafts:
            try:
                self._take_up(self.drafts.read(name), earlier)
            except SidemanError as error:
                self._reporter.warn(explain(error))
                self.drafts.put_away(name)
            self._chart = melody or self._chart  # its chords may have been corrected since

    def _take_up(self, draft: Draft, earlier: int) -> None:
        self.sheet, self.settings = draft.sheet(earlier), _usable(draft.settings)
        self._chart, self.is_worked_on, self.is_saved = draft.chart, True, False

    def open(self, name: str) -> None:
        """Take up another draft in place of this one, which is put away."""
        if name != self.name:
            draft = self.drafts.read(name)
            self.drafts.put_away(self.name)
            was_written = self.is_written
            self._take_up(draft, self.sheet.count)
            # The name of a written melody's draft must never pass to one with another tune.
            self.name, self.title = name if was_written or self.is_written else self.name, ""
            self.drafts.write(self.name, self.draft())
            if self.name != name:
                self.drafts.remove(name)

    def draft(self) -> Draft:
        if isinstance(self._chart, Song):
            self._chart = chart_text(self._chart)
        return Draft(FORMAT, self.sheet.entries, dict(self.settings), self._chart)

    def changed(self, *, by_user: bool) -> None:
        """Keep the sheet as it now is, if the user has worked on it."""
        self.is_worked_on |= by_user
        self.is_saved = False
        if self.is_worked_on:
            try:
                self.drafts.write(self.name, self.draft())
            except (SidemanError, OSError) as error:
                self._reporter.fault("the lyric cannot be kept on disk, so copy it", error)

    def saved_as(self, song: Song, chart: str, draft: Draft) -> None:
        """Note that a draft is in the library. The sheet may have changed meanwhile."""
        is_whole, old_name = draft == self.draft(), self.name
        self.title, self._chart, self.is_worked_on = song.title, chart, True
        if self.is_written and (name := draft_name(song)) != self.name:
            self.drafts.put_away(name)
            self.name = name
        self.drafts.remove(old_name)
        if not is_whole:
            self.changed(by_user=True)
        self.is_saved = is_whole


def _usable(stored: Mapping[str, str]) -> dict[str, str]:
    """Those of some stored settings that pass their checks."""
    settings = {}
    for name in FACTS.keys() & stored.keys():
        with contextlib.suppress(SidemanError):
            settings[name] = str(OPTIONS[name].check(stored[name]))
    return settings
