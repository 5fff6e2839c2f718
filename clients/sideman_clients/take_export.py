"""A recorded take as a song, or as a file of any kind."""

from pathlib import Path

from msgspec.structs import replace

from sideman.errors import SidemanError
from sideman.formats.files import check_output
from sideman.formats.readers.words import plain
from sideman.formats.writers import format_of, write_song
from sideman.library.takes import read_events
from sideman.music.song import Song
from sideman.protocol.events import BeatEvent, Event, LyricEvent, PhraseEvent, is_note
from sideman_clients import outputs, render
from sideman_clients.take_chart import chord_sheet
from sideman_clients.take_midi import recording_of
from sideman_clients.take_song import song_of


def _events_of(take: Path) -> list[Event]:
    """The take's events, on a time axis that starts with the first note or beat."""
    events = list(read_events(take))
    start = next((e.time for e in events if isinstance(e, BeatEvent) or is_note(e)), None)
    if start is None:
        raise SidemanError(f"the take {take.stem} is empty")
    moved: list[Event] = []
    for event in events:
        event = replace(event, time=max(event.time - start, 0))
        if isinstance(event, PhraseEvent):
            event = replace(event, end=event.end - start)
        if not isinstance(event, PhraseEvent | LyricEvent):
            moved.append(event)
        elif event.onsets[0] >= start:
            moved.append(replace(event, onsets=[onset - start for onset in event.onsets]))
    return moved


def song_of_take(take: Path, title: str = "") -> Song:
    """The take's tune, chords and words. With no title it has the take's name."""
    return song_of(_events_of(take), plain(title) or take.stem)


def export_take(take: Path, path: Path, sound_font: Path | None = None) -> None:
    """Write the whole take as MIDI, sound or a `.txt` chord sheet, or else its song."""
    suffix = path.suffix.lower()
    check_output(path, inputs=[take])
    if suffix == ".txt":
        outputs.write_text(path, chord_sheet(_events_of(take), take.stem))
    elif suffix in (*outputs.MIDI, *outputs.SOUND):
        events = _events_of(take)
        render.check_sound(path, events[-1].time, sound_font)
        render.write(path, recording_of(events), sound_font)
    else:
        format_of(path)  # a wrong suffix is refused before the take is analysed
        write_song(song_of_take(take), path)
