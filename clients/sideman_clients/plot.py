"""A piano roll of the melody, the chords and each part, drawn as SVG that Typst makes a PNG."""

import zlib
from collections.abc import Iterator, Sequence
from html import escape
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import typst

from sideman.band.monitor import PLAYER
from sideman.engine.parts import parts_of
from sideman.formats.readers.words import plain
from sideman.music import midi
from sideman.music.midi import TimedMessage
from sideman.music.pattern import DRUMS
from sideman.protocol.events import BeatEvent, ChordEvent, Event

_ROW = 24.0  # seconds across the page
_LEAD_IN = 0.2  # seconds before a row's start that it also shows
_MOST_ROWS = 12
_PNG_HEADER = 33  # bytes, to the end of the first chunk
# In pixels
_WIDTH, _LEFT, _RIGHT, _LEGEND = 1260, 80, 1245, 28
_CHORDS, _ROLL, _DRUM_LANE, _TIMES = 22, 220, 11, 24  # the heights of a row's bands
_COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf")
_DRUM_NAMES = {number: name for name, number in DRUMS.items()}
_TEMPLATE = b"""
#set page(width: auto, height: auto, margin: 0pt)
#image(bytes(sys.inputs.picture), format: "svg", width: int(sys.inputs.width) * 1pt)
"""


class _Note(NamedTuple):
    on: float
    off: float
    pitch: int
    velocity: int


def _notes(messages: Sequence[TimedMessage], transpose: int = 0) -> Iterator[_Note]:
    started: dict[tuple[int, int], tuple[float, int]] = {}  # by channel and pitch
    for time, message in messages:
        if message[0] & 0xF0 in (midi.NOTE_ON, midi.NOTE_OFF):
            key = (message[0] & 0x0F, message[1])
            if earlier := started.pop(key, None):
                yield _Note(earlier[0], time, message[1] + transpose, earlier[1])
            if midi.is_note_on(message):
                started[key] = (time, message[2])


def _text(x: float, y: float, text: object, size: int = 12, anchor: str = "start") -> str:
    style = f'font-size="{size}" text-anchor="{anchor}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(plain(str(text)))}</text>'


def _box(left: float, top: float, right: float, bottom: float, colour: str) -> str:
    size = f'width="{max(right - left, 1):.1f}" height="{bottom - top:.1f}"'
    return f'<rect x="{left:.1f}" y="{top:.1f}" {size} fill="{colour}"/>'


class _Roll:
    """The SVG elements of a picture, a row of `_ROW` seconds at a time."""

    def __init__(
        self, parts: dict[str, list[_Note]], hits: list[_Note], events: Sequence[Event]
    ) -> None:
        self._parts, self._hits, self._events = parts, hits, events
        band = (name for name in parts if name != PLAYER)
        self._colours = {PLAYER: "black", **dict(zip(band, cycle(_COLOURS), strict=False))}
        pitches = [note.pitch for notes in parts.values() for note in notes]
        self._pitches = range(min(pitches, default=60) - 2, max(pitches, default=60) + 3)
        self._drums = sorted({hit.pitch for hit in hits}, reverse=True)
        self.row_height = _CHORDS + _ROLL + _DRUM_LANE * (len(self._drums) + 1) + _TIMES

    def legend(self) -> Iterator[str]:
        step = (_RIGHT - _LEFT) / max(len(self._colours), 10)
        for index, (name, colour) in enumerate(self._colours.items()):
            x = _LEFT + index * step
            yield _box(x, 12, x + 20, 16, colour) + _text(x + 25, 18, name, 14)

    def row(self, start: float, top: float) -> Iterator[str]:
        """The row that begins at `start` seconds, `top` pixels down the picture."""
        left, right = start - _LEAD_IN, start + _ROW
        roll, kit = top + _CHORDS, top + _CHORDS + _ROLL
        bottom = top + self.row_height - _TIMES

        def x(time: float) -> float:
            return _LEFT + (_RIGHT - _LEFT) * min(max((time - left) / (right - left), 0), 1)

        def y(pitch: int) -> float:
            return kit - _ROLL * (pitch - self._pitches.start) / len(self._pitches)

        yield _box(_LEFT, kit, _RIGHT, bottom, "#f3f3f3")
        for pitch in (each for each in self._pitches if each % 12 == 0):
            yield _box(_LEFT, y(pitch), _RIGHT, y(pitch) + 1, "#eee")
            yield _text(_LEFT - 6, y(pitch) + 4, f"C{pitch // 12 - 1}", anchor="end")
        for event in (each for each in self._events if left <= each.time < right):
            if isinstance(event, ChordEvent):
                yield _text(x(event.time), roll - 4, event.symbol, 14)
            elif isinstance(event, BeatEvent) and event.count == 1:
                yield _box(x(event.time), roll, x(event.time), bottom, "#ccc")
                yield _text(x(event.time), bottom + 13, f"{event.time:.1f} s", anchor="middle")
        for name, notes in reversed(self._parts.items()):  # the player's lie on top
            for on, off, pitch, _ in notes:
                if off > left and on < right:
                    yield _box(x(on), y(pitch) - 1.5, x(off), y(pitch) + 1.5, self._colours[name])
        lanes = {drum: kit + _DRUM_LANE * lane for lane, drum in enumerate(self._drums, 1)}
        for drum, lane in lanes.items():
            yield _text(_LEFT - 6, lane + 3, _DRUM_NAMES.get(drum, drum), 11, "end")
        for on, _, drum, velocity in self._hits:
            if left <= on < right:
                yield f'<circle cx="{x(on):.1f}" cy="{lanes[drum]}" r="{velocity / 32:.1f}"/>'


def draw(
    path: Path, played: Sequence[TimedMessage], events: Sequence[Event], transpose: int = 0
) -> None:
    """Write a PNG of what was played and the band's events, up to `_MOST_ROWS` rows."""
    start = next(time for time, message in played if midi.is_note_on(message))
    rows = min(int((events[-1].time - start) / _ROW) + 1, _MOST_ROWS)
    parts, hits = {PLAYER: [*_notes(played, transpose)]}, list[_Note]()
    for name, messages in parts_of(events).items():
        if messages[-1][1][0] & 0x0F == midi.DRUM_CHANNEL:
            hits += _notes(messages)
        else:
            parts[name] = [*_notes(messages)]
    roll = _Roll(parts, hits, events)
    shapes = [*roll.legend()]
    for row in range(rows):
        shapes += roll.row(start + row * _ROW, _LEGEND + row * roll.row_height)
    size = f'width="{_WIDTH}" height="{_LEGEND + rows * roll.row_height}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="Libertinus Serif">'
    inputs = {"picture": f"{svg}{''.join(shapes)}</svg>", "width": str(_WIDTH)}
    png = typst.compile(_TEMPLATE, format="png", ppi=72, sys_inputs=inputs)
    assert isinstance(png, bytes)
    path.write_bytes(_signed(png))


def _signed(png: bytes) -> bytes:
    """The picture with a text chunk that says Sideman drew it, and so may replace it."""
    kind, text = b"tEXt", b"Software\0Sideman"
    chunk = len(text).to_bytes(4) + kind + text + zlib.crc32(kind + text).to_bytes(4)
    return png[:_PNG_HEADER] + chunk + png[_PNG_HEADER:]
