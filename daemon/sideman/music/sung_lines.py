"""A song's written melody as the lines of a lyric, and its words for each time through."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from sideman.music.bar import Note
from sideman.music.song import Song

# In `Song.about`: the notes in each line, with a chorus's in brackets, as in `7 7 (8) (6)`
LINES = "Lyric lines"
_USUAL, _LONGEST = 8, 15  # syllables in a line
_CHORUS = re.compile("(?i)chorus|refrain|hook")


class SungNote(NamedTuple):
    """A note of the melody on which a syllable could start."""

    bar: int  # in `Song.written`
    position: int  # among that bar's notes
    start: float  # beats from the start of the first written bar
    length: float  # beats, with its ties
    note: Note


class SungLine(NamedTuple):
    """The notes for one line of words."""

    first: int  # the index of its first note among `sung_notes`
    notes: Sequence[SungNote]
    section: str
    is_chorus: bool

    def syllables(self, verse: int) -> list[str]:
        """Each note's syllable in a verse, counted from 0, or "" where it has none."""
        return ["".join(each.note.words[verse : verse + 1]) for each in self.notes]


def sung_notes(song: Song) -> list[SungNote]:
    """The melody as written: one note for each onset, and none that is only tied to."""
    found: list[SungNote] = []
    bar_lines = accumulate((bar.beats for bar in song.written), initial=0.0)
    for number, (bar, line) in enumerate(zip(song.written, bar_lines, strict=False)):
        for _, together in groupby(enumerate(bar.notes), lambda each: each[1].beat):
            position, note = max(together, key=lambda each: (any(each[1].words), each[1].pitch))
            before, has_words = found[-1] if found else None, any(note.words)
            if before and before.note.tied and before.note.pitch == note.pitch and not has_words:
                held = before.note._replace(tied=note.tied)
                found[-1] = before._replace(length=before.length + note.length, note=held)
            else:
                found.append(SungNote(number, position, line + note.beat, note.length, note))
    return found


def sung_lines(song: Song) -> list[SungLine]:
    """The lines that the song states, or else those that its words and long notes suggest."""
    notes = sung_notes(song)
    labels = (bar.section for bar in song.written)
    sections = list(accumulate(labels, lambda old, new: new or old, initial=""))[1:]
    stated = re.findall(r"(\(?)([1-9]\d{0,3})", dict(song.about).get(LINES, ""))
    starts = [0, *accumulate(int(size) for _, size in stated)]
    if starts[-1] != len(notes):  # the melody has been edited since
        stated, starts = [], _line_starts(notes, song)
    lines = []
    for number, (first, end) in enumerate(pairwise(starts)):
        section = sections[notes[(first + end) // 2].bar]
        is_chorus = stated[number][0] if stated else _CHORUS.match(section)
        lines.append(SungLine(first, notes[first:end], section, bool(is_chorus)))
    return lines


def _line_starts(notes: Sequence[SungNote], song: Song) -> list[int]:
    """The index of each line's first note, and then the number of notes."""
    has_words = 2 * sum(any(each.note.words) for each in notes) > len(notes)
    starts = [at for at, each in enumerate(notes) if not has_words or any(each.note.words)]
    if not starts:
        return [0]
    syllables = [notes[at] for at in starts]
    gaps = sorted(later.start - earlier.start for earlier, later in pairwise(syllables))
    usual_gap = gaps[len(gaps) // 2] if gaps else 1.0
    merits = [0.0, *(_break_merit(*pair, usual_gap, song) for pair in pairwise(syllables)), 0.0]

    def line_merit(first: int, end: int) -> float:
        merit = merits[end] - 1.5 * math.log2((end - first) / _USUAL) ** 2
        if end < len(syllables):  # lines tend to start at one place in the bar, two bars apart
            opening, following = syllables[first], syllables[end]
            beats = song.written[following.bar].meter.beats
            off_by = abs(((following.start - opening.start) / beats + 1) % 2 - 1) * beats
            merit += 0.8 if off_by < 0.51 else 0.4 if off_by <= 1 else 0
        return merit

    best = [(0.0, 0)]  # for lines that end before each syllable: their merit, and the last's start
    for end in range(1, len(syllables) + 1):
        firsts = range(max(end - _LONGEST, 0), end)
        best.append(max((best[first][0] + line_merit(first, end), first) for first in firsts))
    cuts = [len(syllables)]
    while first := best[cuts[-1]][1]:
        cuts.append(first)
    return [0, *(starts[cut] for cut in reversed(cuts[1:])), len(notes)]


def _break_merit(last: SungNote, following: SungNote, usual_gap: float, song: Song) -> float:
    """How well a line ends between two syllables. Above 0 is worth a break."""
    gap = following.start - last.start
    merit = min(math.log2(max(gap, 0.01) / usual_gap), 2.5) - 1.6
    if following.bar != last.bar and song.written[following.bar].section:
        merit += 1.5
    before, after = (next(filter(None, each.note.words), "") for each in (last, following))
    if before.endswith("-"):
        return merit - 20
    if is_punctuated := bool(before) and not before[-1].isalnum():
        merit += 0.7
    if after.lstrip("'\"(\u201c\u2018")[:1].isupper():
        merit += 2.5 if is_punctuated and not re.match(r"I\b", after) else 1.5
    elif after:
        merit -= 1
    return merit


def with_words(song: Song, words: Mapping[int, tuple[str, ...]]) -> Song:
    """The song with these words, by index among `sung_notes`, in place of all of its own."""
    placed = {
        (each.bar, each.position): words.get(index, ())
        for index, each in enumerate(sung_notes(song))
    }
    bars = (
        bar._replace(
            notes=tuple(
                note._replace(words=placed.get((number, position), ()))
                for position, note in enumerate(bar.notes)
            )
        )
        for number, bar in enumerate(song.written)
    )
    return replace(song, written=tuple(bars))


def lines_fact(lines: Iterable[tuple[int, bool]]) -> str:
    """The value of `LINES`, from each line's number of notes and whether it is in a chorus."""
    return " ".join(f"({size})" if is_chorus else str(size) for size, is_chorus in lines)


def each_time_through(song: Song) -> list[Song]:
    """The song for each time that it is sung, until its verses run out.

    In each, a note has a syllable or "" for each pass of its bar. A line that has no words for
    a pass, such as a chorus, has its first verse again.
    """
    if all(len(note.words) <= 1 for bar in song.written for note in bar.notes):
        return [song]
    song = _as_first_verse(song)
    lines, visits = sung_lines(song), Counter(song.last_order)
    passes = [max(1, *(visits[each.bar] for each in line.notes)) for line in lines]
    verses = [max(len(each.note.words) for each in line.notes) for line in lines]
    times = max(math.ceil(count / each) for count, each in zip(verses, passes, strict=True))
    songs = []
    for time in range(times):
        words: dict[int, tuple[str, ...]] = {}
        for line, count in zip(lines, passes, strict=True):
            sung = (line.syllables(time * count + each) for each in range(count))
            whole = [each if any(each) else _first_words(line) for each in sung]
            words.update(enumerate(zip(*whole, strict=True), line.first))
        songs.append(with_words(song, words))
    return songs


def _first_words(line: SungLine) -> list[str]:
    """A line's syllables in the first verse that has any."""
    verses = range(max(len(each.note.words) for each in line.notes))
    return next(filter(any, map(line.syllables, verses)), line.syllables(0))


def _as_first_verse(song: Song) -> Song:
    """The song with the words of each later ending moved up, if they leave the first verse empty.

    A second ending is played once, but its words are often written on the second verse's line.
    """
    bars = list(song.written)
    for number, bar in enumerate(bars):
        skipped = min(bar.ending, default=1) - 1
        if skipped and not any(any(note.words[:skipped]) for note in bar.notes):
            notes = (note._replace(words=note.words[skipped:]) for note in bar.notes)
            bars[number] = bar._replace(notes=tuple(notes))
    return replace(song, written=tuple(bars))
