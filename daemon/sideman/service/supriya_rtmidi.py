"""The part of python-rtmidi's interface that Sideman uses, on supriya-midi."""

from collections.abc import Callable
from typing import Any

import supriya_midi
from supriya_midi import RtMidiAPI

from sideman.music.midi import Message

API_LINUX_ALSA, API_UNIX_JACK = RtMidiAPI.LINUX_ALSA, RtMidiAPI.UNIX_JACK
API_MACOSX_CORE, API_WINDOWS_MM = RtMidiAPI.MACOSX_CORE, RtMidiAPI.WINDOWS_MM
get_compiled_api = supriya_midi.get_compiled_apis


class RtMidiError(OSError):
    """A call failed."""


class InvalidPortError(RtMidiError):
    """No port has that index, as when one has just gone."""


class _Client:
    def __init__(self, kind: Callable[..., Any], api: RtMidiAPI, name: str) -> None:
        try:
            self._client = kind(api, name)
        except RuntimeError as error:
            raise RtMidiError(str(error)) from None
        # After a callback has raised, RtMidi reports no more errors. So they are raised later.
        self._errors = errors = list[str]()
        self._client.set_error_callback(lambda _kind, text, _data: errors.append(text))
        try:
            self._call("get_port_count")  # only now does it say that JACK is not running
        except RtMidiError:
            self.delete()
            raise

    def _call(self, method: str, *arguments: object, raising: type[OSError] = RtMidiError) -> Any:
        self._errors.clear()
        result = getattr(self._client, method)(*arguments)
        if self._errors:
            raise raising(self._errors[0])
        return result

    def get_port_name(self, index: int) -> str:
        try:
            return str(self._call("get_port_name", index, raising=InvalidPortError))
        except UnicodeDecodeError as error:  # ALSA cuts a long name, even within a letter
            return error.object.decode(errors="ignore")

    def get_ports(self, encoding: str = "utf-8") -> list[str]:
        return [self.get_port_name(index) for index in range(self._call("get_port_count"))]

    def open_port(self, index: int, name: str = "port") -> None:
        self._call("open_port", index, name)

    def open_virtual_port(self, name: str) -> None:
        self._call("open_virtual_port", name)

    def close_port(self) -> None:
        self._call("close_port")

    def delete(self) -> None:
        self._client.delete()


class MidiIn(_Client):
    def __init__(self, api: RtMidiAPI, name: str) -> None:
        super().__init__(supriya_midi.MidiIn, api, name)

    def ignore_types(self, sysex: bool, timing: bool) -> None:
        self._call("ignore_types", sysex, timing)

    def set_callback(self, callback: Callable[[tuple[Message, float], None], None]) -> None:
        self._call("set_callback", lambda message, delay, _: callback((message, delay), None))

    def cancel_callback(self) -> None:
        self._call("cancel_callback")


class MidiOut(_Client):
    def __init__(self, api: RtMidiAPI, name: str) -> None:
        super().__init__(supriya_midi.MidiOut, api, name)

    def send_message(self, message: Message) -> None:
        self._call("send_message", message)
