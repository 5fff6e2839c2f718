"""A chart's note lines, which are written as in ABC: `m: G2 B/G/ | B2 ^c-`."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from sideman.formats.abc_signs import ACCIDENTALS, SIGN_OF, natural_text, tuplet_room
from sideman.formats.chart.tokens import Token
from sideman.music.bar import TINY, Bar, Note
from sideman.music.pitch import letter_and_sharps, sharps_in_signature, spelling_of, spelt_class

_PITCH = re.compile(r"(\^\^?|__?|=)?([A-Ga-g])([,'\u2019]{0,8})")
_ITEM = re.compile(
    rf"""
      (?P<space>\s+|\((?!\d)|\)|\.)  # slurs and staccato dots change no note
    | (?P<tuplet>\([2-9])
    | (?P<broken>[<>])
    | (?P<tie>-)
    | (?P<whole>Z)
    | (?P<sound>(?P<pitches>[zx]|{_PITCH.pattern}|\[(?:{_PITCH.pattern})+\])
        (?P<times>[1-9]\d{{0,6}})?(?:/(?P<parts>[1-9]\d{{0,6}})|(?P<halves>/{{1,6}}))?)
    | (?P<unknown>.)
    """,
    re.VERBOSE,
)
_FINEST = 960  # parts of a beat, for times that are no simple fraction

_Staff = tuple[str, int]  # a line or space: its letter, and the MIDI pitch of its natural


class ReadBar(NamedTuple):
    notes: list[Note]
    beats: float | None  # None for a whole bar's rest
    offset: int  # in its line


def cells(text: str) -> Iterator[re.Match[str]]:
    """What stands between the bar lines."""
    return (found for found in re.finditer(r"[^|]+", text) if found[0].strip(" \t]"))


def read_notes(
    line: Token, bars: Sequence[Bar], unit: float, before: Sequence[Note]
) -> list[ReadBar]:
    """One voice of these bars. `unit` is in whole notes. `before` are the last bar's notes."""
    written = list(cells(re.split(r"\s#", line.text)[0]))
    if len(written) != len(bars):
        raise line.error(f"this line has {len(written)} bars, and its chords have {len(bars)}")
    voice = []
    for cell, bar in zip(written, bars, strict=True):
        voice.append(_read_bar(line, cell, bar, unit * 4 / bar.meter.beat_quarters, before))
        before = voice[-1].notes
    return voice


def _read_bar(
    line: Token, cell: re.Match[str], bar: Bar, unit_beats: float, before: Sequence[Note]
) -> ReadBar:
    offset = cell.end() - len(cell[0].lstrip())
    if cell[0].strip() == "Z":
        return ReadBar([], None, offset)
    sounds: list[list[Note]] = []  # each a rest, a note or a chord
    lengths: list[float] = []
    sharps: dict[_Staff, int] = {}
    tied = _tied(before)
    stretch, tuplet, tuplet_left = 1.0, 1.0, 0
    for item in _ITEM.finditer(cell[0]):
        kind, at = item.lastgroup, cell.start() + item.start()
        if kind == "sound":
            parts = int(item["parts"] or 2 ** len(item["halves"] or ""))
            length = unit_beats * int(item["times"] or 1) / parts * stretch
            lengths.append(length * tuplet if tuplet_left > 0 else length)
            stretch, tuplet_left = 1.0, tuplet_left - 1
            pitches = _PITCH.finditer(item["pitches"])
            sounds.append([_note(pitch, bar, sharps, tied) for pitch in pitches])
            tied = {}
            if not all(0 <= note.pitch <= 127 for note in sounds[-1]):
                raise line.error(f"{item[0]!r} is too high or too low", at)
        elif kind == "tuplet":
            tuplet_left = int(item[0][1])
            tuplet = tuplet_room(tuplet_left, compound=bar.meter.compound) / tuplet_left
        elif kind == "broken" and lengths:
            stretch = 0.5 if item[0] == ">" else 1.5
            lengths[-1] *= 2 - stretch
        elif kind == "tie" and sounds and sounds[-1]:
            sounds[-1] = [note._replace(tied=True) for note in sounds[-1]]
            tied = _tied(sounds[-1])
        elif kind != "space":
            hint = ": repeat signs go in the line of chords" if item[0] == ":" else ""
            raise line.error(f"{item[0]!r} is not a note, a rest or a length{hint}", at)
    notes, beat = [], 0.0
    for sound, length in zip(sounds, lengths, strict=True):
        notes += [note._replace(beat=round(beat, 9), length=round(length, 9)) for note in sound]
        beat += length
    return ReadBar(notes, round(beat, 9), offset)


def _staff(note: Note, spelling: int) -> tuple[_Staff, int]:
    letter, sharps = letter_and_sharps(spelling)
    return (letter, note.pitch - sharps), sharps


def _tied(notes: Sequence[Note]) -> dict[_Staff, int]:
    """The accidentals that ties carry on to the next note."""
    return dict(_staff(n, n.spelling) for n in notes if n.tied and n.spelling is not None)


def _signature_sharps(letter: str, bar: Bar) -> int:
    return sharps_in_signature(letter, bar.key.signature if bar.key else 0)


def _note(
    written: re.Match[str], bar: Bar, sharps: dict[_Staff, int], tied: dict[_Staff, int]
) -> Note:
    sign, name, marks = written.groups()
    letter = name.upper()
    octaves = len(marks) - 2 * marks.count(",") + (1 if name.islower() else 0)
    staff = (letter, 60 + spelt_class(spelling_of(letter)) + 12 * octaves)
    if sign:
        shift = sharps[staff] = ACCIDENTALS[sign]
    else:
        shift = tied.get(staff, sharps.get(staff, _signature_sharps(letter, bar)))
    return Note(0.0, 0.0, staff[1] + shift, spelling=spelling_of(letter, shift))


def exact(beats: float) -> Fraction:
    """A time as the simple fraction that it stands for."""
    simple = Fraction(beats).limit_denominator(64)
    return simple if abs(simple - beats) < TINY else Fraction(round(beats * _FINEST), _FINEST)


def voices_of(notes: Sequence[Note]) -> list[list[list[Note]]]:
    """A bar's notes as voices, the highest first. A voice is chords that never overlap."""
    chords: dict[object, list[Note]] = {}
    for index, note in enumerate(sorted(notes, key=lambda note: (note.beat, -note.pitch))):
        shape = (exact(note.beat), exact(note.beat + note.length), note.tied)
        chords.setdefault(index if note.words else shape, []).insert(0, note)
    voices: list[list[list[Note]]] = []
    for chord in chords.values():
        start = exact(chord[0].beat)
        free = (v for v in voices if exact(v[-1][0].beat + v[-1][0].length) <= start)
        if voice := next(free, None):
            voice.append(chord)
        else:
            voices.append([chord])
    return voices


def notes_text(
    voice: Sequence[Sequence[Note]], bar: Bar, unit: Fraction, before: Sequence[Note]
) -> str:
    """One voice of a bar, whose notes all have spellings. `before` are the last bar's notes."""
    if not voice:
        return "Z"
    unit_beats = unit * 4 / Fraction(bar.meter.beat_quarters)
    sharps: dict[_Staff, int] = {}
    tied = _tied(before)
    items, now, last = [], Fraction(0), exact(bar.beats)
    for chord in voice:
        start = max(exact(chord[0].beat), now)
        end = min(max(exact(chord[0].beat + chord[0].length), start + Fraction(1, _FINEST)), last)
        if end <= start:
            continue
        if start > now:
            items.append("z" + _length_text((start - now) / unit_beats))
            tied = {}
        text = "".join(_pitch_text(note, bar, sharps, tied) for note in chord)
        text = f"[{text}]" if len(chord) > 1 else text
        items.append(
            text + _length_text((end - start) / unit_beats) + ("-" if chord[0].tied else "")
        )
        now, tied = end, _tied(chord)
    if now < last:
        items.append("z" + _length_text((last - now) / unit_beats))
    return " ".join(items)


def _length_text(units: Fraction) -> str:
    parts = {1: "", 2: "/"}.get(units.denominator, f"/{units.denominator}")
    return parts if units.numerator == 1 else f"{units.numerator}{parts}"


def _pitch_text(note: Note, bar: Bar, sharps: dict[_Staff, int], tied: dict[_Staff, int]) -> str:
    staff, shift = _staff(note, note.spelling or 0)
    letter, natural = staff
    usual = _signature_sharps(letter, bar)
    sign = ""
    if shift != tied.get(staff, sharps.get(staff, usual)):
        sign, sharps[staff] = SIGN_OF[shift], shift
    return sign + natural_text(letter, natural // 12 - 5)
