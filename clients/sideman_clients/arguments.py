"""The command line. It imports nothing heavy, so that `--help` and `ctl` start at once."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from sideman import values
from sideman.band.style import bundled_names
from sideman.errors import SidemanError
from sideman.settings import OPTIONS, Settings, parse_options

MODELS = ("harmony", "progressions", "hands", "piano", "drums", "voices", "rhythm")
APIS = ("alsa", "jack", "coremidi", "winmm")
_LIVE_ONLY = ("send_clock", "offset", "instrument")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def _typed(check: Callable[[object], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return check(text)
        except SidemanError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def mixer_table(settings: list[str]) -> dict[str, dict[str, str]]:
    """`bass.volume=90` and the like, as the `parts` option."""
    table: dict[str, dict[str, str]] = {}
    for setting in settings:
        target, _, value = setting.partition("=")
        part, _, name = target.partition(".")
        table.setdefault(part, {})[name] = value or "on"
    return table


def settings_from(arguments: argparse.Namespace, **defaults: Any) -> Settings:
    given = {name: getattr(arguments, name, None) for name in OPTIONS}
    given["parts"] = mixer_table(arguments.part)
    chosen = {name: value for name, value in given.items() if value is not None}
    return Settings().changed(parse_options(defaults | chosen))


def _add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--models", type=Path, metavar="DIR", help="models to use in place of the shipped ones"
    )
    parser.add_argument(
        "--provider",
        choices=("cpu", "cuda"),
        default="cpu",
        help="where the networks run (default cpu)",
    )


def _add_music(parser: argparse.ArgumentParser, *, live: bool) -> None:
    group = parser.add_argument_group("music")
    for name, option in OPTIONS.items():
        if option.help and (live or name not in _LIVE_ONLY):
            flags = ["--" + name.replace("_", "-"), *(["--color"] if name == "colour" else [])]
            text = (
                f"{', '.join(bundled_names())} ({option.help})" if name == "style" else option.help
            )
            switch: dict[str, Any] = {"nargs": "?", "const": "on"} if name == "send_clock" else {}
            group.add_argument(*flags, metavar=option.metavar, help=text, **switch)
    group.add_argument(
        "--part",
        action="append",
        default=[],
        metavar="PART.SETTING=VALUE",
        help="mixer: bass.volume=90, keys.channel=5, keys.program=5, drums.mute",
    )
    parser.add_argument(
        "--sound-font", "--soundfont", type=Path, metavar="FILE", help="a General MIDI .sf2 file"
    )
    _add_models(parser)


def _add_sound(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", metavar="[DRIVER:]NAME", help="sound device, such as alsa:hw:1 or jack"
    )
    parser.add_argument(
        "--buffer",
        type=_typed(values.number(2, 500)),
        default=10.0,
        metavar="MS",
        help="sound buffer (default 10 at most)",
    )


def _add_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--api", choices=APIS, help="MIDI system (default: the first that works)")
    parser.add_argument(
        "--in",
        dest="inputs",
        action="append",
        default=[],
        metavar="NAME",
        help="listen to this port (default: every hardware keyboard)",
    )
    parser.add_argument(
        "--out",
        dest="outputs",
        action="append",
        default=[],
        metavar="NAME",
        help="also play into this port",
    )
    parser.add_argument("--thru", action="store_true", help="send your own notes to MIDI out too")
    parser.add_argument(
        "--echo-window",
        type=_typed(values.number(0, 2000)),
        default=20.0,
        metavar="MS",
        help="ignore our own notes if they return this soon (default 20; 0 is off)",
    )
    parser.add_argument(
        "--sound",
        nargs="?",
        const="on",
        choices=("on", "auto"),
        help="play you and the band on the built-in synth; auto: if there is a sound device",
    )
    _add_sound(parser)
    parser.add_argument("--publish", metavar="ENDPOINT", help="ZeroMQ endpoint for events")
    parser.add_argument("--control", metavar="ENDPOINT", help="ZeroMQ endpoint for commands")
    _add_music(parser, live=True)


def _add_accompany(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help="a .mid or .wav file, or a folder for several inputs",
    )
    parser.add_argument(
        "--track", type=int, metavar="N", help="the melody's track, from 1 among those with notes"
    )
    parser.add_argument("--events", action="store_true", help="also write the events, as .jsonl")
    parser.add_argument(
        "--plot", action="store_true", help="also draw melody, chords and parts, as .png"
    )
    parser.add_argument(
        "--save-song", type=Path, metavar="FILE", help="save the learnt song, for --song"
    )
    _add_music(parser, live=False)


def _add_demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write a .mid or .wav file, and play nothing"
    )
    _add_sound(parser)
    _add_music(parser, live=False)


def _add_ctl(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "cmd",
        metavar="CMD",
        help="status, start, stop, panic, intro, fill, break, ending, tap, hold, downbeat, "
        "freeze, set, save or midi",
    )
    parser.add_argument(
        "words", nargs="*", metavar="ARGS", help="as in: set bpm=96 style=bossa bass.volume=90"
    )
    parser.add_argument("--control", metavar="ENDPOINT")


def _add_ports(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--api", choices=APIS)


def _add_train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", choices=(*MODELS, "all"))
    parser.add_argument(
        "data", type=Path, metavar="FOLDER", help="holds the corpora: see docs/training.md"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("runs"), metavar="DIR", help="default runs"
    )
    parser.add_argument("--steps", type=_typed(values.whole(1, 10**8)), metavar="N")
    parser.add_argument("--width", type=_typed(values.whole(4, 4096)), metavar="N")
    parser.add_argument("--leave-out", action="append", default=[], metavar="CORPUS")
    parser.add_argument("--seed", type=_typed(values.whole(0, 2**32 - 1)), default=0, metavar="N")


def _add_export(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        type=Path,
        nargs="?",
        default=Path("runs"),
        metavar="RUNS",
        help="what `train` wrote (default runs)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("models"),
        metavar="DIR",
        help="for --models (default models)",
    )


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    reports = ("harmony", "progressions", "transfer", "band", "time")
    parser.add_argument("report", nargs="?", choices=reports, default="harmony")
    parser.add_argument(
        "--data", type=Path, required=True, metavar="FOLDER", help="holds the corpora"
    )
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument(
        "--corpus", action="append", default=[], metavar="NAME", help="only this corpus"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("runs"),
        metavar="DIR",
        help="for pictures and models (default runs)",
    )
    _add_models(parser)


def _add_bench(parser: argparse.ArgumentParser) -> None:
    _add_models(parser)
    parser.add_argument(
        "only",
        nargs="*",
        metavar="NAME",
        help="decision, accompany, start, latency or timing (default all)",
    )
    parser.add_argument(
        "--notes",
        type=_typed(values.whole(10, 10**6)),
        default=1000,
        metavar="N",
        help="for latency (default 1000)",
    )
    parser.add_argument(
        "--seconds",
        type=_typed(values.number(5, 86400)),
        default=30.0,
        metavar="N",
        help="for timing (default 30)",
    )


_COMMANDS = {
    "demo": (_add_demo, "hear the band play a bundled tune"),
    "run": (_add_run, "accompany a keyboard live"),
    "accompany": (_add_accompany, "accompany MIDI files"),
    "ctl": (_add_ctl, "send a command to the running band"),
    "ports": (_add_ports, "list MIDI ports"),
    "train": (_add_train, "train a model on the public corpora"),
    "export": (_add_export, "turn trained weights into models that the band can load"),
    "evaluate": (_add_evaluate, "score the band on held-out music"),
    "bench": (_add_bench, "time the band against baselines"),
}


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="sideman", description="A band that listens.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_arguments, summary) in _COMMANDS.items():
        add_arguments(
            commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        )
    return parser
