"""Where the session's events go: MIDI ports and synths first, and then subscribers."""

import time
from collections import deque
from collections.abc import Callable, Sequence

import zmq
from msgspec import UNSET

from sideman.band.monitor import PLAYER
from sideman.music import midi
from sideman.music.midi import Message
from sideman.protocol.events import Event, MidiEvent, StateEvent, to_json
from sideman.service.echo_guard import EchoGuard
from sideman.service.reporter import Reporter

Send = Callable[[Message], None]
Listener = Callable[[Event, bytes], None]  # gets an event and its JSON, and must return at once

_MOST_UNPUBLISHED = 256  # events that may wait for a quiet moment


class Outputs:
    """Everything that the real-time loop sends to. One that raises does not keep the rest waiting.

    `echoes` is told of what goes to the ports, with times from `time.perf_counter`.
    """

    def __init__(self, publisher: zmq.Socket, echoes: EchoGuard, reporter: Reporter) -> None:
        self.ports: list[Send] = []
        self.synths: list[Send] = []
        self.listeners: list[Listener] = []
        self.thru = False  # whether the ports get the player's notes, as the synths always do
        self.before_first_note: Sequence[Message] = ()
        self._publisher, self._echoes, self._reporter = publisher, echoes, reporter
        self._unpublished: deque[Event] = deque()

    def sound(self, events: Sequence[Event]) -> None:
        """Send the events' MIDI messages, and keep the events for `publish`."""
        self._unpublished += events
        played = [event for event in events if isinstance(event, MidiEvent)]
        if played and self.ports:
            messages: list[Message] = [e.bytes for e in played if self.thru or e.part != PLAYER]
            if self.before_first_note and any(map(midi.is_note_on, messages)):
                messages[:0], self.before_first_note = self.before_first_note, ()
            self.send(self.ports, messages)
        if played and self.synths:
            self._send_each(self.synths, [event.bytes for event in played], "the synth failed")

    def publish(self, is_busy: Callable[[], object] = lambda: False) -> None:
        """Publish the events that have sounded, in order. A few may wait while it `is_busy`."""
        events = self._unpublished
        while events and (len(events) > _MOST_UNPUBLISHED or not is_busy()):
            self._publish(events.popleft())

    def deliver(self, events: Sequence[Event]) -> None:
        """Sound the events, and publish them with all that came before."""
        self.sound(events)
        self.publish()

    def send(self, ports: Sequence[Send], messages: Sequence[Message]) -> None:
        """Send messages to ports, with no events."""
        self._send_each(ports, messages, "a MIDI output failed")
        now = time.perf_counter()
        for message in messages:
            self._echoes.sent(message, now)

    def _send_each(self, sends: Sequence[Send], messages: Sequence[Message], failure: str) -> None:
        for message in messages:
            for send in sends:
                try:
                    send(message)
                except Exception as error:
                    self._reporter.fault(failure, error)

    def _publish(self, event: Event) -> None:
        if isinstance(event, StateEvent) and event.revision is UNSET:
            return  # from start-up: it lacks the daemon's fields, of which that is the last
        try:
            written = to_json(event)
            self._publisher.send(event.type.encode(), zmq.SNDMORE)
            self._publisher.send(written)
        except Exception as error:
            self._reporter.fault(f"a {event.type} event was lost", error)
            return
        for listener in self.listeners:
            try:
                listener(event, written)
            except Exception as error:
                self._reporter.fault("a listener missed an event", error)
