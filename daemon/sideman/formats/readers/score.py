"""Written music in several parts, and the song that it makes."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sideman.music.bar import TINY, Bar, Jump, Note
from sideman.music.key_finding import find_key
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.song import Song

MOST_PARTS = 200
MOST_VERSES = 30
SLOWEST, FASTEST = 10.0, 600.0  # beats a minute; a tempo outside these is ignored


class Score(NamedTuple):
    """`bars` hold the chords and signs. Each part has its notes for each of them, in beats."""

    bars: list[Bar]
    parts: list[list[list[Note]]]  # [part][bar], the tune first
    fields: dict[str, Any]  # of the `Song`

    def song(self) -> Song:
        """The first part's top line is the melody, and all else is its accompaniment."""
        bars = []
        for index, bar in enumerate(self.bars):
            tune, *others = [part[index] for part in self.parts] or [[]]
            melody, under = top_notes(tune)
            under += (note for notes in others for note in notes)
            bars.append(bar._replace(notes=tuple(melody), accompaniment=tuple(under)))
        fields = dict(self.fields)
        if bars[-1].jump == Jump() and not any(bar.fine or bar.to_coda for bar in bars):
            bars[-1] = bars[-1]._replace(jump=None)  # it only says to go round again
        opening = next((index for index, bar in enumerate(bars[:2]) if bar.tempo), None)
        if opening is not None:
            fields["tempo"], bars[opening] = bars[opening].tempo, bars[opening]._replace(tempo=None)
        return Song.from_bars(_with_modes(bars), **fields)


def top_notes(notes: Iterable[Note]) -> tuple[list[Note], list[Note]]:
    """The highest of the notes that start together, with their words; and the rest."""
    top: list[Note] = []
    under: list[Note] = []
    for note in sorted(notes, key=lambda note: (note.beat, -note.pitch)):
        if not top or note.beat > top[-1].beat + TINY:
            top.append(note)
            continue
        if note.words and not top[-1].words:
            top[-1], note = top[-1]._replace(words=note.words), note._replace(words=())
        under.append(note)
    return top, under


def notes_in_bars(
    notes: Iterable[Note], lines: Sequence[float], bars: list[Bar]
) -> list[list[Note]]:
    """Each bar's notes in its beats. The notes and the bar lines are timed in quarter notes."""
    placed: list[list[Note]] = [[] for _ in bars]
    for start, length, *rest in notes:
        index = max(bisect(lines, start + TINY) - 1, 0)
        if index < len(bars) and length > TINY:
            beat = bars[index].meter.beat_quarters
            timing = max(round((start - lines[index]) / beat, 6), 0.0), round(length / beat, 6)
            placed[index].append(Note._make((*timing, *rest)))
    return placed


def bar_between(line: float, following: float, meter: Meter) -> Bar:
    """An empty bar between two bar lines, which are timed in quarter notes."""
    whole = abs(following - line - meter.bar_quarters) < 0.01
    length = round((following - line) / meter.beat_quarters, 6)
    return Bar(meter=meter, length=None if whole else length)


def beats_a_minute(quarters_a_minute: float | None, meter: Meter) -> float | None:
    """The tempo in the metre's beats, if it is one that could be played."""
    tempo = (quarters_a_minute or 0) / meter.beat_quarters
    return round(tempo, 2) if SLOWEST <= tempo <= FASTEST else None


def nearest_meter(quarters: float, denominator: int = 4) -> Meter:
    """The nearest metre that the band can count, over that denominator if it can be."""
    denominator = min(max(2 ** round(math.log2(denominator)), 2), 16)
    return Meter(min(max(round(quarters * denominator / 4), 1), 32), denominator)


def usual_meter(lengths: Iterable[float]) -> Meter:
    """The metre of music that states none, from its bars' lengths in quarter notes."""
    usual = Counter(round(length * 2) / 2 for length in lengths if 1 <= length <= 8).most_common(1)
    quarters = usual[0][0] if usual else 4
    return nearest_meter(quarters, 8 if quarters % 1 else 4)


def place_marks(bars: list[Bar], marks: list[list[tuple[float, str]]]) -> None:
    """Put each sign on its nearest bar line. Of two coda signs, the first is the way out.

    `marks` holds for each bar its signs' names, with their quarter notes from its start.
    """
    lines: dict[str, set[int]] = {"segno": set(), "coda": set(), "repeat_start": set()}
    for index, bar in enumerate(bars):
        for quarter, sign in marks[index]:
            late = quarter / bar.meter.beat_quarters > bar.beats / 2
            lines[sign].add(index + 1 if late else index)
    jump = next((index for index, bar in enumerate(bars) if bar.jump), None)
    has_exit = any(bar.to_coda for bar in bars)
    for line in sorted(lines["coda"]):
        before_coda = line < max(lines["coda"]) if jump is None else line <= jump
        if before_coda or line == len(bars):
            lines["coda"].remove(line)
            if line and not has_exit:
                bars[line - 1] = bars[line - 1]._replace(to_coda=True)
    for sign, starts in lines.items():
        changed: dict[str, Any] = {sign: True}
        for line in starts - {len(bars)}:
            bars[line] = bars[line]._replace(**changed)


def _with_modes(bars: list[Bar]) -> list[Bar]:
    """A major key becomes the minor or Dorian one of its signature, where the music is in that.

    Programs and people write `major`, or nothing, for any key signature.
    """
    starts = [index for index, bar in enumerate(bars) if bar.key]
    for start, end in pairwise([*starts, len(bars)]):
        key = bars[start].key
        if key and not key.minor:
            for sharps in (key.signature, key.signature - 1):  # the relative minor, and the Dorian
                minor = Key.from_signature(sharps, minor=True)
                if _ends_in(bars[start:end], minor) and find_key(bars[start:end]) == minor:
                    bars[start] = bars[start]._replace(key=minor)
    return bars


def _ends_in(bars: Sequence[Bar], key: Key) -> bool:
    """Whether the last chord, or else the last bar's lowest note, is on the tonic."""
    roots = [chord.root for bar in bars for _, chord in bar.chords if chord]
    if roots:
        return roots[-1] == key.tonic
    last = next((bar for bar in reversed(bars) if bar.notes or bar.accompaniment), None)
    if last is None:
        return False
    pitches = [note.pitch for note in last.accompaniment + last.notes[-1:]]
    return min(pitches) % 12 == key.tonic
