"""Messages that are timed in seconds, written as a MIDI file."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sideman.formats import smf
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.midi import Message, TimedMessage
from sideman.music.timeline import Timeline

Track = list[TimedMessage]  # with meta messages and sysex as `smf` has them

TICKS = 1920  # a quarter note
FIRST_TRACK = "tempo"
_SLOWEST = 0xFFFFFF  # microseconds a quarter note
_MARK_KINDS = {"lyrics": smf.LYRIC, "marker": smf.MARKER, "text": smf.TEXT}


class Mark(NamedTuple):
    """A text at a time in seconds."""

    time: float
    kind: str  # lyrics, marker or text
    text: str

    @property
    def timed(self) -> TimedMessage:
        """The mark as a meta message."""
        return self.time, _MARK_KINDS[self.kind] + self.text.encode()


def named(name: str, messages: Iterable[TimedMessage]) -> Track:
    """A track with that name and those messages."""
    return [(0.0, smf.NAME + name.encode()), *messages]


def key_signature(key: Key) -> bytes:
    """The meta message that states a key."""
    return smf.KEY + bytes([key.signature % 256, key.minor])


def _time_signature(meter: Meter) -> bytes:
    clocks_a_beat, thirty_seconds_a_quarter = round(24 * meter.beat_quarters), 8
    power = meter.denominator.bit_length() - 1
    return smf.METER + bytes([meter.numerator, power, clocks_a_beat, thirty_seconds_a_quarter])


def write_midi(
    path: Path,
    timeline: Timeline,
    parts: Mapping[str, Sequence[TimedMessage]],
    marks: Mapping[str, Sequence[Mark]] | None = None,
) -> None:
    """Write a named track for each part, after one named `tempo`. Any of them may have marks."""
    tracks = [
        named(name, [*(mark.timed for mark in (marks or {}).get(name, ())), *messages])
        for name, messages in [(FIRST_TRACK, ()), *parts.items()]
    ]
    write_tracks(path, timeline, tracks)


def write_tracks(
    path: Path, timeline: Timeline, tracks: Sequence[Track], ticks: int = TICKS
) -> None:
    """Write the tracks with `ticks` to a quarter note. Messages at one time keep their order.

    The first track gains the timeline's tempos, and its metres unless it has time signatures.
    """
    tempos = [(at, min(max(round(length * 1e6), 1), _SLOWEST)) for at, length in timeline.tempos]
    changes = [(at, smf.TEMPO + tempo.to_bytes(3)) for at, tempo in tempos]
    if timeline.states_meter and not any(bytes(m[:2]) == smf.METER for _, m in tracks[0]):
        changes += [(at, _time_signature(meter)) for at, meter in timeline.meters]
    # Notes are placed by the tempos as rounded for the file, so that no error builds up.
    rounded = Timeline([(at, tempo / 1e6) for at, tempo in tempos], [])
    ticked: list[Iterable[tuple[int, Message]]] = []
    for number, track in enumerate(tracks):
        places = rounded.ticks_at(map(itemgetter(0), track), ticks)
        placed = [*zip(places, map(itemgetter(1), track), strict=True)]
        if number == 0:
            placed += [(round(at * ticks), change) for at, change in changes]
        ticked.append(sorted(placed, key=itemgetter(0)))
    path.write_bytes(smf.encode(ticks, ticked))
