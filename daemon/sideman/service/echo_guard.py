"""A synth or DAW may send the band's notes straight back. They are not the player's."""

from sideman.music import midi
from sideman.music.midi import Message


class EchoGuard:
    def __init__(self, window: float) -> None:
        self._window = window  # seconds
        self._sent: dict[tuple[int, ...], float] = {}

    def sent(self, message: Message, time: float) -> None:
        self._sent[_signature(message)] = time
        if midi.is_note_on(message):  # the next release of this key must get through
            self._sent.pop(_signature([message[0], message[1], 0]), None)

    def is_echo(self, message: Message, time: float) -> bool:
        """Each message sent accounts for one that comes back."""
        sent = self._sent.pop(_signature(message), None)
        return sent is not None and time - sent < self._window


def _signature(message: Message) -> tuple[int, ...]:
    if midi.is_channel_message(message) and midi.is_note_off(message):
        return (midi.NOTE_OFF | message[0] & 0x0F, message[1])  # it may return as velocity 0
    return tuple(message)
