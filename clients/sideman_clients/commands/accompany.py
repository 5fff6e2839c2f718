"""`sideman accompany`: the band for MIDI files, or a song's backing track."""

import re
import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from sideman.engine import offline
from sideman.errors import SidemanError, explain
from sideman.formats.files import check_output, replacing, unused_path
from sideman.formats.song_file import check_song_output, save_song
from sideman.formats.take import read_take
from sideman.library.songs import SongLibrary
from sideman.models.store import Models
from sideman.protocol.daemon_options import DaemonOptions
from sideman.protocol.settings import Settings
from sideman_clients import outputs, render
from sideman_clients.arguments import options_from
from sideman_clients.backing_track import write_backing_track
from sideman_clients.loading import daemon_options_of, library_of, models_of

_OTHER_FILES = re.compile(r"\.(mp4|ogg|m4a|aiff?|txt|jsonl?|png|pdf|(music)?xml|mxl|zip)")


def _targets(files: list[Path], output: str) -> list[Path]:
    """The output for each input. Those in a folder may yet need a number."""
    path = Path(output)
    is_folder = path.is_dir() or output.endswith(("/", "\\"))
    if len(files) == 1 and not is_folder:
        return [outputs.checked(path, *outputs.MIDI, *outputs.SOUND, inputs=files)]
    suffix = path.suffix.lower()
    is_named_as_file = suffix in (*outputs.MIDI, *outputs.SOUND) or _OTHER_FILES.fullmatch(suffix)
    if not is_folder and (path.exists() or is_named_as_file):
        raise SidemanError(f"{path} names a file; several inputs need a folder, as in -o band/")
    check_output(unused_path(path / "band.mid"))
    return [path / f"{file.stem}.mid" for file in files]


def _accompany(
    source: Path,
    target: Path,
    settings: Settings,
    models: Models,
    library: SongLibrary,
    options: DaemonOptions,
    arguments: Namespace,
) -> None:
    take = read_take(source, arguments.track, mode=settings.mode)
    render.check_sound(target, take.playing[-1][0], options.sound_font)
    engine = offline.session_for(take, settings, models, library)
    played = engine.play_through(render.with_progress(take.playing, source.name))
    events = offline.clear_of(take, played)
    written = [target := target if target == Path(arguments.output) else unused_path(target)]
    render.write(target, offline.recording_of(take, events, settings), options.sound_font)
    if arguments.events:
        written.append(outputs.beside(target, ".jsonl"))
        with replacing(written[-1]) as partial:
            offline.write_events(partial, events)
    if arguments.plot:
        from sideman_clients.plot import draw  # Typst is slow to load

        written.append(outputs.beside(target, ".png"))
        with replacing(written[-1]) as partial:
            draw(partial, take.messages, events, settings.transpose)
    if arguments.save_song:
        save_song(engine.conductor.harmonizer.predictor.song, arguments.save_song)
    tqdm.write(f"{source}{take.source and f' ({take.source})'} -> {', '.join(map(str, written))}")


def main(arguments: Namespace) -> int:
    """Accompany each file, and return 1 if any failed."""
    library = library_of(arguments)
    if not arguments.files:
        write_backing_track(arguments, library)
        return 0
    if arguments.intro or arguments.stems:
        raise SidemanError("--intro and --stems are for a backing track, which has no input file")
    settings = offline.file_settings(library.resolve(options_from(arguments)))
    models = models_of(options := daemon_options_of(arguments))
    files, failures = arguments.files, 0
    if arguments.save_song and len(files) > 1:
        raise SidemanError("--save-song takes one input")
    jobs = list(zip(files, _targets(files, arguments.output), strict=True))
    if arguments.save_song:
        check_song_output(arguments.save_song)
        if arguments.save_song.suffix.lower() in (*outputs.MIDI, *outputs.SOUND, ".jsonl", ".png"):
            raise SidemanError(f"{arguments.save_song}: give the song a name such as mine.song")
    for source, target in tqdm(
        jobs, unit=" files", delay=1, leave=False, disable=len(jobs) == 1 or None
    ):
        try:
            _accompany(source, target, settings, models, library, options, arguments)
        except (SidemanError, OSError) as error:
            failures += 1
            tqdm.write(f"sideman: {explain(error)}", sys.stderr)
    return min(failures, 1)
