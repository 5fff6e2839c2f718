"""The control socket's requests and replies."""

import json
from pathlib import Path
from typing import Any, cast

import numpy as np

from sideman import values
from sideman.band.style import checked_table
from sideman.commands import COMMANDS, action_for
from sideman.errors import SidemanError, explain
from sideman.harmony.song import save_song
from sideman.music import midi
from sideman.service.realtime import RealTimeLoop

_PATIENCE = 5.0  # seconds


def _message(given: object) -> list[int]:
    if not isinstance(given, list) or not 1 <= len(given) <= 3:
        raise SidemanError("give one MIDI message, such as [144, 60, 100]")
    message = [values.whole(0, 255)(byte) for byte in given]
    if message[0] <= midi.SYSTEM and not midi.is_channel_message(message):
        raise SidemanError(f"{message} is not a whole MIDI message")
    return message


def _argument(arguments: dict[str, Any], name: str, check: Any) -> Any:
    if name not in arguments:
        raise SidemanError(f"the request needs {name!r}")
    return checked_table(arguments, {name: check})[name]


def _carry_out(frames: list[bytes], loop: RealTimeLoop) -> dict[str, Any]:
    try:
        (frame,) = frames
        request = json.loads(frame)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise SidemanError('a request is one frame of JSON, such as {"cmd": "status"}')
    command = values.checked(
        "cmd", request.pop("cmd", None), values.one_of((*COMMANDS, "midi", "save"))
    )
    if command == "midi":
        message = _argument(request, "bytes", _message)
        loop.submit(lambda engine: engine.hear(message)).result(_PATIENCE)
    elif command == "save":
        path = Path(_argument(request, "path", values.text)).expanduser()
        tape = loop.submit(lambda engine: engine.conductor.harmonist.guesser.song)
        save_song(cast(np.ndarray, tape.result(_PATIENCE)), path)
    else:
        result = loop.submit(action_for(str(command), request)).result(_PATIENCE)
        return result if isinstance(result, dict) else {}
    return {}


def reply_to(frames: list[bytes], loop: RealTimeLoop) -> bytes:
    try:
        reply = {"ok": True, **_carry_out(frames, loop)}
    except TimeoutError:
        reply = {"ok": False, "error": "the engine did not answer"}
    except (
        SidemanError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:  # the last two from odd paths
        reply = {"ok": False, "error": explain(error)}
    return json.dumps(reply).encode()
