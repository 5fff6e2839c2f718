"""A lyric as a song: its words under a written melody, or under the phrases that were played."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from sideman.errors import SidemanError
from sideman.formats.readers.words import READING, plain
from sideman.formats.writers import write_song
from sideman.lyrics.sheet import LyricSheet
from sideman.lyrics.tune import Tune
from sideman.lyrics.view import sheet_text
from sideman.lyrics.written import with_sheet
from sideman.music import midi
from sideman.music.bar import Bar
from sideman.music.barring import followed_by
from sideman.music.meter import Meter
from sideman.music.song import Song
from sideman.music.sung_lines import sung_notes
from sideman.protocol.events import BeatEvent, Event, InputEvent
from sideman_clients.outputs import write_text
from sideman_clients.take_song import Transcript, transcript_of

_PAUSE = 3.0  # seconds between phrases, beyond which the player had stopped to think
_FEWEST, _USUAL_BPM = 4, 100.0  # beats or notes that show a tempo; and the tempo for fewer
_READING = "The melody is the phrases as played, rounded to the beat, with the pauses left out."


def lyric_song(
    sheet: LyricSheet, song: Song | None, settings: dict[str, str], title: str = ""
) -> Song:
    """The song with the sheet's words. `song` is the one that it was written for or saved as.

    With no `title` it has the chorus's, or else that song's, or else the first line.
    """
    tunes = [entry.tune for entry in sheet.verse(1)]
    if not tunes:
        raise SidemanError("there is no phrase to write words for")
    first_line = "".join(line.text for line in sheet.lines(sheet.verse(1)[0])[:1])
    titles = (title, settings.get("title"), song.title if song else "", first_line, "Untitled")
    title = next(filter(None, map(plain, titles)))
    if song and tunes[0].first_note is not None:
        return replace(with_sheet(song, sheet, settings), title=title)
    played, places = _played_song(tunes)
    sung = with_sheet(played, sheet, settings, lambda tune, at: places[tune.phrase.onsets[at]])
    return replace(_with_sections(sung, sheet, places), title=title)


def write_lyric(sheet: LyricSheet, song: Song, path: Path) -> None:
    """Write the words alone as `.txt`, or else their song in the format of the suffix."""
    if path.suffix.lower() == ".txt":
        write_text(path, sheet_text(sheet))
    else:
        write_song(song, path)


def _played_song(tunes: Sequence[Tune]) -> tuple[Song, dict[float, int]]:
    """The phrases one after another, and the index in that melody of each onset."""
    parts = [(stretch, _transcript(stretch)) for stretch in _stretches(tunes)]
    bars, places, count = list[Bar](), dict[float, int](), 0
    for stretch, (song, times) in parts:
        between = [(earlier + later) / 2 for earlier, later in pairwise(times)]
        onsets = (onset for tune in stretch for onset in tune.phrase.onsets)
        places |= {onset: count + bisect(between, onset) for onset in onsets}
        count += len(times)
        bars = followed_by(bars, [bar._replace(key=None) for bar in song.written])
    tempo = max(parts, key=lambda part: len(part[1].times))[1].song.tempo
    return Song.from_bars(bars, tempo=tempo, about=((READING, _READING),)), places


def _stretches(tunes: Sequence[Tune]) -> Iterator[Sequence[Tune]]:
    """The runs of phrases that were played without a pause."""
    gaps = (later.phrase.onsets[0] - earlier.phrase.end for earlier, later in pairwise(tunes))
    starts = [0, *(at for at, gap in enumerate(gaps, 1) if not -0.1 < gap < _PAUSE), len(tunes)]
    return (tunes[start:end] for start, end in pairwise(starts))


def _transcript(tunes: Sequence[Tune]) -> Transcript:
    """A run of phrases written down: on the band's beat, unless that would lose some notes."""
    heard: list[Event] = [*{chord.time: chord for tune in tunes for chord in tune.chords}.values()]
    for phrase in (tune.phrase for tune in tunes):
        ends = [*phrase.onsets[1:], max(phrase.end, phrase.onsets[-1] + 0.1)]
        for on, off, pitch in zip(phrase.onsets, ends, phrase.pitches, strict=True):
            heard.append(InputEvent(on, [midi.NOTE_ON, pitch, 80]))
            heard.append(InputEvent(off - 0.001, [midi.NOTE_OFF, pitch, 0]))

    def written(beats: Sequence[BeatEvent]) -> Transcript:
        later = _beats_until(beats[-1], tunes[-1].phrase.end) if beats else ()
        events = sorted([*beats, *later, *heard], key=lambda event: event.time)
        return transcript_of(events, "", is_tune=True)

    sung = sum(len(tune.notes) for tune in tunes)
    beats = sorted({beat for tune in tunes for beat in tune.beats}, key=lambda beat: beat.time)
    found = [written(beats)] if len(beats) >= _FEWEST else []
    if not found or len(found[0].times) < sung:
        steady = [BeatEvent(tunes[0].phrase.onsets[0], 1, 1, _USUAL_BPM)]
        found.append(written([] if sung >= _FEWEST else steady))  # with none, it finds its own
    return max(found, key=lambda each: min(len(each.times), sung))


def _beats_until(beat: BeatEvent, end: float) -> Iterator[BeatEvent]:
    """The beats after one, in its tempo, since the band may have stopped before the player."""
    in_bar = Meter.parse(beat.meter or "4/4").beats
    while (time := beat.time + 60 / beat.bpm) <= end:
        bar, count = divmod(beat.count, in_bar)
        yield (beat := BeatEvent(time, beat.bar + bar, count + 1, beat.bpm, beat.meter))


def _with_sections(song: Song, sheet: LyricSheet, places: dict[float, int]) -> Song:
    """The song with a label where each verse and chorus starts, if it has both."""
    phrases, notes, bars = sheet.verse(1), sung_notes(song), list(song.written)
    if len({entry.chorus for entry in phrases}) == 1:
        return song
    for is_chorus, run in groupby(phrases, lambda entry: entry.chorus):
        first = notes[places[next(run).tune.phrase.onsets[0]]]
        is_upbeat = bars[first.bar].length or 2 * first.note.beat >= bars[first.bar].beats
        at = min(first.bar + 1, len(bars) - 1) if is_upbeat else first.bar
        bars[at] = bars[at]._replace(section="Chorus" if is_chorus else "Verse")
    return replace(song, written=tuple(bars))
