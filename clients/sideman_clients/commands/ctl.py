"""`sideman ctl`: sends one command to the running daemon."""

import json
from argparse import Namespace
from pathlib import Path

from sideman.protocol.words import request_from
from sideman_clients.client import request


def main(arguments: Namespace) -> None:
    """Send the command, and print the reply as JSON."""
    fields = request_from([arguments.cmd, *arguments.words], Path.cwd())
    print(json.dumps(request(fields["cmd"], fields, control=arguments.control)))
