import pytest

from playing import TWINKLE, Rehearsal, tune
from sideman.errors import SidemanError
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline


def playing(seconds=5.2, **options):
    return (
        Rehearsal(bpm=120, **options)
        .play(each for each in tune(TWINKLE) if each[0] < seconds)
        .until(seconds)
    )


def test_a_fixed_clock_starts_on_the_first_note():
    session = Rehearsal(bpm=120).until(7).play(tune("C5 D5 E5 F5 G5", start=7.3))
    assert session.beats() == [(7.3, 1, 1), (7.8, 1, 2), (8.3, 1, 3), (8.8, 1, 4), (9.3, 2, 1)]
    assert {session.notes(part)[0][0] for part in ("drums", "bass", "keys")} == {7.3}


@pytest.mark.parametrize(
    ("meter", "pickup", "beats"),
    [
        ("4/4", 1, [(0, 1, 4), (0.5, 2, 1)]),
        ("3/4", 1.5, [(0.25, 1, 3), (0.75, 2, 1)]),
        ("6/8", 0, [(0, 1, 1), (0.5, 1, 2), (1, 2, 1)]),
    ],
)
def test_pickup_and_metre_place_the_bar_line(meter, pickup, beats):
    session = Rehearsal(bpm=120, meter=meter, pickup=pickup).play(tune("G4 C5 E5"))
    assert session.beats()[: len(beats)] == beats


def test_start_counts_in_a_bar():
    session = Rehearsal(bpm=120, chart="C | G").command(1, "start").until(3.6)
    assert [time for time, *_ in session.notes("count-in")] == [1, 1.5, 2, 2.5]
    assert session.beats() == [(3, 1, 1), (3.5, 1, 2)]
    assert session.notes("bass")[0][0] == 3


@pytest.mark.parametrize(("at", "line"), [(2.52, 4.5), (2.8, 4.8), (2.97, 4.97)])
def test_downbeat_moves_the_bar_line(at, line):
    session = playing(at - 0.01).command(at, "downbeat").until(5.2)
    assert [time for time, _, count in session.beats() if count == 1][-1] == line
    bars = [bar for _, bar, _ in session.beats()]
    assert bars == sorted(bars)


@pytest.mark.parametrize("command", ["stop", "panic"])
def test_stop_and_panic_release_everything(command):
    session = playing()
    assert session.sounding()
    session.command(5.2, command).until(20)
    assert session.sounding(5.2) == set()
    assert session.notes(start=5.2) == []


def test_panic_lifts_the_pedal_before_all_notes_off():
    sent = [event["bytes"] for event in playing().command(5.2, "panic").of("midi")]
    assert sent[-2:] == [[sent[-1][0], 64, 0], [sent[-1][0], 123, 0]]


def test_after_stop_the_band_waits_for_a_pause():
    session = playing().command(5.2, "stop").play(tune("C5 D5 E5 F5 G5 A5", start=5.5))
    assert session.notes(start=5.2) == []
    assert session.play(tune("C5", start=12)).beats()[-1] == (12, 1, 1)


def test_hold_rings_on_until_the_next_note():
    session = playing(4.2).command(4.2, "hold").until(30)
    assert session.sounding(30, "keys")
    assert session.notes(start=4.2) == []
    session.play(tune("F5 E5", start=30))
    assert session.beats()[-3:] == [(4, 3, 1), (30, 3, 2), (30.5, 3, 3)]


def test_taps_set_the_tempo():
    session = Rehearsal()
    for time in (1, 1.6, 2.2, 2.8):
        session.command(time, "tap")
    assert session.play(tune("C5 D5 E5", 100, start=3.4)).beats()[0] == (3.4, 1, 1)
    assert session.of("beat")[0]["bpm"] == 100


def test_ending_plays_a_cadence_and_the_next_note_starts_again():
    session = playing(9.2).command(9.2, "ending").until(30)
    assert session.symbols()[-2:] == ["G", "C"]
    assert session.beats()[-1] == (13.5, 7, 4)
    assert session.sounding() == set()
    assert session.play(tune("E5", start=30)).beats()[-1] == (30, 1, 1)


def test_the_band_plays_through_rests_and_ends_after_eight_silent_bars():
    session = Rehearsal(bpm=120).play(tune(TWINKLE)).until(200)
    assert all(session.notes("keys", 24 + 2 * bar, 26 + 2 * bar) for bar in range(8))
    assert session.beats()[-1][1] == 12 + 8 + 2
    assert session.symbols()[-1] == "C"
    assert session.sounding() == set()


def test_silence_never_ends_the_band_under_a_files_clock():
    session = (
        Rehearsal(Timeline([(0, 0.5)], [(0, Meter())]), clock="file").play(tune(TWINKLE)).until(100)
    )
    assert session.notes("bass", 98)


def test_a_note_calls_off_an_ending_that_silence_began():
    session = (
        Rehearsal(bpm=120, silent_bars=2).play(tune("C5 E5 G5 C5")).play(tune(TWINKLE, start=7))
    )
    assert [bar for _, bar, count in session.beats() if count == 1] == list(range(1, 17))


def test_intro_plays_the_styles_changes_in_the_key_and_then_the_chart():
    session = Rehearsal(bpm=120, key="D", chart="D7 | G7").command(0, "intro").until(11)
    assert session.symbols() == ["D", "Bm", "G", "A", "D7", "G7"]


def test_break_is_one_hit_and_then_silence():
    session = (
        playing(3.2).command(3.2, "break").play(each for each in tune(TWINKLE) if each[0] > 3.2)
    )
    assert {round(time, 1) for time, *_ in session.notes(start=4, end=6)} == {4}
    assert session.notes("drums", 6, 8)


def test_fill_changes_the_rest_of_the_bar_and_lands_on_a_crash():
    plain, filled = playing(2.6).until(4.2), playing(2.6).command(2.6, "fill").until(4.2)
    assert plain.notes(end=3) == filled.notes(end=3)
    assert plain.notes("drums", 3, 4) != filled.notes("drums", 3, 4)
    assert 49 in [pitch for _, pitch, _ in filled.notes("drums", 4)]


def test_freeze_repeats_the_same_notes_whatever_is_played():
    session = (
        playing(7.2).command(7.2, "freeze").play(tune(TWINKLE, start=8, shift=3, velocity=120))
    )

    def four_bars(start):
        return sorted(
            (round(time - start, 3), *note) for time, *note in session.notes(None, start, start + 8)
        )

    assert four_bars(0) == four_bars(8) == four_bars(16)
    assert len(four_bars(0)) > 60


def test_style_and_transposition_change_on_the_next_beat():
    session = playing(4.2, chart="C").command(4.2, "set", style="bossa", transpose=2).until(8)
    assert session.of("chord")[-1]["time"] == pytest.approx(4.5)
    assert session.symbols() == ["C", "D"]
    assert session.notes("guitar")[0][0] >= 4.5
    assert session.sounding(4.51, "keys") == set()
    assert {pitch % 12 for _, pitch, _ in session.notes("guitar")} <= {2, 6, 9, 4, 7}


def test_tempo_changes_without_a_jump():
    session = playing(2.25).command(2.25, "set", bpm=60).until(4)
    assert [time for time, *_ in session.beats()[-3:]] == [2, 2.75, 3.75]


def test_metre_changes_at_the_next_bar_line():
    session = playing(2.7).command(2.7, "set", meter="3/4").until(7.1)
    assert [count for *_, count in session.beats()] == [1, 2, 3, 4] * 2 + [1, 2, 3] * 2 + [1]


@pytest.mark.parametrize(
    ("options", "command", "arguments", "reason"),
    [
        ({"bpm": 90}, "fill", {}, "not playing"),
        ({"style": "block"}, "intro", {}, "without a beat"),
        ({"clock": "midi"}, "set", {"bpm": 80}, "not the band's to change"),
        ({"bpm": 90}, "set", {"bpm": 5000}, "bpm: 5000 is not a number from 20 to 400"),
        ({"bpm": 90}, "set", {"parts": {"tuba": {"mute": True}}}, "no part 'tuba'"),
    ],
)
def test_refusals_say_why(options, command, arguments, reason):
    with pytest.raises(SidemanError, match=reason):
        Rehearsal(**options).command(0, command, **arguments)


def test_the_player_is_heard_with_sustain_on_their_instrument():
    session = Rehearsal(bpm=120, instrument=5, transpose=2, thru=True)
    session.play([(0, [0xB3, 64, 127]), (0.1, [0x93, 60, 90]), (0.2, [0x83, 60, 0])]).command(
        1, "stop"
    )
    heard = [event["bytes"] for event in session.of("midi") if event["part"] == "player"]
    assert heard[2:7] == [[0xC0, 4], [0xB0, 64, 127], [0x90, 62, 90], [0x80, 62, 0], [0xB0, 64, 0]]
