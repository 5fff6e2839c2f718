"""From a command's arguments to the wiring and the models that they name."""

from argparse import Namespace
from typing import TYPE_CHECKING

from sideman.service.wiring import WIRING_OPTIONS, Wiring, wiring_from
from sideman_clients.arguments import given

if TYPE_CHECKING:
    from sideman.model_store import Models
    from sideman.service.config import Config


def wiring_of(arguments: Namespace, config: "Config | None" = None) -> Wiring:
    """A port named on the command line must be there. The config's are waited for."""
    typed = given(arguments, WIRING_OPTIONS)
    required = [*typed.get("in", ()), *typed.get("out", ())]
    return wiring_from({**(config.wiring if config else {}), **typed}, required)


def models_of(wiring: Wiring) -> "Models":
    from sideman.model_store import Models  # onnxruntime is slow to load

    return Models(wiring.models, wiring.provider)
