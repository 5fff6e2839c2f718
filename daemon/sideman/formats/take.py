"""A performance: what the band is to hear of it, and the player's music to write out again."""

import math
import re
from collections.abc import Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.formats import smf
from sideman.formats.melody_voice import melody_among, plain_name
from sideman.formats.read_midi import MidiFile, Voice, port_of, read_midi
from sideman.formats.smf import TickedMessage
from sideman.formats.write_midi import TICKS, Track
from sideman.lazy import np
from sideman.music import midi
from sideman.music.midi import Message, TimedMessage
from sideman.music.timeline import Timeline

LONGEST_TAKE = 12 * 3600.0  # seconds
_MOST_BEATS = 500_000
_PITCHED_CHANNELS = [channel for channel in range(16) if channel != midi.DRUM_CHANNEL]
_KEYBOARDS = {*range(8), *range(16, 24)}  # General MIDI's pianos and organs
_HAND_NAME = re.compile(
    r"\b([lr]\.? ?h|left|right|upper|lower|links?|linke|rechts?|rechte|gauche|droite|derecha"
    r"|izquierda|destra|sinistra)\b|[左右]手|левая|правая"
)
_KEYBOARD_NAME = re.compile(r"piano|klavier|organ|orgel|harpsi|cembalo|keyboard")
# What belongs to the whole piece, and so outlives a track whose notes are left out.
_OF_THE_PIECE = (smf.TEXT, smf.COPYRIGHT, smf.LYRIC, smf.MARKER, smf.CUE, b"\xf0", b"\xf7")


class PlayerMusic(NamedTuple):
    """The player's tracks with every message as it came, but for the tempos."""

    tracks: list[Track]  # the first has no notes, and holds the time signatures
    lead: int = 1  # the index of the track that has the melody
    drums: frozenset[int] = frozenset({midi.DRUM_CHANNEL})  # channels
    ticks: int = TICKS  # a quarter note, for a file in which no message moves


class Take(NamedTuple):
    """A performance, timed in seconds."""

    messages: list[TimedMessage]  # for the band to hear, in order, with a channel for each voice
    timeline: Timeline
    source: str = ""  # which tracks were taken, where there was a choice
    from_file: PlayerMusic | None = None

    @property
    def music(self) -> PlayerMusic:
        """What to write out as the player's."""
        return self.from_file or PlayerMusic([[], self.messages])

    @property
    def playing(self) -> list[TimedMessage]:
        """The messages up to the last note's end. Controllers may go on long after it."""
        last = max(at for at, (_, message) in enumerate(self.messages) if message[0] < midi.CONTROL)
        return self.messages[: last + 1]


def read_take(path: Path, track: int | None = None, *, mode: str = "melody") -> Take:
    """What a player in that mode would have played of a MIDI file.

    That is its melody for `melody`, and every pitched track for the modes that have two hands.
    `auto` takes both hands of a keyboard piece, and the melody of any other. `track` overrules
    the mode, and counts from 1 among the tracks that have notes.
    """
    file = read_midi(path)
    pitched = [voice for voice in file.voices if not voice.is_drum]
    # With nothing else to hear, the player is on channel 1, whatever kit or effect is chosen there.
    pitched = pitched or [voice for voice in file.voices if voice.channel == midi.PLAYER_CHANNEL]
    names = {voice: f"{number} {voice.name!r}" for number, voice in enumerate(file.voices, 1)}
    if not pitched:
        raise SidemanError(f"{path} has no notes to accompany{', only drums' if names else ''}")
    if track is not None:
        if not 1 <= track <= len(names):
            raise SidemanError(f"{path} has no track {track}; it has {', '.join(names.values())}")
        heard = [file.voices[track - 1]]
    elif mode == "melody" or (mode == "auto" and not _is_one_keyboard(pitched)):
        heard = [pitched[melody_among(pitched)]]
    else:
        heard = pitched
    ticked = _to_hear(heard)
    messages = _timed(ticked, file)
    if len(messages) < len(ticked):
        raise SidemanError(f"{path} is over the limit of 12 hours or {_MOST_BEATS:,} beats")
    source = "track " + ", ".join(names[voice] for voice in heard) if len(names) > 1 else ""
    kept = file.voices if heard == pitched and track is None else heard
    lead = heard[melody_among(heard)] if len(heard) > 1 else heard[0]
    return Take(messages, file.timeline, source, _music(file, kept, lead))


def _is_one_keyboard(voices: Sequence[Voice]) -> bool:
    """Whether these are one player's hands, and not the instruments of an arrangement."""
    names = [plain_name(voice) for voice in voices]
    if all(map(_HAND_NAME.search, names)):
        return True
    if any(voice.program not in _KEYBOARDS for voice in voices):
        return False
    # A file that names no sounds has a piano on every channel, so more than two need other signs.
    on_one_channel = len({voice.channel for voice in voices}) == 1
    named = all(_HAND_NAME.search(name) or _KEYBOARD_NAME.search(name) for name in names)
    return len(voices) <= 2 or on_one_channel or named


def _to_hear(voices: Sequence[Voice]) -> list[tuple[int, Message]]:
    """Notes, controllers and bends. Within a tick, releases come first and new notes last."""
    rows: list[tuple[int, int, Message]] = []
    for index, voice in enumerate(voices):
        channel = _PITCHED_CHANNELS[index % len(_PITCHED_CHANNELS)]
        for on, off, pitch, velocity in voice.notes.tolist():
            rows.append((on, 2, [midi.NOTE_ON | channel, pitch, velocity]))
            rows.append((off, 0 if off > on else 3, [midi.NOTE_OFF | channel, pitch, 0]))
        rows += [(at, 1, [m[0] & 0xF0 | channel, m[1], m[2]]) for at, m in voice.controls]
    rows.sort(key=itemgetter(0, 1))
    return [(tick, message) for tick, _, message in rows]


def _timed(messages: Sequence[tuple[int, Message]], file: MidiFile) -> list[TimedMessage]:
    """The messages in seconds, as far as the limits on a take's length."""
    quarters = np.array([tick for tick, _ in messages], float) / file.ticks
    seconds = np.interp(quarters, *file.timeline.knots())
    within = seconds[(seconds <= LONGEST_TAKE) & (quarters <= _MOST_BEATS)].tolist()
    return list(zip(within, map(itemgetter(1), messages), strict=False))


def _music(file: MidiFile, kept: Sequence[Voice], lead: Voice) -> PlayerMusic:
    """The file less the other voices. What a track has left with no voice goes to the first."""
    with_notes = {voice.track for voice in file.voices}
    with_kept_notes = {voice.track for voice in kept}
    tracks: dict[int, list[TickedMessage]] = {}
    shared: list[TickedMessage] = []
    for index, track in enumerate(file.tracks):
        messages = list(_without_others(file, index, kept))
        shared += [each for each in track if each[1][:2] == smf.METER]
        if index in with_kept_notes or index not in with_notes:
            tracks[index] = messages
        else:
            shared += [
                (tick, message)
                for tick, message in messages
                if message[0] < midi.SYSTEM or message.startswith(_OF_THE_PIECE)
            ]
    if not any(m.startswith(smf.KEY) for track in tracks.values() for _, m in track):
        keys = ([each for each in track if each[1].startswith(smf.KEY)] for track in file.tracks)
        shared += next(filter(None, keys), [])
    first = [] if 0 in with_notes else tracks.pop(0)
    ordered = [sorted(first + shared, key=itemgetter(0)), *tracks.values()]
    return PlayerMusic(
        [_timed(track, file) for track in ordered],
        1 + list(tracks).index(lead.track),
        frozenset(voice.channel for voice in file.voices if voice.is_drum),
        file.ticks * math.ceil(TICKS / file.ticks),
    )


def _without_others(file: MidiFile, index: int, kept: Sequence[Voice]) -> Iterator[TickedMessage]:
    """A track less its tempos, its time signatures and all that only other voices need."""
    track = file.tracks[index]
    port, is_whole = port_of(track), len(kept) == len(file.voices)
    own = {voice.channel for voice in kept if voice.track == index}
    wanted = {voice.channel for voice in kept if voice.port == port}
    for tick, message in track:
        if message[0] >= midi.SYSTEM:
            stays = not message.startswith((smf.TEMPO, smf.METER))
        else:
            is_note = message[0] < midi.KEY_PRESSURE
            stays = is_whole or message[0] & 0x0F in (own if is_note else wanted)
        if stays:
            yield tick, message
