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

Action = Callable[[Engine], Any]

_PLAIN: dict[str, Action] = {
    "status": Engine.state,
    "start": Engine.start,
    "stop": Engine.stop,
    "panic": Engine.panic,
    "intro": lambda engine: engine.start(intro=True),
    "fill": Engine.fill,
    "break": Engine.take_break,
    "ending": Engine.ending,
    "tap": Engine.tap,
    "hold": Engine.hold,
    "downbeat": Engine.downbeat,
}
COMMANDS = (*_PLAIN, "freeze", "set")


def action_for(command: str, arguments: Mapping[str, object]) -> Action:
    if command == "set":
        if not arguments:
            raise SidemanError("set needs something to set, such as bpm or style")
        changes = parse_options(arguments, live=True)
        return lambda engine: engine.change(changes)
    if command == "freeze":
        given = checked_table(dict(arguments), {"bars": values.whole(1, 256), "on": values.switch})
        return lambda engine: engine.freeze(given.get("bars"), on=given.get("on", True))
    if arguments:
        raise SidemanError(f"{command} takes no arguments")
    return _PLAIN[command]
