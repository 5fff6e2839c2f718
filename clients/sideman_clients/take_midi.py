"""A recorded take as the tracks of a MIDI file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from sideman.band.monitor import PLAYER
from sideman.engine.parts import parts_of
from sideman.formats import ensemble
from sideman.formats.ensemble import Recording
from sideman.formats.take import PlayerMusic
from sideman.formats.write_midi import Mark, key_signature, named
from sideman.lyrics.marks import lyric_marks
from sideman.music import midi
from sideman.music.drum_channels import DrumChannels
from sideman.music.keys import Key
from sideman.music.midi import TimedMessage
from sideman.music.timeline import Timeline
from sideman.protocol.events import (
    BeatEvent,
    ChordEvent,
    Event,
    InputEvent,
    KeyEvent,
    MidiEvent,
    StateEvent,
    is_note,
)
from sideman_clients.take_chart import beats_in


def _keys_and_pads(events: Sequence[Event]) -> tuple[list[TimedMessage], list[TimedMessage]]:
    """The player's pitched messages and drum messages, on their own channels. Keys that Sideman
    sounded have the pitches that it gave them."""
    keys, pads, drums = list[TimedMessage](), list[TimedMessage](), DrumChannels()
    sounded: dict[float, int] = {}  # a pitch by its time; it comes just before the key's event
    pitches: dict[tuple[int, int], int] = {}  # by channel and key
    for event in events:
        if isinstance(event, MidiEvent) and event.part == PLAYER and is_note(event):
            sounded = {event.time: event.bytes[1]}
        elif isinstance(event, InputEvent) and not drums.receive(event.bytes):
            pads.append((event.time, event.bytes))
        elif isinstance(event, InputEvent):
            status, key, *rest = event.bytes
            if is_note(event):
                pitches[status & 0x0F, key] = sounded.pop(event.time, key)
            if status < midi.CONTROL:
                key = pitches.get((status & 0x0F, key), key)
            keys.append((event.time, [status, key, *rest]))
    return keys, pads


def _instruments(events: Sequence[Event], channels: set[int]) -> Iterator[TimedMessage]:
    """Program changes for `--instrument`, if Sideman sounded the player's notes."""
    if any(isinstance(e, MidiEvent) and e.part == PLAYER and is_note(e) for e in events):
        states = (event for event in events if isinstance(event, StateEvent))
        for instrument, same in groupby(states, lambda state: state.instrument):
            time = next(same).time
            yield from ((time, [midi.PROGRAM | at, instrument - 1]) for at in sorted(channels))


def _with_releases(messages: Sequence[TimedMessage], end: float) -> list[TimedMessage]:
    """The messages with every key and pedal up by `end`, since a crash may cut a take short."""
    held = midi.Held()
    for _, message in messages:
        held.receive(message)
    return [*messages, *((end, release) for release in held.releases())]


def _key_signatures(events: Sequence[Event]) -> list[TimedMessage]:
    """The signature of the key that held for longest. The others are mostly passing guesses."""
    changes = [event for event in events if isinstance(event, KeyEvent)]
    lengths: dict[Key, float] = defaultdict(float)
    for change, following in zip(changes, [*changes[1:], events[-1]], strict=False):
        lengths[Key.parse(change.name)] += following.time - change.time
    return [(0.0, key_signature(max(lengths, key=lengths.__getitem__)))] if lengths else []


def recording_of(events: Sequence[Event]) -> Recording:
    """The player, any drum pads and the band, with the chords as markers and the words."""
    end = events[-1].time
    keys, pads = _keys_and_pads(events)
    keys = [*_instruments(events, ensemble.played_channels([keys])), *keys]
    chords = [Mark(e.time, "marker", e.symbol).timed for e in events if isinstance(e, ChordEvent)]
    tracks = [[*_key_signatures(events), *chords], _with_releases(keys, end)]
    tracks += [named("pads", _with_releases(pads, end))] if pads else []
    music = PlayerMusic(tracks, drums=frozenset(ensemble.played_channels([pads])))
    band = {name: _with_releases(part, end) for name, part in parts_of(events).items()}
    bpm = next((event.bpm for event in events if isinstance(event, BeatEvent)), 120)
    timeline = Timeline.through(beats_in(events), bpm)
    return ensemble.together(
        ensemble.with_words(music, lyric_marks(events)), PLAYER, band, timeline
    )
