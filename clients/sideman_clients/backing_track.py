"""`sideman accompany` with no input file: a song's backing track, whole or as stems."""

from argparse import Namespace
from pathlib import Path

from sideman import values
from sideman.engine import backing
from sideman.engine.parts import parts_of, write_events
from sideman.errors import SidemanError
from sideman.formats.files import replacing, unused_paths
from sideman.garbage import uncollected
from sideman.library.song_names import file_stem
from sideman.music import midi
from sideman.protocol.settings import SongName
from sideman_clients import outputs, render
from sideman_clients.arguments import options_from
from sideman_clients.loading import daemon_options_of, library_of, models_of


@uncollected()
def write_backing_track(arguments: Namespace) -> None:
    """Write the track, and any stems and events beside it."""
    if arguments.plot or arguments.save_song or arguments.track is not None:
        raise SidemanError("--plot, --save-song and --track need an input file")
    sources = [values.path(each) for each in (arguments.song, arguments.chart) if each]
    target = outputs.checked(Path(arguments.output), *outputs.MIDI, *outputs.SOUND, inputs=sources)
    models = models_of(options := daemon_options_of(arguments))
    checked = options_from(arguments)
    if isinstance(checked.get("song"), SongName):
        checked = library_of(arguments).with_song(checked)
    settings = backing.backing_settings(checked, models)
    render.check_sound(target, backing.rough_seconds(settings), options.sound_font)
    events = backing.backing_events(settings, models, intro=arguments.intro)

    render.write(target, backing.backing_recording(events), options.sound_font)
    written = [target]
    if arguments.stems:
        parts = parts_of(events).items()
        heard = [name for name, part in parts if any(midi.is_note_on(each) for _, each in part)]
        endings = [f"-{at}-{file_stem(name)}{target.suffix}" for at, name in enumerate(heard, 1)]
        for name, path in zip(heard, unused_paths(target.with_suffix(""), *endings), strict=True):
            render.write(path, backing.backing_recording(events, name), options.sound_font)
            written.append(path)
    if arguments.events:
        written.append(outputs.beside(target, ".jsonl"))
        with replacing(written[-1]) as partial:
            write_events(partial, events)
    passes = "once" if settings.choruses == 1 else f"{settings.choruses} times"
    how = f"{settings.style.name}, {settings.bpm:g} BPM, {passes} through"
    print(f"backing track ({how}) -> {', '.join(map(str, written))}")
