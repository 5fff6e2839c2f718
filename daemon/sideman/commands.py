"""Control requests, checked and turned into actions for the engine.

Checking may read files, so it is done before the action reaches the real-time loop.
"""

from collections.abc import Callable, Mapping
from typing import Any

from sideman import values
from sideman.band.style import checked_table
from sideman.engine import Engine
from sideman.errors import SidemanError
from sideman.settings import parse_options
from sideman.transport import Transport

Action = Callable[[Engine], Any]

_PLAIN: dict[str, Callable[[Transport], Any]] = {
    "status": Transport.state,
    "start": Transport.start,
    "stop": Transport.stop,
    "panic": Transport.panic,
    "intro": lambda transport: transport.start(intro=True),
    "fill": Transport.fill,
    "break": Transport.take_break,
    "ending": Transport.ending,
    "tap": Transport.tap,
    "hold": Transport.hold,
    "downbeat": Transport.downbeat,
}
COMMANDS = (*_PLAIN, "freeze", "set")


def action_for(command: str, arguments: Mapping[str, object]) -> Action:
    if command == "set":
        if not arguments:
            raise SidemanError("set needs something to set, such as bpm or style")
        changes = parse_options(arguments, live=True)
        return lambda engine: engine.transport.change(changes)
    if command == "freeze":
        given = checked_table(dict(arguments), {"bars": values.whole(1, 256), "on": values.switch})
        return lambda engine: engine.transport.freeze(given.get("bars"), on=given.get("on", True))
    if arguments:
        raise SidemanError(f"{command} takes no arguments")
    return lambda engine: _PLAIN[command](engine.transport)
