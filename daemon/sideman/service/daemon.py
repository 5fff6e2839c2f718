"""`sideman run`: puts ports, sound, sockets, lyrics and recording around a session."""

import logging
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

import zmq

from sideman import jit
from sideman.engine.session import Session
from sideman.library.songs import SongLibrary
from sideman.library.takes import TakeStore
from sideman.lyrics.tuned import is_ready, tuned_folder
from sideman.models.store import Models
from sideman.music import midi
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service.config import Config
from sideman.service.control_server import ControlServer
from sideman.service.crash_mark import crash_mark
from sideman.service.devices import Devices
from sideman.service.dispatcher import CommandDispatcher
from sideman.service.endpoints import default_endpoint
from sideman.service.first_start import Compilation
from sideman.service.helper_process import HelperProcess
from sideman.service.jobs import JobRunner
from sideman.service.log import logging_to
from sideman.service.lyricist import Lyricist
from sideman.service.midi_map import MidiMap
from sideman.service.notify import Watchdog, notify
from sideman.service.priority import HELPER, take_real_time_priority
from sideman.service.realtime import RealTimeLoop
from sideman.service.recorder import Recorder
from sideman.service.setlist import SetList
from sideman.service.setup import SetUp
from sideman.service.sockets import bound
from sideman.service.song_watcher import SongWatcher
from sideman.service.warm_up import warm_up

log = logging.getLogger(__name__)

_LOOK_EVERY = 0.25  # seconds between looks for a signal or a port, in the control thread only
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_STANDARD_ERROR = 2


class Daemon:
    """A running band and all that serves it. Closing `stack` stops them in reverse order."""

    def __init__(
        self, stack: ExitStack, config: Config, options: DaemonOptions, typed: dict[str, Any]
    ) -> None:
        self._stack, self._options = stack, options
        library = SongLibrary(options.songs)
        setlist = SetList(config, typed, library, monitor=options.sound != "off" or options.thru)
        resumed = setlist.resume()
        models = Models(options.models, options.provider)
        if options.lyrics == "fluent" and not is_ready(tuned_folder(models)):
            models.path("fluent", ".onnx")
        watcher = SongWatcher(library)
        self._session = session = Session(setlist.settings, models=models, library=watcher)

        context = stack.enter_context(zmq.Context())
        self._server = ControlServer(stack, context, options.control or default_endpoint("control"))
        endpoint = options.publish or default_endpoint("events")
        publisher = stack.enter_context(bound(context, zmq.PUB, endpoint))
        self.control_at = self._server.endpoint
        self.events_at = publisher.get_string(zmq.LAST_ENDPOINT)

        controls = MidiMap(config.controls, self._server.post, setlist.has_songs)
        self.loop = loop = RealTimeLoop(session, publisher, controls, options.echo_window / 1000)
        with ThreadPoolExecutor(1, "warm-up") as thread:  # the sound font needs no GIL to load
            warming = thread.submit(warm_up, models)
            self._devices = Devices(stack, options, loop)
        warming.result()
        recorder = self._start_recorder()
        watcher.start(loop.reporter)
        stack.callback(watcher.close)
        self._start_loop()
        lyricist = self._start_lyricist()
        set_up = SetUp(config.path, setlist, controls, self._devices)
        jobs = stack.enter_context(closing(JobRunner(options, config.path)))
        self._dispatcher = CommandDispatcher(
            session, loop, setlist, lyricist, recorder, set_up, jobs
        )
        stack.enter_context(closing(self._dispatcher))
        self._dispatcher.match_link_to_clock()
        loop.report(recording=options.record, learning=None, **setlist.summary())
        self._dispatcher.report_registrations(None)
        self._dispatcher.revise()
        if jit.pending:
            self._start_compiling(models)
        if resumed:
            loop.reporter.tell(resumed)

    def _start_compiling(self, models: Models) -> None:
        reporter = self.loop.reporter
        failed = partial(reporter.fault, "compiling failed")
        news = "first start: you can play now, and the band will soon be able to find your beat"
        started = partial(log.info, news)
        done = partial(reporter.tell, "first start: the band can now find your beat and your song")
        self._stack.enter_context(closing(Compilation(models, failed, started, done)))

    def _start_recorder(self) -> Recorder | None:
        if not self._options.record:
            return None
        store, budget = TakeStore(self._options.takes), self._options.take_budget * 1e6
        recorder = self._stack.enter_context(closing(Recorder(store, budget, self.loop)))
        self.loop.outputs.listeners.append(recorder.hear)
        return recorder

    def _start_loop(self) -> None:
        loop, stack = self.loop, self._stack
        crashed = stack.enter_context(crash_mark(self.control_at))
        loop.begin()
        self._devices.connect()
        if crashed:
            loop.outputs.send(loop.outputs.ports, midi.SILENCE)
            loop.outputs.before_first_note = midi.SILENCE  # for a synth that is connected later
        self._playing = stack.enter_context(ThreadPoolExecutor(1, "real-time")).submit(loop.run)
        stack.callback(loop.quit)

    def _start_lyricist(self) -> Lyricist | None:
        options = self._options
        if options.lyrics == "off":
            return None
        arguments = [str(options.models or ""), options.provider, options.lyrics]
        lyricist = Lyricist(self.loop, lambda: self._session.settings, arguments)
        self.loop.outputs.listeners.append(self._stack.enter_context(closing(lyricist)).hear)
        return lyricist

    def start_helper(self, name: str, command: list[str], again: list[str]) -> None:
        """Keep a `HelperProcess` running for as long as the daemon does."""
        self._stack.enter_context(closing(HelperProcess(name, command, again, self.loop.reporter)))

    def describe(self) -> str:
        """The style, clock, ports and endpoints, in one line."""
        settings = self._session.settings
        clock = f"clock {settings.clock}" if settings.clock else "no clock"
        endpoints = f"events {self.events_at}, control {self.control_at}"
        return ", ".join([f"style {settings.style.name}", clock, *self._devices.names(), endpoints])

    def attend(self, stopping: threading.Event) -> None:
        """Answer requests and look after the ports, until `stopping` is set."""
        take_real_time_priority(HELPER)
        watchdog, looked = Watchdog(self.loop), 0.0
        while not (stopping.is_set() or self._playing.done()):
            self._server.answer(self._dispatcher, _LOOK_EVERY)
            if time.monotonic() - looked >= _LOOK_EVERY:
                looked = time.monotonic()
                watchdog.check()
                self._devices.rescan()
        self.loop.quit()  # the notes end now, and not once the other processes have
        self._playing.result()


def serve(
    config: Config,
    options: DaemonOptions,
    typed: dict[str, Any],
    when_ready: Callable[[Daemon], None],
) -> None:
    """Play until a signal says to stop. `typed` has the command line's musical options."""
    stopping = threading.Event()
    for name in _STOP_SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: stopping.set())
    with logging_to(_STANDARD_ERROR, options.log_level), ExitStack() as stack:
        daemon = Daemon(stack, config, options, typed)
        jit.sealed.update(("listen", "harmony", "clock"))  # `songs` cannot run as plain Python
        print(f"ready: {daemon.describe()}", flush=True)
        notify("READY=1")
        when_ready(daemon)
        daemon.attend(stopping)
        notify("STOPPING=1")
