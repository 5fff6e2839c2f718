"""Which keys are down, and which notes the sustain pedal keeps sounding."""

from typing import NamedTuple

from sideman.music import midi
from sideman.music.midi import Message


class Moment(NamedTuple):
    """When a key or a group of keys was struck. Without a clock `beats` is 0."""

    time: float
    beats_into_bar: float = 0.0
    beats: int = 0

    @property
    def sixteenth(self) -> int:
        return round(4 * self.beats_into_bar) % max(4 * self.beats, 1)


class Keyboard:
    """Notes are tracked by (channel, pitch), so one pitch on two channels is two notes."""

    def __init__(self) -> None:
        self._down: set[tuple[int, int]] = set()
        self._sustained: set[tuple[int, int]] = set()
        self._pedals: set[int] = set()

    @property
    def held(self) -> set[int]:
        return {pitch for _, pitch in self._down}

    @property
    def sounding(self) -> set[int]:
        return {pitch for _, pitch in self._down | self._sustained}

    @property
    def pedal(self) -> bool:
        return bool(self._pedals)

    def receive(self, message: Message) -> None:
        channel = message[0] & 0x0F
        if midi.is_note_on(message):
            self._down.add((channel, message[1]))
        elif midi.is_note_off(message):
            self._release({(channel, message[1])} & self._down, channel)
        elif message[0] & 0xF0 == midi.CONTROL:
            self._control(channel, message[1], message[2])

    def _control(self, channel: int, controller: int, value: int) -> None:
        if controller == midi.SUSTAIN and value >= 64:
            self._pedals.add(channel)
        if controller >= midi.ALL_NOTES_OFF or controller == midi.ALL_SOUND_OFF:
            self._release({note for note in self._down if note[0] == channel}, channel)
        lifted = controller == midi.RESET_CONTROLLERS or (controller == midi.SUSTAIN and value < 64)
        if lifted:
            self._pedals.discard(channel)
        if lifted or controller == midi.ALL_SOUND_OFF:
            self._sustained = {note for note in self._sustained if note[0] != channel}

    def _release(self, notes: set[tuple[int, int]], channel: int) -> None:
        self._down -= notes
        if channel in self._pedals:
            self._sustained |= notes
