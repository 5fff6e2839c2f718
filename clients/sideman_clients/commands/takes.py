"""`sideman takes`: list, keep and export recorded takes, and make songs of them."""

from argparse import Namespace
from pathlib import Path

from sideman.errors import SidemanError
from sideman.formats.files import unused_paths
from sideman.formats.readers.words import plain
from sideman.library.new_songs import NewSong
from sideman.library.takes import TakeStore, read_events
from sideman.service.config import load_config
from sideman_clients import outputs, render, take_export
from sideman_clients.commands.songs import add_songs
from sideman_clients.loading import daemon_options_of, library_of
from sideman_clients.take_song import song_of


def _export(source: Path, targets: list[Path]) -> None:
    for target in targets:
        outputs.checked(target, *outputs.MIDI, ".txt", inputs=[source])
    events = take_export.from_zero(read_events(source))
    if not events:
        raise SidemanError(f"{source} is empty")
    for target in targets:
        if target.suffix.lower() == ".txt":
            outputs.write_text(target, take_export.chord_sheet(events, source.stem))
        else:
            render.write(target, take_export.recording_of(events))
        print(f"wrote {target}")


def main(arguments: Namespace) -> int:
    """Carry out the action."""
    store = TakeStore(daemon_options_of(arguments, load_config(arguments.config)).takes)
    if arguments.action == "list":
        print(f"takes in {store.folder}:")
        for path in store.takes():
            print(
                f"  {path.stem}  {path.stat().st_size / 1e6:6.2f} MB"
                + "  kept" * store.is_kept(path)
            )
    elif arguments.action == "keep":
        print(f"kept {store.keep(arguments.take).stem}")
    elif arguments.action == "song":
        source = store.find(arguments.take)
        events = take_export.from_zero(read_events(source))
        song = song_of(events, plain(arguments.title) or source.stem)
        return add_songs(library_of(arguments), [NewSong.of(song)])["refused"]
    else:
        source = store.find(arguments.take)
        both = unused_paths(Path(source.stem), ".mid", ".txt")
        _export(source, [arguments.output] if arguments.output else both)
    return 0
