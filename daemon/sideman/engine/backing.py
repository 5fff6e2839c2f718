"""A song's backing track: the band plays it through with nobody at the keyboard."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from sideman.engine.analysis import with_chords
from sideman.engine.offline import parts_of
from sideman.engine.session import Session
from sideman.errors import SidemanError
from sideman.formats import ensemble
from sideman.formats.ensemble import Recording
from sideman.formats.write_midi import Mark, key_signature
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.passages import passage_named
from sideman.music.song import MOST_BARS, Song
from sideman.music.tempo import playable_bpm
from sideman.music.timeline import Place, Timeline
from sideman.protocol.events import BeatEvent, ChordEvent, Event, KeyEvent
from sideman.protocol.settings import Settings

_USUAL_PASSES = 4  # of a loop, of a rising tempo, or of a chart with no title
_SHORTEST_COUNT_IN = 1.5  # seconds; a quicker bar is counted twice
# Beats a minute for a song that gives only its feel. The first that matches counts.
_FEELS = {
    r"ballad": 66, r"medium slow": 100, r"slow": 80, r"medium up": 160, r"\bup\b|fast": 210,
    r"samba": 180,
}  # fmt: skip


def backing_settings(options: Mapping[str, Any], models: Models) -> Settings:
    """The settings for checked options, with the song's tempo and choruses as defaults."""
    given = Settings.of({**options, "clock": "follow"})
    if (song := given.written_song) is None:
        raise SidemanError(
            "give a MIDI file to accompany, or --song or --chart for a backing track"
        )
    if options.get("clock", "fixed") != "fixed" or given.wait:
        raise SidemanError("a backing track has nobody to follow or wait for")
    if not given.style.needs_beat:
        raise SidemanError(f"{given.style.name} only answers your notes: choose another style")
    if not (song := with_chords(song, models)).has_chords:
        raise SidemanError(f"{song.title or 'the chart'} has no chords")
    by_feel = (bpm for words, bpm in _FEELS.items() if re.search(words, song.feel, re.I))
    bpm = given.bpm or playable_bpm(song.tempo or next(by_feel, given.style.bpm))
    choruses = given.choruses or _usual_passes(given, song)
    settings = Settings.of(
        {**options, "chart" if given.chart else "song": song}
        | {"clock": "fixed", "bpm": bpm, "choruses": choruses}
    )
    if _bars_in(settings) > MOST_BARS:
        raise SidemanError(f"the backing track is over the limit of {MOST_BARS:,} bars")
    return settings


def _usual_passes(settings: Settings, song: Song) -> int:
    if settings.key_step:
        return 12 // math.gcd(settings.key_step, 12)  # once in each key that it reaches
    if settings.loop or settings.speed_up:
        return _USUAL_PASSES
    return song.choruses or (1 if song.title else _USUAL_PASSES)


def _bars_in(settings: Settings) -> int:
    song = settings.written_song
    assert song
    one_pass = passage_named(song, settings.loop) if settings.loop else song.bars
    return len(one_pass) * settings.choruses


def rough_seconds(settings: Settings) -> float:
    """About how long the backing track lasts."""
    assert settings.bpm
    return _bars_in(settings) * settings.starting_meter.beats * 60 / settings.bpm


def backing_events(settings: Settings, models: Models, *, intro: bool = False) -> list[Event]:
    """Every event from the count-in, or the style's intro, up to the last chord."""
    session = Session(settings, models=models, library=None)
    transport, playhead = session.transport, session.conductor.playhead
    assert settings.bpm
    bar_seconds = settings.starting_meter.beats * 60 / settings.bpm
    # A pickup is played during the last bar of clicks, so a whole bar must come before it.
    bars = 2 if playhead.pickup or bar_seconds < _SHORTEST_COUNT_IN else 1
    events = session.perform(lambda _: transport.start(intro=intro, count_in_bars=bars), 0.0)[1]
    while transport.is_playing:
        events += session.advance(session.next_deadline())
    return events + session.close()


def backing_recording(events: Sequence[Event], stem: str | None = None) -> Recording:
    """The whole band with the chords as markers, or one part, which lasts as long as the whole."""
    beats = [event for event in events if isinstance(event, BeatEvent)]
    places = [(b.time, Place(b.bar, b.count, Meter.parse(b.meter or "4/4"))) for b in beats]
    parts = parts_of(events)
    if stem is not None:
        end = max(messages[-1][0] for messages in parts.values())
        channel = parts[stem][-1][1][0] & 0x0F
        parts = {stem: [*parts[stem], (end, [midi.CONTROL | channel, midi.ALL_NOTES_OFF, 0])]}
    recording = ensemble.of_parts(parts, Timeline.through(places, beats[0].bpm))
    keys = [event for event in events if isinstance(event, KeyEvent)]
    recording.tracks[0] += [(0.0, key_signature(Key.parse(key.name))) for key in keys[:1]]
    chords = (event for event in events if isinstance(event, ChordEvent))
    recording.tracks[0] += [Mark(chord.time, "marker", chord.symbol).timed for chord in chords]
    return recording._replace(leading_channels=set())
