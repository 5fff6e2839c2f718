"""The one owner of sounding notes. Nothing else sends a note-on, so none can be left hanging."""

from sideman.music import midi
from sideman.protocol.events import EventLog, MidiEvent


class ActiveNotes:
    """The notes, pedals and bends that have been sent and not yet ended."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self._notes: dict[tuple[int, int], tuple[str, object]] = {}  # -> part and holder
        self._pedals: dict[int, str] = {}  # channel -> part, as is `_bent`
        self._bent: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self._notes)

    def on(self, part: str, channel: int, pitch: int, velocity: float, holder: object) -> None:
        """Start a note that only `holder` may end. One already sounding is struck again."""
        if not 0 <= pitch <= 127:
            return
        note, log = (channel, pitch), self._log
        if note in self._notes:
            self.off(channel, pitch, self._notes[note][1])
        self._notes[note] = (part, holder)
        velocity = 1 if velocity < 1 else 127 if velocity > 127 else round(velocity)
        log.add(MidiEvent(log.now, part, [midi.NOTE_ON | channel, pitch, velocity]))

    def off(self, channel: int, pitch: int, holder: object) -> None:
        sounding, log = self._notes.get(note := (channel, pitch)), self._log
        if sounding and sounding[1] == holder:
            del self._notes[note]
            log.add(MidiEvent(log.now, sounding[0], [midi.NOTE_OFF | channel, pitch, 0]))

    def control(self, part: str, channel: int, controller: int, value: int) -> None:
        if value >= 64 and midi.SUSTAIN <= controller <= midi.SOSTENUTO:
            self._pedals[channel] = part
        self.send(part, [midi.CONTROL | channel, controller, value])

    def send(self, part: str, message: list[int]) -> None:
        self._log.add(MidiEvent(self._log.now, part, message))

    def bend(self, part: str, channel: int, low: int, high: int) -> None:
        self._bent[channel] = part
        self.send(part, [midi.BEND | channel, low, high])

    def centre_bends(self) -> None:
        while self._bent:
            channel, part = self._bent.popitem()
            self.send(part, [midi.BEND | channel, 0, 64])

    def release_all(self) -> None:
        for (channel, pitch), (_, holder) in list(self._notes.items()):
            self.off(channel, pitch, holder)
        while self._pedals:
            channel, part = self._pedals.popitem()
            self.control(part, channel, midi.SUSTAIN, 0)
            self.control(part, channel, midi.SOSTENUTO, 0)

    def reset(self, part: str, channel: int) -> None:
        """End what a synth holds without our knowing. The pedal goes first, or notes ring on."""
        for controller in (
            midi.MODULATION,
            midi.RESET_CONTROLLERS,
            midi.SUSTAIN,
            midi.ALL_NOTES_OFF,
        ):
            self.control(part, channel, controller, 0)
