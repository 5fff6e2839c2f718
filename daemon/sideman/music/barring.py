"""Cuts chords and notes on one time axis into bars."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import accumulate

from sideman.music.bar import TINY, Bar, Change, Note
from sideman.music.meter import Meter


def bars_of(
    meters: Sequence[Meter], changes: Iterable[Change], notes: Iterable[Note] = ()
) -> list[Bar]:
    """A bar for each metre, for `Song.from_bars`. Time is in beats from the first bar line."""
    lines = [0, *accumulate(meter.beats for meter in meters)]
    chords: list[list[Change]] = [[] for _ in lines]  # the last is for what lies past the end
    melody: list[list[Note]] = [[] for _ in lines]

    def place(beat: float) -> tuple[int, float]:
        index = max(bisect(lines, beat + TINY) - 1, 0)
        return index, max(beat - lines[index], 0.0)

    for start, chord in changes:
        index, beat = place(start)
        earlier = [change for change in chords[index] if change[0] < beat - TINY]
        chords[index] = (
            earlier if earlier and earlier[-1][1] == chord else [*earlier, (beat, chord)]
        )
    for note in notes:
        index, beat = place(note.beat)
        melody[index].append(note._replace(beat=beat))
    return [
        Bar(tuple(chords[index]), meter, notes=tuple(melody[index]))
        for index, meter in enumerate(meters)
    ]


def followed_by(bars: list[Bar], more: list[Bar]) -> list[Bar]:
    """The bars and then more. A pickup goes in the last bar if that has room, or has its own."""
    if not bars or more[0].length is None:
        return bars + more
    pickup, last = more[0], bars[-1]
    start = pickup.meter.beats - pickup.beats
    upbeat = tuple(note._replace(beat=note.beat + start) for note in pickup.notes)
    if last.meter != pickup.meter or last.length or any(n.beat >= start for n in last.notes):
        return [*bars, pickup._replace(chords=(), notes=upbeat, length=None), *more[1:]]
    held = (note._replace(length=min(note.length, start - note.beat)) for note in last.notes)
    return [*bars[:-1], last._replace(notes=(*held, *upbeat)), *more[1:]]
