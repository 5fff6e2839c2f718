"""`sideman accompany` with input files. Several are shared among the cores."""

import re
import sys
import tempfile
from argparse import Namespace
from pathlib import Path

from sideman.engine import offline
from sideman.engine.parts import write_events
from sideman.errors import SidemanError, explain
from sideman.formats.files import check_output, replacing, unused_path
from sideman.formats.song_file import check_song_output, save_song
from sideman.formats.take import read_take
from sideman.garbage import uncollected
from sideman_clients import outputs, render
from sideman_clients.arguments import options_from
from sideman_clients.loading import daemon_options_of, library_of, models_of
from sideman_clients.progress import with_progress

_OTHER_FILES = re.compile(r"\.(mp4|ogg|m4a|aiff?|txt|jsonl?|png|pdf|(music)?xml|mxl|zip)")


class _Accompanist:
    """Accompanies one file after another, as the arguments say."""

    def __init__(self, arguments: Namespace) -> None:
        self._arguments, self._library = arguments, library_of(arguments)
        self._settings = offline.file_settings(self._library.resolve(options_from(arguments)))
        options = daemon_options_of(arguments)
        self._models, self._sound_font = models_of(options), options.sound_font

    def __reduce__(self) -> tuple[type, tuple[Namespace]]:
        return type(self), (self._arguments,)  # another process loads its own models

    @uncollected()
    def write(self, source: Path, target: Path) -> tuple[str, list[Path]]:
        """Write the target and any files beside it. Return the input's description, and those."""
        arguments, settings = self._arguments, self._settings
        take = read_take(source, arguments.track, mode=settings.mode)
        render.check_sound(target, take.playing[-1][0], self._sound_font)
        session = offline.session_for(take, settings, self._models, self._library)
        is_alone = len(arguments.files) == 1
        playing = with_progress(take.playing, source.name) if is_alone else take.playing
        events = offline.clear_of(take, session.play_through(playing))
        render.write(target, offline.recording_of(take, events, settings), self._sound_font)
        written = [target]
        if arguments.events:
            written.append(outputs.beside(target, ".jsonl"))
            with replacing(written[-1]) as partial:
                write_events(partial, events)
        if arguments.plot:
            from sideman_clients.plot import draw  # Typst is slow to load

            written.append(outputs.beside(target, ".png"))
            with replacing(written[-1]) as partial:
                draw(partial, take.messages, events, settings.transpose)
        if arguments.save_song:
            save_song(session.harmonizer.predictor.song, arguments.save_song)
        return f"{source}{take.source and f' ({take.source})'}", written

    def __call__(self, source: Path) -> tuple[str, dict[str, bytes]] | str:
        """The input's description and its outputs by suffix, or else what is wrong with it.

        Only one process names the outputs, so that inputs of one name are numbered in order.
        """
        try:
            with tempfile.TemporaryDirectory() as folder:
                described, written = self.write(source, Path(folder, "band.mid"))
                return described, {path.suffix: path.read_bytes() for path in written}
        except (SidemanError, OSError) as error:
            return explain(error)


def accompany_files(arguments: Namespace) -> int:
    """Accompany each file, and return how many failed."""
    if arguments.intro or arguments.stems:
        raise SidemanError("--intro and --stems are for a backing track, which has no input file")
    accompanist, files, output = _Accompanist(arguments), arguments.files, Path(arguments.output)
    if arguments.save_song:
        _check_saved_song(arguments.save_song, files)
    is_folder = output.is_dir() or arguments.output.endswith(("/", "\\"))
    if len(files) == 1 and not is_folder:
        target = outputs.checked(output, *outputs.MIDI, *outputs.SOUND, inputs=files)
        print(_summary(*accompanist.write(files[0], target)))
        return 0
    suffix = output.suffix.lower()
    is_named_as_file = suffix in (*outputs.MIDI, *outputs.SOUND) or _OTHER_FILES.fullmatch(suffix)
    if not is_folder and (output.exists() or is_named_as_file):
        raise SidemanError(f"{output} names a file; several inputs need a folder, as in -o band/")
    check_output(unused_path(output / "band.mid"))
    return _into_folder(accompanist, files, output)


def _check_saved_song(path: Path, files: list[Path]) -> None:
    if len(files) > 1:
        raise SidemanError("--save-song takes one input")
    check_song_output(path)
    if path.suffix.lower() in (*outputs.MIDI, *outputs.SOUND, ".jsonl", ".png"):
        raise SidemanError(f"{path}: give the song a name such as mine.song")


def _into_folder(accompanist: _Accompanist, files: list[Path], folder: Path) -> int:
    from tqdm import tqdm

    from sideman_clients.parallel import in_parallel

    failures = 0
    counted = with_progress(files, "accompanying")
    for made, source in zip(in_parallel(accompanist, files), counted, strict=True):
        try:
            if isinstance(made, str):
                raise SidemanError(made)
            described, contents = made
            target = unused_path(folder / f"{source.stem}.mid")
            _, *others = contents
            written = [target, *(outputs.beside(target, suffix) for suffix in others)]
            for path, content in zip(written, contents.values(), strict=True):
                with replacing(path) as partial:
                    partial.write_bytes(content)
            tqdm.write(_summary(described, written))
        except (SidemanError, OSError) as error:
            failures += 1
            tqdm.write(f"sideman: {explain(error)}", sys.stderr)
    return failures


def _summary(described: str, written: list[Path]) -> str:
    return f"{described} -> {', '.join(map(str, written))}"
