"""The settings that shape the music. Each is declared here once, with its check and its help."""

import dataclasses
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from typing import Annotated, Any, Literal

from msgspec import field
from msgspec.structs import force_setattr, replace

from sideman import values
from sideman.errors import SidemanError
from sideman.formats.files import read_text
from sideman.formats.style_file import MIXER, load_style, style_named_by
from sideman.music.estimate import Estimate, Source, most_trusted
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.passages import passage_named
from sideman.music.song import Song
from sideman.music.style import Part, Style
from sideman.music.tape import LearntMelody
from sideman.music.tempo import FASTEST_BPM, SLOWEST_BPM
from sideman.protocol.options import Checked, Option, options_of
from sideman.values import Number, OneOf, Parsed, Unless, Whole, checked_table

MODES = ("auto", "melody", "chords", "split", "piano")
CLOCKS = ("fixed", "follow", "midi", "link", "file")
BASSES = ("played", "root")
_MOST_LETTERS = 2000
_COLOURS = {"plain": 0.0, "normal": 0.5, "rich": 1.0}


@cache
def _picked_style(name: str = "pop") -> Style:
    return dataclasses.replace(load_style(name), chosen=False)


def _style(written: str) -> Style:
    return _picked_style() if written.lower() == "auto" else load_style(written)


def _chart(written: str) -> Song:
    from sideman.formats.chart import parse_chart  # it would slow down `--help`

    path = values.path(written)
    if os.path.isfile(path) or written.endswith((".txt", ".chart")):  # noqa: PTH113 - never raises
        return parse_chart(read_text(path), str(path))
    return parse_chart(written)


@dataclasses.dataclass(frozen=True)
class SongName:
    """A song that has yet to be looked up: see `SongLibrary.resolve`."""

    text: str


def _song(value: object) -> Song | LearntMelody | SongName:
    if isinstance(value, Song | LearntMelody | SongName):
        return value
    from sideman.formats import song_file, songs  # NumPy would slow down `--help`

    if songs.is_link(written := values.text_or_number(value)):
        return songs.read_song(written)
    if not os.path.isfile(path := values.path(written)):  # noqa: PTH113 - never raises
        return SongName(written)
    if song_file.is_saved_song(path):
        return LearntMelody(song_file.load_song(path))
    return songs.read_song(path)


def _meter(value: object) -> Meter | Literal["auto"]:
    return "auto" if str(value).lower() == "auto" else Parsed(Meter, Meter.parse)(value)


def _colour(value: object) -> float:
    return Number(0, 1)(_COLOURS.get(str(value), value))


def _words(value: object) -> str:
    if len(words := values.text(value)) > _MOST_LETTERS:
        raise SidemanError(f"it is over the limit of {_MOST_LETTERS:,} characters")
    return words


def _scheme(value: object) -> str:
    if not re.fullmatch("[A-Z]{1,32}", scheme := values.text(value).upper().replace(" ", "")):
        raise SidemanError(f"{values.shown(value)} is not a rhyme scheme such as AABB or XAXA")
    return "X" if scheme == "NONE" else scheme


class Settings(Checked, frozen=True, kw_only=True, dict=True):
    """Everything that shapes the music. Values may be written as on the command line."""

    # fmt: off
    mode: Annotated[str, Option(
        OneOf(MODES), "|".join(MODES), "what you play (default auto: as it hears)",
        in_state=True,
    )] = "auto"
    # It stays None only where there is no beat at all, for styles that need none.
    clock: Annotated[str | None, Option(
        OneOf(CLOCKS), "|".join(CLOCKS), "where the beat comes from", in_state=True,
    )] = None
    bpm: Annotated[float | None, Option(
        Unless("auto", Number(SLOWEST_BPM, FASTEST_BPM)), "N|auto",
        "tempo; a hint with --clock follow", knob="60..180",
    )] = None
    # None: the song's, the style's or the file's if it gives one, and else as `auto`.
    meter: Annotated[Meter | Literal["auto"] | None, Option(
        _meter, "N/N|auto", "metre, such as 3/4 or 6/8; auto: as it hears", aliases=("metre",),
    )] = None
    pickup: Annotated[float, Option(
        Number(0, 32), "BEATS", "beats from your first note to the bar line",
    )] = 0.0
    style: Annotated[Style, Option(
        Parsed(Style, _style), "NAME|FILE|auto",
        "one from `sideman styles`, or a TOML or Yamaha file (default auto: the song's, or pop)",
        in_state=True, names_file=True,
    )] = field(default_factory=_picked_style)
    seed: Annotated[int, Option(
        Whole(0, 2**32 - 1), "N", "same seed, same music (default 0)", live=False,
    )] = 0
    key: Annotated[Key | None, Option(
        Unless("auto", Parsed(Key, Key.parse)), "KEY", "pin the key, such as Eb or F#m",
    )] = None
    chart: Annotated[Song | None, Option(
        Unless("off", Parsed(Song, _chart)), "CHORDS|FILE", 'play given changes: "C | Am | F G"',
        names_file=True,
    )] = None
    song: Annotated[Song | LearntMelody | SongName | None, Option(
        Unless("off", _song), "NAME|FILE|LINK", "a song to follow you through", "songs",
        names_file=True,
    )] = None
    recognise: Annotated[bool, Option(
        values.switch, "on|off", "name songs of the library from your playing (default on)",
        "songs", aliases=("recognize",), in_state=True,
    )] = True
    wait: Annotated[bool, Option(
        values.switch, "on|off", "the band waits for each note of the song's melody", "songs",
        in_state=True,
    )] = False
    choruses: Annotated[int, Option(
        Whole(0, 1000), "N", "end after N choruses, or passes of the loop (default 0: go on)",
        "songs", in_state=True,
    )] = 0
    loop: Annotated[str | None, Option(
        Unless("off", values.text_or_number), "SECTION|BARS",
        "go round a section, or bars such as 5-8", "songs", in_state=True,
    )] = None
    count_in: Annotated[bool, Option(
        values.switch, "on|off", "a bar of clicks before each pass of the loop", "songs",
        in_state=True,
    )] = False
    speed_up: Annotated[float, Option(
        Number(-50, 50), "BPM", "with --bpm: this much faster on each pass", "songs", in_state=True,
    )] = 0.0
    key_step: Annotated[int, Option(
        Whole(-11, 11), "SEMITONES", "a new key on each pass", "songs", in_state=True,
    )] = 0
    guide: Annotated[bool, Option(
        values.switch, "on|off", "the band plays the song's melody too", "songs", in_state=True,
    )] = False
    colour: Annotated[float, Option(
        _colour, "0..1", "0 is plain triads, 1 rich harmony (default 0.5)",
        aliases=("color",), in_state=True, knob="0.0..1.0",
    )] = 0.5
    split: Annotated[int, Option(
        values.pitch, "NOTE", "lowest key of the right hand (default C4, middle C)",
        in_state=True, knob="36..84",
    )] = 60
    transpose: Annotated[int, Option(
        Whole(-24, 24), "SEMITONES", "move you and the band", in_state=True, knob="-12..12",
    )] = 0
    intensity: Annotated[int | None, Option(
        Unless("auto", Whole(1, 4)), "1..4|auto", "default auto: follow your playing",
        in_state=True, knob="1..4",
    )] = None
    bass: Annotated[str, Option(
        OneOf(BASSES), "|".join(BASSES), "the bass of C/E: E as played (default), or the root",
        in_state=True,
    )] = "played"
    sync_start: Annotated[bool, Option(
        values.switch, "on|off", "your playing starts the band (default on)",
        offline=False, in_state=True,
    )] = True
    sync_stop: Annotated[bool, Option(
        values.switch, "on|off", "the band plays only while you hold a key", in_state=True,
    )] = False
    silent_bars: Annotated[int, Option(
        Whole(0, 10_000), "N", "end after N silent bars (default 8; 0 never)", in_state=True,
    )] = 8
    give: Annotated[float, Option(
        Number(0, 1), "0..1", "following: 0 is steady, 1 yielding (default 0.5)",
        in_state=True, knob="0.0..1.0",
    )] = 0.5
    send_clock: Annotated[bool, Option(
        values.switch, "on|off", "send MIDI clock and transport (default off)",
        live=False, offline=False,
    )] = False
    offset: Annotated[float, Option(
        Number(0, 200), "MS", "play this much early, for a slow synth", offline=False,
    )] = 0.0
    program_changes: Annotated[bool, Option(
        values.switch, "off|on", "set each part's sound, volume and pan (default on)",
    )] = True
    parts: Annotated[Mapping[str, Mapping[str, Any]], Option(
        values.each_of(lambda mix: checked_table(mix, MIXER)), "PART.SETTING=VALUE",
        "mixer: bass.volume=90, keys.channel=5, keys.program=5, drums.mute",
        aliases=("part",), repeats=True,
    )] = field(default_factory=dict)
    instrument: Annotated[int, Option(
        Whole(1, 128), "1..128", "General MIDI sound for your own notes",
        offline=False, in_state=True, knob="1..128",
    )] = 1
    left_instrument: Annotated[int | None, Option(
        Unless("off", Whole(1, 128)), "1..128|off", "another sound for your keys below the split",
        offline=False, in_state=True, knob="1..128",
    )] = None
    theme: Annotated[str, Option(
        _words, "TEXT", "what the words should be about", "lyrics", in_state=True,
    )] = ""
    title: Annotated[str, Option(
        _words, "TEXT", "the song's title, which the chorus sings", "lyrics", in_state=True,
    )] = ""
    start: Annotated[str, Option(_words, "WORDS", "the opening words", "lyrics")] = ""
    rhyme: Annotated[str, Option(
        _scheme, "SCHEME", "such as ABAB; X is a free line (default AABB)", "lyrics", in_state=True,
    )] = "AABB"
    temperature: Annotated[float, Option(
        Number(0.2, 2), "T", "higher is bolder (default 0.65)", "lyrics", knob="0.4..1.4",
    )] = 0.65
    chorus: Annotated[bool, Option(
        values.switch, "on|off", "a returning tune may bring back its line (default on)", "lyrics",
    )] = True
    new_lines: Annotated[bool, Option(
        values.switch, "on|off", "each phrase that you play adds a line (default on)", "lyrics",
        offline=False, in_state=True,
    )] = True
    monitor: bool = False  # pass the player's own notes on, as the part `player`
    # fmt: on

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.written_song:
            force_setattr(self, "style", self.style_for(self.written_song))
        if self.clock is None and (self.bpm or self.style.needs_beat or self.written_song):
            force_setattr(self, "clock", "fixed" if self.bpm else "follow")
        if self.chart and self.chart.movable and self.key:
            force_setattr(self, "chart", self.chart.in_key(self.key))
        if self.clock == "fixed" and self.bpm is None:
            raise SidemanError("a fixed clock needs bpm")

    @classmethod
    def of(cls, options: Mapping[str, object], *, monitor: bool = False) -> "Settings":
        """The settings for options that a user gave, whose names are checked too."""
        settings = cls(**parse_options(options), monitor=monitor)
        settings.check_parts(settings.parts)
        settings.check_loop()
        return settings

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        """These settings with some changed. Mixer settings add up, and the clock stays."""
        mixed = changes.get("parts", {})
        parts = {name: {**self.parts.get(name, {}), **mix} for name, mix in mixed.items()}
        new_song = {"loop": None} if "song" in changes or "chart" in changes else {}
        settings = replace(self, **{**new_song, **changes, "parts": {**self.parts, **parts}})
        settings.check_parts(mixed)
        settings.check_loop()
        return settings

    def check_loop(self) -> None:
        """Refuse a loop that is no part of the song."""
        if self.loop and self.written_song:
            passage_named(self.written_song, self.loop)

    def check_parts(self, names: Iterable[str]) -> None:
        """Refuse a name that is no part of the style."""
        if isinstance(self.song, SongName):
            return  # its style is not known yet
        known = [part.name for part in self.style.parts]
        for name in names:
            if name not in known:
                raise SidemanError(
                    f"the style has no part {values.shown(name)}, only {', '.join(known)}"
                )

    @property
    def written_song(self) -> Song | None:
        """The chart, or else the song if it is more than a learnt melody."""
        return self.chart or (self.song if isinstance(self.song, Song) else None)

    @property
    def waits_for_notes(self) -> bool:
        """Whether the band waits for each note. It needs a melody, and a beat of its own."""
        song = self.written_song
        return bool(self.wait and song and song.melody and self.clock in ("fixed", "follow"))

    def style_for(self, song: Song | None) -> Style:
        """The style that the user chose, or else the one that suits the song."""
        if self.style.chosen:
            return self.style
        return _picked_style(style_named_by(song.style, song.feel, song.meter) if song else "pop")

    @property
    def given_meter(self) -> Estimate[Meter] | None:
        """The metre that the user, the song or the style gives. None leaves it to the ear."""
        song, auto = self.written_song, self.meter == "auto"
        return most_trusted(
            Estimate(self.meter if isinstance(self.meter, Meter) else None, Source.CHOSEN),
            Estimate(song.meter if song else None, Source.SONG),
            Estimate(None if auto else self.style.only_meter, Source.SONG),
        )

    @property
    def starting_meter(self) -> Meter:
        """The metre for a clock that cannot hear one, or has not yet."""
        given = self.given_meter
        return given.value if given else self.style.meter

    @property
    def band(self) -> list[Part]:
        """The style's parts with the user's mixer settings."""
        return [
            dataclasses.replace(part, **mix) if (mix := self.parts.get(part.name)) else part
            for part in self.style.parts
        ]

    def without_band(self) -> "Settings":
        """These settings with no parts, for when only what the engine hears is wanted."""
        return replace(self, style=dataclasses.replace(self.style, parts=()))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The settings that the `state` event shows, as JSON values."""
        shown = {name: getattr(self, name) for name in STATE_SETTINGS}
        return shown | {"style": self.style.name, "intensity": self.intensity or "auto"}

    @cached_property
    def mixer(self) -> dict[str, dict[str, int | bool]]:
        """Each part's mixer settings, as the `state` event shows them."""
        return {part.name: {name: getattr(part, name) for name in MIXER} for part in self.band}


OPTIONS = options_of(Settings)
STATE_SETTINGS = [name for name, option in OPTIONS.items() if option.in_state]


def parse_options(given: Mapping[str, object], *, live: bool = False) -> dict[str, Any]:
    """The options' values, checked and converted. This may read style, chart and song files."""
    checks = {name: option.check for name, option in OPTIONS.items() if option.live or not live}
    return checked_table(dict(given), checks)
