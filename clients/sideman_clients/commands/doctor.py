"""`sideman doctor`. Each check returns what it found, or raises an error that names the fix."""

import importlib.metadata
import os
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from statistics import quantiles
from typing import TYPE_CHECKING

from sideman.errors import SidemanError, explain
from sideman.library.songs import SongLibrary
from sideman.library.takes import TakeStore
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service.config import Config, load_config
from sideman.service.midi_systems import (
    can_open,
    find_port,
    first_working_api,
    is_keyboard,
    port_names,
)
from sideman.service.priority import take_real_time_priority
from sideman.service.setlist import SetList
from sideman.service.synth import Synth
from sideman_clients.loading import daemon_options_of

if TYPE_CHECKING:
    from sideman.models.store import Models

_SLOWEST_ANSWER, _LATEST_WAKE = 5.0, 3.0  # milliseconds
_WAIT = 0.002  # seconds


def _midi(options: DaemonOptions) -> str:
    api = options.api or first_working_api()
    if api is None:
        raise SidemanError("none found. Run `sudo modprobe snd-seq`, or start jackd")
    return f"{api}, with " + (
        ", ".join(_keyboards(api)) or "no keyboard: plug one in, or use the stage page"
    )


def _keyboards(api: str) -> list[str]:
    return [name for name in port_names(api)[0] if is_keyboard(api, name)]


def _inputs(options: DaemonOptions) -> str:
    if (api := options.api or first_working_api()) is None:
        return "none"
    there = port_names(api)[0]
    named = (find_port(api, each.name, there) for each in options.inputs)
    wanted = [*filter(None, named)] if options.inputs else _keyboards(api)
    if held := [name for name in wanted if not can_open(api, name)]:
        raise SidemanError(
            f"cannot open {', '.join(held)}. Close the program that has it, or have that program"
            " pass it on through a loopback port"
        )
    return f"{len(wanted)} can be opened" if wanted else "none"


def _priority(_: DaemonOptions) -> str:
    if sys.platform != "linux":
        return "not needed on this system"
    with ThreadPoolExecutor(1) as thread:
        if thread.submit(take_real_time_priority).result():
            return "allowed"
    raise SidemanError(
        "not allowed. Put `@audio - rtprio 95` in /etc/security/limits.d/audio.conf, run"
        " `sudo usermod -aG audio $USER` and log in again; or use `sideman service --system`"
    )


def _sound(options: DaemonOptions) -> str:
    with closing(Synth(options.sound_font)) as synth:
        try:
            return f"through {synth.play_aloud(options.device, options.buffer)}"
        except SidemanError as error:
            listed = " from `aplay -l`" if sys.platform == "linux" else ""
            raise SidemanError(
                f"{error}. Name one{listed} with --device, or play into a synth with --out"
            ) from None


def _runtime(_: DaemonOptions) -> str:
    names = sorted({each.name for each in importlib.metadata.distributions() if each.name})
    found = [name for name in names if name.lower().startswith("onnxruntime") and "ext" not in name]
    if len(found) > 1:
        raise SidemanError(
            f"{' and '.join(found)} share one folder. Run `pip uninstall {' '.join(found)}`,"
            " and then install just one"
        )
    if not found:
        raise SidemanError("it is missing. Run `pip install onnxruntime`")
    return f"{found[0]} {importlib.metadata.version(found[0])}"


@cache
def _warm_models(folder: Path | None, provider: str) -> "Models":
    from sideman.models.store import Models  # so that a broken onnxruntime fails only its checks
    from sideman.service.first_start import compile_all

    compile_all(models := Models(folder, provider))
    return models


def _models(options: DaemonOptions) -> str:
    from sideman.lyrics.writer import Writer
    from sideman.models.store import SHIPPED

    try:
        models = _warm_models(options.models, options.provider)
        for path in SHIPPED.glob("*.onnx"):
            models.session(path.stem)
        Writer(models, "fluent" if options.lyrics == "fluent" else "bundled")
    except SidemanError as error:
        fix = "Train it again, or leave out --models" if options.models else "Install Sideman again"
        raise SidemanError(f"{error}. {fix}") from None
    return f"all load, from {models.folder}"


def _latency(options: DaemonOptions) -> str:
    from sideman.engine import offline
    from sideman.protocol.settings import Settings
    from sideman_clients.demo_tune import demo_take

    models, take = _warm_models(options.models, options.provider), demo_take(2)
    engine = offline.session_for(take, Settings.of({"style": "block"}), models)

    def measure() -> tuple[list[float], list[float]]:
        take_real_time_priority()
        wakes, answers, inbox = [], [], SimpleQueue[None]()
        for at, message in take.messages:
            start = time.perf_counter()
            with suppress(Empty):  # as the loop waits; on Windows, `sleep` has a finer timer
                inbox.get(timeout=_WAIT)
            woken = time.perf_counter()
            engine.receive(message, at)
            wakes.append(1e3 * (woken - start - _WAIT))
            answers.append(1e3 * (time.perf_counter() - woken))
        return wakes, answers

    with ThreadPoolExecutor(1) as thread:
        wake, answer = (quantiles(each, n=100)[-1] for each in thread.submit(measure).result())
    found = f"at p99 an answer takes {answer:.1f} ms, and a wake-up is {wake:.1f} ms late"
    if answer > _SLOWEST_ANSWER or wake > _LATEST_WAKE:
        raise SidemanError(f"{found}. Close busy programs, and set the CPU governor to performance")
    return found


def _takes(options: DaemonOptions) -> str:
    folder = TakeStore(options.takes).folder
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    try:
        with tempfile.TemporaryFile(dir=existing) as file:
            os.write(file.fileno(), bytes(1 << 20))
    except OSError as error:
        raise SidemanError(f"{folder}: {error.strerror}. Make room, or set `takes`") from None
    return str(folder)


CHECKS: dict[str, Callable[[DaemonOptions], str]] = {
    "MIDI system": _midi,
    "MIDI inputs": _inputs,
    "onnxruntime": _runtime,
    "real-time priority": _priority,
    "sound": _sound,
    "models": _models,
    "latency": _latency,
    "takes": _takes,
}
# These would take a device or the processor from a running band.
DISTURBING = ("MIDI inputs", "sound", "latency")


def outcome(check: Callable[[], str]) -> tuple[bool, str]:
    """Whether a check passes, and what it found or else how to fix it."""
    try:
        return True, check()
    except (SidemanError, OSError, ImportError) as error:
        return False, explain(error)


def check_config(config: Config, options: DaemonOptions) -> str:
    """Choose each of the config's songs, as at a gig."""
    setlist = SetList(config, {}, SongLibrary(options.songs), monitor=False)
    for name in setlist.configured:
        setlist.choose(name)
    return str(config.path) if config.path.exists() else f"none yet; it would be {config.path}"


def _passes(name: str, check: Callable[[], str]) -> bool:
    """Run a check, print its line, and return whether it passed."""
    passed, text = outcome(check)
    print(f"{'ok' if passed else 'FAIL':<6}{name}: {text}", flush=True)
    return passed


def main(arguments: Namespace) -> None:
    options = daemon_options_of(arguments)

    def config() -> str:
        nonlocal options
        options = daemon_options_of(arguments, loaded := load_config(arguments.config))
        return check_config(loaded, options)

    failed = [] if _passes("config", config) else ["config"]
    failed += [name for name, check in CHECKS.items() if not _passes(name, partial(check, options))]
    if failed:
        raise SidemanError(f"to fix: {', '.join(failed)}")
