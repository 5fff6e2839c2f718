"""`sideman.accompany`: the band for a MIDI file, or a song's backing track, in one call."""

from pathlib import Path

from sideman import values
from sideman.engine import backing
from sideman.errors import SidemanError
from sideman.formats.files import check_output, replacing
from sideman.formats.take import read_take
from sideman.garbage import uncollected
from sideman.library.songs import SongLibrary
from sideman.models.store import shared_models
from sideman.protocol.events import Event
from sideman.protocol.settings import parse_options

_MIDI_SUFFIXES = (".mid", ".midi", ".kar")


@uncollected()
def accompany(
    source: Path | str | None = None,
    output: Path | str | None = None,
    *,
    track: int | None = None,
    models: Path | str | None = None,
    songs: Path | str | None = None,
    **options: object,
) -> list[Event]:
    """The band's events for a MIDI file, as `sideman accompany` would play it.

    With no file they are the backing track of `song` or `chart`. With `output` it also writes
    the player and the band to that MIDI file.
    """
    library = SongLibrary(values.path(songs) if songs else None)
    checked = library.with_song(parse_options(options))
    loaded = shared_models(Path(models) if models else None)
    if output is not None:
        if Path(output).suffix.lower() not in _MIDI_SUFFIXES:
            raise SidemanError(f"{output}: name the output .mid")
        given = (source, options.get("song"), options.get("chart"))
        inputs = [values.path(each) for each in given if each and isinstance(each, str | Path)]
        check_output(Path(output), inputs)
    if source is None:
        events = backing.backing_events(backing.backing_settings(checked, loaded), loaded)
        recording = backing.backing_recording(events) if output else None
    else:
        from sideman.engine import offline  # a backing track needs none of the listening

        settings = offline.file_settings(checked)
        take = read_take(Path(source), track, mode=settings.mode)
        events = offline.events_for(take, settings, loaded, library)
        recording = offline.recording_of(take, events, settings) if output else None
    if output and recording:
        with replacing(Path(output)) as partial:
            recording.write(partial)
    return events
