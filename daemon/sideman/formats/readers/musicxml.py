"""MusicXML: lead sheets and scores.

music21 is far slower, and partitura downloads a sound font when it is imported beside FluidSynth,
so the elements are read directly. Time is in quarter notes until the bars are made.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any
from xml.etree.ElementTree import Element

from sideman.errors import SidemanError
from sideman.formats.feels import style_for
from sideman.formats.readers.musicxml_chords import chord_of
from sideman.formats.readers.score import (
    MOST_PARTS,
    MOST_VERSES,
    Score,
    beats_a_minute,
    nearest_meter,
    place_marks,
    usual_meter,
)
from sideman.formats.readers.words import closing_sign, plain, section_name
from sideman.formats.readers.xml_file import score_element
from sideman.music.bar import TINY, Bar, Change, Jump, Note
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.pitch import Interval, pitch_class, spelling_of, without_doubles
from sideman.music.song import MOST_BARS

MOST_MEASURES = 100_000
LONGEST_BAR = 128  # quarter notes
_SLACK = 0.2  # quarter notes: a bar that is out by less has only rounded its tuplets
_QUARTERS = {"breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25}
# Each mode's tonic in fifths above the major's, and whether it is minor.
_MODES = {
    "minor": (3, True), "aeolian": (3, True), "dorian": (2, True), "phrygian": (4, True),
    "locrian": (5, True), "mixolydian": (1, False), "lydian": (-1, False),
}  # fmt: skip
_AS_WRITTEN = Interval(0, 0)
# What notation programs fill in, and keep when the user types over it on the page
_PLACEHOLDER = re.compile(
    r"(?i)\[?(?:untitled(?: score)?|title|composer(?: / arranger)?|music21(?: fragment)?)\]?"
)


@dataclass
class _Measure:
    """One part's measure."""

    voices: dict[tuple[int, int], list[Note]] = field(default_factory=dict)  # by (staff, voice)
    chords: list[Change] = field(default_factory=list)
    length: float = 0.0  # of all but whole-bar rests
    rest_length: float = 0.0
    meter: Meter | None = None
    key: Key | None = None
    tempo: float | None = None
    signs: dict[str, Any] = field(default_factory=dict)  # fields of its `Bar`
    marks: list[tuple[float, str]] = field(default_factory=list)  # signs that their place explains
    remarks: list[str] = field(default_factory=list)


def _number(text: str | None, default: float = 0.0) -> float:
    value = float(text) if text and not text.isspace() else default
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a number")
    return value


class _PartReader:
    """Reads a part's measures in order, and keeps what one hands on to the next."""

    def __init__(self, verses: dict[str, int]) -> None:
        self.verses = verses  # a verse's label -> its index
        self.divisions = 1.0
        self.transposition = _AS_WRITTEN
        self.written_key: Key | None = None
        self.ending: tuple[int, ...] = ()
        self.measure = _Measure()
        self.now = self.onset = 0.0
        self.unplaced: list[int] = []  # chords with no offset that wait for their note

    def read(self, element: Element) -> _Measure:
        self.measure = measure = _Measure(signs={"ending": self.ending})
        self.now = self.onset = 0.0
        self.unplaced = []
        for item in element:
            match item.tag:
                case "note":
                    self._note(item)
                case "harmony":
                    self._harmony(item)
                case "backup":
                    self.now, self.unplaced = max(self.now - self._duration(item), 0.0), []
                case "forward":
                    self.now, self.unplaced = self.now + self._duration(item), []
                    measure.length = max(measure.length, self.now)
                case "attributes":
                    self._attributes(item)
                case "direction":
                    self._direction(item)
                case "sound":
                    self._sound(item)
                case "barline":
                    self._bar_line(item)
        return measure

    def _duration(self, item: Element) -> float:
        return max(_number(item.findtext("duration")), 0.0) / self.divisions

    def _note(self, item: Element) -> None:
        parts = {child.tag: child for child in item}
        if "grace" in parts:
            return
        length, measure = self._duration(item), self.measure
        if "chord" not in parts:
            self.onset, self.now = self.now, self.now + length
            self._spread_chords(length)
        if "rest" in parts and parts["rest"].get("measure") == "yes":
            measure.rest_length = max(measure.rest_length, self.now)
            return
        measure.length = max(measure.length, self.now)
        written = parts.get("pitch")
        if written is None or not length or "cue" in parts or item.findtext("notehead") == "slash":
            return
        step = written.findtext("step", "").strip().upper()
        if len(step) != 1 or step not in "ABCDEFG":
            raise ValueError(f"{step[:20]!r} is not a note's name")
        sharps = round(_number(written.findtext("alter")))
        octave = round(_number(written.findtext("octave"), 4))
        pitch = 12 * (octave + 1) + pitch_class(step) + sharps + self.transposition.semitones
        if not 0 <= pitch <= 127:
            raise ValueError(f"the note {step}{octave} is out of range")
        spelling = spelling_of(step, sharps) + self.transposition.fifths
        ties = item.findall("tie") or (item.iter("tied") if "notations" in parts else ())
        note = Note(
            self.onset,
            length,
            pitch,
            self._words(item) if "lyric" in parts else (),
            any(tie.get("type") == "start" for tie in ties),
            spelling if abs(spelling) < 7 else without_doubles(spelling),
        )
        staff, voice = item.findtext("staff", "1").strip(), item.findtext("voice", "1").strip()
        line = (int(staff) if staff.isdigit() else 1, int(voice) if voice.isdigit() else 1)
        measure.voices.setdefault(line, []).append(note)

    def _words(self, note: Element) -> tuple[str, ...]:
        words: dict[int, str] = {}
        for lyric in note.iterfind("lyric"):
            text = " ".join(plain(each.text) for each in lyric.iterfind("text")).strip()
            label = re.search(r"\d{1,2}$", lyric.get("number", "1"))
            if label:
                verse = max(int(label[0]) - 1, 0)
            else:
                verse = self.verses.setdefault(lyric.get("number", ""), len(self.verses))
            while verse in words:
                verse += 1
            if text and verse < MOST_VERSES:
                kinds = [each.text for each in lyric.iterfind("syllabic")] or [""]
                goes_on = kinds[-1] in ("begin", "middle")
                words[verse] = text.rstrip("-") + "-" if goes_on else text
        return tuple(words.get(verse, "") for verse in range(max(words, default=-1) + 1))

    def _harmony(self, item: Element) -> None:
        if item.get("type") == "alternate":
            return
        chord = chord_of(item, self.written_key)
        if chord and self.transposition != _AS_WRITTEN:
            chord = chord.transposed(self.transposition)
        offset = _number(item.findtext("offset")) / self.divisions
        if not offset:
            self.unplaced.append(len(self.measure.chords))
        self.measure.chords.append((self.now + offset, chord))

    def _spread_chords(self, length: float) -> None:
        """Several chords in front of one note share its length."""
        chords, count = self.measure.chords, len(self.unplaced)
        for place, index in enumerate(self.unplaced):
            share = place * length / count
            if length >= count:
                share = math.ceil(share - TINY)
            chords[index] = (self.onset + share, chords[index][1])
        self.unplaced = []

    def _attributes(self, item: Element) -> None:
        self.divisions = _number(item.findtext("divisions"), self.divisions)
        if self.divisions <= 0:
            raise ValueError("a quarter note has no divisions")
        if (transpose := item.find("transpose")) is not None:
            semitones = round(_number(transpose.findtext("chromatic")))
            steps = round(_number(transpose.findtext("diatonic"), semitones * 7 / 12))
            octaves = round(_number(transpose.findtext("octave-change")))
            self.transposition = Interval(semitones + 12 * octaves, 7 * semitones - 12 * steps)
        if (key := item.find("key")) is not None and key.findtext("fifths"):
            above, minor = _MODES.get(key.findtext("mode", "").strip(), (0, False))
            tonic = round(_number(key.findtext("fifths"))) + above
            self.written_key = Key.spelt(tonic, minor=minor)
            self.measure.key = self.written_key.transposed(self.transposition)
        if (time := item.find("time")) is not None:
            self.measure.meter = _meter(time)

    def _direction(self, item: Element) -> None:
        measure, sound = self.measure, item.find("sound")
        explained = sound is not None and ("tocoda" in sound.attrib or "coda" in sound.attrib)
        words = plain(" ".join(each.text or "" for each in item.iter("words")))
        has_coda = item.find("direction-type/coda") is not None
        if sign := closing_sign(f"{words} coda" if has_coda and words else words):
            measure.signs |= sign
        elif has_coda or words.lower().strip(" .:") == "coda":
            if not explained:
                measure.marks.append((self.now, "coda"))
        elif item.find("direction-type/segno") is not None:
            measure.marks.append((self.now, "segno"))
        elif name := section_name(words):
            measure.signs.setdefault("section", name)
        elif words:
            measure.remarks.append(words)
        if name := plain(item.findtext("direction-type/rehearsal")):
            measure.signs["section"] = name
        if (metronome := item.find("direction-type/metronome")) is not None:
            unit = _QUARTERS.get(metronome.findtext("beat-unit", "").strip(), 1)
            dotted = 1.5 if metronome.find("beat-unit-dot") is not None else 1
            if count := re.search(r"\d{1,4}(?:\.\d+)?", metronome.findtext("per-minute", "")):
                measure.tempo = float(count[0]) * unit * dotted
        if sound is not None:
            self._sound(sound)

    def _sound(self, sound: Element) -> None:
        signs, given = self.measure.signs, sound.attrib
        self.measure.tempo = _number(given.get("tempo")) or self.measure.tempo
        if given.get("dacapo") == "yes" or "dalsegno" in given:
            signs.setdefault("jump", Jump(to_segno="dalsegno" in given))
        for name, sign in (("tocoda", "to_coda"), ("fine", "fine")):
            if name in given:
                signs[sign] = True
        if "segno" in given:
            self.measure.marks.append((self.now, "segno"))
        if "coda" in given and not signs.get("to_coda"):
            self.measure.marks.append((self.now, "coda"))
        if given.get("forward-repeat") == "yes":
            signs["repeat_start"] = True
        if sound.find("swing/first") is not None:
            self.measure.remarks.append("Swing")

    def _bar_line(self, item: Element) -> None:
        measure = self.measure
        if (ending := item.find("ending")) is not None:
            if ending.get("type") == "start":
                numbers = re.findall(r"[1-9]\d?", ending.get("number") or ending.text or "")
                self.ending = measure.signs["ending"] = tuple(sorted(set(map(int, numbers))))
            else:
                self.ending = ()
        if (repeat := item.find("repeat")) is not None:
            if repeat.get("direction") == "forward":
                at = self.now if item.get("location") == "right" else 0.0
                measure.marks.append((at, "repeat_start"))
                if not at and ending is None:
                    self.ending = measure.signs["ending"] = ()
            else:
                measure.signs["repeat_times"] = max(round(_number(repeat.get("times"), 2)), 1)
                self.ending = ()
        for sign in ("segno", "coda"):
            if item.find(sign) is not None or sign in item.attrib:
                measure.marks.append((self.now, sign))


def _meter(time: Element) -> Meter | None:
    """The time signature. One of several parts, such as 3+2/8 or 3/8 + 2/4, is their sum."""
    terms = [
        (sum(map(int, re.findall(r"\d{1,3}", beats.text or ""))), round(_number(unit.text, 4)))
        for beats, unit in zip(time.iterfind("beats"), time.iterfind("beat-type"), strict=False)
    ]
    if not terms or not all(count > 0 and 0 < unit <= 128 for count, unit in terms):
        return None
    return nearest_meter(sum(4 * count / unit for count, unit in terms), max(u for _, u in terms))


def _measure_elements(root: Element) -> list[list[Element]]:
    if root.tag == "score-partwise":
        return [part.findall("measure") for part in root.iterfind("part")]
    parts: dict[str | None, list[Element]] = {}
    for part in root.iterfind("measure/part"):
        parts.setdefault(part.get("id"), []).append(part)
    return list(parts.values())


def _measures(elements: list[Element], verses: dict[str, int]) -> list[_Measure]:
    if len(elements) > MOST_BARS:
        raise SidemanError(f"the song is over the limit of {MOST_BARS:,} bars")
    reader, measures = _PartReader(verses), []
    for number, element in enumerate(elements, 1):
        try:
            measures.append(reader.read(element))
            if max(measures[-1].length, measures[-1].rest_length) > LONGEST_BAR:
                raise ValueError(f"it is over the limit of {LONGEST_BAR} quarter notes")
        except (ValueError, OverflowError, SidemanError) as error:
            raise SidemanError(f"bar {number}: {str(error)[:200]}") from None
    return measures


def _sung_notes(part: list[_Measure]) -> int:
    return sum(bool(n.words) for each in part for notes in each.voices.values() for n in notes)


def _tune_first(parts: list[list[_Measure]]) -> list[list[_Measure]]:
    """The tune is the top part that has much of the words, or else the top one with notes."""
    sung = [_sung_notes(part) for part in parts]
    tune = max(
        range(len(parts)),
        key=lambda at: (3 * sung[at] >= max(sung), any(each.voices for each in parts[at])),
    )
    return [parts[tune], *parts[:tune], *parts[tune + 1 :]]


def _bars(columns: list[tuple[_Measure, ...]]) -> list[Bar]:
    """Each column holds all the parts' measures for one bar."""
    lengths = [
        max(each.length for each in column) or max(each.rest_length for each in column)
        for column in columns
    ]
    meter, key, tempo = usual_meter(lengths), None, None
    bars, chords_over = [], list[Change]()
    for column, length in zip(columns, lengths, strict=True):
        meter = next((each.meter for each in column if each.meter), meter)
        if not length or abs(length - meter.bar_quarters) < _SLACK:
            length = meter.bar_quarters
        placed = {round(at, 4): chord for at, chord in chords_over}
        for each in reversed(column):
            placed |= {round(max(at, 0.0), 4): chord for at, chord in each.chords}
        chords = sorted(placed.items())
        chords_over = [(max(at - length, 0), chord) for at, chord in chords if at > length - TINY]
        del chords_over[:-1]
        new_key = next((each.key for each in column if each.key), key)
        new_tempo = next((beats_a_minute(each.tempo, meter) for each in column if each.tempo), None)
        beat = meter.beat_quarters
        bars.append(
            Bar(
                tuple((at / beat, chord) for at, chord in chords if at <= length - TINY),
                meter,
                new_key if new_key != key else None,
                length=None if length == meter.bar_quarters else round(length / beat, 6),
                tempo=new_tempo if new_tempo != tempo else None,
                remark=plain("; ".join(column[0].remarks)),
                **{k: v for each in reversed(column) for k, v in each.signs.items() if v},
            )
        )
        key, tempo = new_key, new_tempo or tempo
    place_marks(bars, [[mark for each in column for mark in each.marks] for column in columns])
    return bars


def _in_beats(notes: list[Note], bar: Bar) -> list[Note]:
    beat, end = bar.meter.beat_quarters, bar.beats
    return [
        Note(start, round(min(note.length / beat, end - start), 6), *note[2:])
        for note in notes
        if (start := round(note.beat / beat, 6)) < end - TINY
    ]


def _lines(part: list[_Measure], bars: list[Bar]) -> tuple[list[list[Note]], list[list[Note]]]:
    """For each bar, the notes of the part's leading voice, and those of its other voices.

    The first voice of the top staff leads, unless the words are under another voice or staff.
    """
    sung_on: Counter[int] = Counter()  # by staff
    for each in part:
        for (staff, _), notes in each.voices.items():
            sung_on[staff] += sum(bool(note.words) for note in notes)
    tune_staff = max(
        sorted(sung_on), key=lambda at: 3 * sung_on[at] >= max(sung_on.values()), default=1
    )
    leading, others = [], []
    for index, bar in enumerate(bars):
        voices = part[index].voices if index < len(part) else {}
        upper = sorted(line for line in voices if line[0] == tune_staff)
        sung = [line for line in upper if any(note.words for note in voices[line])]
        lead = next(iter(sung or upper), None)
        leading.append(_in_beats(voices[lead], bar) if lead else [])
        others.append(_in_beats([n for v in voices if v != lead for n in voices[v]], bar))
    return leading, others


def _first_meant(texts: list[str | None]) -> str:
    """The first text that is neither empty nor a placeholder, if there is one."""
    meant = (text for text in map(plain, texts) if text and not _PLACEHOLDER.fullmatch(text))
    return next(meant, "")


def _facts(root: Element) -> dict[str, Any]:
    def credit(kind: str) -> str | None:
        found = (each for each in root.iterfind("credit") if each.findtext("credit-type") == kind)
        return next((each.findtext("credit-words") for each in found), None)

    titles = [root.findtext("movement-title"), root.findtext("work/work-title"), credit("title")]
    titles.append(root.findtext("credit/credit-words"))
    creators = {each.get("type"): each.text for each in root.iterfind("identification/creator")}
    about = {
        "Words": plain(creators.get("lyricist") or creators.get("poet")),
        "Copyright": plain(root.findtext("identification/rights")),
    }
    return {
        "title": _first_meant(titles),
        "composer": _first_meant([creators.get("composer"), credit("composer")]),
        "about": tuple((name, text) for name, text in about.items() if text),
    }


def read_musicxml(data: bytes) -> Score:
    """The score in a plain or compressed file, at sounding pitch."""
    return score_of(score_element(data))


def score_of(root: Element) -> Score:
    elements, verses = _measure_elements(root), dict[str, int]()
    if len(elements) > MOST_PARTS:
        raise SidemanError(f"the score is over the limit of {MOST_PARTS} parts")
    if len(elements) * max(map(len, elements), default=0) > MOST_MEASURES:
        raise SidemanError(f"the score is over the limit of {MOST_MEASURES:,} bars in all parts")
    if not any(elements):
        raise SidemanError("the score has no bars")
    parts = _tune_first([_measures(part, verses) for part in elements])
    bars = _bars(list(zip_longest(*parts, fillvalue=_Measure())))
    fields = _facts(root)
    remarks = (remark for part in parts for each in part[:2] for remark in each.remarks)
    feel = next((remark for remark in remarks if style_for(remark, None)), "")
    fields |= {"feel": feel, "style": style_for(feel, bars[0].meter)}
    return Score(bars, [line for part in parts for line in _lines(part, bars)], fields)
