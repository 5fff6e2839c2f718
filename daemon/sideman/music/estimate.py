"""What is known of a fact about the music, such as its tempo or key, and on whose word."""

from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")


class Source(StrEnum):
    """Where a value came from, in order of trust."""

    CHOSEN = "chosen"  # an option, a command or an outside clock
    SONG = "song"  # a song, a chart, a MIDI file or a style made for one metre
    HANDS = "hands"  # what the player's hands state outright
    GUESS = "guess"


class Estimate(NamedTuple, Generic[Value]):
    """A value with its source, and the probability that it is right."""

    value: Value
    source: Source
    confidence: float = 1.0


_RANKS = {source: rank for rank, source in enumerate(Source)}


def most_trusted(*estimates: Estimate[Value | None]) -> Estimate[Value] | None:
    """The estimate from the most trusted source that has a value; of equals, the first."""
    best = None
    for value, source, confidence in estimates:
        if value is not None and (best is None or _RANKS[source] < _RANKS[best.source]):
            best = Estimate(value, source, confidence)
    return best
