"""A song sheet as it is being read: chords and words in order, with bar lines or without."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sideman.errors import SidemanError
from sideman.formats.chart.headers import read_meter
from sideman.formats.feels import style_for
from sideman.formats.readers.score import FASTEST, SLOWEST
from sideman.formats.readers.sheet_chords import ChordNames
from sideman.formats.readers.words import READING, plain
from sideman.music.bar import Bar, Lyric, shared_evenly
from sideman.music.chords import Chord, is_no_chord
from sideman.music.key_finding import find_key
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.song import MOST_BARS, Song

BAR_LINE = re.compile(r":?\|+[.\]]?:?(?:[1-9]>?)?")
TIMES = re.compile(r"\(?(?:[xX\u00d7] ?([1-9]\d?)|([1-9]\d?) ?[xX\u00d7])\)?")
_TIMES_AT_END = re.compile(rf"(?<!\S){TIMES.pattern}$")
HOLDS = (".", "/", "-", "\u2013")
MOST_RECALLED = 1_000_000  # characters
MOST_IN_BAR = 32  # chords
_FIELDS = {
    "title": "title", "t": "title", "composer": "composer", "style": "feel", "feel": "feel",
}  # fmt: skip
_ABOUT = {
    "subtitle": "Subtitle", "st": "Subtitle", "artist": "Artist", "lyricist": "Words",
    "copyright": "Copyright", "album": "Album", "year": "Year",
}  # fmt: skip
FACTS = (*_FIELDS, *_ABOUT, "key", "time", "tempo", "bpm", "capo")
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")

_NO_BAR_LINES = "The sheet has no bar lines, so each of its chords lasts one bar."
_BORROWED_CHORDS = "A section with no chords has those of the last of its kind."

Piece = tuple[str, str]  # a chord or a sign ("" at the start of a line), and the words after it


@dataclass
class _Draft:
    """A bar. Its chords and holds share it evenly."""

    slots: list[Chord | None]
    meter: Meter | None
    words: dict[int, list[str]] = field(default_factory=dict)  # by slot
    signs: dict[str, Any] = field(default_factory=dict)

    def copy(self, semitones: int = 0, *, with_words: bool = True) -> "_Draft":
        """The bar to be played again, that much higher."""
        interval, signs = Key(0, False).interval(semitones), dict(self.signs)
        if "key" in signs:
            signs["key"] = signs["key"].transposed(semitones)
        words = {slot: list(each) for slot, each in self.words.items()} if with_words else {}
        slots = [chord and chord.transposed(interval) for chord in self.slots]
        return _Draft(slots, self.meter, words, signs)


@dataclass
class _Section:
    """One visit to a section."""

    name: str
    start: int  # its first bar
    transposition: int  # in semitones, at its start
    times: int  # that it is played
    lines: list[str] = field(default_factory=list)  # words that came before any chord of its own
    bars: list[_Draft] = field(default_factory=list)  # its own, once it has ended


class Sheet:
    """Takes a sheet's facts, sections and lines in order, and then gives its `song`."""

    def __init__(self, names: ChordNames) -> None:
        self.names = names
        self.fields: dict[str, Any] = {}
        self.about: dict[str, str] = {}
        self.key_may_sound = False  # the stated key may be the sounding one, capo and all
        self.own_symbols: set[str] = set()  # those that the sheet defines
        self._transpositions = [0]  # semitones, besides the capo; the last is in force
        self._bars: list[_Draft] = []
        self._meter: Meter | None = None
        self._key: Key | None = None  # as it was last stated, before any transposition
        self._signs: dict[str, Any] = {}  # for the next bar
        self._words: list[str] = []  # that wait for the first bar of their section
        self._section: _Section | None = None  # the one that is being read
        self._sections: dict[str, _Section] = {}  # the last with each name, and of each kind
        self._recalled = 0  # characters of words that were copied
        self._chorus = "Chorus"  # the name of the last one
        self._readings: dict[str, None] = {}
        self._doubtful: dict[str, None] = {}

    @property
    def has_chords(self) -> bool:
        return any(any(bar.slots) for bar in self._bars)

    def state(self, name: str, value: str) -> None:
        """Take one of the FACTS. A value that makes no sense is passed over."""
        value = plain(value)
        number = re.search(r"\d{1,3}(?:\.\d+)?", value)
        if name in _FIELDS and value:
            self.fields.setdefault(_FIELDS[name], value)
        elif name in _ABOUT and value:
            self.about.setdefault(_ABOUT[name], value)
        elif name == "key":
            symbol = re.sub(r"(?i)[ -]*(?:minor|min|moll)$", "m", value)
            if chord := self.names.exact(re.sub(r"(?i)[ -]*(?:major|maj|dur)$", "", symbol)):
                self._key = Key.spelt(chord.spelling().root, minor=3 in chord.intervals)
                self._signs["key"] = self._key.transposed(self._transpositions[-1])
        elif name == "time":
            with contextlib.suppress(SidemanError):
                self._meter = read_meter(re.sub(r"(?<=\d)\s[^/].*", "", value))
        elif name in ("tempo", "bpm") and number and SLOWEST <= float(number[0]) <= FASTEST:
            (self._signs if self._bars else self.fields)["tempo"] = float(number[0])
        elif name == "capo":
            roman = next((_ROMAN.index(word) + 1 for word in value.split() if word in _ROMAN), 0)
            self.fields.setdefault("capo", min(int(float(number[0])), 24) if number else roman)

    def transpose(self, semitones: int | None) -> None:
        """Move the key and the chords from here on. None takes back the last such move."""
        if semitones is not None:
            self._transpositions.append(self._transpositions[-1] + semitones)
        elif len(self._transpositions) > 1:
            self._transpositions.pop()
        if self._key:
            self._signs["key"] = self._key.transposed(self._transpositions[-1])

    def repeat_chorus(self, label: str) -> None:
        self.start_section(self._chorus)
        self._signs["section"] = label or self._chorus
        self.leave_section()

    def leave_section(self) -> None:
        """What follows a section that is closed is a verse, unless it gets a name."""
        self.end_section()
        self._signs["section"] = "Verse"

    def start_section(self, name: str, times: int = 1, *, is_chorus: bool = False) -> None:
        announced = self._section
        if is_chorus and announced and announced.start == len(self._bars) and not announced.lines:
            self._section, times = None, announced.times  # a comment only named the chorus
        self.end_section()
        self._chorus = name if is_chorus else self._chorus
        self._section = _Section(name, len(self._bars), self._transpositions[-1], times)
        self._signs["section"] = name

    def blank_line(self, *, after_reprise: bool) -> None:
        """End a section with no chords that has had words, or whose label asked for a reprise."""
        section = self._section
        if not section or section.start < len(self._bars):
            return
        if section.lines or (after_reprise and self._earlier(section.name)):
            self.end_section()

    def end_section(self) -> None:
        """A section with no chords of its own takes those of the last one with its name."""
        section, self._section = self._section, None
        if section is None:
            return
        if section.start < len(self._bars):
            section.bars = self._bars[section.start :]
            self._sections[_kind_of(section.name)] = self._sections[section.name.lower()] = section
            self._repeat(section)
        elif earlier := self._earlier(section.name):
            semitones = section.transposition - earlier.transposition
            for bar in earlier.bars:
                self._add(bar.copy(semitones, with_words=not section.lines))
            self._bars[section.start].words.setdefault(0, []).extend(section.lines)
            self._repeat(section)
            self._signs["section"] = "Verse"
            if section.lines:
                self._readings[_BORROWED_CHORDS] = None
        else:
            self._signs.pop("section", None)
            for line in section.lines:
                self._sing(line)

    def _earlier(self, name: str) -> _Section | None:
        """The last section with chords that has that name, or else is of that kind."""
        return self._sections.get(name.lower()) or self._sections.get(_kind_of(name))

    def _repeat(self, section: _Section) -> None:
        """Add the further times that the latest section is played."""
        waiting, self._signs = self._signs, {}  # they belong to what follows
        for bar in self._bars[section.start :] * (section.times - 1):
            self._add(bar.copy())
        self._signs = waiting

    def line(self, pieces: Sequence[Piece]) -> None:
        """A line of words, of chords, or of both."""
        pieces = list(pieces)
        symbol, words = pieces[-1]
        times = TIMES.fullmatch(symbol) or _TIMES_AT_END.search(words.rstrip())
        if times and len(pieces) > 1:
            pieces[-1] = ("", words) if times.string is symbol else (symbol, words[: times.start()])
        if any(words.strip() for _, words in pieces):
            pieces[-1] = (pieces[-1][0], pieces[-1][1].rstrip() + "\n")
        else:
            pieces = [(symbol, "") for symbol, _ in pieces]
        start = len(self._bars)
        if any(BAR_LINE.fullmatch(symbol) for symbol, _ in pieces):
            self._barred(pieces)
        else:
            self._unbarred(pieces)
        if times and len(self._bars) > start:
            if "repeat_times" not in self._bars[-1].signs:
                self._bars[start].signs["repeat_start"] = True
            self._bars[-1].signs["repeat_times"] = int(times[1] or times[2])

    def _unbarred(self, pieces: list[Piece]) -> None:
        for symbol, words in pieces:
            for chord in self._chords(symbol):
                self._add(_Draft([chord], self._meter))
                self._readings[_NO_BAR_LINES] = None
            self._sing(words)

    def _barred(self, pieces: list[Piece]) -> None:
        bar: _Draft | None = None
        repeated = 0  # bars to come that a `%%` has filled already
        for symbol, words in pieces:
            if BAR_LINE.fullmatch(symbol):
                bar, repeated = None, max(repeated - 1, 0)
                if symbol.startswith(":") and self._bars:
                    self._bars[-1].signs["repeat_times"] = 2
                if symbol.endswith(":"):
                    self._signs["repeat_start"] = True
                if ending := re.search(r"\d", symbol):
                    self._signs["ending"] = (int(ending[0]),)
            elif symbol in ("%", "%%") and bar is None:
                for earlier in self._bars[-len(symbol) :]:
                    self._add(_Draft(earlier.slots, self._meter))
                repeated = len(symbol)
            elif not (repeated and symbol in HOLDS):
                last = self._bars[-1].slots[-1:] if self._bars else [None]
                for chord in last if symbol in HOLDS else self._chords(symbol):
                    bar = bar or self._add(_Draft([], self._meter))
                    bar.slots.append(chord)
                    if len(bar.slots) > MOST_IN_BAR:
                        raise SidemanError(f"a bar is over the limit of {MOST_IN_BAR} chords")
            self._sing(words)

    def _chords(self, symbol: str) -> list[Chord | None]:
        """None is N.C. A remark, such as `[*Riff]`, has no chords."""
        if is_no_chord(symbol):
            return [None]
        if chord := self.names.exact(symbol):
            chords = [chord]
        else:
            several = [self.names.exact(each) for each in re.split(r"[\s-]+", symbol[:200].strip())]
            chords = [each for each in several if each] if all(several) else []
        is_word = re.fullmatch(r"[^\W\d][^\W\d]+(?:[ .:-].*)?", symbol[:60])
        may_be_chord = not chords and (not is_word or symbol in self.own_symbols)
        if may_be_chord and (chord := self.names.nearest(symbol)):
            chords = [chord]
            self._doubtful[f"{plain(symbol)[:24]} as {chord.symbol()}"] = None
        interval = Key(0, False).interval(self._transpositions[-1])
        return [chord.transposed(interval) for chord in chords]

    def _add(self, bar: _Draft) -> _Draft:
        if len(self._bars) >= MOST_BARS:
            raise SidemanError(f"the song is over the limit of {MOST_BARS:,} bars")
        self._recalled += sum(len(each) for words in bar.words.values() for each in words)
        if self._recalled > MOST_RECALLED:
            raise SidemanError(f"its choruses are over the limit of {MOST_RECALLED:,} characters")
        bar.signs |= self._signs
        self._signs = {}
        self._bars.append(bar)
        return bar

    def _sing(self, words: str) -> None:
        if not words:
            return
        if self._section and self._section.start == len(self._bars):
            self._section.lines.append(words)
            return
        before = self._words
        if self._section:  # words that came before the section's first chord go with it
            before += self._section.lines
            self._section.lines.clear()
        if not self._bars or ("section" in self._signs and not words.endswith("\n")):
            before.append(words)
            return
        bar = self._bars[-1]
        bar.words.setdefault(len(bar.slots) - 1, []).extend([*before, words])
        before.clear()

    def song(self) -> Song:
        self.end_section()
        if not self.has_chords:
            raise SidemanError("the sheet has no chords")
        stated = next((bar.meter for bar in self._bars if bar.meter), self._meter)
        bars = [_bar(draft, draft.meter or stated) for draft in self._bars]
        if capo := self.fields.get("capo", 0):
            bars = self._with_capo(bars, capo)
        if self._doubtful:
            self._readings[f"It reads {', '.join(list(self._doubtful)[:8])}."] = None
        if self._readings:
            self.about[READING] = " ".join(self._readings)
        about = tuple(self.about.items())
        style = style_for(self.fields.get("feel", ""), stated)
        return Song.from_bars(
            bars, meter_stated=stated is not None, about=about, style=style, **self.fields
        )

    def _with_capo(self, bars: list[Bar], capo: int) -> list[Bar]:
        stated, shapes = bars[0].key, find_key(bars) or Key(0, False)
        if self.key_may_sound and stated and stated.scale == shapes.transposed(capo).scale:
            bars = [bar._replace(key=bar.key and bar.key.transposed(-capo)) for bar in bars]
        interval = (bars[0].key or shapes).interval(capo)
        return [bar.transposed(interval) for bar in bars]


def _kind_of(section: str) -> str:
    """A section's name without its number: `Verse 2` is a `verse`."""
    return re.sub(r"[\W\d]", "", section.lower())


def _bar(draft: _Draft, stated: Meter | None) -> Bar:
    meter, slots = stated or Meter(), tuple(draft.slots)
    lyrics = tuple(
        Lyric(slot * meter.beats / len(slots), re.sub(r"[^\S\n]+", " ", "".join(words)))
        for slot, words in draft.words.items()
        if words
    )
    shares = () if stated else slots
    return Bar(
        shared_evenly(slots, meter.beats), meter, lyrics=lyrics, shares=shares, **draft.signs
    )
