"""`sideman run`: the live band."""

import sys
from argparse import Namespace
from contextlib import ExitStack

from sideman.service.config import load_config
from sideman.service.daemon import Daemon, serve
from sideman_clients.arguments import options_from
from sideman_clients.loading import daemon_options_of
from sideman_clients.lyric_model import fetching


def main(arguments: Namespace) -> None:
    """Run the daemon until it is stopped."""
    config = load_config(arguments.config)
    options = daemon_options_of(arguments, config)

    def when_ready(daemon: Daemon) -> None:
        if options.stage:
            server = [sys.executable, "-P", "-m", "sideman_clients.stage.server"]
            command = [*server, daemon.control_at, daemon.events_at]
            daemon.start_helper("the stage page", command, again=["--no-browser"])
        if arguments.download and options.lyrics == "on":
            stack.enter_context(fetching(options.models))

    with ExitStack() as stack:
        serve(config, options, options_from(arguments), when_ready)
