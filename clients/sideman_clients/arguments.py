"""The command line. It imports nothing heavy, so that `--help` and `ctl` start at once."""

import argparse
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from sideman import values
from sideman.errors import SidemanError
from sideman.models.registry import TRAINABLE
from sideman.music.style import GROOVES
from sideman.protocol.daemon_options import DAEMON_OPTIONS
from sideman.protocol.options import Option
from sideman.protocol.settings import OPTIONS, Settings, parse_options
from sideman.protocol.words import mixer_table

REPORTS = (
    "harmony",
    "progressions",
    "transfer",
    "band",
    "time",
    "cold-start",
    "songs",
    "lyrics",
    "tunes",
    "tune-networks",
    "melody",
    "analysis",
)
BENCHMARKS = (
    "decision",
    "accompany",
    "backing",
    "batch",
    "commands",
    "import",
    "follow",
    "recognise",
    "start",
    "latency",
    "library",
    "timing",
    "sweep",
    "flood",
    "idle",
    "gig",
)
_KINDS = ("tune", "chords", "drums", "chorale", "melody", "song")
_CHAINS = ("absolute", "functional", "second-order", "hdp-hmm", "hdp-hsmm")
_MUSIC = [name for name, option in OPTIONS.items() if option.group == "music"]
_LYRICS = [name for name, option in OPTIONS.items() if option.group == "lyrics"]
_SONGS = [name for name, option in OPTIONS.items() if option.group == "songs"]
_OFFLINE = [name for name in _MUSIC if OPTIONS[name].offline]
_MODEL_OPTIONS = ("models", "provider")

Parser = argparse.ArgumentParser


def _flags(name: str, option: Option) -> list[str]:
    return ["--" + each.replace("_", "-") for each in (name, *option.aliases)]


_SWITCHES = {  # the flags that may stand alone, for "on"
    flag
    for name, option in (OPTIONS | DAEMON_OPTIONS).items()
    if option.metavar.startswith("on|")
    for flag in _flags(name, option)
}


class _Parser(Parser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        """As argparse does, but a name or a file may follow a switch, as in `--guide FILE`."""
        words = sys.argv[1:] if args is None else list(args)
        for at, (word, following) in enumerate(pairwise(words.copy())):
            if word in _SWITCHES and "." in following:  # or it would be the switch's value
                words[at] = f"{word}=on"
        arguments, rest = self.parse_known_args(words, namespace)
        if "names" in arguments and not any(word.startswith("-") for word in rest):
            arguments.names = [*arguments.names, *rest]
        elif rest:
            self.error(f"unrecognized arguments: {' '.join(rest)}")
        return arguments


def _typed(check: values.Check) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return check(text)
        except SidemanError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of the options that the user typed."""
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def options_from(arguments: argparse.Namespace, **defaults: Any) -> dict[str, Any]:
    """The musical options that the user typed, checked, over these defaults."""
    typed = given(arguments, OPTIONS)
    mixer = {"parts": mixer_table(typed["parts"])} if "parts" in typed else {}
    return parse_options(defaults | typed | mixer)


def settings_from(arguments: argparse.Namespace, **defaults: Any) -> Settings:
    return Settings.of(options_from(arguments, **defaults))


def _add(parser: Parser, *names: str, title: str = "") -> None:
    """Add declared options. They stay text, to be checked as the config's and `set`'s are."""
    group = parser.add_argument_group(title) if title else parser
    for name in names:
        option = OPTIONS.get(name) or DAEMON_OPTIONS[name]
        flags = _flags(name, option)
        usage: dict[str, Any] = {"action": "append"} if option.repeats else {}
        if flags[0] in _SWITCHES:
            usage = {"nargs": "?", "const": "on"}
        group.add_argument(*flags, metavar=option.metavar, help=option.help, **usage)


def _number(
    parser: Parser, flag: str, low: int, high: int, text: str, default: int | None = None
) -> None:
    text += f" (default {default})" if default is not None else ""
    kind = _typed(values.Whole(low, high))
    parser.add_argument(flag, type=kind, default=default, metavar="N", help=text)


def _output(parser: Parser, metavar: str, text: str, *, required: bool = False) -> None:
    kind = Path if metavar != "PATH" else str  # a closing slash says that it is a folder
    parser.add_argument("-o", "--output", type=kind, metavar=metavar, help=text, required=required)


def _switch(parser: Parser, flag: str, text: str) -> None:
    parser.add_argument(flag, action="store_true", help=text)


def _track(parser: Parser) -> None:
    _number(parser, "--track", 0, 65535, "the melody's track, from 1 among those with notes")


def _config(parser: Parser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: your own, if any")


def _demo(parser: Parser) -> None:
    _output(parser, "FILE", "write a .mid or .wav file, and play nothing")
    _add(parser, "device", "buffer", "sound_font", *_MODEL_OPTIONS)
    _add(parser, *_OFFLINE, title="music")
    _add(parser, *_SONGS, title="songs")


def _writer(parser: Parser) -> None:
    choice = parser.add_mutually_exclusive_group()
    for kind, summary in (
        ("bundled", "write lyrics with the small bundled model, and download nothing"),
        ("fluent", "write lyrics with the model from `sideman export --fluent`"),
    ):
        choice.add_argument(
            f"--{kind}", dest="writer", action="store_const", const=kind, default="on", help=summary
        )


def _run(parser: Parser) -> None:
    _config(parser)
    _switch(parser, "--download", "meanwhile get the lyric model, if it is not there yet")
    _add(parser, *DAEMON_OPTIONS)
    _add(parser, *_MUSIC, title="music")
    _add(parser, *_SONGS, title="songs")
    _add(parser, *_LYRICS, title="lyrics")


def _accompany(parser: Parser) -> None:
    parser.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="none: a backing track for --song"
    )
    text = "a .mid, .wav, .flac or .mp3 file, or a folder for several inputs"
    _output(parser, "PATH", text, required=True)
    _switch(parser, "--intro", "backing track: the style's intro in place of a count-in")
    _switch(parser, "--stems", "backing track: also a file for each part")
    _track(parser)
    _switch(parser, "--events", "also write the events, as .jsonl")
    _switch(parser, "--plot", "also draw melody, chords and parts, as .png")
    parser.add_argument("--save-song", type=Path, metavar="FILE", help="save the learnt song")
    _add(parser, "sound_font", *_MODEL_OPTIONS)
    _add(parser, *_OFFLINE, title="music")
    _add(parser, *_SONGS, "songs", title="songs")


def _lyrics(parser: Parser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a MIDI or song file, or a song's name"
    )
    _output(parser, "FILE", "also write .txt, .jsonl, .pdf, .musicxml, .cho, .chart, .mid or .kar")
    _number(parser, "--verses", 1, 9, "how many, for the same tune", 1)
    _switch(parser, "--keep-words", "keep a song's own words, and write only what it lacks")
    _switch(parser, "--json", "print lyric events, one a line")
    _writer(parser)
    _track(parser)
    _add(parser, *(name for name in _LYRICS if OPTIONS[name].offline))
    _add(parser, "seed", "style", "meter", "key", "songs", *_MODEL_OPTIONS)


def _compose(parser: Parser) -> None:
    parser.add_argument("kind", choices=_KINDS)
    _output(parser, "FILE", ".mid or .wav; .abc for tunes; .txt for a chart", required=True)
    _number(parser, "--count", 1, 100_000, "how many; all but .abc files get numbers", 1)
    parser.add_argument("--key", help="such as D or F#m (default C)")
    parser.add_argument("--mode", dest="scale", choices=("major", "minor"))
    parser.add_argument(
        "--bars", "--length", type=_typed(values.Whole(2, 1024)), metavar="N", help="length in bars"
    )
    parser.add_argument("--temperature", metavar="T", help="0.2 to 2: higher is bolder")
    parser.add_argument("--seed", metavar="N", help="same seed, same music (default: a new one)")
    _add(parser, "meter", "bpm", "style", "sound_font", *_MODEL_OPTIONS)
    parser.add_argument(
        "--idiom", choices=("pop", "folk", "rock", "jazz"), default="pop", help="of the chords"
    )
    parser.add_argument("--chain", choices=_CHAINS, default=_CHAINS[-1], help="the chords' model")
    parser.add_argument("--groove", choices=GROOVES[:-1], default="rock", help="for drums")
    parser.add_argument("--chart", metavar="CHORDS|FILE", help="for melody: the changes")
    parser.add_argument("--piano", type=Path, metavar="FILE", help="for melody: a MIDI piano part")
    parser.add_argument(
        "--opening", type=Path, metavar="FILE", help="for chorale: MIDI to go on from"
    )
    _add(parser, "theme", "start", "rhyme", title="a song's words")


def _ctl(parser: Parser) -> None:
    from sideman.protocol.commands import COMMANDS  # it would slow down the other subcommands

    parser.add_argument("cmd", metavar="CMD", help="one of those below")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join(f"  {name:<11}{each.__doc__}" for name, each in COMMANDS.items())
    parser.add_argument("words", nargs="*", metavar="ARGS", help="as in: set bpm=96 bass.volume=90")
    _add(parser, "control")


def _monitor(parser: Parser) -> None:
    _add(parser, "control", "publish")


def _stage(parser: Parser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets a phone in, with a token")
    _number(parser, "--port", 0, 65535, "default 8765, or any free one if that is taken")
    parser.add_argument(
        "--token", help="a password of 16 or more characters (default: a random one, which is kept)"
    )
    _switch(parser, "--no-browser", "only print the address")
    _switch(parser, "--revoke", "unpair every phone, and exit")
    _monitor(parser)


def _takes(parser: Parser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("list", "keep", "export", "song"), default="list"
    )
    parser.add_argument("take", nargs="?", default="last", help="its name or file (default last)")
    _output(parser, "FILE", ".mid, .wav, .pdf, or .txt for a chord sheet (default: .mid and .txt)")
    _config(parser)
    parser.add_argument("--title", help="song: its name in the library (default: the take's)")
    _add(parser, "takes", "songs")


def _songs(parser: Parser) -> None:
    actions = ("list", "add", "remove", "restore", "show", "export")
    parser.add_argument("action", nargs="?", choices=actions, default="list")
    parser.add_argument("names", nargs="*", metavar="NAME|FILE|FOLDER|LINK")
    _switch(parser, "--json", "show: one line of JSON for each song")
    _output(parser, "FILE", "export: .pdf, .musicxml, .mxl, .cho, .mid or .chart")
    _config(parser)
    _add(parser, "songs")


def _styles(parser: Parser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="WORD", help="words to search for, or: add FILE|FOLDER..."
    )


def _doctor(parser: Parser) -> None:
    _config(parser)
    _add(parser, "api", "device", *_MODEL_OPTIONS)


def _service(parser: Parser) -> None:
    _switch(parser, "--system", "start at power-on, with nobody logged in (needs root)")
    parser.add_argument("--user", metavar="NAME", help="with --system: whose config and takes")
    _output(parser, "DIR", "only write the unit there")


def _train(parser: Parser) -> None:
    parser.add_argument("model", choices=(*TRAINABLE, "all"))
    parser.add_argument(
        "data", type=Path, metavar="FOLDER", help="your music, or the public corpora"
    )
    _output(parser, "DIR", "default: models for your music, runs for the corpora")
    _switch(parser, "--from-scratch", "on your music: do not start from the shipped model")
    _number(parser, "--steps", 1, 10**8, "at most this many")
    _number(parser, "--width", 4, 4096, "of a network that starts from scratch")
    _number(parser, "--seed", 0, 2**32 - 1, "same seed, same model", 0)
    parser.add_argument("--leave-out", action="append", default=[], metavar="CORPUS")
    parser.add_argument(
        "--start", type=Path, metavar="FILE", help="on the corpora: weights to go on from"
    )


def _export(parser: Parser) -> None:
    parser.add_argument("runs", type=Path, nargs="?", default=Path("runs"), metavar="RUNS")
    _output(parser, "DIR", "for --models (default models)")
    parser.add_argument(
        "--fluent",
        nargs="?",
        const="",
        metavar="NAME",
        help="instead, download the language model for lyrics, or the one of that name",
    )


def _evaluate(parser: Parser) -> None:
    parser.add_argument("report", nargs="?", choices=REPORTS, default="harmony")
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER", help="the corpora")
    parser.add_argument("--split", choices=("validation", "test"), default="test")
    parser.add_argument("--corpus", action="append", default=[], metavar="NAME", help="only this")
    _number(parser, "--count", 1, 10**6, "cold-start, songs: at most so many songs of each kind")
    _number(parser, "--bars", 8, 10**6, "cold-start, songs: at most so many of each song")
    _writer(parser)
    _output(parser, "DIR", "for pictures and models (default runs)")
    _add(parser, *_MODEL_OPTIONS)


def _bench(parser: Parser) -> None:
    parser.add_argument(
        "only",
        nargs="*",
        type=_typed(values.OneOf((*BENCHMARKS, "prepare"))),
        metavar="NAME",
        help=f"{', '.join(BENCHMARKS)} (default all), or prepare",
    )
    _number(parser, "--notes", 10, 10**6, "for latency", 1000)
    _number(parser, "--seconds", 5, 86400, "for timing and gig", 30)
    parser.add_argument(
        "--data",
        type=Path,
        metavar="FOLDER",
        help="MIDI files for prepare; songs for import; ASAP for follow; POP909 for accompany",
    )
    _add(parser, *_MODEL_OPTIONS)


_COMMANDS: dict[str, tuple[Callable[[Parser], None], str]] = {
    "demo": (_demo, "hear the band play a bundled tune"),
    "run": (_run, "accompany a keyboard live"),
    "accompany": (_accompany, "accompany MIDI files, or make a song's backing track"),
    "lyrics": (_lyrics, "write words for a melody"),
    "compose": (_compose, "write new music"),
    "stage": (_stage, "show the running band on a web page"),
    "monitor": (_monitor, "show the running band in the terminal"),
    "ctl": (_ctl, "send a command to the running band"),
    "songs": (_songs, "list, add, remove, show or export the songs of the library"),
    "styles": (_styles, "list, search or add styles, Yamaha's too"),
    "takes": (_takes, "list, keep or export what was recorded, or make it a song"),
    "ports": (lambda parser: _add(parser, "api"), "list MIDI ports"),
    "doctor": (_doctor, "check this machine, and say how to fix it"),
    "service": (_service, "install the band as a systemd service"),
    "train": (_train, "train a model on your music, or on the public corpora"),
    "export": (_export, "turn trained weights into models that the band can load"),
    "evaluate": (_evaluate, "score the models on held-out music"),
    "bench": (_bench, "time the band against baselines"),
}


def build_parser(only: str | None = None) -> Parser:
    """The parser. If `only` names a command, the others are left without their options."""
    parser = _Parser(prog="sideman", description="A band that listens.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_arguments, summary) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        if only == name or only not in _COMMANDS:
            add_arguments(command)
    return parser
