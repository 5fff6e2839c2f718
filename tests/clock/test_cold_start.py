"""Told nothing, the band finds the tempo, the metre and the bar line."""

import numpy as np
import pytest

from playing import TWINKLE, Rehearsal, tune

WALTZ = """G4 C5:2 E5:.5 C5:.5 E5:2 D5 C5:2 A4 G4:2 G4 C5:2 E5:.5 C5:.5 E5:2 D5 G5:5
           E5 G5:2 E5:.5 C5:.5 E5:2 D5 C5:2 A4 G4:2 G4 C5:2 E5:.5 C5:.5 E5:2 D5 C5:5 """
JIG = """C5:3 C5:3 C5:2 D5 E5:3 E5:2 D5 E5:2 F5 G5:6 C6 C6 C6 G5 G5 G5 E5 E5 E5 C5 C5 C5
         G5:2 F5 E5:2 D5 C5:6 """


def broken_chords(*steps):
    """Even eighths of C, F, G and A minor, in which only the harmony shows the bar."""
    chords = ("C3 E3 G3", "F3 A3 C4", "D3 G3 B3", "E3 A3 C4")
    return "".join(f"{chord.split()[step]}:.5 " for chord in chords for step in steps)


ALBERTI = broken_chords(0, 2, 1, 2, 0, 2, 1, 2)


def beats_between(session, start, end):
    return [beat for beat in session.of("beat") if start - 0.07 < beat["time"] < end - 0.07]


def assert_in_time(session, line, bars, meter, beats, period):
    """The band plays exactly those bars from the bar line at that time."""
    played = beats_between(session, line, line + bars * beats * period)
    assert [(beat["meter"], beat["count"]) for beat in played] == [
        (meter, count + 1) for count in range(beats)
    ] * bars
    expected = line + period * np.arange(bars * beats)
    assert [beat["time"] for beat in played] == pytest.approx(expected, abs=0.07)


def assert_no_burst(session):
    lengths = np.diff([beat["time"] for beat in session.of("beat")])
    assert (lengths[1:] / lengths[:-1]).max() < 1.6
    assert (lengths[1:] / lengths[:-1]).min() > 1 / 1.6


@pytest.mark.parametrize(
    ("messages", "line", "meter", "beats", "period"),
    [
        (tune(TWINKLE, 120), 0, "4/4", 4, 0.5),
        (tune(WALTZ, 120), 0.5, "3/4", 3, 0.5),
        (tune(JIG * 2, 300), 0, "6/8", 2, 0.6),
        (tune(broken_chords(0, 1, 2, 1, 2, 1) * 3, 120), 0, "3/4", 3, 0.5),
        (tune(ALBERTI * 4, 120)[4:], 0, "4/4", 4, 0.5),
    ],
    ids=["tune", "waltz with a pickup", "jig", "chords in three", "chords from beat two"],
)
def test_it_finds_the_metre_and_comes_in_on_a_bar_line(messages, line, meter, beats, period):
    session = Rehearsal().play(messages)
    assert session.of("beat")[0]["count"] == 1
    assert_in_time(session, line + 6 * beats * period, 5, meter, beats, period)
    assert_no_burst(session)
    assert session.session.conductor.clock.meter_confidence > 0.6


def test_one_chord_a_bar_brings_it_in_by_bar_five():
    chords = "C3+E3+G3:4 A2+C3+E3:4 F2+A2+C3:4 G2+B2+D3:4 "
    assert_in_time(Rehearsal().play(tune(chords * 3, 100)), 9.6, 7, "4/4", 4, 0.6)


def test_a_given_metre_stands_until_it_is_taken_back():
    messages = tune(WALTZ * 2, 120)
    half = len(messages) // 2
    session = Rehearsal(meter="4/4").play(messages[:half])
    assert {beat["meter"] for beat in session.of("beat")} == {"4/4"}
    session.command(23.9, "set", meter="auto").play(messages[half:])
    assert_in_time(session, 39.5, 4, "3/4", 3, 0.5)


def test_it_waits_for_a_player_who_hesitates_and_rejoins():
    messages = tune(ALBERTI * 4, 120)
    late = [(time + 1.37 * (time > 16.99), message) for time, message in messages]
    session = Rehearsal().play(late)
    assert len(beats_between(session, 17, 18.37)) <= 2
    assert_in_time(session, 21.37, 5, "4/4", 4, 0.5)


def test_it_rejoins_a_player_who_starts_again():
    first = [each for each in tune(TWINKLE, 120) if each[0] < 12.99]
    session = Rehearsal().play(first + tune(TWINKLE, 120, start=14.27))
    assert_in_time(session, 14.27 + 4, 8, "4/4", 4, 0.5)


def test_another_song_after_a_rest_gets_its_own_tempo_and_metre():
    session = Rehearsal().play(tune(TWINKLE, 100) + tune(WALTZ * 2, 140, start=35))
    period = 60 / 140
    assert_in_time(session, 35 + 31 * period, 8, "3/4", 3, period)
    assert_no_burst(session)


def test_it_follows_a_slowing_to_the_end():
    beats = np.append(0, np.append(np.full(36, 0.5), np.linspace(0.515, 0.72, 12)).cumsum())
    messages = [(np.interp(at, range(49), beats), each) for at, each in tune(TWINKLE, 60)]
    played = [beat["time"] for beat in beats_between(Rehearsal().play(messages), 20, beats[47])]
    # The first of them ends a half note, before which only two notes were a little late.
    assert played[0] == pytest.approx(beats[40], abs=0.2)
    assert played[1:] == pytest.approx(beats[41:47], abs=0.1)


@pytest.mark.parametrize("bpm", [115, 130, 145])
def test_one_chord_a_bar_is_not_heard_as_a_waltz(bpm):
    chords = "C3+E3+G3:4 A2+C3+E3:4 F2+A2+C3:4 G2+B2+D3:4 "
    assert {beat["meter"] for beat in Rehearsal().play(tune(chords * 3, bpm)).of("beat")} == {"4/4"}


def test_in_a_given_metre_of_two_beats_it_is_in_by_bar_four():
    assert_in_time(Rehearsal(meter="6/8").play(tune(JIG * 2, 300)), 3.6, 8, "6/8", 2, 0.6)


@pytest.mark.parametrize(("command", "period"), [("half", 1.0), ("double", 0.25)])
def test_half_and_double_time_stick(command, period):
    messages = tune(TWINKLE * 2, 120)
    session = Rehearsal().play([each for each in messages if each[0] < 12.2])
    session.command(12.2, command)
    session.play([each for each in messages if each[0] >= 12.2])
    played = [beat["time"] for beat in beats_between(session, 16, 44)]
    assert played == pytest.approx(np.arange(16, 44, period), abs=0.07)


def test_the_users_bar_line_stands():
    messages = tune(TWINKLE * 2, 120)
    session = Rehearsal().play([each for each in messages if each[0] < 12.52])
    session.command(12.52, "downbeat").play([each for each in messages if each[0] >= 12.52])
    assert_in_time(session, 14.5, 15, "4/4", 4, 0.5)


def test_after_stop_it_starts_afresh():
    session = Rehearsal().play(tune(WALTZ, 140)).command(21, "stop")
    session.play(tune(TWINKLE, 100, start=30))
    assert_in_time(session, 30 + 16 * 0.6, 7, "4/4", 4, 0.6)
