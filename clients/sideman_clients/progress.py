"""A progress bar for work that takes long."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

_DELAY = 1.0  # seconds
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"


def with_progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    """The items, with a progress bar on a terminal once they have taken a second."""
    shown_at = time.monotonic() + _DELAY
    for done, item in enumerate(items):
        if time.monotonic() > shown_at:
            rest = islice(items, done, None)
            if not sys.stderr.isatty():
                yield from rest
                return
            from tqdm import tqdm  # slow to import

            yield from tqdm(rest, label, len(items), leave=False, initial=done, bar_format=_BAR)
            return
        yield item
