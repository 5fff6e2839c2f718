"""How `--device` and `--buffer` are said to each of FluidSynth's drivers."""

import re
import sys
from typing import NamedTuple

RATE = 48_000  # frames a second
_BLOCK = 64  # frames that FluidSynth makes at a time
_LONGEST_PERIOD = 8192  # frames
_PIPEWIRE_FLOOR = 256  # frames
_WINDOWS_PERIOD = 10  # milliseconds, in the mixer that all programs share
_USUAL = {"darwin": ("coreaudio",), "win32": ("wasapi", "dsound")}
_LINUX = ("pulseaudio", "alsa", "jack")


class Route(NamedTuple):
    """One way to a device: FluidSynth's settings, and the environment while it is opened."""

    driver: str
    settings: dict[str, int | str]
    environment: dict[str, str]


def routes(device: str | None, buffer_ms: float, platform: str = sys.platform) -> list[Route]:
    """The ways to try, in order, to a device given as DRIVER, DRIVER:NAME or NAME."""
    usual = _USUAL.get(platform, _LINUX)
    driver, _, name = (device or "").partition(":")
    if driver == "pipewire":  # some builds lack its driver, and PipeWire serves Pulse's too
        drivers = ["pipewire", "pulseaudio"]
    elif driver in usual:
        drivers = [driver]
    else:
        drivers, name = [*usual], device or ""
    # These two take no name, and would succeed whatever it was.
    drivers = [each for each in drivers if not (name and each in ("jack", "pipewire"))]
    return [_route(each, name, buffer_ms) for each in drivers]


def _route(driver: str, name: str, buffer_ms: float) -> Route:
    frames = buffer_ms * RATE / 1000
    periods, period = 2, _whole_blocks(frames / 2)
    settings: dict[str, int | str] = {"audio.driver": driver}
    environment = {}
    match driver:
        case "pulseaudio":
            # It would ask for one period as the whole buffer, and a note waits for the next period.
            period = _whole_blocks(frames / 3)
            environment["PULSE_LATENCY_MSEC"] = str(round(buffer_ms))
            # PipeWire's own floor for a Pulse client adds up to 21 ms.
            floor = f"{min(period, _PIPEWIRE_FLOOR)}/{RATE}"
            environment["PULSE_PROP"] = f"pulse.min.req={floor} pulse.min.quantum={floor}"
        case "pipewire":
            period = 1 << period.bit_length() - 1  # the server rounds down to a power of two
            environment["PIPEWIRE_LATENCY"] = f"{period}/{RATE}"
        case "alsa":
            # FluidSynth has no 24-bit samples and only one rate. `plughw` converts if it must.
            name = re.sub(r"^hw\b", "plughw", name)
        case "jack":
            settings |= {"audio.jack.autoconnect": 1, "audio.jack.id": "sideman-sound"}
        case "wasapi" | "dsound":
            # WASAPI takes only the number of periods. DirectSound is slower, and needs more.
            period = _WINDOWS_PERIOD * RATE // 1000
            periods = max(2 if driver == "wasapi" else 4, int(buffer_ms / _WINDOWS_PERIOD))
        case "coreaudio":
            # These only limit what the system may ask for at once. Asked for more, it is silent.
            periods, period = 8, 512
    settings |= {"audio.periods": periods, "audio.period-size": period}
    if name:
        settings[f"audio.{driver}.device"] = name
    return Route(driver, settings, environment)


def _whole_blocks(frames: float) -> int:
    return min(max(int(frames / _BLOCK), 1) * _BLOCK, _LONGEST_PERIOD)
