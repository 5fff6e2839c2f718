"""What the band can be asked to do. Each command is declared once, in the file for its job.

Its name is its class's in lower case, and its docstring is its line in `sideman ctl --help`.
`engine/session.py` carries out the musical ones, `sideman_clients/jobs` each `Job`, and
`service/dispatcher.py` the rest.
"""

from sideman import values
from sideman.errors import SidemanError
from sideman.protocol.commands.band import *  # noqa: F403
from sideman.protocol.commands.base import Command, Job
from sideman.protocol.commands.base import Request as Request
from sideman.protocol.commands.jobs import *  # noqa: F403
from sideman.protocol.commands.lyrics import *  # noqa: F403
from sideman.protocol.commands.setup import *  # noqa: F403
from sideman.protocol.commands.songs import *  # noqa: F403

JOBS = {str(each.__struct_config__.tag): each for each in Job.__subclasses__()}
COMMANDS: dict[str, type[Command]] = {
    **{str(each.__struct_config__.tag): each for each in Command.__subclasses__() if each != Job},
    **JOBS,
}


def command_type(name: object) -> type[Command]:
    """The command of that name, in any letter case."""
    return COMMANDS[str(values.checked("cmd", name, values.OneOf(COMMANDS)))]


def parse_request(request: object) -> Command:
    """The command that a JSON request asks for. This may read style, chart and song files."""
    if not isinstance(request, dict):
        raise SidemanError('a request is one frame of JSON, such as {"cmd": "status"}')
    arguments = dict(request)
    return command_type(arguments.pop("cmd", None)).of(arguments)
