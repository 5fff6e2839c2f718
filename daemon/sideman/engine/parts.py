"""What the band played, taken from its events: each part's messages, and the bars."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sideman.band.monitor import PLAYER
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.timeline import Place, Timeline
from sideman.protocol.events import BeatEvent, Event, MidiEvent, to_json

_USUAL_BPM = 120


def of_band(events: Iterable[Event]) -> list[MidiEvent]:
    """The events that are channel messages, and not the player's own."""
    return [
        event
        for event in events
        if type(event) is MidiEvent and event.bytes[0] < midi.SYSTEM and event.part != PLAYER
    ]


def parts_of(events: Iterable[Event]) -> dict[str, list[TimedMessage]]:
    """The messages of each of the band's parts."""
    parts: dict[str, list[TimedMessage]] = defaultdict(list)
    for event in of_band(events):
        parts[event.part].append((event.time, event.bytes))
    return parts


def played_timeline(events: Iterable[Event]) -> Timeline:
    """The timeline whose beats and bars are those that the band played."""
    beats = [event for event in events if type(event) is BeatEvent]
    meters = {name: Meter.parse(name or "4/4") for name in {beat.meter for beat in beats}}
    places = [(beat.time, Place(beat.bar, beat.count, meters[beat.meter])) for beat in beats]
    return Timeline.through(places, beats[0].bpm if beats else _USUAL_BPM)


def write_events(path: Path, events: Iterable[Event]) -> None:
    """Write the events as JSON, one a line."""
    with path.open("wb") as file:
        file.writelines(to_json(event) + b"\n" for event in events)
