"""A song from a MIDI file that was played with no click, made as one is from a take."""

from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from sideman.engine.analysis import check_size
from sideman.engine.offline import events_for
from sideman.formats.readers.words import READING
from sideman.formats.take import read_take
from sideman.models.store import shared_models
from sideman.music.song import Song
from sideman.protocol.events import Event, InputEvent
from sideman.protocol.settings import Settings
from sideman_clients.take_song import song_of

_BY_EAR = "The notes do not keep to the file's own beat, so the band found the beat and the chords."


def song_by_ear(as_read: Song, path: Path) -> Song:
    """The file's tune on the band's beat, with the band's chords. `as_read` is on the file's."""
    check_size(as_read)
    take = read_take(path, mode="piano")
    # A recorder writes 4/4, whatever is played.
    take = take._replace(timeline=replace(take.timeline, states_meter=False))
    settings = Settings(clock="follow", silent_bars=0).without_band()
    keys: list[Event] = [InputEvent(time, list(message)) for time, message in take.playing]
    events = sorted(keys + events_for(take, settings, shared_models(None)), key=attrgetter("time"))
    return replace(song_of(events, as_read.title), style="", about=((READING, _BY_EAR),))
