"""`sideman takes`: list, keep and export recorded takes, and make songs of them."""

from argparse import Namespace
from pathlib import Path

from sideman.formats.files import unused_paths
from sideman.library.new_songs import NewSong
from sideman.library.takes import TakeStore
from sideman.service.config import load_config
from sideman_clients.commands.songs import add_songs
from sideman_clients.loading import daemon_options_of, library_of
from sideman_clients.take_export import export_take, song_of_take


def main(arguments: Namespace) -> int:
    """Carry out the action, and return 1 if the library refused the song."""
    options = daemon_options_of(arguments, load_config(arguments.config))
    store = TakeStore(options.takes)
    match arguments.action:
        case "list":
            print(f"takes in {store.folder}:")
            for path in store.takes():
                mark = "  kept" if store.is_kept(path) else ""
                print(f"  {path.stem}  {path.stat().st_size / 1e6:6.2f} MB{mark}")
        case "keep":
            print(f"kept {store.keep(arguments.take).stem}")
        case "song":
            song = song_of_take(store.find(arguments.take), arguments.title or "")
            return add_songs(library_of(arguments), [NewSong.of(song)])["refused"]
        case "export":
            take = store.find(arguments.take)
            both = unused_paths(Path(take.stem), ".mid", ".txt")
            for path in [arguments.output] if arguments.output else both:
                export_take(take, path, options.sound_font)
                print(f"wrote {path}")
    return 0
