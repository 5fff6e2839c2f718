"""`sideman lyrics`: words for the melody of a MIDI file, or of any song."""

import sys
from argparse import Namespace
from pathlib import Path

from sideman.engine import offline
from sideman.errors import SidemanError
from sideman.formats.songs import read_song
from sideman.formats.take import read_take
from sideman.formats.writers import EXPORT_SUFFIXES
from sideman.lyrics.sheet import LyricSheet
from sideman.lyrics.song import played_sheet, write_sheet
from sideman.lyrics.view import sheet_text
from sideman.lyrics.writer import Writer
from sideman.lyrics.written import FACTS, has_melody, sheet_of
from sideman.music.song import Song
from sideman.protocol.events import LyricEvent, to_json
from sideman.protocol.settings import Settings
from sideman_clients import lyric_model, outputs, render
from sideman_clients.arguments import settings_from
from sideman_clients.loading import daemon_options_of, library_of, models_of
from sideman_clients.lyric_song import lyric_song, write_lyric

_SUFFIXES = dict.fromkeys((".txt", ".jsonl", *outputs.MIDI, *EXPORT_SUFFIXES))


def _written_song(arguments: Namespace) -> Song | None:
    """The song that the input names. None for a MIDI file, which is heard as a performance."""
    path: Path = arguments.file
    if path.suffix.lower() in (*outputs.MIDI, ".rmi"):
        return None
    if path.exists() and not (path.is_file() and _is_written(path)):
        return None
    song = read_song(path) if path.exists() else library_of(arguments).song(str(path))
    if not has_melody(song):
        raise SidemanError(f"{song.title} has no melody to write words for")
    return song


def _is_written(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) not in (b"MThd", b"RIFF")


def _write_and_print(
    sheet: LyricSheet, settings: Settings, writer: Writer, arguments: Namespace
) -> list[LyricEvent]:
    """Write the sheet, and print each line as it comes, as an event or as text."""
    lyrics, shown = [], 0
    for lyric in write_sheet(sheet, settings, writer, arguments.verses):
        lyrics.append(lyric)
        if arguments.json:
            print(to_json(lyric).decode(), flush=True)
        else:
            text = sheet_text(sheet, until=lyric.number)
            print(text[shown:], end="", flush=True)
            shown = len(text)
    if not arguments.json:
        print(sheet_text(sheet)[shown:], end="")
    return lyrics


def main(arguments: Namespace) -> None:
    """Print each line as it is written, and then write any output file."""
    settings = settings_from(arguments, clock="file")
    models, target = models_of(daemon_options_of(arguments)), arguments.output
    if target:
        outputs.checked(target, *_SUFFIXES, inputs=[arguments.file])
    suffix = target.suffix.lower() if target else ""
    song = _written_song(arguments)
    take = None if song else read_take(arguments.file, arguments.track)
    if arguments.writer == "on":
        lyric_model.fetch(daemon_options_of(arguments).models)
    writer = Writer(models, arguments.writer)
    if take:
        if take.source:
            print(f"{arguments.file}: the melody is {take.source}", file=sys.stderr)
        with_band = suffix in outputs.MIDI
        events = offline.events_for(
            take, settings if with_band else settings.without_band(), models
        )
        sheet = played_sheet(events, settings)
    elif song:
        sheet = sheet_of(song, settings)
        sheet = sheet if arguments.keep_words else sheet.without_words()

    lyrics = _write_and_print(sheet, settings, writer, arguments)

    if suffix == ".jsonl":
        outputs.write_text(target, "".join(f"{to_json(each).decode()}\n" for each in lyrics))
    elif suffix == ".txt":
        outputs.write_text(target, sheet_text(sheet))
    elif take and suffix in outputs.MIDI and sheet.verses == 1:
        render.write(target, offline.recording_of(take, [*events, *lyrics], settings))
    elif target:
        facts = {name: getattr(settings, name) for name in FACTS}
        untitled = "" if song or settings.title else arguments.file.stem
        write_lyric(sheet, lyric_song(sheet, song, facts, untitled), target)
