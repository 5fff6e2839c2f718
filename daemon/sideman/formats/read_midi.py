"""A MIDI file with all that it holds, and its notes sorted into voices."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from sideman.errors import SidemanError
from sideman.formats import smf
from sideman.formats.smf import TickedMessage
from sideman.lazy import np
from sideman.music import midi
from sideman.music.drum_channels import DrumChannels
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline

LARGEST_FILE = 50_000_000  # bytes
_DEFAULT_QUARTER = 0.5  # seconds


@dataclass(frozen=True, eq=False)
class Voice:
    """The notes that one track plays on one channel."""

    name: str  # the track's
    track: int  # an index into `MidiFile.tracks`
    port: int
    channel: int
    program: int  # at its first note
    is_drum: bool
    notes: np.ndarray  # int [note, (on tick, off tick, pitch, velocity)], in order of onset
    controls: list[TickedMessage]  # its channel's controllers and bends, from every track


@dataclass(frozen=True, eq=False)
class MidiFile:
    """A file's messages, track by track, and what they add up to."""

    ticks: int  # in a quarter note
    tracks: list[list[TickedMessage]]
    timeline: Timeline
    voices: list[Voice]  # by track, and then by channel

    def texts(self, kind: bytes) -> list[tuple[int, str]]:
        """The (tick, text) of each meta message of a kind such as `smf.LYRIC`, in order."""
        return [(tick, text_of(data)) for tick, data in _metas(self.tracks, kind)]

    @property
    def words(self) -> list[tuple[int, str]]:
        """The (tick, syllable) of the track with most lyrics, or else a karaoke file's texts."""
        lyrics = max((_metas([track], smf.LYRIC) for track in self.tracks), key=len, default=[])
        if not lyrics and any(text.startswith("@K") for _, text in self.texts(smf.TEXT)):
            texts = max((_metas([track], smf.TEXT) for track in self.tracks), key=len)
            lyrics = [(tick, data) for tick, data in texts if not data.startswith(b"@")]
        return [(tick, text_of(data)) for tick, data in lyrics]

    @property
    def title(self) -> str:
        """The first track's name, unless that names one instrument among several."""
        names_instrument = len(self.tracks) > 1 and any(v.track == 0 for v in self.voices)
        return "" if names_instrument or not self.tracks else _name(self.tracks[0])

    @property
    def keys(self) -> list[tuple[int, Key]]:
        """The (tick, key) of each key signature. Where tracks differ, the first has its way."""
        signatures = dict(reversed(_metas(self.tracks, smf.KEY)))
        return [(tick, key_of(data)) for tick, data in sorted(signatures.items())]


def read_midi(path: Path) -> MidiFile:
    """The file at `path`. A damaged one is read as far as a MIDI player would read it."""
    if path.stat().st_size > LARGEST_FILE:
        raise SidemanError(f"{path} is over the limit of {LARGEST_FILE // 10**6} MB")
    try:
        ticks, tracks = smf.decode(path.read_bytes())
    except SidemanError as error:
        raise SidemanError(f"{path} {error}") from None
    if ticks < 0:  # SMPTE ticks are fractions of a second: call a second one quarter note
        frames, ticks = -(ticks >> 8), -(ticks >> 8) * (ticks & 0xFF)
        tempos = {0.0: 29 / 29.97 if frames == 29 else 1.0}
    elif ticks:
        lengths = ((tick, int.from_bytes(data)) for tick, data in _metas(tracks, smf.TEMPO))
        tempos = {0.0: _DEFAULT_QUARTER} | {at / ticks: us / 1e6 for at, us in lengths if us}
    if not ticks:
        raise SidemanError(f"{path} is damaged: its header gives no ticks to a quarter note")
    meters = {
        tick / ticks: Meter(numerator, 2**power)
        for tick, (numerator, power, *_) in _metas(tracks, smf.METER)
        if numerator > 0 and power <= 5
    }
    stated = any(meter.bar_quarters != 1 for meter in meters.values())  # 1/4 says nothing
    timeline = Timeline(list(tempos.items()), list(({0.0: Meter()} | meters).items()), stated)
    return MidiFile(ticks, tracks, timeline, list(_voices(tracks)))


def text_of(data: bytes) -> str:
    """A meta message's text. MIDI names no encoding: new programs write UTF-8, old ones Latin-1."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def key_of(data: bytes) -> Key:
    """The key of a key signature's two bytes."""
    return Key.from_signature(smf.signed(data[0]), minor=bool(data[1]))


def port_of(track: Sequence[tuple[float, midi.Message]]) -> int:
    """The output, from 0, whose sixteen channels a track plays on."""
    return next((m[2] for _, m in track if m[0] == smf.META and m[1] == smf.PORT[1]), 0)


def _metas(tracks: Sequence[Sequence[TickedMessage]], kind: bytes) -> list[TickedMessage]:
    found = [
        (at, m[2:]) for track in tracks for at, m in track if m[0] == smf.META and m[:2] == kind
    ]
    return sorted(found, key=itemgetter(0))


def _name(track: Sequence[TickedMessage]) -> str:
    names = (text_of(message[2:]) for _, message in track if message.startswith(smf.NAME))
    return next(names, "").strip("\0").strip()


def _voices(tracks: Sequence[Sequence[TickedMessage]]) -> Iterator[Voice]:
    """The voices, found by playing the tracks together, since a channel's state is shared."""
    ports = [port_of(track) for track in tracks]
    played = [(at, n, m) for n, track in enumerate(tracks) for at, m in track if m[0] != smf.META]
    # Within a tick a synth is set up before it plays, whichever track sets it up.
    played.sort(key=lambda each: (each[0], each[2][0] < midi.KEY_PRESSURE))
    drums: dict[int, DrumChannels] = defaultdict(DrumChannels)  # by port
    programs: dict[tuple[int, int], int] = {}  # by port and channel, as are the controls
    controls: dict[tuple[int, int], list[TickedMessage]] = defaultdict(list)
    found: dict[tuple[int, int, bool], tuple[int, list[list[int]]]] = {}  # -> program and notes
    held: dict[tuple[int, int, int], deque[list[int]]] = defaultdict(deque)
    for tick, track, message in played:
        kind, channel, port = message[0] & 0xF0, message[0] & 0x0F, ports[track]
        if kind == midi.NOTE_ON and message[2]:
            # A note that is never released lasts to the end of its track.
            note = [tick, tracks[track][-1][0], message[1], message[2]]
            voice = (track, channel, channel in drums[port])
            if voice not in found:
                found[voice] = (programs.get((port, channel), 0), [])
            found[voice][1].append(note)
            held[track, channel, message[1]].append(note)
        elif kind <= midi.NOTE_ON:
            if waiting := held[track, channel, message[1]]:
                waiting.popleft()[1] = tick
        else:
            drums[port].receive(message)
            if kind == midi.PROGRAM:
                programs[port, channel] = message[1]
            elif kind in (midi.CONTROL, midi.BEND):
                controls[port, channel].append((tick, message))
    for (track, channel, is_drum), (program, notes) in sorted(found.items()):
        name, port = _name(tracks[track]), ports[track]
        rows = np.array(notes, np.int64)
        yield Voice(name, track, port, channel, program, is_drum, rows, controls[port, channel])
