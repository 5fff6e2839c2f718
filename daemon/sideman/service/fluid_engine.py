"""FluidSynth as the synth's engine. Its audio thread never waits for Python."""

import contextlib
import ctypes
import io
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.midi import Message
from sideman.service.instrument_loader import ON_DEMAND, InstrumentLoader
from sideman.service.quiet import quiet_libraries
from sideman.service.sound_drivers import RATE, Route, routes

_GAIN = 0.55  # both hands at their loudest over the loudest band just fit
_DEVICE = 0x10  # the number to which GS and XG messages are usually sent
_LOG_LEVELS = 5


def load_fluidsynth() -> ModuleType | None:
    """pyfluidsynth, if the FluidSynth library is installed and loads."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints where it found the library
            import fluidsynth
    except (ImportError, OSError):
        return None
    return fluidsynth


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Set those that the user has not, and unset them after, so that no browser inherits them."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


class FluidEngine:
    """A `synth.Engine`. With `on_demand`, an instrument is unpacked when it is first chosen."""

    def __init__(self, library: ModuleType, font: Path, channels: int, on_demand: bool) -> None:
        self._library, self._font, self._on_demand = library, font, on_demand
        settings = {**(ON_DEMAND if on_demand else {}), "synth.device-id": _DEVICE}
        with quiet_libraries():
            self._synth = library.Synth(_GAIN, RATE, channels, **settings)
            if self._synth.sfload(str(font), True) < 0:
                raise SidemanError(f"{font} is not a sound font")
        self._counter: Any = None
        self._loader: InstrumentLoader | None = None
        self._route: Route | None = None

    def send(self, message: Message, channel: int) -> None:
        kind = message[0] & 0xF0
        if kind in (midi.NOTE_ON, midi.NOTE_OFF):
            self._synth.noteon(channel, message[1], message[2] if kind == midi.NOTE_ON else 0)
        elif kind == midi.CONTROL:
            self._synth.cc(channel, message[1], message[2])
        elif kind == midi.PROGRAM and self._loader:
            self._loader.change(channel, message[1])
        elif kind == midi.PROGRAM:
            self._synth.program_change(channel, message[1])
        elif kind == midi.BEND:
            self._synth.pitch_bend(channel, message[1] + 128 * message[2] - 8192)
        elif kind == midi.PRESSURE:
            self._call("fluid_synth_channel_pressure", channel, message[1])
        elif kind == midi.KEY_PRESSURE:
            self._call("fluid_synth_key_pressure", channel, message[1], message[2])
        elif message[0] == midi.SYSTEM:
            body = bytes(message[1:]).removesuffix(bytes([midi.END_OF_SYSEX]))
            self._call("fluid_synth_sysex", body, len(body), None, None, None, 0)

    def _call(self, name: str, *arguments: object) -> None:
        """Call a function of FluidSynth that pyfluidsynth does not wrap."""
        getattr(self._library._fl, name)(ctypes.c_void_p(self._synth.synth), *arguments)

    def sound(self, frames: int) -> bytes:
        return self._synth.get_samples(frames).tobytes()

    def play_aloud(self, device: str | None, buffer_ms: float) -> str:
        # FluidSynth would print from the real-time thread, which must never wait for the log.
        for level in range(_LOG_LEVELS):
            self._library._fl.fluid_set_log_function(level, None, None)
        self._counter = self._library.Sequencer(use_system_timer=False)  # it counts samples
        self._counter.register_fluidsynth(self._synth)
        tried = routes(device, buffer_ms)
        self._route = next((route for route in tried if self._open(route)), None)
        if self._route is None:
            wanted = f"the sound device {device!r}" if device else "any sound device"
            drivers = ", ".join(route.driver for route in tried) or "nothing: JACK takes no name"
            raise SidemanError(f"cannot open {wanted} (tried {drivers})")
        if self._on_demand:
            with quiet_libraries():
                self._loader = InstrumentLoader(self._library, self._synth, self._font)
        return self._route.driver

    def _open(self, route: Route) -> bool:
        """Whether the device opened. pyfluidsynth's `start` would hide a failure."""
        library, synth = self._library, self._synth
        with quiet_libraries(), _environment(route.environment):
            if route.driver == "pipewire":
                if not hasattr(library._fl, "pw_init"):  # this build is not linked to PipeWire
                    return False
                library._fl.pw_init(None, None)  # FluidSynth leaves this to its caller
            for name, value in route.settings.items():
                synth.setting(name, value)
            synth.audio_driver = library.new_fluid_audio_driver(synth.settings, synth.synth)
        return bool(synth.audio_driver)

    def reopen(self) -> None:
        with quiet_libraries():
            self._close_device()
            self._synth.all_sounds_off(-1)
        if not (self._route and self._open(self._route)):
            raise SidemanError("cannot open the sound device")

    def milliseconds_made(self) -> int:
        return int(self._counter.get_tick())

    def close(self) -> None:
        with quiet_libraries():
            self._close_device()
            if self._loader:
                self._loader.close()
            if self._counter:
                self._counter.delete()
            self._synth.delete()

    def _close_device(self) -> None:
        if self._synth.audio_driver:
            self._library.delete_fluid_audio_driver(self._synth.audio_driver)
            self._synth.audio_driver = None
