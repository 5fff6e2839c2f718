"""What the engine will do, by position in beats, so that it moves with any change of tempo."""

import heapq
import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

RELEASE, BEAT, STRIKE = range(3)  # the order of things at one position
_FINISHED = object()


class Scheduler:
    """A queue of actions by position, then rank, then the order in which they were added."""

    def __init__(self) -> None:
        self._items: list[tuple[float, int, int, Callable[..., None], tuple[Any, ...]]] = []
        self._serial = count()

    @property
    def next_position(self) -> float:
        return self._items[0][0] if self._items else math.inf

    def add(
        self, position: float, rank: int, action: Callable[..., None], *arguments: object
    ) -> None:
        heapq.heappush(
            self._items, (round(position, 6), rank, next(self._serial), action, arguments)
        )

    def in_steps(self, position: float, work: Iterator[None]) -> None:
        """Do the work up to its next pause, and schedule the rest for the same position."""
        if next(work, _FINISHED) is not _FINISHED:
            self.add(position, BEAT, self.in_steps, position, work)

    def run_next(self) -> None:
        _, _, _, action, arguments = heapq.heappop(self._items)
        action(*arguments)

    def clear(self) -> None:
        self._items.clear()
