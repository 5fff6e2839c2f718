"""ABC files (ABC 2.1): any number of tunes, each with its voices, chords, words and parts."""

import math
import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from sideman.errors import SidemanError
from sideman.formats.feels import style_for
from sideman.formats.readers import abc_fields
from sideman.formats.readers.abc_voice import TOKEN, Voice
from sideman.formats.readers.score import (
    MOST_PARTS,
    Score,
    bar_between,
    beats_a_minute,
    notes_in_bars,
    place_marks,
    usual_meter,
)
from sideman.music.bar import TINY, Bar, Lyric, Note
from sideman.music.meter import Meter
from sideman.music.song import MOST_BARS, MOST_NOTES

LONGEST_LINE = 50_000  # characters
_FIELD = re.compile(r"([A-Za-z+]):(?![|:])\s*(.*)")
_SHARED_FIELDS = ("L:", "M:", "C:", "R:")  # those of a file's header that hold for its tunes
_ABOUT = {"O": "Origin", "S": "Source"}

Line = tuple[int, str]  # its number, and its text


def read_abc(text: str) -> Iterator[Score | SidemanError]:
    """Each tune, or what is wrong with it."""
    for number, lines in enumerate(_tunes(text), 1):
        tune = _Tune()
        try:
            for line_number, line in lines:
                try:
                    tune.read(line)
                except SidemanError as error:
                    raise SidemanError(f"line {line_number}: {error}") from None
            yield tune.score()
        except SidemanError as error:
            yield SidemanError(f"tune {number} ({tune.facts.get('T', 'untitled')[:60]}): {error}")


def _tunes(text: str) -> Iterator[list[Line]]:
    """Each tune's lines, without comments. A blank line ends a tune once its music has begun."""
    lines = [(n, line.strip(" \t\ufeff")) for n, line in enumerate(re.split("\r\n?|\n", text), 1)]
    starts = [at for at, (_, line) in enumerate(lines) if line.startswith("X:")] or [0]
    shared = [each for each in lines[: starts[0]] if each[1].startswith(_SHARED_FIELDS)][-8:]
    for start, end in pairwise([*starts, len(lines)]):
        tune: list[Line] = []
        in_text = has_music = after_blank = False
        for number, line in [*shared, *lines[start:end]]:
            in_text = line.startswith("%%begin") or (in_text and not line.startswith("%%end"))
            if not line:
                after_blank = has_music
            elif not in_text and (kept := re.sub(r"(?<!\\)%.*", "", line).rstrip()):
                is_field = _FIELD.match(kept)
                if after_blank and not is_field and "|" not in kept:  # else the gap was a slip
                    break
                has_music = has_music or not is_field
                tune.append((number, kept))
        yield tune


class _Tune:
    """Takes one tune's lines in order, and then gives its `score`."""

    def __init__(self) -> None:
        self.facts: dict[str, str] = {}  # the first value of each field of text
        self.verses: list[str] = []  # words that stand after the tune
        self.form: tuple[str, ...] = ()
        self.in_header = True
        self.header: list[tuple[str, str]] = []  # the fields that each new voice starts with
        self.declared: dict[str, str] = {}  # the header's `V:` fields
        self.voices: dict[str, Voice] = {}
        self.current: Voice | None = None
        self.words: str | None = None  # a `w:` line, which the next line may go on with

    @property
    def voice(self) -> Voice:
        return self.current or self._switch(next(iter(self.declared), ""))

    def read(self, line: str) -> None:
        if len(line) > LONGEST_LINE:
            raise SidemanError(f"the line is over the limit of {LONGEST_LINE:,} characters")
        field = _FIELD.match(line)
        if self.words is not None:
            if field and (field[1] == "+" or (field[1] == "w" and self.words.endswith("\\"))):
                self.words = f"{self.words.removesuffix(chr(92))} {field[2]}"[:LONGEST_LINE]
                return
            self._sing()
        if field:
            self._field(field[1], field[2])
        elif not self.in_header or "|" in line:
            self.in_header = False
            for token in TOKEN.finditer(line):
                if token.lastgroup == "field":
                    self._field(token["field"][0], token["field"][2:].strip())
                else:
                    self.voice.start_line()
                    self.voice.read(token)
            if sum(len(v.notes) + len(v.overlaid) for v in self.voices.values()) > MOST_NOTES:
                raise SidemanError(f"the tune is over the limit of {MOST_NOTES:,} notes")

    def _sing(self) -> None:
        if self.words is not None:
            self.voice.sing(self.words)
            self.words = None

    def _field(self, name: str, value: str) -> None:
        if name == "w":
            self.words = value
        elif name == "W":
            self.verses.append(abc_fields.text_of(value))
        elif name in "TCROS":
            self.facts.setdefault(name, abc_fields.text_of(value))
        elif name == "V" and value:
            label = value.split()[0]
            if self.in_header:
                self.declared[label] = value
            else:
                self._clef(self._switch(label), value)
        elif name in "PY" and self.in_header:  # Y is the Nottingham collection's P
            self.form = abc_fields.parts_of(value) or self.form
        elif name == "P":
            self.voice.start_part(abc_fields.text_of(value))
        elif name in "KLMQ" and self.in_header:
            self.header = [*self.header[-15:], (name, value)]
            self.in_header = name != "K"
        elif name in "KLMQ":
            self._set(self.voice, name, value)

    def _switch(self, label: str) -> Voice:
        if label not in self.voices:
            if len(self.voices) >= MOST_PARTS:
                raise SidemanError(f"the tune is over the limit of {MOST_PARTS} voices")
            meter = abc_fields.meter_of(dict(self.header).get("M", ""))
            unit = 0.25 if meter and meter.bar_quarters < 3 else 0.5
            signature = abc_fields.Signature(None, dict.fromkeys("ABCDEFG", 0))
            voice = self.voices[label] = Voice(signature, meter, unit)
            for name, value in sorted(self.header, key=lambda field: field[0]):  # L before Q
                self._set(voice, name, value)
            self._clef(voice, self.declared.get(label, ""))
        self.current = self.voices[label]
        return self.current

    @staticmethod
    def _clef(voice: Voice, value: str) -> None:
        moved = abc_fields.transposition_of(value)
        voice.transposition = voice.transposition if moved is None else moved
        voice.is_drums = voice.is_drums or bool(re.search(r"\bperc\b", value))

    def _set(self, voice: Voice, name: str, value: str) -> None:
        here = voice.opening[voice.now]
        if name == "K":
            voice.signature = abc_fields.signature_of(value) or voice.signature
            self._clef(voice, value)
            here["key"] = voice.signature.key
        elif name == "L":
            voice.unit = abc_fields.quarters_of(value) or voice.unit
        elif name == "M":
            here["meter"] = voice.meter = abc_fields.meter_of(value)
        else:
            here["tempo"] = abc_fields.tempo_of(value, voice.unit)
            if words := re.search(r'"([^"]+)"', value):
                self.facts.setdefault("Q", abc_fields.text_of(words[1]))

    def score(self) -> Score:
        self._sing()
        for voice in self.voices.values():
            voice.close_bar()
        order = [label for label in self.declared | self.voices if label in self.voices]
        voices = [self.voices[label] for label in order]
        playing = [voice for voice in voices if voice.notes and not voice.is_drums]
        if not playing and not any(voice.chords and voice.now for voice in voices):
            raise SidemanError("the tune has no notes")
        playing = playing or [max(voices, key=lambda voice: voice.now)]
        lead = next((v for v in playing if any(note.words for note in v.notes)), playing[0])
        lines, bars = _bars(lead, voices)
        if self.verses and not any(note.words for note in lead.notes):
            bars[0] = bars[0]._replace(lyrics=(Lyric(0.0, "\n".join(self.verses) + "\n"),))
        others = [voice for voice in playing if voice is not lead]
        parts = [_sounding(voice, voice.notes) for voice in (lead, *others)]
        parts += (_sounding(voice, voice.overlaid) for voice in playing if voice.overlaid)
        feel = self.facts.get("R") or self.facts.get("Q", "")
        named = {bar.section for bar in bars}
        fields = {
            "title": self.facts.get("T", ""),
            "composer": self.facts.get("C", ""),
            "feel": feel,
            "style": style_for(feel, bars[0].meter),
            "form": self.form if named.issuperset(self.form) else (),
            "about": tuple((_ABOUT[n], self.facts[n]) for n in _ABOUT if self.facts.get(n)),
        }
        notes = [notes_in_bars(part, lines, bars) for part in parts]
        return Score(bars, notes, fields)


def _sounding(voice: Voice, notes: list[Note]) -> list[Note]:
    """A transposed voice's notes are spelt by the key that they sound in."""
    return [note._replace(spelling=None) for note in notes] if voice.transposition % 12 else notes


def _bar_lines(lead: Voice, end: float) -> tuple[list[float], list[Meter]]:
    """The leading voice's bar lines, with more where two bars or more lie between them."""
    written = lead.lines if end < lead.lines[-1] + TINY else [*lead.lines, end]
    usual = usual_meter(after - before for before, after in pairwise(written))
    changes = sorted((at, each["meter"]) for at, each in lead.opening.items() if "meter" in each)
    times = [at for at, _ in changes]
    lines, meters = list[float](), list[Meter]()
    for start, stop in pairwise(written):
        latest = bisect(times, start + TINY) - 1
        meter = (changes[latest][1] if latest >= 0 else None) or usual
        count = (stop - start) / meter.bar_quarters
        count = math.ceil(count - TINY) if count > 2 - TINY else 1
        if len(lines) + count > MOST_BARS:
            raise SidemanError(f"the tune is over the limit of {MOST_BARS:,} bars")
        lines += [start + meter.bar_quarters * each for each in range(count)]
        meters += [meter] * count
    if not lines:
        raise SidemanError("the tune's notes have no length")
    return [*lines, written[-1]], meters


def _bars(lead: Voice, voices: list[Voice]) -> tuple[list[float], list[Bar]]:
    """The bar lines, and the bars with their signs and chords."""
    lines, meters = _bar_lines(lead, max(voice.now for voice in voices))
    bars = [bar_between(*span, meter) for span, meter in zip(pairwise(lines), meters, strict=True)]
    fields: list[dict[str, Any]] = [{} for _ in lines]  # the last takes what lies past the end
    chords: list[dict[float, Any]] = [{} for _ in lines]
    marks: list[list[tuple[float, str]]] = [[] for _ in lines]

    def bar_at(quarter: float) -> int:
        return max(bisect(lines, quarter + TINY) - 1, 0)

    for voice in voices:
        for at, chord in voice.chords:
            chords[bar_at(at)].setdefault(max(at - lines[bar_at(at)], 0.0), chord)
        for at, each in voice.opening.items():
            # Any voice may name the part or set the tempo, but the leading one has the form.
            kept = {
                name: v for name, v in each.items() if voice is lead or name in ("section", "tempo")
            }
            fields[bar_at(at)] |= {name: v for name, v in kept.items() if v and name != "meter"}
    for at, each in lead.closing.items():
        fields[max(bisect(lines, at - TINY) - 1, 0)] |= each
    for at, sign in lead.marks:
        index = min(bar_at(at), len(bars) - 1)
        marks[index].append((at - lines[index], sign))
    shift = lead.transposition % 12
    for index, bar in enumerate(bars):
        each, beat = fields[index], bar.meter.beat_quarters
        each["tempo"] = beats_a_minute(each.get("tempo"), bar.meter)
        each["key"] = each["key"].transposed(shift) if "key" in each else None
        each["chords"] = tuple(
            (round(at / beat, 6), chord.transposed(shift) if chord else None)
            for at, chord in sorted(chords[index].items())
        )
        bars[index] = bar._replace(**each)
    place_marks(bars, marks)
    return lines, bars
