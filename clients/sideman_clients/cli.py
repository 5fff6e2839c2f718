"""The `sideman` command. Each subcommand's module is loaded only when it runs."""

import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence

from sideman.errors import SidemanError, explain

_YOUNG_OBJECTS = 100_000  # between collections: imports and events make many, and little garbage
_INTERRUPTED = 130
_EXTRAS = {
    "train": "train",
    "export": "train",
    "evaluate": "train",
    "bench": "bench",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand and return its exit status. A mistake gets one line on standard error."""
    if argv is None:  # this process is the command
        gc.set_threshold(_YOUNG_OBJECTS)
        atexit.register(gc.freeze)  # or Python would search everything for garbage as it exits
    from sideman_clients.arguments import build_parser

    words = sys.argv[1:] if argv is None else argv
    arguments = build_parser(only=words[0] if words else None).parse_args(words)
    if arguments.command not in ("train", "export"):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
    try:
        module = importlib.import_module(f"sideman_clients.commands.{arguments.command}")
        return module.main(arguments) or 0
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get(arguments.command)
        if extra is None:
            raise
        problem = f"this needs {error.name}: run `pip install '.[{extra}]'` in Sideman's folder"
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return 0
    except (SidemanError, OSError) as error:
        problem = explain(error)
    except KeyboardInterrupt:
        return _INTERRUPTED
    print(f"sideman: {problem}", file=sys.stderr)
    return 1
