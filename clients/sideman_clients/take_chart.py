"""A recorded take as bars of chords, and as a chord sheet."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sideman.formats.chart import bar_text
from sideman.lyrics.marks import chosen_lyrics
from sideman.music.meter import Meter
from sideman.music.timeline import Place
from sideman.protocol.events import (
    BeatEvent,
    ChordEvent,
    Event,
    InputEvent,
    StateEvent,
    is_note,
)

_BARS_A_LINE = 4
_LATE = 0.25  # of a beat; a chord that waited for a note still belongs to it
_RUBATO = 0.45  # beats by which bars played with no band may fall short


def beats_in(events: Sequence[Event]) -> list[tuple[float, Place]]:
    """The time and the place of each of the band's beats."""
    beats, meter = [], "4/4"
    for event in events:
        if isinstance(event, StateEvent):  # in takes whose beats give no metre
            meter = event.meter
        elif isinstance(event, BeatEvent):
            place = Place(event.bar, event.count, Meter.parse(event.meter or meter))
            beats.append((event.time, place))
    return beats


class TakeBar(NamedTuple):
    """One bar of a take."""

    start: float  # seconds
    meter: Meter | None  # None with no beat, where each chord is a bar
    symbols: list[str]  # the chord on each beat


def bars_in(events: Sequence[Event]) -> list[TakeBar]:
    """The bars from the first whole one, which is where a chart starts."""
    chords, beats = [event for event in events if isinstance(event, ChordEvent)], beats_in(events)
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
