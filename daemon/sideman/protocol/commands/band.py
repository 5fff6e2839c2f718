"""Commands that lead the band: its settings, transport, tempo and registrations."""

from collections.abc import Sequence
from typing import Annotated, Any

from sideman import values
from sideman.errors import SidemanError
from sideman.music import midi
from sideman.music.style import VARIATIONS
from sideman.protocol.commands.base import PASSAGE, SWITCH, Command, Request
from sideman.protocol.options import Option
from sideman.protocol.settings import BASSES, parse_options

_LONGEST_MESSAGE = 64  # bytes
_ONE_OF_THREE = Option(values.Whole(1, 3))


def _message(given: object) -> list[int]:
    if not isinstance(given, list) or not 1 <= len(given) <= _LONGEST_MESSAGE:
        raise SidemanError("give one MIDI message, such as [144, 60, 100]")
    message = [values.Whole(0, 255)(byte) for byte in given]
    if message[0] == midi.SYSTEM:
        whole = message[-1] == midi.END_OF_SYSEX
    else:
        whole = midi.is_channel_message(message) or (message[0] > midi.SYSTEM and len(message) <= 3)
    if not whole:
        raise SidemanError(f"{message} is not a whole MIDI message")
    return message


class Set(Command, frozen=True):
    """change settings, as in: set bpm=96 bass.volume=90"""

    changes: dict[str, Any]

    @classmethod
    def of(cls, arguments: Request) -> "Set":
        if not arguments:
            raise SidemanError("set needs something to set, such as bpm or style")
        return cls(parse_options(arguments, live=True))


class Status(Command, frozen=True):
    """say what the band is doing"""


class Start(Command, frozen=True):
    """a bar of count-in, and then the band"""


class Stop(Command, frozen=True):
    """silence, until you have paused and play again"""


class Panic(Command, frozen=True):
    """silence, with pedals, bends and all notes reset"""


class Intro(Command, frozen=True):
    """one of the style's intros: intro [1-3]"""

    number: Annotated[int, _ONE_OF_THREE] = 1


class Main(Command, frozen=True):
    """a fill into that variation, or follow your playing: main A|B|C|D|auto"""

    variation: Annotated[str, Option(values.OneOf((*VARIATIONS, "auto")))]


class Fill(Command, frozen=True):
    """a fill for the rest of the bar"""


class Break(Command, frozen=True):
    """one hit on the next bar line, and then a silent bar"""


class Ending(Command, frozen=True):
    """a cadence from the next bar line, perhaps slowing down: ending [1-3] [rit]"""

    number: Annotated[int, _ONE_OF_THREE] = 1
    ritardando: Annotated[bool, SWITCH] = False

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        rest = [word for word in words if word.lower().rstrip(".") not in ("rit", "ritardando")]
        number = super().positional(rest)
        if len(rest) == len(words) or (rest and not number):
            return number
        return {**(number or {}), "ritardando": True}


class Fade(Command, frozen=True):
    """fade out and stop or, before the band starts, fade in: fade [in|out]"""

    direction: Annotated[str | None, Option(values.OneOf(("in", "out")))] = None


class Sync(Command, frozen=True):
    """switch sync start or sync stop: sync start|stop [on|off]"""

    which: Annotated[str, Option(values.OneOf(("start", "stop")))]
    on: Annotated[bool | None, SWITCH] = None

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        if len(words) == 2 and words[0].lower() in ("start", "stop"):
            return {"which": words[0], "on": words[1]}
        return super().positional(words)


class Bass(Command, frozen=True):
    """switch between the bass that you play and the root: bass [played|root]"""

    note: Annotated[str | None, Option(values.OneOf(BASSES))] = None


class Register(Command, frozen=True):
    """store the style, tempo, sounds and mix: register NAME"""

    name: Annotated[str, PASSAGE]


class Recall(Command, frozen=True):
    """take up a registration, without stopping: recall NAME"""

    name: Annotated[str, PASSAGE]


class Unregister(Command, frozen=True):
    """forget a registration: unregister NAME"""

    name: Annotated[str, PASSAGE]


class Tap(Command, frozen=True):
    """tap the tempo"""


class Half(Command, frozen=True):
    """halve the tempo"""


class Double(Command, frozen=True):
    """double the tempo"""


class Downbeat(Command, frozen=True):
    """this beat is one"""


class Hold(Command, frozen=True):
    """a fermata, until your next note or: hold off"""

    on: Annotated[bool, SWITCH] = True


class Freeze(Command, frozen=True):
    """repeat the last bars exactly: freeze [BARS|off]"""

    bars: Annotated[int | None, Option(values.Whole(1, 256))] = None
    on: Annotated[bool, SWITCH] = True

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request | None:
        arguments = super().positional(words)
        return {"on": words[0]} if arguments and not words[0].isdigit() else arguments


class Midi(Command, frozen=True):
    """a message as if it had been played, as in: midi 144 60 100"""

    bytes: Annotated[list[int], Option(_message)]

    @classmethod
    def positional(cls, words: Sequence[str]) -> Request:
        return {"bytes": list(words)}
