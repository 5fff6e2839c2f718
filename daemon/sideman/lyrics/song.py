"""Has the writer fill a sheet: one line of it, or a whole song."""

from collections.abc import Iterable, Iterator

from sideman.lyrics import text
from sideman.lyrics.brief import Opening, request_for
from sideman.lyrics.fit import fitted
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.request import LineRequest
from sideman.lyrics.sheet import LyricSheet
from sideman.lyrics.tune import Tune, played_tune
from sideman.lyrics.words import WORD, Words
from sideman.lyrics.writer import Writer
from sideman.protocol.events import BeatEvent, ChordEvent, Event, KeyEvent, LyricEvent, PhraseEvent
from sideman.protocol.settings import Settings

_RECENT = 256  # beats or chords, which is more than a phrase lasts


def offers_for(request: LineRequest, tune: Tune, writer: Writer) -> tuple[list[Words], str]:
    """Lines on the tune's notes, best first, and the opening words for which there was no room.

    Words that the user gave keep their accents and apostrophes.
    """
    lexicon = writer.lexicon
    given = " ".join([request.title, request.start, *(word for _, word in request.locked)])
    spellings = {"".join(text.words(word)): word for word in WORD.findall(given)}

    def spelt(word: str) -> str:
        own = spellings.get(word.lower(), word)
        return word if own.isascii() else own[0].upper() + own[1:] if word[0].isupper() else own

    lines, unsung = writer.write(request._replace(locked=_with_room(request, lexicon)))
    texts = (WORD.sub(lambda word: spelt(word[0]), line["text"]) for line in lines)
    unsung = WORD.sub(lambda word: spelt(word[0]), unsung)
    return [fitted(each, tune, lexicon) for each in texts], unsung


def _with_room(request: LineRequest, lexicon: Lexicon) -> list[tuple[int, str]]:
    """The locked words, moved apart where a crowded line had them share notes."""
    sizes = [len(lexicon.stresses("".join(text.words(word)))) for _, word in request.locked]
    placed, free = [], 0
    for index, (note, word) in enumerate(request.locked):
        note = max(min(note, len(request.notes) - sum(sizes[index:])), free)
        placed.append((note, word))
        free = note + sizes[index]
    return placed


def played_sheet(events: Iterable[Event], settings: Settings) -> LyricSheet:
    """A sheet with no words yet, for each `phrase` among the engine's events."""
    sheet, minor, beats, chords = LyricSheet(), None, list[BeatEvent](), list[ChordEvent]()
    for event in events:
        if isinstance(event, KeyEvent):
            minor = event.mode == "minor"
        elif isinstance(event, BeatEvent):
            beats.append(event)
        elif isinstance(event, ChordEvent):
            chords.append(event)
        elif isinstance(event, PhraseEvent):
            tune = played_tune(event, minor, beats[-_RECENT:], chords[-_RECENT:])
            sheet.add(tune, settings.rhyme, may_return=settings.chorus, may_forget=False)
    return sheet


def write_sheet(
    sheet: LyricSheet, settings: Settings, writer: Writer, verses: int = 1
) -> Iterator[LyricEvent]:
    """Write every line of so many verses that is not accepted, and yield each one's event."""
    if settings.title and sheet.entries:
        sheet.place_title(settings.title)
    while sheet.entries and sheet.verses < verses:
        sheet.add_verse()
    opening = Opening()
    for number in [entry.number for entry in sheet.in_order()]:
        if not (entry := sheet[number]).accepted:
            start = opening.words_for(entry, settings)
            request = request_for(sheet, entry, settings, start=start)
            offers, opening.unsung = offers_for(request, entry.tune, writer)
            entry = sheet.fill(number, offers, request.rhyme_with, start)
        yield sheet.event(entry, settings.rhyme, entry.tune.phrase.time)


def lyrics_for(events: Iterable[Event], settings: Settings, writer: Writer) -> Iterator[LyricEvent]:
    """A `lyric` event for each `phrase` among the engine's events."""
    return write_sheet(played_sheet(events, settings), settings, writer)
