"""A song's words as a sheet to work on, and a sheet's words put under a song's notes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from sideman.errors import SidemanError
from sideman.formats.readers.words import plain
from sideman.lyrics.sheet import MOST_PHRASES, Entry, LyricSheet
from sideman.lyrics.tune import Tune, written_tune
from sideman.lyrics.words import from_notes
from sideman.music.song import Song
from sideman.music.sung_lines import LINES, lines_fact, sung_lines, sung_notes, with_words
from sideman.protocol.settings import Settings

# The settings that a lyric keeps, and their names in `Song.about`
FACTS = {"theme": "Theme", "title": "Chorus title", "rhyme": "Rhyme"}
_MOST_NOTES = 25 * MOST_PHRASES
_CREDITS = ("Words", "Lyrics", "Lyricist")


def has_melody(song: Song | None) -> bool:
    return song is not None and any(bar.notes for bar in song.written)


def sheet_of(song: Song, settings: Settings, earlier: int = 0) -> LyricSheet:
    """A sheet for the song's written melody. The words that it has are accepted lines."""
    if len(sung_notes(song)) > _MOST_NOTES:
        raise SidemanError(f"{song.title} is over the limit for a lyric: {_MOST_NOTES:,} notes")
    lines, entries = sung_lines(song), list[Entry]()
    chorus: dict[object, int] = {}  # each different line's number, by its tune and words
    for index, line in enumerate(lines):
        opens = index > 0 and line.section != lines[index - 1].section
        tune, number = written_tune(line, song, opens_section=opens), earlier + index + 1
        verses = max(len(each.note.words) for each in line.notes)
        words = [from_notes(line.syllables(verse)) for verse in range(max(verses, 1))]
        is_chorus = line.is_chorus and not any(words[1:])
        key = *tune.intervals, words[0] and words[0].text
        repeats = chorus.setdefault(key, number) if is_chorus else number
        entries += [
            Entry(
                number + verse * len(lines),
                number,
                tune,
                verse + 1,
                lines=(each,) if each else (),
                accepted=each is not None,
                chorus=is_chorus,
                repeats=repeats if repeats != number else None,
            )
            for verse, each in enumerate(words)
            if each or verse == 0
        ]
    if any(entry.lines or entry.chorus for entry in entries):
        return LyricSheet(earlier, entries)
    sheet = LyricSheet(earlier)  # with no words or sections, the tune says where the chorus is
    for entry in entries:
        sheet.add(entry.tune, settings.rhyme, may_return=settings.chorus, may_forget=False)
    return sheet


def facts_of(song: Song) -> dict[str, str]:
    """The lyric's settings that the song was saved with."""
    about = dict(song.about)
    return {name: about[fact] for name, fact in FACTS.items() if fact in about}


def _written_place(tune: Tune, note: int) -> int:
    assert tune.first_note is not None
    return tune.first_note + note


def with_sheet(
    song: Song,
    sheet: LyricSheet,
    settings: dict[str, str],
    place: Callable[[Tune, int], int] = _written_place,
) -> Song:
    """The song with the sheet's words in place of its own, and with the lyric's `settings`.

    `place` gives the index among the song's `sung_notes` of a tune's note.
    """
    words: dict[int, list[str]] = defaultdict(lambda: [""] * sheet.verses)
    for entry in sheet.in_order():
        line = sheet.standing(entry)
        for note, piece in line.by_note().items() if line else ():
            verses = words[place(entry.tune, note)]
            before = verses[entry.verse - 1]  # notes that were played close together may be one
            joint = before[:-1] if before.endswith("-") else f"{before} ".lstrip()
            verses[entry.verse - 1] = joint + piece
    phrases = sheet.verse(1)
    starts = [0, *(place(entry.tune, 0) for entry in phrases[1:]), len(sung_notes(song))]
    sizes = [end - start for start, end in pairwise(starts)]
    lines = [(size, entry.chorus) for size, entry in zip(sizes, phrases, strict=True) if size > 0]

    facts = {FACTS[name]: plain(value) for name, value in settings.items() if value}
    facts[LINES] = lines_fact(lines)
    stale = {*FACTS.values(), LINES}
    old = (from_notes(line.syllables(0)) for line in sung_lines(song))
    sung = {line.text for line in map(sheet.standing, sheet.in_order()) if line}
    if (texts := {line.text for line in old if line}) and not texts & sung:
        stale |= {*_CREDITS}  # none of that writer's lines is left
    about = (*(each for each in song.about if each[0] not in stale), *facts.items())
    placed = {index: _trimmed(verses) for index, verses in words.items()}
    return replace(with_words(song, placed), about=about)


def _trimmed(verses: list[str]) -> tuple[str, ...]:
    last = max(index for index, each in enumerate(verses) if each)
    return tuple(verses[: last + 1])
