"""What the engine will do, by position in beats, so that it moves with any change of tempo."""

import math
from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any

RELEASE, BEAT, STRIKE = range(3)  # the order of things at one position
_PLACES = 1e6  # in a beat; positions on the same one are equal
_FINISHED = object()


class Scheduler:
    """A queue of actions by position, then rank, then the order in which they were added."""

    def __init__(self) -> None:
        self._items: list[tuple[float, int, int, Callable[..., object], tuple[Any, ...]]] = []
        self._serial = count()
        self.next_position = math.inf

    @property
    def next_is_note(self) -> bool:
        """Whether the next action only starts or ends notes."""
        return bool(self._items) and self._items[0][1] != BEAT

    def add(
        self, position: float, rank: int, action: Callable[..., object], *arguments: object
    ) -> None:
        """Have the action called with those arguments, at that position in beats."""
        position = (position * _PLACES + 0.5) // 1 / _PLACES
        heappush(self._items, (position, rank, next(self._serial), action, arguments))
        if position < self.next_position:
            self.next_position = position

    def in_steps(self, position: float, work: Iterator[None]) -> None:
        """Do the work up to its next pause, and schedule the rest for the same position."""
        if next(work, _FINISHED) is not _FINISHED:
            self.add(position, BEAT, self.in_steps, position, work)

    def run_next(self) -> None:
        """Run the next action. Notes that start or end together count as one."""
        items, position = self._items, self.next_position
        while True:
            _, rank, _, action, arguments = heappop(items)
            self.next_position = items[0][0] if items else math.inf
            action(*arguments)
            if rank == BEAT or self.next_position != position or items[0][1] == BEAT:
                return

    def clear(self) -> None:
        self._items.clear()
        self.next_position = math.inf
