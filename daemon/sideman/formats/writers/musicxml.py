"""A song as MusicXML 4.0: a lead sheet with its signs, and any accompaniment as a second part."""

import io
import math
import zipfile
from collections.abc import Sequence
from statistics import median
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sideman.formats.readers.musicxml import read_musicxml
from sideman.formats.writers.musicxml_notes import SLASH, StaffWriter, add, harmony_of
from sideman.formats.writers.playing_order import written_out
from sideman.formats.writers.rhythm import QUARTER
from sideman.music.bar import TINY, Bar, Note
from sideman.music.meter import Meter
from sideman.music.song import Song

_BARS_A_LINE = 4
_LOWEST_TREBLE = 57  # the middle pitch of a staff, below which it takes the bass clef
_BEAT_UNITS = {1: "quarter", 1 / 2: "eighth", 1 / 4: "16th", 1 / 8: "32nd", 1 / 16: "64th"}
_MEDIA_TYPE = "application/vnd.recordare.musicxml"
_CONTAINER = '<container><rootfiles><rootfile full-path="score.musicxml"/></rootfiles></container>'


def musicxml_of(song: Song, *, for_print: bool = False) -> bytes:
    """The file's bytes. Print leaves out the accompaniment.

    A form that notation's signs cannot give, such as a list of sections, is written out.
    """
    score = _score(song, song.written, for_print=False)
    is_same = not song.form and _form_of(read_musicxml(score).song()) == _form_of(song)
    if is_same and not for_print:
        return score
    return _score(song, song.written if is_same else written_out(song), for_print=for_print)


def compressed(score: bytes) -> bytes:
    """The score as an `.mxl` file."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", _MEDIA_TYPE, zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", _CONTAINER)
        archive.writestr("score.musicxml", score)
    return packed.getvalue()


def _form_of(song: Song) -> list[object]:
    return [[place.written for place in each.places] for each in (song.chorus, song.last_chorus)]


def _score(song: Song, bars: Sequence[Bar], *, for_print: bool) -> bytes:
    root = Element("score-partwise", version="4.0")
    add(add(root, "work"), "work-title", song.title)
    facts, about = add(root, "identification"), dict(song.about)
    for role, name in (("composer", song.composer), ("lyricist", about.get("Words"))):
        if name:
            add(facts, "creator", name, type=role)
    if "Copyright" in about:
        add(facts, "rights", about["Copyright"])
    add(add(facts, "encoding"), "software", "Sideman")
    has_accompaniment = not for_print and any(bar.accompaniment for bar in bars)
    part_list = add(root, "part-list")
    for name in ["Melody", "Accompaniment"] if has_accompaniment else ["Melody"]:
        add(add(part_list, "score-part", id=name), "part-name", name, print_object="no")
    _write_lead(add(root, "part", id="Melody"), song, bars, for_print=for_print)
    if has_accompaniment:
        part, staff = add(root, "part", id="Accompaniment"), StaffWriter()
        pitches = [note.pitch for bar in bars for note in bar.accompaniment]
        for index, bar in enumerate(bars):
            measure = _measure(part, bars, index, pitches)
            staff.write(measure, bar, bar.accompaniment, is_pickup=_is_pickup(bars, index))
    ElementTree.indent(root)
    text: bytes = ElementTree.tostring(root, "UTF-8", xml_declaration=True)
    return text


def _is_pickup(bars: Sequence[Bar], index: int) -> bool:
    return index == 0 and len(bars) > 1 and bars[0].beats < bars[0].meter.beats - TINY


def _measure(part: Element, bars: Sequence[Bar], index: int, pitches: Sequence[int]) -> Element:
    """A new measure, with the clef, key and metre where they are new."""
    bar, before = bars[index], bars[index - 1] if index else None
    measure = add(part, "measure", number=index if _is_pickup(bars, 0) else index + 1)
    if _is_pickup(bars, index):
        measure.set("implicit", "yes")
    attributes = Element("attributes")
    if before is None:
        add(attributes, "divisions", QUARTER)
    if bar.key and (before is None or before.key != bar.key):
        add(key := add(attributes, "key"), "fifths", bar.key.signature)
        add(key, "mode", bar.key.mode)
    if before is None or before.meter != bar.meter:
        add(time := add(attributes, "time"), "beats", bar.meter.numerator)
        add(time, "beat-type", bar.meter.denominator)
    if before is None:
        sign, line = ("F", 4) if pitches and median(pitches) < _LOWEST_TREBLE else ("G", 2)
        add(clef := add(attributes, "clef"), "sign", sign)
        add(clef, "line", line)
    measure.extend([attributes] if len(attributes) else [])
    return measure


def _write_lead(part: Element, song: Song, bars: Sequence[Bar], *, for_print: bool) -> None:
    pitches, staff = [note.pitch for bar in bars for note in bar.notes], StaffWriter()
    on_line = -1 if _is_pickup(bars, 0) else 0
    for index, bar in enumerate(bars):
        measure = _measure(part, bars, index, pitches)
        before = bars[index - 1] if index else None
        after = bars[index + 1] if index + 1 < len(bars) else None
        if not pitches and on_line > 0 and (on_line == _BARS_A_LINE or bar.section or bar.coda):
            measure.insert(0, Element("print", {"new-system": "yes"}))
            on_line = 0
        on_line += 1
        _opening_bar_line(measure, bar, before)
        if index == 0 and song.feel:
            _direction(measure, "words", song.feel)
        if tempo := bar.tempo or (song.tempo if index == 0 else None):
            _tempo(measure, tempo, bar.meter)
        _opening_signs(measure, bar, song)
        # A held chord is printed again wherever the eye may arrive from somewhere else.
        goes_on = before is not None and before.chords[-1][1] == bar.chords[0][1]
        is_held = goes_on and bool(pitches) and not _is_landing(bar, before)
        is_silent = not bar.chords[0][1] and (_is_pickup(bars, index) or not song.has_chords)
        changes = bar.chords[1:] if is_held or is_silent else bar.chords
        harmonies = [(at, harmony_of(c, bar.key, for_print=for_print)) for at, c in changes]
        notes = bar.notes if pitches else _slashes(bar)
        staff.write(measure, bar, notes, harmonies, is_pickup=_is_pickup(bars, index))
        _closing_signs(measure, bar)
        _closing_bar_line(measure, bar, after)


def _is_landing(bar: Bar, before: Bar | None) -> bool:
    is_new_ending = before is not None and (before.ending != bar.ending or before.repeat_times)
    return bool(bar.section or bar.repeat_start or bar.segno or bar.coda or is_new_ending)


def _slashes(bar: Bar) -> list[Note]:
    """A slash for each beat. Words that have no notes stand under theirs."""
    words: dict[int, str] = {}
    for beat, text in bar.lyrics:
        words[int(beat)] = words.get(int(beat), "") + text
    return [
        Note(beat, min(1, bar.beats - beat), SLASH, (words.get(beat, "").strip().split("\n")[0],))
        for beat in range(math.ceil(bar.beats - TINY))
    ]


def _direction(measure: Element, tag: str, text: str | None = None, **sound: object) -> Element:
    direction = add(measure, "direction", placement="above")
    mark = add(add(direction, "direction-type"), tag, text)
    if sound:
        add(direction, "sound", **sound)
    return mark


def _tempo(measure: Element, bpm: float, meter: Meter) -> None:
    metronome = _direction(measure, "metronome", tempo=f"{bpm * meter.beat_quarters:g}")
    undotted = meter.beat_quarters / 1.5 if meter.compound else meter.beat_quarters
    add(metronome, "beat-unit", _BEAT_UNITS[undotted])
    if meter.compound:
        add(metronome, "beat-unit-dot")
    add(metronome, "per-minute", f"{bpm:g}")


def _opening_signs(measure: Element, bar: Bar, song: Song) -> None:
    if bar.section:
        _direction(measure, "rehearsal", bar.section)
    if bar.segno:
        _direction(measure, "segno", segno="segno")
    if bar.coda:
        _direction(measure, "coda", coda="coda")
    if bar.remark and bar.remark != song.feel:
        _direction(measure, "words", bar.remark)


def _closing_signs(measure: Element, bar: Bar) -> None:
    marks = []
    if bar.to_coda:
        marks.append(_direction(measure, "words", "To Coda", tocoda="coda"))
    if bar.fine:
        marks.append(_direction(measure, "words", "Fine", fine="yes"))
    if bar.jump:
        sound = {"dalsegno": "segno"} if bar.jump.to_segno else {"dacapo": "yes"}
        marks.append(_direction(measure, "words", str(bar.jump), **sound))
    if bar.repeat_times > 2:
        marks.append(_direction(measure, "words", f"{bar.repeat_times} times"))
    for mark in marks:
        mark.set("halign", "right")


def _passes(bar: Bar) -> str:
    return ", ".join(map(str, bar.ending))


def _opening_bar_line(measure: Element, bar: Bar, before: Bar | None) -> None:
    opens = bar.ending and (before is None or before.ending != bar.ending or before.repeat_times)
    if opens or bar.repeat_start:
        line = add(measure, "barline", location="left")
        if bar.repeat_start:
            add(line, "bar-style", "heavy-light")
        if opens:
            add(line, "ending", f"{_passes(bar)}.", number=_passes(bar), type="start")
        if bar.repeat_start:
            add(line, "repeat", direction="forward")


def _closing_bar_line(measure: Element, bar: Bar, after: Bar | None) -> None:
    line = Element("barline", location="right")
    if bar.repeat_times or after is None:
        add(line, "bar-style", "light-heavy")
    elif (after.section and not after.repeat_start) or after.coda or bar.jump or bar.fine:
        add(line, "bar-style", "light-light")
    if bar.ending and (after is None or after.ending != bar.ending or bar.repeat_times):
        add(line, "ending", number=_passes(bar), type="stop" if bar.repeat_times else "discontinue")
    if bar.repeat_times:
        add(line, "repeat", direction="backward", times=bar.repeat_times)
    measure.extend([line] if len(line) else [])
