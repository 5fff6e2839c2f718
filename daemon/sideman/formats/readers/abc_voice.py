"""One voice of an ABC tune, read token by token. Time is in quarter notes from the tune's start."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from sideman.errors import SidemanError
from sideman.formats.abc_signs import ACCIDENTALS, tuplet_room
from sideman.formats.readers import abc_fields
from sideman.formats.readers.abc_fields import Signature
from sideman.formats.readers.score import MOST_VERSES
from sideman.formats.readers.words import closing_sign, section_name
from sideman.music.bar import TINY, Change, Note
from sideman.music.chords import is_no_chord
from sideman.music.meter import Meter
from sideman.music.pitch import letter_and_sharps, spelling_of, spelt_class

_PITCH = r"(\^\^?|__?|=)?([A-Ga-g])([,']*)"
_LENGTH = r"(\d{0,4})(/*)(\d{0,4})"
NOTE = re.compile(rf"{_PITCH}{_LENGTH}(-?)")
TOKEN = re.compile(
    rf"""
      (?P<note>{NOTE.pattern})
    | (?P<bar>:{{0,8}}\[?\|[|\]]{{0,8}}:{{0,8}}|::)(?P<passes>[1-9][\d,-]*)?
    | "(?P<quoted>[^"]*)"
    | \[(?P<field>[A-Za-z]:[^\[\]]*)\]
    | \[(?P<ending>[1-9][\d,-]*)
    | (?P<stack>\[[^\[\]|"]{{0,200}}\]\d{{0,4}}/*\d{{0,4}})
    | (?P<rest>[zx]\d{{0,4}}/*\d{{0,4}})
    | [ZX](?P<bars>\d{{0,4}})
    | \((?P<tuplet>[2-9](?::\d?){{0,2}})
    | (?P<broken>>{{1,3}}|<{{1,3}})
    | (?P<tie>-)
    | (?P<decoration>![^!|:]{{1,30}}!|\+[^+|:\s]{{1,30}}\+|[SO])
    | \{{[^{{}}]*\}}  # grace notes
    | (?P<overlay>&)
    """,
    re.VERBOSE,
)
_DECORATIONS = {
    "dacapo": "D.C.", "dacoda": "To Coda", "D.C.alcoda": "D.C. al Coda",
    "D.C.alfine": "D.C. al Fine", "D.S.alcoda": "D.S. al Coda", "D.S.alfine": "D.S. al Fine",
    "S": "segno", "O": "coda",
}  # fmt: skip


def _multiple(times: str, slashes: str, parts: str) -> float:
    return int(times or 1) / (int(parts or 0) or 2 ** min(len(slashes), 8))


def _written_length(text: str) -> float:
    """Of a rest or a stack of notes, from the figures at its end."""
    found = re.search(_LENGTH + "$", text[-12:])
    return _multiple(*found.groups()) if found else 1.0


class Voice:
    """A voice's notes, chords, bar lines and signs so far."""

    def __init__(self, signature: Signature, meter: Meter | None, unit: float) -> None:
        self.signature, self.meter, self.unit = signature, meter, unit
        self.transposition = 0  # semitones
        self.is_drums = False
        self.notes: list[Note] = []
        self.overlaid: list[Note] = []  # those after an `&`
        self.chords: list[Change] = []
        self.marks: list[tuple[float, str]] = []  # segno and coda signs
        self.lines = [0.0]  # the bar lines
        # Fields of the bars that start, and that end, at each time
        self.opening: dict[float, dict[str, Any]] = defaultdict(dict)
        self.closing: dict[float, dict[str, Any]] = defaultdict(dict)
        self._now = 0.0
        self._bar_end = 0.0  # of the voice that an overlay interrupted
        self._target = self.notes
        self._last: tuple[int, float] = (0, 0.0)  # the last sound: its count of notes, its length
        self._stretch, self._tuplet, self._tuplet_left = 1.0, 1.0, 0
        self._accidentals: dict[str, int] = {}
        self._tied: dict[int, int] = {}  # a natural's pitch -> the sharps that a tie carries on
        self._signs: dict[str, Any] = {}  # for the end of this bar
        self._repeat_from: float | None = 0.0  # where a closing sign with no opening one returns
        self._sung: list[int] = []  # the notes that the next words are for; -1 is a bar line
        self._verse = 0

    @property
    def now(self) -> float:
        return round(self._now, 6)

    def start_line(self) -> None:
        if self._verse:
            self._sung, self._verse = [], 0

    def read(self, token: re.Match[str]) -> None:
        kind = token.lastgroup
        if kind == "note":
            self._sound([token.groups()[1:8]], 1.0)
        elif kind in ("bar", "passes"):
            self._bar_line(token["bar"])
            if token["passes"]:
                self._ending(token["passes"])
        elif kind == "quoted":
            self._quoted(token[kind])
        elif kind == "stack":
            inside = re.sub(r"![^!]*!", "", token[0][1 : token[0].index("]")])
            if notes := NOTE.findall(inside):
                self._sound(notes, _written_length(token[0]))
        elif kind == "rest":
            self._sound([], _written_length(token[0]))
        elif kind == "bars":
            self._now += int(token[kind] or 1) * (self.meter or Meter()).bar_quarters
        elif kind == "ending":
            self.close_bar()
            self._ending(token[kind])
        elif kind == "tuplet":
            count, room, notes_in = [*token[kind].split(":"), "", ""][:3]
            usual = tuplet_room(int(count), compound=bool(self.meter and self.meter.compound))
            self._tuplet = (int(room or 0) or usual) / int(count)
            self._tuplet_left = int(notes_in or count)
        elif kind == "broken":
            short = 0.5 ** len(token[0])
            self._stretch = short if token[0][0] == ">" else 2 - short
            self._stretch_last(2 - self._stretch)
        elif kind == "tie":
            self._change_last(lambda note: note._replace(tied=True))
        elif kind == "decoration":
            name = token[0].strip("!+")
            self._words(_DECORATIONS.get(name, name), shown=False)
        elif kind == "overlay":
            self._bar_end = max(self._bar_end, self._now)
            self._now, self._target, self._last = self.lines[-1], self.overlaid, (0, 0.0)

    def _sound(self, written: list[Any], multiple: float) -> None:
        """A rest, a note or a stack of notes, which lasts as long as its first."""
        scale = self.unit * multiple * self._stretch
        if self._tuplet_left:
            scale, self._tuplet_left = scale * self._tuplet, self._tuplet_left - 1
        before = self._target[len(self._target) - self._last[0] :]
        tied = ((n.pitch, letter_and_sharps(n.spelling or 0)[1]) for n in before if n.tied)
        self._tied = {pitch - sharps: sharps for pitch, sharps in tied}
        notes = [self._note(scale, *each) for each in written]
        length = notes[0].length if notes else scale
        if notes and self._target is self.notes:
            self._sung.append(len(self.notes))
        self._target += notes
        self._now += length
        self._last, self._stretch = (len(notes), length), 1.0

    def _note(self, scale: float, sign: str, name: str, marks: str, *rest: str) -> Note:
        *figures, tie = rest
        letter = name.upper()
        octave = 5 + marks.count("'") - marks.count(",") + (1 if name.islower() else 0)
        natural = 12 * octave + spelt_class(spelling_of(letter)) + self.transposition
        if sign:
            sharps = self._accidentals[letter] = ACCIDENTALS[sign]
        else:
            usual = self._accidentals.get(letter, self.signature.sharps[letter])
            sharps = self._tied.get(natural, usual)
        if not 0 <= natural + sharps <= 127:
            raise SidemanError(f"the note {(name + marks)[:20]} is too high or too low")
        length = scale * _multiple(*figures)
        return Note(self._now, length, natural + sharps, (), bool(tie), spelling_of(letter, sharps))

    def _change_last(self, change: Callable[[Note], Note]) -> None:
        start = len(self._target) - self._last[0]
        self._target[start:] = map(change, self._target[start:])

    def _stretch_last(self, by: float) -> None:
        self._change_last(lambda note: note._replace(length=note.length * by))
        self._now += self._last[1] * (by - 1)
        self._last = (self._last[0], 0.0)

    def _quoted(self, text: str) -> None:
        chord = abc_fields.chord_of(text)
        if not (chord or is_no_chord(text.strip())):
            self._words(abc_fields.text_of(text).lstrip("^_<>@"), shown=True)
        elif not self.chords or self.chords[-1][0] < self.now - TINY:  # a second is an alternative
            self.chords.append((self.now, chord))

    def _words(self, text: str, *, shown: bool) -> None:
        if text.lower() in ("segno", "coda"):
            self.marks.append((self.now, text.lower()))
        elif sign := closing_sign(text):
            self._signs |= sign
        elif shown and (name := section_name(text)):
            self.opening[self.lines[-1]].setdefault("section", name)

    def close_bar(self) -> None:
        if self._target is not self.notes:
            self._target, self._last = self.notes, (0, 0.0)
        self._now = max(self._now, self._bar_end)
        if self.now > self.lines[-1] + TINY:
            self.lines.append(self.now)
            self._sung.append(-1)
        self.closing[self.lines[-1]] |= self._signs
        self._signs, self._accidentals, self._last = {}, {}, (self._last[0], 0.0)

    def start_part(self, name: str) -> None:
        self.close_bar()
        self.opening[self.lines[-1]]["section"] = name
        self._start_strain()

    def _bar_line(self, sign: str) -> None:
        self.close_bar()
        here = self.lines[-1]
        if sign.startswith(":"):
            self._open_repeat()
            colons = 1 if sign == "::" else len(sign) - len(sign.lstrip(":"))
            self.closing[here]["repeat_times"] = colons + 1
            self._repeat_from = here
        elif len(sign) > 1 and len(self.lines) > 2:  # a double bar, and not the pickup's
            self._start_strain()
        if sign.endswith(":"):
            self._repeat_from = here
            self._open_repeat()

    def _start_strain(self) -> None:
        """Without `|:`, a repeat goes back to the last double bar or part."""
        start = self._repeat_from
        if start is None or "repeat_start" not in self.opening.get(start, ()):
            self._repeat_from = self.lines[-1]

    def _open_repeat(self) -> None:
        if self._repeat_from is not None:
            self.opening[self._repeat_from]["repeat_start"] = True

    def _ending(self, text: str) -> None:
        spans = re.findall(r"([1-9]\d?)(?:-([1-9]\d?))?", text[:40])
        passes = {n for first, last in spans for n in range(int(first), int(last or first) + 1)}
        self.opening[self.lines[-1]]["ending"] = tuple(sorted(passes))
        if 1 in passes:
            self._open_repeat()
        self._repeat_from = None

    def sing(self, line: str) -> None:
        """Put a verse under the notes since the last words."""
        verse, self._verse = self._verse, self._verse + 1
        if verse >= MOST_VERSES:
            return
        places: Iterator[int] = iter(self._sung)
        for syllable in abc_fields.syllables_of(line):
            index = next((at for at in places if (at < 0) == (syllable == "|")), None)
            if index is None:
                return
            if syllable and index >= 0:
                note = self.notes[index]
                earlier = (*note.words, *[""] * verse)[:verse]
                self.notes[index] = note._replace(words=(*earlier, syllable))
