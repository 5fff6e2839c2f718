"""A song's backing track: the band plays it through with nobody at the keyboard.

It is the live band's own conductor and transport, without the parts of a session that listen. So
it loads no model but a style's own, and a test sees to it that it imports no NumPy.
"""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from sideman.band.active_notes import ActiveNotes
from sideman.clock.choose import clock_for
from sideman.engine.conductor import Conductor
from sideman.engine.parts import parts_of, played_timeline
from sideman.engine.transport import Transport
from sideman.errors import SidemanError
from sideman.formats import ensemble
from sideman.formats.ensemble import Recording
from sideman.formats.write_midi import Mark, key_signature
from sideman.harmony.harmonizer import Harmonizer
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.keys import Key
from sideman.music.passages import passage_named
from sideman.music.song import MOST_BARS, Song
from sideman.music.tempo import playable_bpm
from sideman.protocol.events import ChordEvent, Event, EventLog, KeyEvent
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
    if not song.has_chords:
        from sideman.engine.analysis import with_chords

        song = with_chords(song, models)
    if not song.has_chords:
        raise SidemanError(f"{song.title or 'the chart'} has no chords")
    by_feel = (bpm for words, bpm in _FEELS.items() if re.search(words, song.feel, re.I))
    bpm = given.bpm or playable_bpm(song.tempo or next(by_feel, given.style.bpm))
    choruses = given.choruses or _usual_passes(given, song)
    settings = Settings.of(
        {**options, "chart" if given.chart else "song": song}
        | {"clock": "fixed", "bpm": bpm, "choruses": choruses, "mode": "chords"}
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
    log = EventLog()
    notes, clock = ActiveNotes(log), clock_for(settings, models)
    conductor = Conductor(settings, models, clock, notes, log, Harmonizer(settings, log))
    transport = Transport(conductor, models, log, publish=lambda: None)
    transport.begin()
    assert settings.bpm
    bar_seconds = settings.starting_meter.beats * 60 / settings.bpm
    # A pickup is played during the last bar of clicks, so a whole bar must come before it.
    bars = 2 if conductor.playhead.pickup or bar_seconds < _SHORTEST_COUNT_IN else 1
    transport.start(intro=intro, count_in_bars=bars)
    scheduler = conductor.scheduler  # nothing else falls due, with no player
    while clock.running:
        log.move_to(clock.due(scheduler.next_position))
        scheduler.run_next()
    notes.release_all()
    notes.centre_bends()
    return log.take()


def backing_recording(events: Sequence[Event], stem: str | None = None) -> Recording:
    """The whole band with the chords as markers, or one part, which lasts as long as the whole."""
    parts = parts_of(events)
    if stem is not None:
        end = max(messages[-1][0] for messages in parts.values())
        channel = parts[stem][-1][1][0] & 0x0F
        parts = {stem: [*parts[stem], (end, [midi.CONTROL | channel, midi.ALL_NOTES_OFF, 0])]}
    recording = ensemble.of_parts(parts, played_timeline(events))
    if key := next((event for event in events if type(event) is KeyEvent), None):
        recording.tracks[0].append((0.0, key_signature(Key.parse(key.name))))
    chords = [event for event in events if type(event) is ChordEvent]
    recording.tracks[0] += [Mark(chord.time, "marker", chord.symbol).timed for chord in chords]
    return recording._replace(leading_channels=set())
