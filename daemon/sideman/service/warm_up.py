"""Loading the models and compiled functions ahead of need, so that no answer is slow.

What the first note does not need, or is not yet in the cache, is left in `jit.pending` for
service/first_start.py.
"""

import gc
import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sideman import compiler, jit
from sideman.clock.base import Onset
from sideman.clock.follow import FollowingClock
from sideman.clock.grid import GRID, STEPS
from sideman.clock.hypotheses import blank
from sideman.clock.search import near_tempo, silence
from sideman.engine.session import Session
from sideman.formats.chart import parse_chart
from sideman.harmony.opening import earlier_beats
from sideman.listen.shapes import full_chord
from sideman.models.store import Models
from sideman.music import midi
from sideman.songs.follower import ScoreFollower
from sideman.songs.index import index_of

_LIVE_MODELS = ("harmony", "hands", "follower", "meter", "drums", "piano", "voices")
_PHRASE = [
    (0.3 * index + 0.2 * released, [midi.NOTE_ON, pitch, 0 if released else 80])
    for index, pitch in enumerate((60, 64, 67, 72, 71, 67, 69, 65, 64, 62, 60, 67))
    for released in (False, True)
]
_SONG = "Unit: 1/4\nC | G | Am | C\nm: C E G c | B G A F | E D C G | C4"
# The garbage collector's. They keep each collection short, and the long, full ones hours apart.
_THRESHOLDS = (200, 2, 10_000)
# Seconds for which another thread may keep the real-time one waiting. Windows would round less
# than a millisecond down to none, and every thread that waits for the GIL would spin.
_SWITCH_INTERVAL = 0.001 if sys.platform == "win32" else 0.0002


def _play(models: Models, notes: int, **options: object) -> None:
    session = Session(models=models, library=None, **options)  # type: ignore[arg-type]
    for time, message in _PHRASE[: 2 * notes]:
        session.receive(message, time)


def _rehearse_harmony(models: Models) -> None:
    _play(models, 5, mode="melody", style="ballad", bpm=200)
    _play(models, 3, mode="piano", style="chorale", bpm=200)
    earlier_beats(np.zeros(1), 1.0, 0.5, 1)  # as when a following band comes in
    full_chord((60, 64, 67))  # which makes its table


def _rehearse_following(models: Models) -> None:
    clock = FollowingClock(None, None, models)
    for time, (_, pitch, velocity) in _PHRASE[::2]:
        clock.hear(Onset(time, pitch, velocity), 0.0, may_start=True)
        while clock.update_at < time + 0.1:
            clock.update(clock.update_at)
    silence(np.zeros(STEPS, np.float32), GRID, GRID)  # as when the player may have broken off
    near_tempo(blank(1), np.zeros(0), 1.0)  # as when the band has settled on its tempo


def _rehearse_songs(models: Models) -> None:
    """With a fixed beat the chord follower starts. With none, the band comes in on the melody."""
    song = parse_chart(_SONG)
    _play(models, 4, song=song, bpm=200)
    _play(models, 12, song=song)
    follower = ScoreFollower(index_of(song), 0)
    for time, (_, pitch, _) in _PHRASE[::2]:
        follower.hear(time, pitch, is_tune=True)
        follower.update()
        follower.search()
    follower.move(0, 0.0, 0)  # as a loop or `goto` does


class Stage(NamedTuple):
    """Packages with compiled code, and a rehearsal that calls all of it."""

    packages: tuple[str, ...]
    rehearsal: Callable[[Models], None]

    def load(self, models: Models) -> None:
        """Load or compile the code, and then let every thread use it."""
        with jit.loading(*self.packages):
            self.rehearsal(models)
        jit.pending.difference_update(self.packages)

    def load_cached(self, models: Models) -> bool:
        """Load the code if it is all in the cache, and say whether it was."""
        try:
            with compiler.cached_only():
                self.load(models)
        except compiler.NotCachedError:
            return False
        return True


STAGES = {
    "harmony": Stage(("harmony", "listen"), _rehearse_harmony),
    "clock": Stage(("clock",), _rehearse_following),
    "songs": Stage(("songs",), _rehearse_songs),
}


def mark_all_pending() -> None:
    """Keep any stage's code from being compiled, except by its own `load`."""
    compiler.skip_blas()
    jit.pending.update(*(stage.packages for stage in STAGES.values()))


def warm_up(models: Models) -> None:
    """Load all that the first note may need, and tune Python for playing."""
    for name in _LIVE_MODELS:
        models.session(name)
    mark_all_pending()
    STAGES["harmony"].load_cached(models)
    gc.freeze()  # a full collection would otherwise stop the band for tens of milliseconds
    gc.set_threshold(*_THRESHOLDS)
    sys.setswitchinterval(_SWITCH_INTERVAL)
