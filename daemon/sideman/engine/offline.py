"""Accompanying a recorded performance, through a session that hears only the past."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from sideman.band.monitor import PLAYER
from sideman.engine.parts import of_band, parts_of, played_timeline
from sideman.engine.session import Session
from sideman.formats import ensemble
from sideman.formats.ensemble import Recording
from sideman.formats.take import Take
from sideman.library.songs import SongLibrary
from sideman.lyrics.marks import lyric_marks
from sideman.models.store import Models
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman.protocol.events import Event
from sideman.protocol.settings import Settings


def file_settings(options: dict[str, object]) -> Settings:
    """The settings for accompanying a file, whose own clock is the default."""
    return Settings.of({"clock": "fixed" if options.get("bpm") else "file", **options})


def session_for(
    take: Take, settings: Settings, models: Models, library: SongLibrary | None = None
) -> Session:
    """A session for the take. A time signature in its file gives the metre, if the user did not."""
    if settings.clock != "file" and settings.meter is None and take.timeline.states_meter:
        settings = replace(settings, meter=take.timeline.main_meter)
    return Session(settings, models=models, timeline=take.timeline, library=library)


def events_for(
    take: Take, settings: Settings, models: Models, library: SongLibrary | None = None
) -> list[Event]:
    """Every event for the take, up to the band's last chord. It may name `library`'s songs."""
    return clear_of(take, session_for(take, settings, models, library).play_through(take.playing))


def clear_of(take: Take, events: Iterable[Event]) -> list[Event]:
    """The events with the band on channels that the player's music leaves free."""
    listed = list(events)
    band = of_band(listed)
    if moves := ensemble.channel_moves(take.music, {event.bytes[0] & 0x0F for event in band}):
        moved = {id(each): replace(each, bytes=ensemble.moved(each.bytes, moves)) for each in band}
        return [moved.get(id(event), event) for event in listed]
    return listed


def timeline_of(take: Take, events: Sequence[Event], settings: Settings) -> Timeline:
    """The file's own map, or one whose bars are those that the band played."""
    if settings.clock == "file" and not isinstance(settings.meter, Meter) and not settings.pickup:
        return take.timeline
    return played_timeline(events)


def recording_of(take: Take, events: Sequence[Event], settings: Settings) -> Recording:
    """The player's music as it came, any new words, and the band."""
    timeline = timeline_of(take, events, settings)
    music = take.music if timeline is take.timeline else ensemble.without_meters(take.music)
    music = ensemble.with_words(ensemble.transposed(music, settings.transpose), lyric_marks(events))
    return ensemble.together(music, PLAYER, parts_of(events), timeline)


def write_take(path: Path, take: Take, events: Sequence[Event], settings: Settings) -> None:
    """Write the player and the band as a MIDI file."""
    recording_of(take, events, settings).write(path)
