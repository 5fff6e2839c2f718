"""One bar's notes, chord symbols and words as MusicXML elements."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from sideman.formats.chart.notes import voices_of
from sideman.formats.readers.musicxml_chords import chord_of
from sideman.formats.writers.rhythm import QUARTER, Rhythm, Value
from sideman.music.bar import Bar, Note
from sideman.music.chords import QUALITIES, Chord
from sideman.music.keys import KEYS, Key
from sideman.music.pitch import letter_and_sharps, sharps_in_signature

SLASH = -1  # the pitch of a beat's slash, in a song that has only chords
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_SYLLABIC = {(False, False): "single", (False, True): "begin", (True, True): "middle"}
_KINDS = (
    "major", "minor", "dominant", "major-seventh", "minor-seventh", "suspended-fourth",
    "suspended-second", "diminished", "half-diminished", "diminished-seventh", "augmented",
    "augmented-seventh", "major-sixth", "minor-sixth", "major-minor", "power", "dominant-ninth",
    "major-ninth", "minor-ninth", "minor-11th", "dominant-13th", "major-13th", "minor-13th",
)  # fmt: skip
# Semitones above the root as a degree and its alteration. An added seventh is a minor one.
_DEGREES = {
    1: (9, -1), 2: (9, 0), 3: (9, 1), 4: (3, 0), 5: (11, 0), 6: (11, 1), 7: (5, 0), 8: (13, -1),
    9: (13, 0), 10: (7, 0), 11: (7, 1),
}  # fmt: skip


def add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    """A new child. In its attributes' names `_` stands for `-`."""
    named = {name.replace("_", "-"): _allowed(value) for name, value in attributes.items()}
    child = SubElement(parent, tag, named)
    child.text = None if text is None else _allowed(text)
    return child


def _allowed(text: object) -> str:
    return re.sub("[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", str(text))


def harmony_of(chord: Chord | None, key: Key | None, *, for_print: bool) -> Element:
    """The `harmony` element. For print, the whole suffix is its text, with real signs."""
    harmony = Element("harmony")
    if chord is None:
        add(add(harmony, "root"), "root-step", "C", text="")
        add(harmony, "kind", "none", text="N.C.")
        return harmony
    root, suffix, bass = chord.standardised().spelling(key)
    kind, degrees = ("other", ()) if for_print else _kind_of(chord.quality)
    _add_note_name(harmony, "root", root)
    shown = suffix.replace("b", "♭").replace("#", "♯") if for_print else suffix
    add(harmony, "kind", kind, **({} if degrees else {"text": shown}))
    if chord.bass != chord.root:
        _add_note_name(harmony, "bass", bass)
    _add_degrees(harmony, degrees)
    return harmony


def _add_note_name(harmony: Element, name: str, spelling: int) -> None:
    letter, sharps = letter_and_sharps(spelling)
    add(element := add(harmony, name), f"{name}-step", letter)
    if sharps:
        add(element, f"{name}-alter", sharps)


def _add_degrees(harmony: Element, degrees: Sequence[tuple[int, int, str]]) -> None:
    for degree in degrees:
        element = add(harmony, "degree")
        for name, value in zip(("value", "alter", "type"), degree, strict=True):
            add(element, f"degree-{name}", value)


@cache
def _kind_of(quality: str) -> tuple[str, tuple[tuple[int, int, str], ...]]:
    """The standard kind that needs the fewest degrees to be that quality, or else `other`."""
    wanted, choices = set(QUALITIES[quality]), []
    for kind in _KINDS:
        own = set(QUALITIES[_quality_of(kind, ())])
        extra, lacking, degrees = wanted - own, own - wanted, []
        if 7 in lacking and (fifths := extra & {6, 8}):
            degrees.append((5, min(fifths) - 7, "alter"))
            extra, lacking = extra - {min(fifths)}, lacking - {7}
        degrees += [(*_DEGREES[each], "add") for each in sorted(extra)]
        degrees += [(_DEGREES[each][0], 0, "subtract") for each in sorted(lacking)]
        choices.append((kind, tuple(degrees)))
    for kind, listed in sorted(choices, key=lambda choice: len(choice[1])):
        if _quality_of(kind, listed) == quality:
            return kind, listed
    return "other", ()


def _quality_of(kind: str, degrees: Sequence[tuple[int, int, str]]) -> str:
    """The quality that a kind with these degrees is read as."""
    _add_note_name(harmony := Element("harmony"), "root", 0)
    add(harmony, "kind", kind)
    _add_degrees(harmony, degrees)
    chord = chord_of(harmony, None)
    assert chord
    return chord.quality


class _Printed(NamedTuple):
    value: Value
    notes: Sequence[Note]  # none for a rest
    is_first: bool  # of those that are tied to make up the note
    is_last: bool


class StaffWriter:
    """Writes a staff's bars in order, and keeps the ties and words that run between them."""

    def __init__(self) -> None:
        self._tied: set[int] = set()
        self._unfinished: set[int] = set()  # verses whose word goes on
        self._sharps: dict[tuple[str, int], int] = {}  # this bar's accidentals

    def write(
        self,
        measure: Element,
        bar: Bar,
        notes: Sequence[Note],
        harmonies: Sequence[tuple[float, Element]] = (),
        *,
        is_pickup: bool = False,
    ) -> None:
        """Add the notes, and each harmony in front of the one that sounds on its beat."""
        beat = bar.meter.beat_quarters * QUARTER
        first = (bar.meter.beats - bar.beats) * beat if is_pickup else 0.0
        waiting = [(round(first + at * beat), harmony) for at, harmony in harmonies]
        self._sharps = {}
        for number, voice in enumerate(voices_of(notes) or [[]], 1):
            spans = [(c[0].beat * beat, (c[0].beat + c[0].length) * beat, c) for c in voice]
            times = [0.0, *(time for span in spans for time in span[:2]), bar.beats * beat]
            rhythm = Rhythm([first + time for time in times], bar.meter)
            start, *snapped, end = (rhythm.snapped(first + time) for time in times)
            if number > 1:
                add(add(measure, "backup"), "duration", end - start)
            if not voice and bar.length is None:
                _add_harmonies(measure, waiting, start, end)
                add(rest := add(measure, "note"), "rest", measure="yes")
                add(rest, "duration", end - start)
                continue
            printed = list(_printed(rhythm, start, snapped, end, voice))
            for each, beam in zip(printed, _beams(printed, rhythm), strict=True):
                _add_harmonies(measure, waiting, each.value.start, each.value.end)
                self._write_chord(measure, each, beam, number, bar.key or KEYS[0])

    def _write_chord(
        self, measure: Element, printed: _Printed, beam: str, voice: int, key: Key
    ) -> None:
        value = printed.value
        notes: Sequence[Note | None] = printed.notes or [None]
        for index, note in enumerate(notes):
            element, accidental, ties = add(measure, "note"), "", []
            if index:
                add(element, "chord")
            if note is None:
                add(element, "rest")
            else:
                ties += ["stop"] if note.pitch in self._tied else []
                ties += ["start"] if note.tied or not printed.is_last else []
                (self._tied.add if "start" in ties else self._tied.discard)(note.pitch)
                accidental = self._add_pitch(element, note, key, is_held="stop" in ties)
            add(element, "duration", value.end - value.start)
            for tie in ties:
                add(element, "tie", type=tie)
            add(element, "voice", voice)
            add(element, "type", value.type)
            if value.is_dotted:
                add(element, "dot")
            if accidental:
                add(element, "accidental", accidental)
            if value.triplet:
                add(ratio := add(element, "time-modification"), "actual-notes", 3)
                add(ratio, "normal-notes", 2)
            if note and note.pitch == SLASH:
                add(element, "stem", "none")
                add(element, "notehead", "slash")
            elif beam and index == 0:
                add(element, "beam", beam, number=1)
            _add_notations(element, ties, value if index == 0 else None)
            if note and printed.is_first:
                self._add_words(element, note.words)

    def _add_pitch(self, element: Element, note: Note, key: Key, *, is_held: bool) -> str:
        """Add the `pitch`, and return the accidental that has to be printed, if any."""
        if note.pitch == SLASH:
            add(pitch := add(element, "unpitched"), "display-step", "B")
            add(pitch, "display-octave", 4)
            return ""
        letter, sharps = letter_and_sharps(note.spelling_in(key))
        place = letter, (note.pitch - sharps) // 12 - 1
        add(pitch := add(element, "pitch"), "step", letter)
        if sharps:
            add(pitch, "alter", sharps)
        add(pitch, "octave", place[1])
        usual = sharps_in_signature(letter, key.signature)
        if is_held or self._sharps.get(place, usual) == sharps:
            return ""
        self._sharps[place] = sharps
        return _ACCIDENTALS[sharps]

    def _add_words(self, element: Element, words: Sequence[str]) -> None:
        for verse, word in enumerate(words):
            if word:
                goes_on = word.endswith("-")
                lyric = add(element, "lyric", number=verse + 1)
                add(lyric, "syllabic", _SYLLABIC.get((verse in self._unfinished, goes_on), "end"))
                add(lyric, "text", word.removesuffix("-"))
                (self._unfinished.add if goes_on else self._unfinished.discard)(verse)


def _printed(
    rhythm: Rhythm, start: int, times: Sequence[int], end: int, voice: Sequence[Sequence[Note]]
) -> Iterator[_Printed]:
    """`times` has the start and the end of each of the voice's chords. Rests fill the gaps."""
    spans = [*zip(times[::2], times[1::2], voice, strict=True), (end, end, ())]
    for on, off, notes in spans:
        yield from (_Printed(rest, (), True, True) for rest in rhythm.values(start, max(start, on)))
        on, off = max(start, on), min(max(start, on, off), end)
        for value in rhythm.values(on, off):
            yield _Printed(value, notes, value.start == on, value.end == off)
        start = off


def _beams(printed: Sequence[_Printed], rhythm: Rhythm) -> Iterator[str]:
    groups = (rhythm.beam_group(each.value) if each.notes else None for each in printed)
    for group, members in groupby(groups):
        count = len(list(members))
        is_beamed = group is not None and count > 1
        yield from ["begin", *["continue"] * (count - 2), "end"] if is_beamed else [""] * count


def _add_harmonies(
    measure: Element, waiting: list[tuple[int, Element]], start: int, end: int
) -> None:
    while waiting and waiting[0][0] < end:
        time, harmony = waiting.pop(0)
        if time > start:
            add(harmony, "offset", time - start)
        measure.append(harmony)


def _add_notations(element: Element, ties: Sequence[str], value: Value | None) -> None:
    brackets = []
    if value and value.triplet:
        brackets += ["start"] if value.start == value.triplet[0] else []
        brackets += ["stop"] if value.end == value.triplet[1] else []
    if ties or brackets:
        notations = add(element, "notations")
        for tag, kinds in (("tied", ties), ("tuplet", brackets)):
            for kind in kinds:
                add(notations, tag, type=kind)
