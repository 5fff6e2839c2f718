"""The beat that the conductor is on."""

from sideman.clock.base import Clock
from sideman.protocol.events import EventLog


class CurrentBeat:
    """The latest beat to have been made ready, and its clock. Only the conductor changes it."""

    def __init__(self, clock: Clock, log: EventLog) -> None:
        self.clock, self._log = clock, log
        self.number, self.place = 0, clock.place(0)
        self.played = False

    @property
    def next_number(self) -> int:
        """The first beat that has not been played."""
        return self.number + 1 if self.played else self.number

    @property
    def position(self) -> float:
        """Where the clock is now, in beats."""
        return self.clock.position_at(self._log.now)

    @property
    def into_bar(self) -> float:
        """The beats from this bar's line until now."""
        return self.position - self.number + self.place.beat - 1
