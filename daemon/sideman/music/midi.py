"""The MIDI messages that Sideman reads and sends. Channels count from 0 here."""

from collections.abc import Sequence

Message = Sequence[int]
TimedMessage = tuple[float, Message]

NOTE_OFF, NOTE_ON, CONTROL, PROGRAM, PRESSURE, BEND = 0x80, 0x90, 0xB0, 0xC0, 0xD0, 0xE0
SYSTEM, SONG_POSITION, CLOCK, START, CONTINUE, STOP = 0xF0, 0xF2, 0xF8, 0xFA, 0xFB, 0xFC
VOLUME, PAN, SUSTAIN, ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 7, 10, 64, 120, 121, 123
SOSTENUTO = 66
PLAYER_CHANNEL, DRUM_CHANNEL = 0, 9
PLAYER_FORWARD = (CONTROL | PLAYER_CHANNEL, VOLUME, 127)  # lets one note carry over a band


def is_channel_message(message: Message) -> bool:
    """Whether this is one whole, well-formed message for a channel."""
    if not message or not NOTE_OFF <= message[0] < SYSTEM:
        return False
    length = 2 if message[0] & 0xF0 in (PROGRAM, PRESSURE) else 3
    return len(message) == length and 0 <= message[1] < 128 and 0 <= message[-1] < 128


def is_note_on(message: Message) -> bool:
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0


def is_note_off(message: Message) -> bool:
    kind = message[0] & 0xF0
    return kind == NOTE_OFF or (kind == NOTE_ON and message[2] == 0)
