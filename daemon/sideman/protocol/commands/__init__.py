"""What the band can be asked to do. Each command is declared once, in the file for its job.

Its name is its class's in lower case, and its docstring is its line in `sideman ctl --help`.
`engine/session.py` carries out the musical ones, `sideman_clients/jobs` each `Job`,
`service/lyricist.py` each `LyricCommand`, and `service/dispatcher.py` the rest.
"""

from sideman import values
from sideman.errors import SidemanError
from sideman.protocol.commands.band import *  # noqa: F403
from sideman.protocol.commands.base import Command, Job
from sideman.protocol.commands.base import Request as Request
from sideman.protocol.commands.jobs import *  # noqa: F403
from sideman.protocol.commands.lyrics import *  # noqa: F403
from sideman.protocol.commands.lyrics import LyricCommand
from sideman.protocol.commands.setup import *  # noqa: F403
from sideman.protocol.commands.songs import *  # noqa: F403


def _named(kind: type[Command]) -> dict[str, type[Command]]:
    """Every command of that kind, by its name."""
    found: dict[str, type[Command]] = {}
    for each in kind.__subclasses__():
        found |= {} if each in (Job, LyricCommand) else {str(each.__struct_config__.tag): each}
        found |= _named(each)
    return found


JOBS = _named(Job)
COMMANDS = {name: each for name, each in _named(Command).items() if name not in JOBS} | JOBS


def command_type(name: object) -> type[Command]:
    """The command of that name, in any letter case."""
    return COMMANDS[str(values.checked("cmd", name, values.OneOf(COMMANDS)))]


def parse_request(request: object) -> Command:
    """The command that a JSON request asks for. This may read style, chart and song files."""
    if not isinstance(request, dict):
        raise SidemanError('a request is one frame of JSON, such as {"cmd": "status"}')
    arguments = dict(request)
    return command_type(arguments.pop("cmd", None)).of(arguments)
