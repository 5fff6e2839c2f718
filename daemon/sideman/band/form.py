"""The shape of a performance: which section of the style each bar is, and its written chords."""

from functools import cached_property

from msgspec import Struct

from sideman.band.phrasing import Phrasing, song_lift
from sideman.band.playhead import Playhead
from sideman.music.bar import Bar
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.song import Changes, Song
from sideman.music.style import BREAK, ENDINGS, FILLS, INTROS, LAST_CHORD, MAINS, STOP
from sideman.music.timeline import Place
from sideman.protocol.settings import Settings

_AS_WRITTEN = Key(0, False)  # a script in C is not transposed
_GAP_BEATS = 1.4  # without a new note: the tune is resting
_WHOLE_CHORUS = 12  # bars; a shorter chart is a vamp, with no first chorus and no build


class Cue(Struct, frozen=True, gc=False):
    """What the musicians are asked to play in a bar. A fill may replace it part way through."""

    bar: int
    meter: Meter
    section: str  # one of `SECTIONS`, `LAST_CHORD` or `STOP`
    level: int  # the main variation, from 1 to 4
    crash: bool = False  # the bar opens a section of the song
    section_bar: int = 0  # bars since the section or, in a main, its phrase began
    bars_left: int = 0  # of an intro or an ending, after this one
    first_chorus: bool = False
    gap: bool = False  # the tune is resting, and a part may answer it


class Script(Struct, frozen=True, dict=True):
    """An intro or an ending: a chart in C, the band's bar on which it starts, and its key."""

    section: str
    chart: Song
    first_bar: int
    key: Key

    @cached_property
    def last_bar(self) -> int:
        return self.first_bar + len(self.chart.bars) - 1


class Form:
    """What each bar of one performance is. `playhead` has the song, if there is one."""

    def __init__(self, settings: Settings, first_bar: int, playhead: Playhead) -> None:
        self.settings, self._playhead = settings, playhead
        self._song_ending: Script | None = None
        self._song_ending_for = (-1, settings.style)  # the playhead's `moves`, and the style
        self.restart(first_bar)

    def restart(self, first_bar: int) -> None:
        """Begin another performance, whose first whole bar is that one."""
        self.level = self.settings.intensity or 2
        self._heard_level = 2
        self._first_bar = first_bar
        self._bar = long_ago = first_bar - 3
        self._intro: Script | None = None
        self._asked_ending: Script | None = None
        self._unasked = False
        self._fill_from: Place | None = None  # of the latest fill that nobody asked for
        self._fill_bar = self._break_bar = self._gap_bar = long_ago
        self._crash_bar = long_ago  # after a fill that was asked for
        self._keeps_level_through = long_ago  # the bar of a fill into another main
        self.begin_at(first_bar)

    def begin_at(self, bar: int) -> None:
        """Make that bar the first of the song or the chart, and of a phrase."""
        self._song_from = bar
        self._phrasing = Phrasing(bar, self._playhead)
        self._playhead.start_at(bar)

    @property
    def _ending(self) -> Script | None:
        """The one that was asked for, or else the final chord of a song that is to end."""
        playhead = self._playhead
        if self._asked_ending or playhead.last_bar is None:
            return self._asked_ending
        # It is asked for many times a beat, and a script is slow to make.
        moves, style = self._song_ending_for
        if moves != playhead.moves or style is not self.settings.style:
            self._song_ending_for = (playhead.moves, self.settings.style)
            last = playhead.at(playhead.last_bar)
            self._song_ending = last and self._ending_after(last.bar, playhead.last_bar)
        return self._song_ending

    def _ending_after(self, last: Bar, bar: int) -> Script | None:
        """The final chord of a song whose `last` bar is that one of the band's."""
        key, chords = last.key, last.chords
        if key is None:
            return None
        if len(chords) == 1 and chords[0][1] and chords[0][1].root == key.tonic:
            return Script(LAST_CHORD, Song((Bar(chords, last.meter),)), bar, _AS_WRITTEN)
        return self._last_chord(bar + 1, key)

    def _script(self, section: str, bar: int, key: Key) -> Script:
        return Script(section, self.settings.style.sections[section].chords[key.mode], bar, key)

    def _last_chord(self, bar: int, key: Key) -> Script:
        return Script(LAST_CHORD, self._script(ENDINGS[0], bar, key).chart.last_bar(), bar, key)

    @property
    def is_ending(self) -> bool:
        ending = self._ending
        return bool(self._asked_ending or (ending and ending.first_bar <= self._bar + 1))

    @property
    def ends_unasked(self) -> bool:
        """Whether the band is ending by ear, so that a note calls it off."""
        return self._asked_ending is not None and self._unasked

    @property
    def last_bar(self) -> int | None:
        """The bar of the last chord, once it is known."""
        ending = self._ending
        return ending.last_bar if ending else None

    def is_over(self, bar: int) -> bool:
        ending = self._ending
        return ending is not None and bar > ending.last_bar

    def intro(self, bar: int, key: Key, number: int = 1) -> None:
        """Play one of the style's intros from that bar on, and then the song from its top."""
        self._intro, self._asked_ending = self._script(INTROS[number - 1], bar, key), None
        self.begin_at(self._intro.last_bar + 1)

    def ending(
        self, bar: int, key: Key, number: int = 1, *, at_home: bool = False, unasked: bool = False
    ) -> None:
        """A cadence from that bar on, or just its last chord if the tune has made its own."""
        if self._ending and self._ending.first_bar <= bar:  # it is under way, or about to be
            self._unasked &= unasked
            return
        cadence = self._script(ENDINGS[number - 1], bar, key)
        self._asked_ending = self._last_chord(bar, key) if at_home else cadence
        self._unasked = unasked

    def call_off_ending(self, *, asked_too: bool = False) -> None:
        """Call off an ending that only silence brought about."""
        if self._unasked or asked_too:
            self._asked_ending = None

    def locate(self, bar: int) -> None:
        """An outside clock has jumped to this bar. Forget what was set for later ones."""
        self._asked_ending = None
        if bar < self._bar:
            self._intro = None
            self._fill_bar = self._break_bar = self._gap_bar = bar - 3
            self._crash_bar = self._keeps_level_through = bar - 3
            self.begin_at(self._song_from if self._song_from <= bar else self._first_bar)

    def fill(self, bar: int) -> None:
        """Fill the rest of that bar. A main that is chosen meanwhile waits for the bar line."""
        self._fill_bar = self._keeps_level_through = bar
        self._crash_bar = bar + 1

    def fill_began(self, place: Place) -> bool:
        """Whether the band began a fill of its own on that beat."""
        return place == self._fill_from

    def take_break(self, bar: int) -> None:
        self._break_bar = bar

    def script(self, bar: int) -> Script | None:
        """The intro or ending that this bar is part of."""
        ending, intro = self._ending, self._intro
        if ending and ending.first_bar <= bar <= ending.last_bar:
            return ending
        return intro if intro and intro.first_bar <= bar <= intro.last_bar else None

    def changes(self, place: Place) -> Changes | None:
        """The bar's chords where they are written down: in a song, the intro or the ending."""
        if script := self.script(place.bar):
            changes = script.chart.changes(place.bar - script.first_bar, place.meter.beats)
            shift = script.key.tonic
            return [(at, chord and chord.transposed(shift)) for at, chord in changes]
        return self._playhead.changes(place.bar, place.meter.beats)

    def level_in(self, bar: int, chosen: int | None) -> int:
        """The main for that bar: the one that was chosen, or else the player's and the song's."""
        if chosen:
            return chosen
        there = self._playhead.at(bar)
        builds = there and (self._has_choruses or there.place.section or there.in_last_chorus)
        lift = song_lift(there) if there and builds else 0
        return 1 if self._heard_level == 1 else min(max(self._heard_level + lift, 1), 4)

    @property
    def _has_choruses(self) -> bool:
        song = self._playhead.song
        return bool(song and len(song.bars) >= _WHOLE_CHORUS and not self._playhead.practice.loop)

    def section_in(self, bar: int, chosen: int | None) -> str | None:
        """That bar's section as things stand, if `chosen` is the level that the user wants."""
        if script := self.script(bar):
            return script.section
        return None if self.is_over(bar) else self._groove_section(bar, chosen)

    def _groove_section(self, bar: int, chosen: int | None) -> str:
        if bar == self._fill_bar:
            return FILLS[self.level_in(bar + 1, chosen) - 1]
        if bar == self._break_bar:
            return BREAK
        there = self._playhead.at(bar)
        if there and there.bar.remark.lower().startswith("stop"):
            return STOP
        return MAINS[(self.level if bar <= self._bar else self.level_in(bar, chosen)) - 1]

    @property
    def heard_level(self) -> int:
        """The level that the playing last asked for."""
        return self._heard_level

    def cue(self, place: Place, heard_level: int, quiet_beats: float) -> Cue:
        """What to play from this beat on. The player's last note was `quiet_beats` ago."""
        bar, chosen = place.bar, self.settings.intensity
        self._heard_level = heard_level
        if bar != self._bar or (chosen and bar > self._keeps_level_through):
            self.level = self.level_in(bar, chosen)
        self._bar = bar
        self._phrasing.hear(place, quiet_beats)
        if script := self.script(bar):
            into, left = bar - script.first_bar, script.last_bar - bar
            return Cue(bar, place.meter, script.section, self.level, False, into, left)
        self._fill_or_answer(place, quiet_beats)
        section = self._groove_section(bar, chosen)
        there = self._playhead.at(bar)
        crash, gap = self._has_crash(bar), bar == self._gap_bar
        into = self._phrasing.bars_into_section(bar) if section in MAINS else 0
        first_chorus = bool(there and there.lap == 0 and not chosen and self._has_choruses)
        return Cue(bar, place.meter, section, self.level, crash, into, 0, first_chorus, gap)

    def _has_crash(self, bar: int) -> bool:
        if bar in (self._crash_bar, self._break_bar + 1):
            return self.level > 1
        led_into = bar == self._fill_bar + 1 or bool(
            self._intro and self._intro.last_bar == bar - 1
        )
        return led_into and self.level > 1 and self._phrasing.bars_into_section(bar) == 0

    def _fill_or_answer(self, place: Place, quiet_beats: float) -> None:
        """Begin a fill into the next section or phrase, or let a part answer a resting tune."""
        bar, beats = place.bar, place.meter.beats
        if place.beat <= beats / 2 or beats == 1 or bar in (self._break_bar, self._fill_bar):
            return
        resting = _GAP_BEATS <= quiet_beats < 2 * beats
        next_is = self._phrasing.bars_into_section(bar + 1)
        if next_is == 0 or bar + 1 == self.last_bar:
            # Under a tune that goes on, only a loud band takes more than the last beat.
            fills = (
                resting
                or place.beat == beats
                or self.level_in(bar + 1, self.settings.intensity) > 2
            )
        else:
            fills = resting and next_is % 4 == 0 and place.beat == beats and self.level > 1
        if fills and bar - self._fill_bar > 1:
            self._fill_bar, self._fill_from = bar, place
        elif resting and bar - self._gap_bar > 1 and place.beat < beats:
            self._gap_bar = bar
