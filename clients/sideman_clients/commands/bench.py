"""`sideman bench`: measures speed on this machine."""

import importlib
from argparse import Namespace

from sideman.errors import SidemanError
from sideman.service.warm_up import STAGES
from sideman_clients.arguments import BENCHMARKS
from sideman_clients.loading import daemon_options_of, models_of


def main(arguments: Namespace) -> None:
    """Run the chosen benchmarks, or all."""
    models = models_of(daemon_options_of(arguments))
    for stage in STAGES.values():  # or a daemon would be timed while it is still compiling
        stage.load(models)
    for name in arguments.only or BENCHMARKS:
        module, *given = {
            "decision": ("compute", models),
            "accompany": ("accompanying", models, arguments.data),
            "backing": ("commands",),
            "batch": ("commands",),
            "commands": ("commands",),
            "import": ("importing", arguments.data),
            "follow": ("following", arguments.data),
            "recognise": ("following", models),
            "start": ("starting",),
            "latency": ("live", arguments.notes),
            "library": ("library", arguments.notes),
            "timing": ("live", arguments.seconds),
            "sweep": ("sweep",),
            "flood": ("gig",),
            "idle": ("gig",),
            "gig": ("gig", arguments.seconds),
            "prepare": ("prepare", arguments.data),
        }[name]
        try:
            loaded = importlib.import_module(f"sideman_clients.bench.{module}")
        except OSError:  # the JACK binding loads its library on import
            raise SidemanError(f"the {name} benchmark needs JACK: `apt install jackd2`") from None
        getattr(loaded, "reading" if name == "import" else name)(*given)
