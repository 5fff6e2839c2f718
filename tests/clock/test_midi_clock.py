import numpy as np
import pytest

from playing import TWINKLE, Rehearsal, together, tune

START, CONTINUE, STOP = [0xFA], [0xFB], [0xFC]


def ticks(count, start=0.0, bpm=120, jitter=0.0):
    errors = np.random.default_rng(0).uniform(-jitter, jitter, count)
    return [(start + index * 2.5 / bpm + errors[index], [0xF8]) for index in range(count)]


def daw(**options):
    return Rehearsal(clock="midi", chart="C | F | G | Am", **options)


def test_nothing_plays_after_stop_though_the_clock_runs_on():
    session = daw().play([(0, START), *ticks(48, 0.01), (1, STOP), *ticks(96, 1.01)]).until(9)
    assert session.beats() == [(0.01, 1, 1), (0.51, 1, 2)]
    assert session.sounding(0.99)
    assert session.sounding(1) == set()
    assert session.notes(start=1) == []


def test_locate_and_continue():
    session = daw().play([(0, STOP), (0.1, [0xF2, 0x14, 0]), (0.2, CONTINUE)]).until(0.99)
    assert session.notes() == []
    assert session.play(ticks(25, 1)).beats()[0] == (1, 2, 2)
    assert session.symbols() == ["F"]


def test_continue_goes_on_from_where_stop_froze_and_start_rewinds():
    session = daw().play(
        [(0, START), *ticks(36), (0.74, STOP), *ticks(24, 0.75), (1.24, CONTINUE), *ticks(24, 1.25)]
    )
    assert session.beats()[-1] == (1.5, 1, 3)
    assert session.play([(1.745, START), *ticks(2, 1.75)]).until(1.8).beats()[-1] == (1.75, 1, 1)


def test_a_tempo_jump_with_jitter_settles_within_two_beats():
    stream = [(0, START), *ticks(96, 0.01, jitter=0.001), *ticks(96, 2.01, 90, jitter=0.001)]
    beats = daw().play(stream).of("beat")
    assert [beat["count"] for beat in beats] == [1, 2, 3, 4] * 2
    assert beats[6]["bpm"] == pytest.approx(90, abs=1)
    assert beats[7]["time"] == pytest.approx(4.01, abs=0.002)


def test_an_hour_of_jitter_brings_no_drift():
    session = Rehearsal(clock="midi", style="block").play(
        [(0, START), *ticks(24 * 3600, 0.01, 60, 0.001)]
    )
    times = np.array([beat["time"] for beat in session.of("beat")])
    errors = times - 0.01 - np.arange(3600)
    assert np.percentile(np.abs(errors), 99) <= 0.002
    assert abs(errors[-300:].mean()) < 0.0003


def test_a_clock_that_vanishes_leaves_no_note_hanging():
    session = daw().play([(0, START), *ticks(30)]).until(5)
    assert session.sounding(0.6)
    assert session.sounding() == set()


def test_a_frozen_daw_loop_is_the_same_on_each_pass():
    session = Rehearsal(clock="midi").command(0, "freeze").play([(0, START)])
    for start, shift in ((1, 0), (5, 0), (9, 5)):
        melody = tune(TWINKLE, start=start, shift=shift)[:14]
        session.play(together([(start - 0.005, [0xF2, 16, 0])], ticks(192, start), melody))
    passes = [
        sorted(
            (round(t - start, 2), *note)
            for t, *note in session.notes(None, start - 0.001, start + 3.99)
        )
        for start in (1, 5, 9)
    ]
    assert len(passes[0]) > 30
    assert passes[0] == passes[1] == passes[2]
    assert {bar for _, bar, _ in session.beats()} == {2, 3}


def test_an_offset_plays_early_for_a_slow_synth():
    assert daw(offset=40).play([(0, START), *ticks(100)]).beats()[-1] == (1.96, 2, 1)


def test_clock_and_transport_go_out():
    session = Rehearsal(bpm=120, send_clock="on").play(tune("C5 D5")).command(0.99, "stop")
    sent = [
        (event["time"], event["bytes"]) for event in session.of("midi") if event["part"] == "clock"
    ]
    assert [message for _, message in sent] == [START, *[[0xF8]] * 48, STOP]
    assert [time for time, _ in sent[1:-1]] == pytest.approx(np.arange(48) / 48, abs=1e-5)


def test_a_tune_gets_the_same_chords_as_with_the_bands_own_clock():
    melody = tune(TWINKLE, start=1.002)
    stream = together([(0, START)], ticks(24 * 48, 1), melody)
    assert (
        Rehearsal(clock="midi").play(stream).symbols() == Rehearsal(bpm=120).play(melody).symbols()
    )
