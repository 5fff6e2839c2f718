"""TinySoundFont as the synth's engine, for Windows without FluidSynth. It comes from pip.

It has no reverb and reads no modulators, so it sounds plainer, and Python feeds its device.
"""

import contextlib
import logging
from pathlib import Path
from typing import Any

import numpy as np
from tinysoundfont import _tinysoundfont as tiny

from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.drum_channels import DrumChannels
from sideman.music.midi import Message
from sideman.service.sound_drivers import RATE

log = logging.getLogger(__name__)

_EXPRESSION, _USUAL_VOLUME = 11, 100


class _Channel:
    """The state of a channel that TinySoundFont does not keep as General MIDI says."""

    def __init__(self) -> None:
        self.volume, self.expression, self.pedal = _USUAL_VOLUME, 127, False
        self.down: set[int] = set()
        self.sounding: set[int] = set()  # the keys that are down, and those that the pedal holds


class TinyEngine:
    """A `synth.Engine`. The library holds the GIL in every call, so no two overlap."""

    def __init__(self, font: Path, channels: int) -> None:
        try:
            self._font = tiny.SoundFont(bytes=font.read_bytes())
        except RuntimeError:
            raise SidemanError(f"{font} is not a sound font") from None
        self._font.set_output(tiny.OutputMode.StereoInterleaved, RATE, 0.0)
        self._channels = [_Channel() for _ in range(channels)]
        self._drums = DrumChannels()
        for channel in range(channels):
            self._choose(channel, 0)
            self._control(channel, midi.VOLUME, _USUAL_VOLUME)
        self._audio: Any = None
        self._device, self._buffer_ms, self._rate, self._frames_made = "", 0.0, RATE, 0

    def send(self, message: Message, channel: int) -> None:
        kind, state = message[0] & 0xF0, self._channels[channel]
        self._drums.receive(message)
        if midi.is_note_on(message):
            key = message[1]
            if key in state.sounding:  # a release ends only one note of a key
                self._font.channel_note_off(channel, key)
            state.down.add(key)
            state.sounding.add(key)
            # Velocity sets the level in proportion here, and as its square in General MIDI.
            self._font.channel_note_on(channel, key, (message[2] / 127) ** 2)
        elif midi.is_note_off(message):
            state.down.discard(message[1])
            self._release(channel)
        elif kind == midi.CONTROL:
            self._control(channel, message[1], message[2])
        elif kind == midi.PROGRAM:
            self._choose(channel, message[1])
        elif kind == midi.BEND:
            self._font.channel_set_pitch_wheel(channel, message[1] + 128 * message[2])

    def _choose(self, channel: int, program: int) -> None:
        with contextlib.suppress(RuntimeError):  # the font lacks it, and the old sound stays
            self._font.channel_set_preset_number(channel, program, channel % 16 in self._drums)

    def _control(self, channel: int, controller: int, value: int) -> None:
        state = self._channels[channel]
        match controller:
            case midi.VOLUME:
                state.volume = value
            case midi.SUSTAIN:
                state.pedal = value >= 64
            case midi.ALL_NOTES_OFF:
                state.down.clear()
            case midi.RESET_CONTROLLERS:
                state.expression, state.pedal = 127, False
            case _ if controller == _EXPRESSION:
                state.expression = value
            case _:
                self._font.channel_midi_control(channel, controller, value)
        self._font.channel_set_volume(channel, (state.volume * state.expression / 127**2) ** 2)
        self._release(channel)

    def _release(self, channel: int) -> None:
        """End the notes that neither a key nor the pedal holds."""
        state = self._channels[channel]
        for key in () if state.pedal else state.sounding - state.down:
            state.sounding.discard(key)
            self._font.channel_note_off(channel, key)

    def sound(self, frames: int) -> bytes:
        samples = np.empty((frames, 2), np.float32)
        self._font.render(samples)
        return (samples.clip(-1, 1) * 32767).astype(np.int16).tobytes()

    def play_aloud(self, device: str | None, buffer_ms: float) -> str:
        self._device = (device or "").removeprefix("wasapi").removeprefix(":")
        self._buffer_ms = buffer_ms
        self.reopen()
        log.info("FluidSynth was not found, so the plainer TinySoundFont plays")
        return "wasapi"

    def reopen(self) -> None:
        import pyaudio

        def fill(_input: None, frames: int, *_: object) -> tuple[bytes, int]:
            self._frames_made += frames
            return self.sound(frames), pyaudio.paContinue

        self.close()
        for channel in range(len(self._channels)):
            self._font.channel_sounds_off(channel)
        self._audio = pyaudio.PyAudio()  # only a new one sees a device that has come since
        try:
            device = self._find_device(self._audio.get_host_api_info_by_type(pyaudio.paWASAPI))
            self._rate = int(device["defaultSampleRate"])  # WASAPI takes no other
            self._font.set_output(tiny.OutputMode.StereoInterleaved, self._rate, 0.0)
            self._audio.open(
                self._rate,
                channels=2,
                format=pyaudio.paInt16,
                output=True,
                output_device_index=device["index"],
                frames_per_buffer=int(self._buffer_ms * self._rate / 1000 / 2),
                stream_callback=fill,
            )
        except OSError:
            wanted = f"the sound device {self._device!r}" if self._device else "any sound device"
            raise SidemanError(f"cannot open {wanted} (tried wasapi)") from None

    def _find_device(self, wasapi: dict[str, Any]) -> dict[str, Any]:
        if not self._device:
            return self._audio.get_device_info_by_index(wasapi["defaultOutputDevice"])
        for index in range(wasapi["deviceCount"]):
            device = self._audio.get_device_info_by_host_api_device_index(wasapi["index"], index)
            if device["maxOutputChannels"] and self._device.casefold() in device["name"].casefold():
                return device
        raise OSError("no such device")

    def milliseconds_made(self) -> int:
        return self._frames_made * 1000 // self._rate

    def close(self) -> None:
        audio, self._audio = self._audio, None
        if audio:
            audio.terminate()  # which closes its stream
