"""A recorded take as a song: the player's tune on the band's beat, with the band's chords."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from sideman.engine.analysis import with_chords
from sideman.errors import SidemanError
from sideman.formats.readers.midi import top_line
from sideman.formats.readers.midi_rhythm import on_plainest_grid
from sideman.formats.readers.words import READING
from sideman.formats.style_file import bundled_names
from sideman.lyrics.marks import lyric_marks
from sideman.lyrics.words import on_note
from sideman.music import midi
from sideman.music.bar import Bar, Note
from sideman.music.barring import bars_of
from sideman.music.chords import Chord, is_no_chord
from sideman.music.drum_channels import DrumChannels
from sideman.music.meter import Meter
from sideman.music.song import Song
from sideman.music.sung_lines import sung_notes, with_words
from sideman.protocol.events import BeatEvent, Event, InputEvent, StateEvent
from sideman_clients.take_chart import TakeBar, bars_in

# The ways to divide a beat, with what each costs in beats of error: the plainer ones win.
_SIMPLE_GRIDS = {1: 0.0, 2: 0.02, 4: 0.1, 3: 0.1}
_COMPOUND_GRIDS = {1: 0.0, 3: 0.02, 6: 0.1}
_SHORTEST_REST = 0.6  # beats; a shorter gap is only a lifted finger
_TOGETHER, _USUAL_BEAT = 0.06, 0.6  # seconds
_EARLY = 0.15  # beats by which a note may be ahead of its beat


class Transcript(NamedTuple):
    """A take as a song with no words."""

    song: Song
    times: list[float]  # when each note of its melody was played, in seconds


def song_of(events: Sequence[Event], title: str) -> Song:
    """The song up to the player's last bar. The band's vamp and ending are left out."""
    song, times = transcript_of(events, title)
    between = [(earlier + later) / 2 for earlier, later in pairwise(times)]
    words: dict[int, str] = defaultdict(str)
    for time, _, piece in lyric_marks(events) if times else ():
        words[bisect(between, time)] += piece.strip("\r")
    return with_words(song, {at: (on_note(pieces),) for at, pieces in words.items()})


def transcript_of(events: Sequence[Event], title: str, *, is_tune: bool = False) -> Transcript:
    """The take's tune and chords. With `is_tune`, no key is taken for a left hand's."""
    states, keys = [event for event in events if isinstance(event, StateEvent)], _keys(events)
    beats = [event for event in events if isinstance(event, BeatEvent)]
    reading = "The melody is the take's top line, rounded to the beat. The chords are the band's."
    if not beats and len(keys) and not _only_chords(states):
        reading += " The band had no beat, so the bars are 4/4 from the first note."
        events = [*events, *(beats := _own_beats(keys))]
    if not (len(keys) and (bars := bars_in(events))):
        raise SidemanError("the take has too little playing to make a song")
    if not beats:
        reading = "The take has no beat, so it has no melody, and each chord lasts one bar."
        written = [Bar(((0.0, _chord(bar.symbols[0])),)) for bar in bars]
        about = ((READING, reading),)
        return Transcript(Song.from_bars(written, title=title, meter_stated=False, about=about), [])

    meters = [_meter_of(bar) for bar in bars]
    symbols = [symbol for bar in bars for symbol in bar.symbols]
    beat_at = _beat_finder(bars, beats)
    first_note = float(beat_at(keys[:1, 0])[0])
    # The band may have come in late, and not known how many bars had gone by.
    missing = max(math.ceil((-first_note - _EARLY) / meters[0].beats), 0)
    meters, lead = meters[:1] * missing + meters, meters[0].beats * missing
    keys = keys[np.argsort(keys[:, 0], kind="stable")]
    seconds = keys[:, 0].copy()
    keys[:, :2] = beat_at(keys[:, :2]) + lead
    tune = keys if is_tune else keys[:0] if _only_chords(states) else top_line(keys)[0]
    played = _quantised(tune, _COMPOUND_GRIDS if meters[0].compound else _SIMPLE_GRIDS)
    changes = [(lead + at, _chord(symbol)) for at, symbol in enumerate(symbols)]
    written = _played_part(bars_of(meters, changes, played.values()), keys)

    song = Song.from_bars(
        _with_opening_chords(written),
        title=title,
        tempo=round(median(beat.bpm for beat in beats)),
        style=states[-1].style if states and states[-1].style in bundled_names() else "",
        about=((READING, reading),),
    )
    onsets = list(played)[: len(sung_notes(song))]  # one may have been rounded past the last bar
    return Transcript(song, np.interp(onsets, keys[:, 0], seconds).tolist())


def _chord(symbol: str) -> Chord | None:
    return None if is_no_chord(symbol) else Chord.parse(symbol)


def _meter_of(bar: TakeBar) -> Meter:
    meter = bar.meter or Meter()
    return meter if meter.beats == len(bar.symbols) else Meter.of_beats(len(bar.symbols), meter)


def _only_chords(states: Sequence[StateEvent]) -> bool:
    modes = [s.estimates["mode"].value if "mode" in s.estimates else s.mode for s in states]
    return 2 * modes.count("chords") > len(modes)


def _keys(events: Sequence[Event]) -> np.ndarray:
    """Rows of (on, off, pitch) in seconds, for the player's keys as they sounded."""
    rows, down, drums, transpose = [], dict[tuple[int, int], list[float]](), DrumChannels(), 0
    for event in events:
        if isinstance(event, StateEvent):
            transpose = event.transpose
        elif isinstance(event, InputEvent) and drums.receive(message := event.bytes):
            is_on = midi.is_note_on(message)
            if (is_on or midi.is_note_off(message)) and (
                row := down.pop((message[0] & 0x0F, message[1]), None)
            ):
                row[1] = event.time
            if is_on:
                rows.append([event.time, events[-1].time, min(max(message[1] + transpose, 0), 127)])
                down[message[0] & 0x0F, message[1]] = rows[-1]
    return np.array(rows, float)


def _own_beats(keys: np.ndarray) -> list[BeatEvent]:
    """Beats from the gaps between the keys, of which the usual one is a beat or a plain part."""
    onsets = keys[np.diff(keys[:, 0], prepend=-np.inf) > _TOGETHER, 0]
    if len(gaps := np.diff(onsets)) < 3:
        return []
    usual = float(np.sort(gaps)[len(gaps) // 2])
    period = usual * 2.0 ** round(math.log2(_USUAL_BEAT / usual))
    parts = np.where(gaps < period, 4, 2)  # short gaps may be sixteenths
    places = np.cumsum([0, *np.maximum(np.round(gaps / period * parts), 1) / parts])
    end = places[-1] + max((keys[:, 1].max() - onsets[-1]) / period, 1)
    times = np.interp(
        range(math.ceil(end)), [*places, end], [*onsets, onsets[-1] + (end - places[-1]) * period]
    )
    return [
        BeatEvent(time, 1 + beat // 4, 1 + beat % 4, 60 / period, "4/4")
        for beat, time in enumerate(times.tolist())
    ]


def _beat_finder(
    bars: Sequence[TakeBar], beats: Sequence[BeatEvent]
) -> Callable[[np.ndarray], np.ndarray]:
    """From seconds to beats since the start of the first bar, before and after the band's too."""
    times = [beat.time for beat in beats]
    opening = next((at for at, beat in enumerate(beats) if beat.count == 1), 0)
    # The bars that were played before the band came in all start with the first note.
    first = max(at for at, bar in enumerate(bars) if bar.start <= times[opening])
    numbers = np.arange(len(beats)) - opening + sum(len(bar.symbols) for bar in bars[:first])
    far = 1e5  # beats
    opening_bpm = median(beat.bpm for beat in beats[:8])
    knots = [times[0] - far * 60 / opening_bpm, *times, times[-1] + far * 60 / beats[-1].bpm]
    return lambda at: np.interp(at, knots, [numbers[0] - far, *numbers, numbers[-1] + far])


def _quantised(tune: np.ndarray, grids: dict[int, float]) -> dict[float, Note]:
    """Notes from rows of (on, off, pitch) in beats, by the beat at which each was played."""
    starts: dict[float, tuple[float, float, int]] = {}  # of notes that merge, the last stays
    rounded = on_plainest_grid(tune[:, 0].tolist(), grids)
    for start, (on, off, pitch) in zip(rounded, tune.tolist(), strict=True):
        starts[max(start, 0.0)] = on, off, int(pitch)
    notes = {}
    for start, following in zip(sorted(starts), [*sorted(starts)[1:], math.inf], strict=False):
        on, off, pitch = starts[start]
        end = following if following - off < _SHORTEST_REST else math.ceil(off - _EARLY)
        end = min(max(end, math.floor(start) + 1), following)
        notes[on] = Note(start, end - start, pitch)
    return notes


def _played_part(bars: list[Bar], keys: np.ndarray) -> list[Bar]:
    """The bars from the first key to the last. A first bar that starts late is a pickup."""
    lines = [0, *accumulate(bar.meter.beats for bar in bars)]
    start = keys[:, 0].min() + _EARLY
    end = max(keys[:, 0].max() + _EARLY, keys[:, 1].max() - 1)
    kept = [bar for at, bar in enumerate(bars) if lines[at + 1] > start and lines[at] <= end]
    if not kept:
        raise SidemanError("the band had no beat while the take was played")
    first = kept[0]
    rest = math.floor(first.notes[0].beat) if first.notes else 0
    if len(kept) > 1 and 2 * rest >= first.meter.beats:
        notes = tuple(note._replace(beat=note.beat - rest) for note in first.notes)
        kept[0] = Bar((), first.meter, notes=notes, length=first.meter.beats - rest)
    return kept


def _with_opening_chords(bars: list[Bar]) -> list[Bar]:
    """The bars, with chords by analysis where the band had none yet, or only bare fifths."""

    def is_unsure(bar: Bar) -> bool:
        chords = [chord for _, chord in bar.chords] or [None]
        return any(chord is None or chord.quality == "5" for chord in chords)

    count = next((at for at, bar in enumerate(bars) if not is_unsure(bar)), len(bars))
    if not any(bar.notes and bar.length is None for bar in bars[:count]):
        return bars
    opening = Song.from_bars([bar._replace(chords=()) for bar in bars[: count + 8]])
    found = with_chords(opening).written
    mended = [bar._replace(chords=found[at].chords) for at, bar in enumerate(bars[:count])]
    return mended + bars[count:]
