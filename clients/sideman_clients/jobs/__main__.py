"""Answers each line of JSON on standard input, a request, with one on standard output."""

import json
import os
import signal
import sys
import traceback
from pathlib import Path


def serve(options: str, config: str, niceness: str) -> None:
    """Work until the input closes. `options` are the daemon's, as JSON."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the daemon, which then ends this
    if hasattr(os, "nice"):
        os.nice(int(niceness))
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is no reply
    from sideman.errors import SidemanError, explain
    from sideman.protocol.commands import parse_request
    from sideman.protocol.daemon_options import DaemonOptions
    from sideman_clients.jobs.handler import JobHandler

    handler = JobHandler(DaemonOptions.of(json.loads(options)), Path(config))
    for line in sys.stdin.buffer:
        try:
            reply = {"ok": True, **handler.carry_out(parse_request(json.loads(line)))}
        except Exception as error:
            if not isinstance(error, SidemanError | OSError):
                traceback.print_exc()
            reply = {"ok": False, "error": explain(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
