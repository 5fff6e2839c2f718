"""The tracker's grid. Its positions and steps are whole numbers of ticks."""

from typing import TypeVar

import numpy as np

from sideman.jit import jit
from sideman.music.meter import Meter

Ticks = TypeVar("Ticks", int, np.ndarray)

GRID = 24  # ticks in a beat
MOST_BEATS = 6  # a longer bar is heard as bars of this many or fewer
STEPS = 8 * GRID  # from one onset to the next, that the network tells apart

# The metres that are found unasked. 2/4 and 2/2 are heard as 4/4, and 12/8 as 6/8.
COMMON_METERS = (Meter(4, 4), Meter(3, 4), Meter(6, 8))


def bar_beats(meter: Meter) -> int:
    """The beats in a bar, as the tracker counts them."""
    return max(size for size in range(1, MOST_BEATS + 1) if meter.beats % size == 0)


def bar_ticks(meter: Meter) -> int:
    return GRID * bar_beats(meter)


def from_first_bar(ticks: Ticks, bar: Ticks) -> Ticks:
    """An opening note's position, from its place in the bar. The second half is a pickup."""
    return (ticks + bar // 2) % bar - bar // 2


@jit
def step_number(step: Ticks, bar: int) -> Ticks:
    """The network's number for a step. A long one counts as if it landed some bars earlier."""
    return np.minimum(step, STEPS - bar + (step - STEPS) % bar)
