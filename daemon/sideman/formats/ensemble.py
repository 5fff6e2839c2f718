"""The player's own tracks and the band's parts, put together so that neither disturbs the other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sideman.formats import smf
from sideman.formats.read_midi import key_of, port_of
from sideman.formats.take import PlayerMusic
from sideman.formats.write_midi import (
    FIRST_TRACK,
    TICKS,
    Mark,
    Track,
    key_signature,
    named,
    write_tracks,
)
from sideman.music import midi
from sideman.music.drum_channels import DrumChannels
from sideman.music.midi import Message, PortMessage, TimedMessage
from sideman.music.timeline import Timeline

_KARAOKE_TAG = smf.TEXT + b"@K"  # says that a file's texts are its words
_USUAL_VOLUME = 100


class Recording(NamedTuple):
    """All the tracks of a MIDI or sound file."""

    tracks: list[Track]
    timeline: Timeline
    ticks: int  # a quarter note
    leading_channels: set[int]  # the player's pitched ones, or a new melody's

    def write(self, path: Path) -> None:
        """Write it as a MIDI file."""
        write_tracks(path, self.timeline, self.tracks, self.ticks)

    def for_synth(self) -> list[PortMessage]:
        """Each (time, message, port) that a synth needs, in order, up to the last on a channel.

        The player starts at full volume, as when playing live, so that one note carries.
        """
        volumes = {midi.PLAYER_CHANNEL: _USUAL_VOLUME} | dict.fromkeys(self.leading_channels, 127)
        forward = [[midi.CONTROL | at, midi.VOLUME, volume] for at, volume in volumes.items()]
        played: list[PortMessage] = [(0.0, message, 0) for message in forward]
        for track in self.tracks:
            port = port_of(track)
            for time, message in track:
                if message[0] <= smf.SYSEX:
                    played.append((time, message, port))
                if message[0] == smf.SYSEX and DrumChannels.is_reset(message):
                    played += [(time, each, 0) for each in forward]
        end = max(time for time, message, _ in played if message[0] < midi.SYSTEM)
        return sorted((each for each in played if each[0] <= end), key=itemgetter(0))


def of_parts(parts: Mapping[str, Sequence[TimedMessage]], timeline: Timeline) -> Recording:
    """A recording of new music, whose first channel leads."""
    tracks = [named(name, messages) for name, messages in [(FIRST_TRACK, ()), *parts.items()]]
    return Recording(tracks, timeline, TICKS, {midi.PLAYER_CHANNEL})


def _starts(message: Message, kind: bytes) -> bool:
    return message[0] == smf.META and bytes(message[: len(kind)]) == kind


def _channels(tracks: Iterable[Sequence[TimedMessage]], below: int = midi.SYSTEM) -> set[int]:
    """The channels of the messages whose status is below that."""
    return {message[0] & 0x0F for track in tracks for _, message in track if message[0] < below}


def played_channels(tracks: Iterable[Sequence[TimedMessage]]) -> set[int]:
    """The channels that have notes."""
    return _channels(tracks, midi.KEY_PRESSURE)


def channel_moves(music: PlayerMusic, wanted: set[int]) -> dict[int, int]:
    """A free channel for each of the wanted ones that the player's music uses, while any is left.

    Channel 10 stays, since no other plays drums on every synth.
    """
    taken = played_channels(music.tracks) | music.drums | {midi.DRUM_CHANNEL}
    set_up = _channels(music.tracks)  # sequencers set up channels on which nothing plays
    spare = sorted(set(range(16)) - taken - wanted, key=lambda each: (each in set_up, each == 0))
    forced = sorted(wanted & taken - {midi.DRUM_CHANNEL})
    moves = dict(zip(forced, spare, strict=False))
    untouched = [each for each in spare[len(moves) :] if each not in set_up]
    return moves | dict(zip(sorted(wanted & set_up - taken), untouched, strict=False))


def moved(message: Message, moves: Mapping[int, int]) -> list[int]:
    """A channel message on its new channel."""
    channel = message[0] & 0x0F
    return [message[0] & 0xF0 | moves.get(channel, channel), *message[1:]]


def transposed(music: PlayerMusic, semitones: int) -> PlayerMusic:
    """The music with its pitched notes and its key signatures moved."""

    def track(messages: Track) -> Iterator[TimedMessage]:
        for time, message in messages:
            if _starts(message, smf.KEY):
                yield time, key_signature(key_of(bytes(message[2:])).transposed(semitones))
            elif message[0] >= midi.CONTROL or message[0] & 0x0F in music.drums:
                yield time, message
            elif 0 <= message[1] + semitones <= 127:
                yield time, [message[0], message[1] + semitones, message[2]]

    return music._replace(tracks=[[*track(each)] for each in music.tracks]) if semitones else music


def without_meters(music: PlayerMusic) -> PlayerMusic:
    """The music with no time signatures, for a file that has other bars."""
    first = [timed for timed in music.tracks[0] if not _starts(timed[1], smf.METER)]
    return music._replace(tracks=[first, *music.tracks[1:]])


def with_words(music: PlayerMusic, words: Sequence[Mark]) -> PlayerMusic:
    """The music with new words on its melody. Earlier ones become cue points, and so stay in the
    file without being sung between the new."""
    if not words:
        return music
    is_karaoke = _is_karaoke(music.tracks)

    def unsung(message: Message) -> Message:
        sung = _starts(message, smf.LYRIC) or (is_karaoke and _starts(message, smf.TEXT))
        return smf.CUE + bytes(message[2:]) if sung else message

    tracks = [[(time, unsung(message)) for time, message in track] for track in music.tracks]
    tracks[music.lead] = [mark.timed for mark in words] + tracks[music.lead]
    return music._replace(tracks=tracks)


def with_karaoke_texts(recording: Recording, title: str) -> Recording:
    """The recording with its lyrics also as Soft Karaoke texts, which `.kar` players read."""
    tracks = recording.tracks
    lyrics = max(([each for each in t if _starts(each[1], smf.LYRIC)] for t in tracks), key=len)
    if not lyrics or _is_karaoke(tracks):
        return recording
    texts: Track = [(0.0, _KARAOKE_TAG + b"MIDI KARAOKE FILE"), Mark(0, "text", f"@T{title}").timed]
    before = b"\\"  # there a backslash opens a page, a slash a line and a space a word
    for time, message in lyrics:
        lyric = bytes(message[2:])
        if lyric.strip():
            texts.append((time, smf.TEXT + before + lyric.rstrip()))
            before = b" " if lyric.endswith(b" ") else b""
        if lyric.endswith((b"\r", b"\n")) and before != b"\\":
            before = b"/"
    return recording._replace(tracks=[*tracks, named("Words", texts)])


def _is_karaoke(tracks: Iterable[Track]) -> bool:
    return any(_starts(message, _KARAOKE_TAG) for track in tracks for _, message in track)


def together(
    music: PlayerMusic, name: str, band: Mapping[str, Sequence[TimedMessage]], timeline: Timeline
) -> Recording:
    """The player's tracks, whose melody takes that name, and then the band's.

    A part that finds no channel free goes on a further port.
    """
    wanted = {part: _channels([messages]) for part, messages in band.items()}
    moves, played = (
        channel_moves(music, set().union(*wanted.values())),
        played_channels(music.tracks),
    )
    used = {part: {moves.get(at, at) for at in channels} for part, channels in wanted.items()}
    tracks = [_released(track) for track in _named(music, name)]
    if given_up := set().union(*used.values()) - played:  # what is set there would be the band's
        tracks = [
            [
                each
                for each in track
                if each[1][0] >= midi.SYSTEM or each[1][0] & 0x0F not in given_up
            ]
            for track in tracks
        ]
    sysex = (timed for track in tracks for timed in track if timed[1][0] == smf.SYSEX)
    resets = {time for time, message in sysex if DrumChannels.is_reset(message)}
    spare_port = smf.PORT + bytes([min(max(map(port_of, tracks)) + 1, 127)])
    for part, messages in band.items():
        if moves:
            messages = [(time, moved(message, moves)) for time, message in messages]
        if used[part] & (played | music.drums) - {midi.DRUM_CHANNEL}:
            messages = [(0.0, spare_port), *messages]
        elif used[part] & played:  # on shared drums the player's kit and volume stand
            own = {_setting(message) for track in music.tracks for _, message in track} - {None}
            messages = [timed for timed in messages if _setting(timed[1]) not in own]
        tracks.append(named(part, [*_set_up_again(messages, resets), *messages]))
    return Recording(tracks, timeline, music.ticks, played - music.drums)


def _named(music: PlayerMusic, name: str) -> Iterator[Track]:
    """The player's tracks, each with a name. The melody's own becomes its instrument's name."""
    for index, track in enumerate(music.tracks):
        if index == music.lead:
            names = [
                each for each in track if each[1][0] == smf.META and _starts(each[1], smf.NAME)
            ]
            texts = ((at, bytes(message[2:])) for at, message in names)
            kept = [(at, smf.INSTRUMENT + text) for at, text in texts if text != name.encode()]
            yield named(name, [*kept, *(each for each in track if each not in names)])
        elif any(_starts(message, smf.NAME) for _, message in track):
            yield track
        else:
            yield named(f"{name} {index}" if index else FIRST_TRACK, track)


def _setting(message: Message) -> tuple[int, ...] | None:
    """What a controller or program change sets. None for any other message."""
    kind = message[0] & 0xF0
    if kind == midi.CONTROL:
        return message[0], message[1]
    return (message[0],) if kind == midi.PROGRAM else None


def _set_up_again(messages: Sequence[TimedMessage], resets: set[float]) -> Track:
    """A part's sound and controllers at each of the times when the player resets the synth."""
    settings = [timed for timed in messages if _setting(timed[1])] if resets else []
    return [
        (reset, message)
        for reset in sorted(resets)
        for message in {_setting(m): m for time, m in settings if time < reset}.values()
    ]


def _released(track: Track) -> Track:
    """The track with a release for each note that it leaves sounding."""
    latest = {(m[0] & 0x0F, m[1]): m for _, m in track if m[0] < midi.KEY_PRESSURE}
    held = [key for key, message in latest.items() if midi.is_note_on(message)]
    return [*track, *((track[-1][0], [midi.NOTE_OFF | at, pitch, 0]) for at, pitch in held)]
