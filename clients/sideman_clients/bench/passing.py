"""Timing the player's notes, and the band's answers to them, as they pass through under --thru.

A note is passed on before the band answers it. So each is sent with a key pressure right behind,
which is passed on only when that answer has gone out.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from sideman.music import midi
from sideman.music.midi import TimedMessage
from sideman_clients.bench.live import PERIOD_MS
from sideman_clients.bench.probe import Probe

OWN_NOTE, ANSWER = midi.NOTE_ON, midi.KEY_PRESSURE  # the message that shows each
_LOST_AFTER = 0.25  # seconds


def marked(messages: Iterable[TimedMessage]) -> Iterator[TimedMessage]:
    """The messages, with a key pressure behind each note."""
    for at, message in messages:
        yield at, message
        if midi.is_note_on(message):
            yield at, [ANSWER | message[0] & 0x0F, *message[1:]]


def passing_times(probe: Probe, kind: int) -> np.ndarray:
    """Milliseconds from each note until that `kind` came back. One that did not is infinite."""
    back = defaultdict[tuple[int, ...], list[float]](list)
    for at, message in probe.heard:
        back[tuple(message)].append(at)
    times = []
    for at, message in filter(lambda sent: midi.is_note_on(sent[1]), probe.sent):
        heard = back[kind, *message[1:]]
        first = bisect_left(heard, at - PERIOD_MS / 1e3)
        times.append(heard[first] - at if first < len(heard) else np.inf)
    return np.where(np.array(times) < _LOST_AFTER, 1e3 * np.array(times), np.inf)
