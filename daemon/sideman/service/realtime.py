"""The real-time loop. It sleeps until the next deadline or message, and never touches the disk."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import zmq
from msgspec.structs import replace

from sideman.engine.session import Session
from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.midi import Message
from sideman.protocol.events import Event, InputEvent, NoticeEvent
from sideman.service.echo_guard import EchoGuard
from sideman.service.inputs import Source
from sideman.service.midi_map import MidiMap
from sideman.service.outputs import Outputs, Send
from sideman.service.priority import prefault_heap, take_real_time_priority
from sideman.service.reporter import Reporter, cause_of

Action = Callable[[Session], Any]

_STALLED = 1.0  # seconds late, as after a suspend, from which the lost time is skipped
_MOST_AHEAD = 0.004  # seconds by which a key may go ahead of work that was due before it
_MOST_WAITING = 2000  # messages
_REST = 0.05  # seconds after a fault in which no deadline wakes the loop, so that it cannot spin
_SAME_TROUBLE = 5.0  # seconds between faults that count as one run
_STUBBORN = 3  # faults in a run, from which the song's state is suspected


class _Command(NamedTuple):
    action: Action
    reply: Future[Any]


def _ahead_of(deadline: float, message: Message, at: float) -> float:
    """The time to give a message that came `at` a moment when work was overdue.

    A key counts as struck just before that work, so it waits only for the step that was under
    way, and the session still gets everything in order of time. A clock keeps its exact times.
    """
    if deadline < at and midi.is_channel_message(message):
        return max(deadline, at - _MOST_AHEAD)
    return at


class RealTimeLoop:
    """Drives a session in real time on one thread. Other threads reach it through its inbox.

    An exception from the session is reported, its notes are released, and the loop goes on.
    """

    def __init__(
        self, session: Session, publisher: zmq.Socket, controls: MidiMap, echo_window: float
    ) -> None:
        self._session, self._controls = session, controls
        self._echoes = EchoGuard(echo_window)
        self.reporter = Reporter(lambda text: self.announce(NoticeEvent(0.0, text)))
        self.outputs = Outputs(publisher, self._echoes, self.reporter)
        session.report_failing_parts(self.reporter.fault)
        session.on_own_note = lambda: self.outputs.sound(session.log.take())
        self.most_waiting = 0  # the longest that the inbox has been
        self._overflowed: set[Source] = set()
        self._last_fault, self._faults_in_run = -math.inf, 0
        self._inbox: SimpleQueue[tuple[float, Source | None, Any]] = SimpleQueue()
        self._origin, self._has_begun = time.perf_counter(), False

    # For any thread

    def begin(self) -> None:
        """Start the time axis here. What was played before, during start-up, is not heard."""
        self._origin, self._has_begun = time.perf_counter(), True

    def now(self) -> float:
        """Seconds since `begin`."""
        return time.perf_counter() - self._origin if self._has_begun else 0.0

    def arrive(self, source: Source, message: Message) -> None:
        """Queue a message from a port. JACK's own real-time thread may call this."""
        if self._inbox.qsize() >= _MOST_WAITING:
            self._overflowed.add(source)
        elif self._has_begun:
            self._inbox.put((self.now(), source, message))

    def submit(self, action: Action) -> Future[Any]:
        """Queue an action on the session. The future gets its result, or a `SidemanError`."""
        command = _Command(action, Future())
        self._inbox.put((self.now(), None, command))
        return command.reply

    def announce(self, event: Event) -> None:
        """Publish an event, with the time at which it was queued."""
        self._inbox.put((self.now(), None, event))

    def report(self, **fields: object) -> None:
        """Add fields to the `state` event."""
        self.submit(lambda session: session.report(fields))

    def play(self, source: Source, message: Message) -> Future[Any]:
        """Queue a message that came by no port, and so is no echo."""
        return self.submit(lambda session: self._hear(source, message, session.log.now))

    def let_go(self, source: Source) -> None:
        """Lift every key and pedal that the source holds down."""

        def lift(session: Session) -> None:
            for message in source.held.releases():
                self._hear(source, message, session.log.now)

        self.submit(lift)

    def send_unannounced(self, send: Send, messages: Sequence[Message]) -> None:
        """Have the loop send messages to one port, since a port is not thread-safe."""
        self.submit(lambda _: self.outputs.send([send], messages))

    def quit(self) -> None:
        self._inbox.put((self.now(), None, None))

    # On the loop's own thread

    def run(self) -> None:
        """Play until `quit`. However it ends, no note is left sounding."""
        take_real_time_priority()
        prefault_heap()
        try:
            self._advance(self._session.advance, 0)
            while self._turn():
                pass
        finally:
            self.outputs.deliver(self._session.close())

    def _turn(self) -> bool:
        """Wait for one deadline or one item of the inbox, and deal with it. False means quit."""
        while self._overflowed and self._inbox.empty():  # its releases may be among what was lost
            self.let_go(self._overflowed.pop())
        deadline = self._next_deadline()
        self.outputs.publish(lambda: self._inbox.qsize() or deadline <= self.now())
        try:
            at, source, item = self._inbox.get(
                timeout=None if deadline == math.inf else max(deadline - self.now(), 0)
            )
        except Empty:
            if (late := self.now() - deadline) > _STALLED:
                self._origin += late  # or every missed note would sound at once
            self._advance(self._session.take_step, self.now())
            return True
        if source:
            try:
                if not self._echoes.is_echo(item, at + self._origin, source):
                    self._hear(source, item, _ahead_of(deadline, item, at))
            except Exception as error:
                self._recover(error)
            self.most_waiting = max(self.most_waiting, self._inbox.qsize())
        elif item is not None:
            if deadline <= at:  # by itself, so that a fault in what was due does not cost the item
                self._advance(self._session.advance, at)
            if isinstance(item, Event):
                self._session.log.move_to(at)
                self.outputs.deliver([replace(item, time=self._session.log.now)])
            else:
                self._perform(item, at)
        return item is not None

    def _next_deadline(self) -> float:
        try:
            return max(self._last_fault + _REST, self._session.next_deadline())
        except Exception as error:
            self._recover(error)
            return self._last_fault + _REST

    def _advance(self, go_on: Callable[[float], list[Event]], to: float) -> None:
        try:
            self.outputs.sound(go_on(to))
        except Exception as error:
            self._recover(error)

    def _hear(self, source: Source, message: Message, at: float) -> None:
        played = midi.is_channel_message(message)
        if played and (not source.admits(message, at) or self._controls.takes(message, at)):
            return
        events = self._session.receive(message, at, source)
        if played:
            events.append(InputEvent(self._session.log.now, list(message)))
        self.outputs.sound(events)

    def _perform(self, command: _Command, at: float) -> None:
        try:
            result, events = self._session.perform(command.action, at)
        except SidemanError as refusal:
            self._advance(self._session.advance, at)
            self.outputs.publish()
            command.reply.set_exception(refusal)
        except Exception as error:
            self._recover(error)
            command.reply.set_exception(SidemanError(f"the band failed: {cause_of(error)}"))
        else:
            self.outputs.deliver(events)
            command.reply.set_result(result)

    def _recover(self, error: Exception) -> None:
        """Report a fault in the session, release its notes, and set it going again."""
        session, now = self._session, self.now()
        in_run = now - self._last_fault < _SAME_TROUBLE
        self._last_fault, self._faults_in_run = now, self._faults_in_run + 1 if in_run else 1
        self.reporter.fault("the band stumbled, and goes on", error)
        session.log.move_to(now)
        try:
            try:
                session.recover(forget_song=self._faults_in_run >= _STUBBORN)
            except Exception:
                session.load(session.settings)  # with a new clock, it waits for the next note
        except Exception as second:
            self.reporter.fault("the band cannot recover", second)
        self.outputs.deliver(session.log.take())
