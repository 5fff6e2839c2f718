"""A recorded take as a multi-track MIDI file, and as a chord sheet."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from sideman.band.monitor import PLAYER
from sideman.engine.parts import parts_of
from sideman.formats import ensemble
from sideman.formats.chart import bar_text
from sideman.formats.ensemble import Recording
from sideman.formats.take import PlayerMusic
from sideman.formats.write_midi import Mark, key_signature, named
from sideman.lyrics.marks import chosen_lyrics, lyric_marks
from sideman.music import midi
from sideman.music.drum_channels import DrumChannels
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.timeline import Place, Timeline
from sideman.protocol.events import (
    BeatEvent,
    ChordEvent,
    Event,
    InputEvent,
    KeyEvent,
    LyricEvent,
    MidiEvent,
    PhraseEvent,
    StateEvent,
    is_note,
)

_BARS_A_LINE = 4
_LATE = 0.25  # of a beat; a chord that waited for a note still belongs to it
_RUBATO = 0.45  # beats by which bars played with no band may fall short


def from_zero(events: Iterable[Event]) -> list[Event]:
    """The events on a time axis that starts with the first note or beat."""
    listed = list(events)
    start = next((e.time for e in listed if isinstance(e, BeatEvent) or is_note(e)), None)
    if start is None:
        return []
    moved: list[Event] = []
    for event in listed:
        event = replace(event, time=max(event.time - start, 0))
        if not isinstance(event, PhraseEvent | LyricEvent):
            moved.append(event)
        elif event.onsets[0] >= start:
            moved.append(replace(event, onsets=[onset - start for onset in event.onsets]))
    return moved


def _beats(events: Sequence[Event]) -> list[tuple[float, Place]]:
    beats, meter = [], "4/4"
    for event in events:
        if isinstance(event, StateEvent):  # in takes whose beats give no metre
            meter = event.meter
        elif isinstance(event, BeatEvent):
            place = Place(event.bar, event.count, Meter.parse(event.meter or meter))
            beats.append((event.time, place))
    return beats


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
    timeline = Timeline.through(_beats(events), bpm)
    return ensemble.together(
        ensemble.with_words(music, lyric_marks(events)), PLAYER, band, timeline
    )


class TakeBar(NamedTuple):
    """One bar of a take."""

    start: float  # seconds
    meter: Meter | None  # None with no beat, where each chord is a bar
    symbols: list[str]  # the chord on each beat


def bars_in(events: Sequence[Event]) -> list[TakeBar]:
    """The bars from the first whole one, which is where a chart starts."""
    chords, beats = [event for event in events if isinstance(event, ChordEvent)], _beats(events)
    if not beats:
        return [TakeBar(chord.time, None, [chord.symbol]) for chord in chords]
    times, symbols = [chord.time for chord in chords], ["N.C.", *(c.symbol for c in chords)]
    lengths = [60 / event.bpm for event in events if isinstance(event, BeatEvent)]
    opening = next((at for at, (_, place) in enumerate(beats) if place.beat == 1), 0)
    line, first = beats[opening]
    # Whole bars that the player had begun before the band came in.
    entry = next((e.time for e in events if isinstance(e, InputEvent) and is_note(e)), line)
    lead = ((line - entry) / lengths[opening] + _RUBATO) / first.meter.beats
    earlier = max(min(int(lead), first.bar - 1), 0)
    bars = [TakeBar(entry, first.meter, ["N.C."] * first.meter.beats) for _ in range(earlier)]
    for index, (time, place) in enumerate(beats):
        if place.beat == 1 or (index == opening and not bars):
            bars.append(TakeBar(time, place.meter, []))
        symbol = symbols[bisect(times, time + _LATE * lengths[index])]
        if index >= opening:
            bars[-1].symbols.append(symbol)
        elif earlier:  # the band came in during the last of them
            bars[-1].symbols[min(place.beat, first.meter.beats) - 1] = symbol
    if last := bars[-1].meter:
        bars[-1].symbols.extend(bars[-1].symbols[-1:] * (last.beats - len(bars[-1].symbols)))
    return bars


def _bar_texts(bars: Sequence[TakeBar]) -> Iterator[str]:
    """Each bar as a chart has it, with a time signature where its length is new."""
    written = bars[0].meter if bars else None
    for _, meter, symbols in bars:
        if meter and meter.beats != len(symbols):
            meter = Meter.of_beats(len(symbols), meter)
        yield bar_text(symbols) if meter == written else f"[{meter}] {bar_text(symbols)}"
        written = meter


def chord_sheet(events: Sequence[Event], title: str) -> str:
    """A chart that `--chart` can play, with the words as comments beneath."""
    state = next((event for event in reversed(events) if isinstance(event, StateEvent)), None)
    facts = [title]
    if state:
        facts += [state.song or "", state.key or "", state.meter, f"{state.bpm:.0f} BPM"]
    bars = bars_in(events)
    starts, words = [bar.start for bar in bars[::_BARS_A_LINE]], defaultdict(list)
    for lyric in chosen_lyrics(events):
        middle = lyric.onsets[len(lyric.onsets) // 2]
        words[max(bisect(starts, middle) - 1, 0)].append(f"# {lyric.lines[0]['text']}")
    lines = ["# " + ", ".join(" ".join(fact.split()) for fact in facts if fact)]
    lines += [f"Time: {bars[0].meter}", ""] if bars and bars[0].meter else [""]
    texts = list(_bar_texts(bars))
    for row in range(max(len(starts), 1)):
        lines += [" | ".join(texts[row * _BARS_A_LINE : (row + 1) * _BARS_A_LINE]), *words[row]]
    return "\n".join(lines) + "\n"
