"""The tempo curve, on onsets whose places in the bar are known."""

import numpy as np
import pytest

from sideman.clock.forecast import forecast_time
from sideman.clock.grid import GRID
from sideman.clock.tempo_curve import TempoCurve

BEATS = np.arange(96)
PHRASE_ENDS = 1 + 0.15 * (BEATS % 16 >= 12) * ((BEATS % 4 + 1) / 4) ** 2
SWELL = 1 + 0.06 * np.sin(BEATS / 8)


def played(lengths):
    """The time of each beat, and of a note on it."""
    beats = np.append(0, 0.7 * lengths.cumsum())
    return beats, beats + np.random.default_rng(0).normal(0, 0.012, len(beats))


def fitted(curve, times, last):
    """The forecast after a note on each beat up to that one."""
    work = curve.fit(GRID * np.arange(last, -1, -1), times[last::-1].copy(), 4 * GRID, 0.7)
    try:
        while True:
            next(work)
    except StopIteration as done:
        return done.value


@pytest.mark.parametrize(
    "lengths",
    [np.ones(96), SWELL, PHRASE_ENDS, SWELL * PHRASE_ENDS],
    ids=["steady", "swelling", "slowing at phrase ends", "both"],
)
def test_it_foresees_the_bar_line_after_a_whole_note(lengths):
    beats, times = played(lengths)
    for last in (60, 76, 92):
        time, _ = forecast_time(fitted(TempoCurve(), times, last), 4 * GRID)
        assert time == pytest.approx(beats[last + 4], abs=0.07)


def test_one_onset_at_a_time_gives_the_same_as_all_at_once():
    _, times = played(SWELL * PHRASE_ENDS)
    curve = TempoCurve()
    *_, gradual = (fitted(curve, times, last) for last in range(8, 71))
    assert gradual.times == pytest.approx(fitted(TempoCurve(), times, 70).times)


def test_a_pause_is_not_taken_for_a_change_of_tempo():
    beats, times = played(1 + 1.3 * (BEATS == 41))
    time, _ = forecast_time(fitted(TempoCurve(), times, 46), 2 * GRID)
    assert time == pytest.approx(beats[48], abs=0.04)
