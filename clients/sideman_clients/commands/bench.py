import importlib
from argparse import Namespace

from sideman import values
from sideman.errors import SidemanError
from sideman.model_store import Models
from sideman_clients.bench import compute

_NAMES = ("decision", "accompany", "start", "latency", "timing")


def main(arguments: Namespace) -> None:
    for name in [values.one_of(_NAMES)(each) for each in arguments.only] or _NAMES:
        if name in ("decision", "accompany"):
            getattr(compute, name)(Models(arguments.models, arguments.provider))
            continue
        try:
            live = importlib.import_module("sideman_clients.bench.live")
        except OSError:  # the JACK binding loads its library on import
            raise SidemanError(f"the {name} benchmark needs JACK: `apt install jackd2`") from None
        sizes = {"start": (), "latency": (arguments.notes,), "timing": (arguments.seconds,)}
        getattr(live, name)(*sizes[name])
