"""One bar of a song: its chords, notes, words and signs.

Time is in the beats of the bar's metre (see `Meter`), counted from 0 at the bar line.
"""

import math
import re
from typing import NamedTuple

from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.pitch import Interval, without_doubles

Change = tuple[float, Chord | None]  # a chord and the beat on which it starts; None is N.C.
TINY = 1e-4  # beats; times that differ by less are the same

JUMP_PATTERN = (
    r"(?:d(?:\. ?)?(?P<letter>[cs])\.?|da capo|(?P<segno>dal segno))"
    r"(?: *al +(?:(?P<until>fine|coda)|(?P<number>[1-9])(?:st|nd|rd|th|\.)? *end(?:ing|\.)?))?"
)


class Note(NamedTuple):
    beat: float
    length: float  # beats
    pitch: int  # MIDI
    words: tuple[str, ...] = ()  # its syllable in each verse, or ""; "hap-" goes on to "py"
    tied: bool = False  # it is held into the next note of its pitch
    spelling: int | None = None  # as in `pitch`; None leaves it to the key

    def spelling_in(self, key: Key) -> int:
        """As it was written, or else as is usual in that key."""
        return without_doubles(key.spell(self.pitch)) if self.spelling is None else self.spelling

    def transposed(self, by: Interval) -> "Note":
        spelling = None if self.spelling is None else without_doubles(self.spelling + by.fifths)
        return self._replace(pitch=self.pitch + by.semitones, spelling=spelling)


class Lyric(NamedTuple):
    """Words that have no notes. Joined as they are they give the text, line ends and all."""

    beat: float
    text: str


class Jump(NamedTuple):
    """D.C. or D.S. After it, repeats are not taken."""

    to_segno: bool = False
    until: str = ""  # "fine" or "coda"; "" obeys whichever it meets
    ending: int = 0  # as in "al 2nd ending"; 0 takes the last

    @staticmethod
    def parse(text: str) -> "Jump | None":
        """The jump that a text such as `D.S. al Coda` asks for, if it is one."""
        found = re.fullmatch(JUMP_PATTERN, " ".join(text.split()), re.IGNORECASE)
        if not found:
            return None
        to_segno = bool(found["segno"]) or found["letter"] in ("s", "S")
        return Jump(to_segno, (found["until"] or "").lower(), int(found["number"] or 0))

    def __str__(self) -> str:
        name = "D.S." if self.to_segno else "D.C."
        if self.ending:
            suffix = {1: "st", 2: "nd", 3: "rd"}.get(self.ending, "th")
            return f"{name} al {self.ending}{suffix} ending"
        return f"{name} al {self.until.title()}" if self.until else name


class Bar(NamedTuple):
    """In a `Song`, every bar has a chord or N.C. on beat 0, and notes that end within it."""

    chords: tuple[Change, ...] = ()
    meter: Meter = Meter()
    key: Key | None = None
    notes: tuple[Note, ...] = ()  # the melody
    accompaniment: tuple[Note, ...] = ()  # a score's other notes
    lyrics: tuple[Lyric, ...] = ()
    length: float | None = None  # beats, if not the metre's: a pickup, or half of a split bar
    tempo: float | None = None  # a new tempo from here, in beats a minute
    remark: str = ""  # for the reader, such as "stop time"
    # Where no metre is stated: chords that share the bar evenly, whatever it is played in.
    shares: tuple[Chord | None, ...] = ()

    # Signs at the start of the bar
    section: str = ""  # the name of the section that starts here
    repeat_start: bool = False
    ending: tuple[int, ...] = ()  # the passes of the ending that starts or goes on here
    segno: bool = False
    coda: bool = False  # the coda starts here

    # Signs at its end
    repeat_times: int = 0  # a closing repeat sign: how often its bars are played in all
    to_coda: bool = False
    fine: bool = False
    jump: Jump | None = None

    @property
    def beats(self) -> float:
        return self.meter.beats if self.length is None else self.length

    def chord_at(self, beat: float) -> Chord | None:
        return next((chord for at, chord in reversed(self.chords) if at <= beat + TINY), None)

    def changes(self, beats: int) -> list[Change]:
        """The bar's chords when it is played with that many beats."""
        if beats == self.meter.beats:
            return list(self.chords)
        if self.shares:
            return list(shared_evenly(self.shares, beats))
        stretched = [(at * beats / self.meter.beats, chord) for at, chord in self.chords]
        on_beats = [(float(math.ceil(at)), chord) for at, chord in stretched]
        fits = on_beats[-1][0] < beats and len(dict(on_beats)) == len(on_beats)
        return on_beats if fits else stretched

    def transposed(self, by: Interval) -> "Bar":
        return self._replace(
            chords=tuple((at, chord and chord.transposed(by)) for at, chord in self.chords),
            key=self.key and self.key.transposed(by),
            notes=tuple(note.transposed(by) for note in self.notes),
            accompaniment=tuple(note.transposed(by) for note in self.accompaniment),
            shares=tuple(chord and chord.transposed(by) for chord in self.shares),
        )


def shared_evenly(chords: tuple[Chord | None, ...], beats: float) -> tuple[Change, ...]:
    """Chords that share a bar, on whole beats if they fit: the earlier ones take the spare beats.

    A chord that is the same as the one before it only makes that one longer.
    """
    starts = [index * beats / len(chords) for index in range(len(chords))]
    if len(chords) <= beats and beats % 1 == 0:
        starts = [float(math.ceil(start)) for start in starts]
    return tuple(
        (start, chord)
        for index, (start, chord) in enumerate(zip(starts, chords, strict=True))
        if index == 0 or chord != chords[index - 1]
    )
