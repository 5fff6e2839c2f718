"""From a command's arguments to the daemon options and the models that they name."""

from argparse import Namespace
from typing import TYPE_CHECKING

from sideman.protocol.daemon_options import DAEMON_OPTIONS, DaemonOptions
from sideman_clients.arguments import given

if TYPE_CHECKING:
    from sideman.library.songs import SongLibrary
    from sideman.models.store import Models
    from sideman.service.config import Config


def daemon_options_of(arguments: Namespace, config: "Config | None" = None) -> DaemonOptions:
    """A port named on the command line must be there. The config's are waited for."""
    typed = given(arguments, DAEMON_OPTIONS)
    required = [*typed.get("in", ()), *typed.get("out", ())]
    return DaemonOptions.of({**(config.options if config else {}), **typed}, required)


def library_of(arguments: Namespace) -> "SongLibrary":
    """The library that `--songs` names, or else the config's, or else the user's."""
    from sideman.library.songs import SongLibrary
    from sideman.service.config import load_config

    config = None if arguments.songs else load_config(getattr(arguments, "config", None))
    return SongLibrary(daemon_options_of(arguments, config).songs)


def models_of(daemon_options: DaemonOptions) -> "Models":
    from sideman.models.store import Models

    return Models(daemon_options.models, daemon_options.provider)
