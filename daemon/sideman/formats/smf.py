"""The bytes of a Standard MIDI File, to tracks of (tick, message) and back.

A message is a channel message, `F0` or `F7` and its data, or `FF`, a meta type and its data.
No library will do: symusic drops channels, sysex, aftertouch and the bytes of texts, and mido
refuses or mistimes damaged files that players play, and writes several times slower.
"""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sideman.errors import SidemanError
from sideman.music import midi

TickedMessage = tuple[int, bytes]

SYSEX, ESCAPE, META = 0xF0, 0xF7, 0xFF
# How each kind of meta message starts.
TEXT, NAME, INSTRUMENT = b"\xff\x01", b"\xff\x03", b"\xff\x04"
LYRIC, MARKER, CUE, PORT = b"\xff\x05", b"\xff\x06", b"\xff\x07", b"\xff\x21"
COPYRIGHT, END, TEMPO = b"\xff\x02", b"\xff\x2f", b"\xff\x51"
METER, KEY = b"\xff\x58", b"\xff\x59"

_LONGEST_DELAY = 0x0FFFFFFF  # ticks
_BYTES = [bytes([value]) for value in range(256)]
_CLIPPED = bytes(min(value, 0x7F) for value in range(256))
_SYSTEM_DATA = {0xF1: 1, 0xF2: 2, 0xF3: 1}  # bytes; other system messages have none
_META_DATA = {0x00: 2, 0x20: 1, 0x21: 1, 0x51: 3, 0x54: 5, 0x58: 4, 0x59: 2}  # bytes, by type
_FREE_META = {*range(0x01, 0x0A), 0x7F}  # texts and a sequencer's own data, of any length


def decode(data: bytes) -> tuple[int, list[list[TickedMessage]]]:
    """The header's time division (negative for SMPTE) and the tracks, as far as they are whole."""
    start = data.find(b"MThd", 0, 256)  # past any RIFF wrapper
    if start < 0 or len(data) < start + 14:
        raise SidemanError("is not a MIDI file")
    (division,) = struct.unpack_from(">h", data, start + 12)
    tracks = []
    while (start := data.find(b"MTrk", start)) >= 0 and start + 8 <= len(data):
        (length,) = struct.unpack_from(">I", data, start + 4)
        messages, start = _track(data, start + 8, min(start + 8 + length, len(data)))
        tracks.append(messages)
    return division, tracks


def _number(data: bytes, at: int) -> tuple[int, int]:
    """The variable-length number at `at`, and where it ends."""
    value = 0
    for end in range(at, at + 4):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise IndexError


def _track(data: bytes, at: int, end: int) -> tuple[list[TickedMessage], int]:
    """A track's well-formed messages, and where the next track may start."""
    messages: list[TickedMessage] = []
    tick = running = 0
    try:
        while at < end:
            delay, at = _number(data, at) if data[at] > 0x7F else (data[at], at + 1)
            tick += delay
            status = running
            if data[at] > 0x7F:
                status, at = data[at], at + 1
            if midi.NOTE_OFF <= status < midi.SYSTEM:
                running, start = status, at
                at += 1 if midi.PROGRAM <= status < midi.BEND else 2
                body = data[start:at]
                message = _BYTES[status] + (body if body.isascii() else body.translate(_CLIPPED))
            elif status in (META, SYSEX, ESCAPE):
                head = bytes([META, data[at]] if status == META else [status])
                length, start = _number(data, at + len(head) - 1)
                if head == END:
                    return messages, start
                at = start + length
                message = head + data[start : min(at, end)]
                if not _is_well_formed(message):
                    continue
            else:  # a system message, or data with no status: players skip both
                at += _SYSTEM_DATA.get(status, 0) if status else 1
                continue
            if at <= end:
                messages.append((tick, message))
    except IndexError:
        pass  # the track is cut short
    return messages, end


def _is_well_formed(message: bytes) -> bool:
    """Whether other programs can read this meta message or sysex."""
    if message[0] != META:
        return message[0] == ESCAPE or message[1:-1].isascii()
    kind, data = message[1], message[2:]
    if kind not in _META_DATA:
        return kind in _FREE_META
    if len(data) != _META_DATA[kind]:
        return False
    return not message.startswith(KEY) or (abs(signed(data[0])) <= 7 and data[1] <= 1)


def signed(byte: int) -> int:
    """A byte as a number from -128 to 127."""
    return byte - 256 if byte > 127 else byte


@lru_cache(4096)
def _number_bytes(value: int) -> bytes:
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.insert(0, value & 0x7F | 0x80)
    return bytes(groups)


def encode(ticks_a_quarter: int, tracks: Sequence[Iterable[tuple[int, midi.Message]]]) -> bytes:
    """A file of format 1. Each track is in order of time."""
    file = bytearray(b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), ticks_a_quarter))
    for track in tracks:
        chunk, last = bytearray(), 0
        for tick, message in track:
            delay, last = tick - last, tick
            while delay > _LONGEST_DELAY:
                chunk += _number_bytes(_LONGEST_DELAY) + TEXT + b"\0"
                delay -= _LONGEST_DELAY
            chunk += _number_bytes(delay) if delay else b"\0"
            if message[0] < midi.SYSTEM:
                chunk.extend(message)
            else:
                head = 2 if message[0] == META else 1
                length = _number_bytes(len(message) - head)
                chunk += bytes(message[:head]) + length + bytes(message[head:])
        chunk += b"\0" + END + b"\0"
        file += b"MTrk" + struct.pack(">I", len(chunk)) + chunk
    return bytes(file)
