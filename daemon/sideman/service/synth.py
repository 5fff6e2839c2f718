"""The built-in General MIDI synth, for a sound device or a WAV file."""

import importlib.util
import sys
import wave
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.midi import Message, PortMessage, TimedMessage
from sideman.service.fluid_engine import FluidEngine, load_fluidsynth
from sideman.service.priority import sharpen_timers
from sideman.service.sound_drivers import RATE

SOUND_FONT = Path(__file__).parents[1] / "sounds" / "FluidR3Mono_GM.sf3"
_TAIL = 2.0  # seconds for the last chord to die away
_LONGEST_WAV = 6 * 3600.0  # seconds; the format holds 4 GB
_MOST_PORTS = 16
_HOW_TO_INSTALL = {
    "win32": "run .\\start.cmd, or put the bin folder of a FluidSynth release on the PATH",
    "darwin": "run ./start, or `brew install fluid-synth`",
}.get(sys.platform, "run ./start, or install your system's fluidsynth package")


class Engine(Protocol):
    """A library that plays a sound font."""

    def send(self, message: Message, channel: int) -> None:
        """Play a sysex, or a channel message on `channel`, which may be above 15."""

    def sound(self, frames: int) -> bytes:
        """The next frames, as 16-bit stereo at `RATE`."""

    def play_aloud(self, device: str | None, buffer_ms: float) -> str:
        """Open a device given as DRIVER, DRIVER:NAME or NAME, and return the driver."""

    def reopen(self) -> None:
        """Close the device and open it again, in silence. It raises if the device is not there."""

    def milliseconds_made(self) -> int:
        """How much sound the device has taken since `play_aloud`."""

    def close(self) -> None: ...


def _best_engine(font: Path, channels: int) -> Engine:
    if library := load_fluidsynth():
        # Unpacking all of our font would take 2 s and 130 MB. A user's is loaded whole.
        return FluidEngine(library, font, channels, on_demand=font == SOUND_FONT)
    if importlib.util.find_spec("tinysoundfont"):
        from sideman.service.tiny_engine import TinyEngine

        return TinyEngine(font, channels)
    raise SidemanError(f"sound needs FluidSynth: {_HOW_TO_INSTALL}")


def check_wav_length(seconds: float) -> None:
    """Refuse music that is too long for a WAV file."""
    if seconds > _LONGEST_WAV:
        raise SidemanError(f"a WAV file holds at most {_LONGEST_WAV / 3600:g} hours")


class Synth:
    """A sound font with 16 channels for each port, on FluidSynth or else on TinySoundFont."""

    def __init__(self, sound_font: Path | None = None, ports: int = 1) -> None:
        self._ports, font = min(ports, _MOST_PORTS), sound_font or SOUND_FONT
        if not font.is_file():
            raise SidemanError(f"no such sound font: {font}")
        self.engine = _best_engine(font, 16 * self._ports)
        self.send(midi.PLAYER_FORWARD)

    def play_aloud(self, device: str | None, buffer_ms: float) -> str:
        """Open a device given as DRIVER, DRIVER:NAME or NAME, and return the driver."""
        sharpen_timers()  # FluidSynth's WASAPI driver sleeps between periods
        return self.engine.play_aloud(device, buffer_ms)

    def send(self, message: Message, port: int = 0) -> None:
        """Play a channel message or a sysex. Each port has its own channels, but for the drums."""
        channel = message[0] & 0x0F
        if channel != midi.DRUM_CHANNEL:
            channel += 16 * (port % self._ports)
        self.engine.send(message, channel)

    def render(
        self, messages: Iterable[TimedMessage | PortMessage], seconds: float
    ) -> Iterator[bytes]:
        """The 16-bit stereo sound of messages that are in order, at most a second at a time."""
        made = 0

        def until(time: float) -> Iterator[bytes]:
            nonlocal made
            while (frames := min(round(time * RATE) - made, RATE)) > 0:
                made += frames
                yield self.engine.sound(frames)

        for time, message, *port in messages:
            yield from until(time)
            self.send(message, *port)
        yield from until(seconds)

    def write_wav(
        self, path: Path, messages: Iterable[TimedMessage | PortMessage], length: float
    ) -> None:
        """Render messages that last `length` seconds, and let the last chord die away."""
        check_wav_length(length)
        with path.open("wb") as raw, wave.open(raw, "wb") as file:
            file.setparams((2, 2, RATE, 0, "NONE", ""))
            for sound in self.render(messages, length + _TAIL):
                file.writeframesraw(sound)

    def close(self) -> None:
        self.engine.close()
