"""The built-in synth on a sound device, which is opened again whenever it stops."""

import contextlib
import time

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.midi import Message
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service.realtime import RealTimeLoop
from sideman.service.synth import Synth
from sideman.service.worker import Worker

_LOOK_EVERY = 0.5  # seconds
_STOPPED = 1.5  # seconds in which the device has taken no sound; Bluetooth may be slow to wake


class Speaker:
    """Plays messages aloud. It raises `SidemanError` if no device opens at the start.

    FluidSynth says nothing when a sound server restarts or a card is unplugged, so a thread
    watches whether sound is still being made.
    """

    def __init__(self, options: DaemonOptions, loop: RealTimeLoop) -> None:
        self._loop, self._synth = loop, Synth(options.sound_font)
        try:
            self.driver = self._synth.play_aloud(options.device, options.buffer)
        except SidemanError:
            self._synth.close()
            raise
        self._works = True
        self._made, self._made_at = self._synth.engine.milliseconds_made(), time.monotonic()
        self._worker = Worker("the sound", self._look, _LOOK_EVERY, loop.reporter)
        self._worker.start()

    def send(self, message: Message) -> None:
        """Play a message. With no device, notes are dropped: they would all sound on its return."""
        if self._works or not midi.is_note_on(message):
            self._synth.send(message)

    def _look(self) -> None:
        made, now = self._synth.engine.milliseconds_made(), time.monotonic()
        if made != self._made:
            self._made, self._made_at = made, now
            if not self._works:
                self._works = True
                self._loop.report(sound=True)
                self._loop.reporter.tell("the sound is back")
        elif now - self._made_at > _STOPPED:
            if self._works:
                self._works = False
                self._loop.report(sound=False)
                self._loop.reporter.warn(f"the sound has stopped: waiting for {self.driver}")
            self._made_at = now
            with contextlib.suppress(SidemanError):
                self._synth.engine.reopen()

    def close(self) -> None:
        if self._worker.close():  # else it is stuck in the driver, which cannot be freed
            self._synth.close()
