"""Turning `lyric` events into the MIDI lyrics that karaoke players and notation programs read."""

from collections.abc import Iterable

from sideman.formats.write_midi import Mark
from sideman.lyrics.words import pieces_of
from sideman.protocol.events import Event, LyricEvent


def chosen_lyrics(events: Iterable[Event]) -> list[LyricEvent]:
    """The latest `lyric` event of each phrase that was played, in the first verse."""
    lyrics = (each for each in events if isinstance(each, LyricEvent))
    return list({e.number: e for e in lyrics if e.played and e.verse == 1}.values())


def lyric_marks(events: Iterable[Event]) -> list[Mark]:
    """A mark for each syllable. By custom a space ends a word, and a carriage return a line."""
    marks = []
    for lyric in chosen_lyrics(events):
        line = lyric.lines[0]
        for piece, syllable in zip(pieces_of(line), line["syllables"], strict=True):
            marks.append(Mark(lyric.onsets[syllable["note"]], "lyrics", piece))
        marks.append(marks[-1]._replace(text="\r"))
    return marks
