"""The session: MIDI messages and commands in, timed events out.

It does no I/O and reads no clock. The daemon, `accompany`, evaluation and the tests all drive this
one object, so none of them can show it the future.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

from msgspec.structs import replace

from sideman import values
from sideman.band.active_notes import ActiveNotes
from sideman.band.monitor import Monitor
from sideman.clock.base import Onset
from sideman.clock.choose import clock_for
from sideman.clock.link import LinkReading
from sideman.engine.arranger import Arranger
from sideman.engine.conductor import Conductor
from sideman.engine.correcting import correction_for
from sideman.engine.song_finder import SongFinder
from sideman.engine.state import state_of
from sideman.engine.transport import Transport
from sideman.errors import SidemanError
from sideman.harmony.choice import ChoiceWeights
from sideman.harmony.guessing import GuessingHarmonizer
from sideman.library.songs import SongLibrary
from sideman.models.store import Models, shared_models
from sideman.music import midi
from sideman.music.drum_channels import DrumChannels
from sideman.music.midi import Message, TimedMessage
from sideman.music.timeline import Timeline
from sideman.protocol import commands
from sideman.protocol.commands import Command, parse_request
from sideman.protocol.daemon_options import DAEMON_OPTIONS, DaemonOptions
from sideman.protocol.events import Event, EventLog, StateEvent
from sideman.protocol.settings import Settings, SongName, parse_options
from sideman.songs.index import Library

Result = TypeVar("Result")

_SAME_MOMENT = 1e-4  # seconds; a message comes before whatever is due with it
_LONGEST_ENDING = 120.0  # seconds
_LIBRARY_OPTIONS = ("provider", "songs", "thru")  # the daemon's that mean something without it


class Session:
    """A band that is played to. docs/library.md has examples.

    It takes `Settings`, or the options of `sideman run` as keywords, or both. `models` is a
    folder of trained models, and `timeline` the tempo map of a file that is to be played in.
    `library` has the songs to recognise: by default those of the folder `songs`, or None for none.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        /,
        *,
        models: Models | Path | str | None = None,
        timeline: Timeline | None = None,
        library: Library | Literal["songs"] | None = "songs",
        choice_weights: ChoiceWeights | None = None,
        **options: object,
    ) -> None:
        for name in options.keys() & DAEMON_OPTIONS.keys() - {*_LIBRARY_OPTIONS}:
            raise SidemanError(f"{name} is for `sideman run`: a session has no ports or sound")
        own = DaemonOptions.of({k: options.pop(k) for k in _LIBRARY_OPTIONS if k in options})
        self.songs = library if isinstance(library, SongLibrary) else SongLibrary(own.songs)
        if settings and isinstance(settings.song, SongName):
            options = {"song": settings.song, "loop": settings.loop, **options}
        options = self.songs.resolve(parse_options(options))
        if settings is None:
            settings = Settings.of(options, monitor=own.thru)
        elif options or own.thru:
            settings = settings.changed(options | {"monitor": own.thru or settings.monitor})
        if not isinstance(models, Models):
            models = shared_models(values.path(models) if models else None, own.provider)

        self.log = EventLog()
        self._notes = ActiveNotes(self.log)
        self._monitor = Monitor(self._notes)
        self.on_own_note: Callable[[], None] = lambda: None  # it is logged, and not yet answered
        self._drums: dict[object, DrumChannels] = defaultdict(DrumChannels)  # by source
        self._reported: dict[str, Any] = {}
        clock = clock_for(settings, models, timeline)
        weights = choice_weights or ChoiceWeights()
        self.harmonizer = GuessingHarmonizer(settings, models, self.log, weights)
        self.conductor = Conductor(settings, models, clock, self._notes, self.log, self.harmonizer)
        self.transport = Transport(self.conductor, models, self.log, self._publish_state)
        self.arranger = Arranger(self.transport, self._notes, self.log, self._publish_state)
        recognised = self.songs if isinstance(library, str) else library
        if recognised and settings.recognise and not (settings.song or settings.chart):
            _ = recognised.index  # it is loaded on first use, and no note should wait for that
        self.finder = SongFinder(self.transport, models, self.log, recognised)
        self._choose_instrument()
        self.transport.begin()

    @property
    def settings(self) -> Settings:
        """The latest that were asked for, though some may still be waiting for their beat."""
        return self.conductor.latest_settings

    @property
    def state(self) -> StateEvent:
        """Where the band is and what it is doing."""
        return state_of(
            self.transport, self.arranger, self.log.now, len(self._notes), self._reported
        )

    def next_deadline(self) -> float:
        """The time at which `advance` next has work to do. It is infinite if there is none."""
        return min(
            self.transport.due, self.conductor.responder.due, self.finder.due, self.arranger.due
        )

    def advance(self, time: float) -> list[Event]:
        """Everything that happens up to `time`, in seconds."""
        self._run_until(time)
        return self.log.take()

    def receive(self, message: Message, time: float, source: object = None) -> list[Event]:
        """Everything that happens up to `time`, and the answer to a MIDI message at that time.

        `source` names the input, since each has its own MIDI clock and drum channels. Drums and
        malformed messages are ignored.
        """
        self._move_to(time)
        if self._drums[source].receive(message):
            self._play(message)
        elif message and message[0] > midi.SYSTEM:
            self.transport.hear_clock(message, source)
        return self.log.take()

    def command(self, name: str, /, time: float | None = None, **arguments: object) -> list[Event]:
        """Carry out a command of the protocol at `time`, or now, and return the events so far."""
        command = parse_request({**arguments, "cmd": name})
        now = self.log.now if time is None else time
        return self.perform(lambda session: session.obey(command), now)[1]

    def close(self) -> list[Event]:
        """The messages that end all that sounds. This works even after a fault."""
        self._notes.release_all()
        self._notes.centre_bends()
        self.arranger.restore_loudness()
        self.conductor.clock_out.stop()
        return self.log.take()

    def play_through(self, messages: Iterable[TimedMessage]) -> Iterator[Event]:
        """Every event for a whole performance of (time, message), up to the band's last chord."""
        time = 0.0
        for time, message in messages:
            yield from self.receive(message, time)
        yield from self.advance(time) if self.conductor.clock.update_at <= time else ()
        if self.settings.style.needs_beat and self.transport.is_playing:
            self.transport.ending(brief_if_home=True)
            while self.transport.is_playing and self.next_deadline() < time + _LONGEST_ENDING:
                yield from self.advance(self.next_deadline())
        self.conductor.responder.phraser.close()
        self.transport.stop()
        yield from self.log.take()

    # The rest is for the daemon, which calls it on its real-time thread.

    def take_step(self, time: float) -> list[Event]:
        """As `advance`, but only the first step of the work, so that a key may come next."""
        self._step(time)
        return self.log.take()

    def perform(
        self, action: Callable[["Session"], Result], time: float
    ) -> tuple[Result, list[Event]]:
        """The result of an action at `time`, and the events. After a refusal they are kept."""
        self._move_to(time)
        result = action(self)
        return result, self.advance(time)

    def obey(self, command: Command) -> None:
        """Carry out a musical command now."""
        transport = self.transport
        match command:
            case commands.Set(changes):
                transport.change(self.songs.resolve(changes))
                if "instrument" in changes:
                    self._choose_instrument()
                elif self.settings.monitor and changes.keys() & {
                    "left_instrument",
                    "style",
                    "parts",
                }:
                    self._monitor.choose_left_hand(self.settings)
            case commands.Status():
                self._publish_state()
            case commands.Start():
                transport.start()
            case commands.Intro(number):
                transport.start(intro=number)
            case commands.Stop():
                transport.stop()
            case commands.Panic():
                self.arranger.restore_loudness()
                transport.panic()
            case commands.Fill():
                transport.require(playing=True)
                self.conductor.fill()
                self._publish_state()
            case commands.Break():
                transport.require(playing=True)
                self.conductor.take_break()
                self._publish_state()
            case commands.Tap():
                transport.tap()
            case commands.Half():
                transport.scale_tempo(0.5)
            case commands.Double():
                transport.scale_tempo(2)
            case commands.Downbeat():
                transport.downbeat()
            case commands.Hold(on):
                transport.hold(on=on)
            case commands.Freeze(bars, on):
                transport.require()
                self.conductor.freeze(bars, on=on)
                self._publish_state()
            case commands.Goto(to):
                self.conductor.songs.go_to(to, self.conductor.next_bar)
                self._publish_state()
            case commands.Loop(passage):
                passage = self.conductor.songs.passage(passage, self.conductor.place.bar)
                transport.change({"loop": passage})
            case commands.Last():
                self.conductor.songs.take_last_chorus(self.conductor.place.bar)
                self._publish_state()
            case commands.Correct():
                correction = correction_for(command, self.conductor)
                self.conductor.correct(correction.song, correction.corrected())
            case commands.Remember(title):
                self.songs.keep_corrected(self.conductor.songs.corrections, title)
            case commands.ChooseSong(name=str(name)):
                self.load(self.settings.changed({"song": self.songs.song(name), "chart": None}))
            case _ if not self.arranger.obey(command):
                raise SidemanError(f"{command.__struct_config__.tag} is for `sideman run`")

    def load(self, settings: Settings) -> None:
        """Fall silent, and be ready for another song."""
        self.transport.load(settings)
        self._choose_instrument()

    def recall(self, options: dict[str, Any]) -> None:
        """Take up a registration's options, without stopping. Its mix replaces the present one."""
        options, settings = dict(options), self.settings
        if self.conductor.clock.external or options.get("bpm") == settings.bpm:
            options.pop("bpm", None)
        mix = options.pop("parts", {})
        self.obey(commands.Set(options))
        mixed = replace(self.settings, parts=mix)
        self.conductor.change(mixed, at_once=not self.conductor.clock.running)
        self._publish_state()

    def hear_link(self, reading: LinkReading) -> None:
        """Take in a reading of an Ableton Link session."""
        self.transport.hear_link(reading)

    def report(self, fields: dict[str, Any]) -> None:
        """Add to the state what only the daemon knows, such as its ports."""
        self._reported |= fields
        self._publish_state()

    def report_failing_parts(self, report: Callable[[str, Exception], None]) -> None:
        """From now on a part's exception goes to `report`, and the other parts play on."""
        self.conductor.band.guard.report = report

    def recover(self, *, forget_song: bool = False) -> None:
        """After an exception: release every note, and go on from the next beat.

        `forget_song` drops the chords, key and form too, in case the fault lies in them.
        """
        self._notes.release_all()
        if forget_song:
            self.conductor.new_song()
        self.finder.recover()
        self.transport.recover()

    def _publish_state(self) -> None:
        self.log.add(self.state)

    def _choose_instrument(self) -> None:
        if self.settings.monitor:
            self._monitor.choose_instrument(self.settings.instrument)
            self._monitor.choose_left_hand(self.settings)

    def _move_to(self, time: float) -> None:
        self._run_until(time - _SAME_MOMENT)
        self.log.move_to(time)

    def _run_until(self, time: float) -> None:
        if not math.isfinite(time):
            raise SidemanError(f"{time} is not a time in seconds")
        while self._step(time):
            pass

    def _step(self, time: float) -> bool:
        """Do the first thing that is due by `time`, and say whether there was any."""
        responder, arranger = self.conductor.responder, self.arranger
        beat, heard, found = self.transport.due, responder.due, self.finder.due
        if (deadline := min(beat, heard, arranger.due, found)) > time:
            return False
        self.log.move_to(deadline)
        if deadline == heard:
            responder.run_due()
        elif deadline == beat:
            self.transport.run_due(until=min(time, heard, arranger.due, found))
        elif deadline == arranger.due:
            arranger.run_due()
        else:
            self.finder.run_due()
        return True

    def _play(self, message: Message) -> None:
        conductor, transport, now = self.conductor, self.transport, self.log.now
        if conductor.settings.monitor:
            self._monitor.receive(message, conductor.settings)
            self.on_own_note()
        if midi.is_note_on(message):
            detached, state = conductor.listener.melody.was_short(now), transport.state
            transport.hear_note(Onset(now, message[1], message[2], detached))
            if transport.state is not state:
                self._run_until(now - _SAME_MOMENT)  # what a clock that has just started owes
            self.finder.hear(message[1], is_tune=conductor.responder.hear_press(message))
        else:
            conductor.responder.hear_release(message)
        if conductor.settings.sync_stop:
            self.arranger.hear_keys()
