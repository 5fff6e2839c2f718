"""A song's bars as they are played, for formats that cannot hold its signs."""

import math

from sideman.music.bar import TINY, Bar, Note
from sideman.music.song import Song
from sideman.music.sung_lines import each_time_through, sung_lines, sung_notes, with_words

NEW_LINE = "\n"


def played_bars(song: Song) -> list[Bar]:
    """One chorus, after its pickup if it has one, with no signs but the sections' names.

    Each note has one verse: the one that is sung on that pass.
    """
    return _played(each_time_through(song)[0])


def _played(song: Song) -> list[Bar]:
    starts = {section.start: section.name for section in song.sections}
    bars = [
        _plain(bar, place.pass_number)._replace(section=starts.get(number, ""))
        for number, (bar, place) in enumerate(zip(song.bars, song.chorus.places, strict=True))
    ]
    return [_shortened(_plain(song.pickup, 1)), *bars] if song.pickup else bars


def sung_bars(song: Song) -> list[list[Bar]]:
    """`played_bars` for each time through, until the verses run out.

    The first syllable of each line has `NEW_LINE` before it.
    """
    lines, times = sung_lines(song), list[list[Bar]]()
    for verse in each_time_through(song):
        notes = sung_notes(verse)
        words = {index: list(each.note.words) for index, each in enumerate(notes)}
        for line in lines:
            own = [words[index] for index in range(line.first, line.first + len(line.notes))]
            for at in range(max(map(len, own))):
                for first in [each for each in own if any(each[at : at + 1])][:1]:
                    first[at] = NEW_LINE + first[at]
        times.append(_played(with_words(verse, {at: (*each,) for at, each in words.items()})))
    return times


def coda_bars(song: Song) -> list[Bar]:
    """The bars that only the last chorus reaches."""
    played = {place.written for place in song.chorus.places}
    pairs = zip(song.last_chorus.bars, song.last_chorus.places, strict=True)
    return [_plain(bar, 1) for bar, place in pairs if place.written not in played]


def written_out(song: Song) -> list[Bar]:
    """`played_bars` with every verse, and with the signs that end the last chorus."""
    bars, coda = played_bars(song), coda_bars(song)
    first = len(bars) - len(song.bars)
    for at, (bar, place) in enumerate(zip(song.bars, song.chorus.places, strict=True), first):
        if place.pass_number == 1:
            bars[at] = bars[at]._replace(notes=bar.notes)
    last = first + len(song.last_chorus.bars) - len(coda) - 1
    if last < len(bars) - 1:
        bars[last] = bars[last]._replace(to_coda=bool(coda), fine=not coda)
    return bars + [bar._replace(coda=at == 0) for at, bar in enumerate(coda)]


def _plain(bar: Bar, verse: int) -> Bar:
    def sung(note: Note) -> Note:
        words = note.words[verse - 1 : verse] or note.words[:1]
        return note._replace(words=words if any(words) else ())

    return Bar(
        bar.chords,
        bar.meter,
        bar.key,
        tuple(map(sung, bar.notes)),
        bar.accompaniment,
        bar.lyrics,
        tempo=bar.tempo,
        remark=bar.remark,
    )


def _shortened(pickup: Bar) -> Bar:
    """The pickup, from the beat on which it starts. It stays shorter than a bar."""
    starts = [note.beat for note in pickup.notes + pickup.accompaniment]
    starts += [at for at, chord in pickup.chords if chord]
    start = min(starts, default=pickup.beats - 1)
    start = math.floor(start + TINY) or start or pickup.beats / 2

    def moved(notes: tuple[Note, ...]) -> tuple[Note, ...]:
        return tuple(note._replace(beat=note.beat - start) for note in notes)

    later = [(at - start, chord) for at, chord in pickup.chords if at > start + TINY]
    return pickup._replace(
        chords=((0.0, pickup.chord_at(start)), *later),
        notes=moved(pickup.notes),
        accompaniment=moved(pickup.accompaniment),
        lyrics=tuple(each._replace(beat=max(each.beat - start, 0)) for each in pickup.lyrics),
        length=pickup.beats - start,
    )
