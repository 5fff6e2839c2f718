import numpy as np
import pytest

from playing import TWINKLE, Rehearsal, together, tune
from sideman.harmony.hindsight import Hindsight
from sideman.harmony.markov import CERTAINLY

LEFT_HAND = "C3+E3+G3:4 A2+C3+E3:4 E2+G2+C3:4 G2+B2+D3+F3:4"


@pytest.mark.parametrize("mode", ["chords", "split", "piano"])
def test_held_chords_are_played(mode):
    assert Rehearsal(bpm=120, mode=mode).play(tune(LEFT_HAND)).symbols() == ["C", "Am", "C/E", "G7"]


@pytest.mark.parametrize("mode", ["split", "piano"])
def test_a_right_hand_tune_never_flips_the_bass(mode):
    session = Rehearsal(bpm=120, mode=mode).play(together(tune(LEFT_HAND), tune(TWINKLE)[:28]))
    assert [chord["bass"] for chord in session.of("chord")] == [0, 9, 4, 7]


@pytest.mark.parametrize("mode", ["chords", "split", "piano"])
@pytest.mark.parametrize("gap", [0.004, 0.015, 0.03, 0.05])
def test_a_rolled_chord_is_one_change(mode, gap):
    roll = [(2 + gap * index, [0x90, pitch, 80]) for index, pitch in enumerate([45, 48, 52, 55])]
    session = Rehearsal(bpm=120, mode=mode).play(tune("D3+F#3+A3:4") + roll).until(3)
    assert session.symbols() == ["D", "Am7"]


def test_an_unknown_shape_or_a_lifted_finger_keeps_the_chord():
    session = Rehearsal(bpm=120, mode="chords").play(tune("F3+A3+C4+E4:2 C3+C#3+F#3:2"))
    assert session.until(4).symbols() == ["Fmaj7"]


@pytest.mark.parametrize(("new", "symbol"), [([53, 57, 62], "Dm/F"), ([53, 57], "F/C")])
def test_overlapping_chords_do_not_mix(new, symbol):
    old = [48, 52, 55]
    leaving = old if len(new) == 3 else old[1:]
    messages = [(0, [0x90, pitch, 80]) for pitch in old] + [(1, [0x90, pitch, 80]) for pitch in new]
    session = Rehearsal(bpm=120, mode="chords").play(
        messages + [(1.06, [0x80, pitch, 0]) for pitch in leaving]
    )
    assert session.until(2).symbols() == ["C", symbol]


def test_one_finger_chords_and_a_movable_split():
    session = Rehearsal(bpm=120, mode="split", split="G3").play(tune("F3:2 A3:2 C#3+D3:2"))
    assert session.symbols() == ["F", "Dm"]


@pytest.mark.parametrize(
    ("keys", "roots"),
    [("Eb3+F#3 Bb2+C#3", [6, 1]), ("C3+E3+G3 Eb3+F#3", [0, 6]), ("A2+C3 Eb3+F#3", [9, 3])],
)
def test_two_black_keys_are_a_one_finger_minor_unless_the_player_plays_thirds(keys, roots):
    session = Rehearsal(bpm=60, mode="split").play(tune(keys, 60))
    assert [chord["root"] for chord in session.of("chord")] == roots
    assert session.symbols()[-1].endswith("m")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("keys", "symbol", "sung"),
    [
        ("A3 C4 E4", "Am", []),
        ("G3 C4 E4 C5", "C/G", [72]),
        ("G3 B3 D4 G4", "G", [67]),
        ("G3 B3 D4 F4 B4", "G7", [71]),
        ("B3 D4 F4", "Bdim", []),
        ("C3 E3 G3 C4", "C", [60]),
        ("D3 F3 A3 C4", "Dm", [60]),
        ("G3 D4", "G", [62]),
    ],
)
def test_a_chord_may_straddle_the_split(keys, symbol, sung, order):
    session = Rehearsal(bpm=120, mode="split").play(tune("+".join(keys.split()[::order]) + ":2"))
    assert session.until(6).symbols() == [symbol]
    assert [pitch for phrase in session.of("phrase") for pitch in phrase["pitches"]] == sung


def played_late(text, late):
    """A chord a bar. All but the first come `late`, with their keys 2 ms apart."""
    messages = tune(text)
    return [
        (time + (late + 0.002 * (at % 3) if time > 1 and message[0] == 0x90 else 0), message)
        for at, (time, message) in enumerate(messages)
    ]


@pytest.mark.parametrize("late", [-0.01, 0, 0.02])
@pytest.mark.parametrize(
    ("mode", "left", "style"),
    [
        ("split", "F2+A2+C3:4 G2+B2+D3:4", "pop"),
        ("split", "F2:4 G2:4", "pop"),
        ("split", "F2+A2+C3:4 G2+B2+D3:4", "block"),
        ("auto", "F2+A2+C3:4 G2+B2+D3:4", "pop"),
        ("piano", "F2+A2+C3:4 G2+B2+D3:4", "pop"),
    ],
)
def test_the_old_chord_is_not_struck_as_the_hand_changes_on_the_beat(mode, left, style, late):
    hands = together(played_late(left, late), tune("A4 C5 F5 C5 D5:4"))
    session = Rehearsal(bpm=120, mode=mode, style=style, intensity=2).play(hands)
    pitched = [part.name for part in session.session.settings.band if part.plays != "drums"]
    struck = {pitch % 12 for part in pitched for _, pitch, _ in session.notes(part, 1.98, 2.1)}
    assert struck
    assert struck <= {7, 11, 2}


@pytest.mark.parametrize("mode", ["split", "chords", "auto"])
@pytest.mark.parametrize(
    ("left", "longest"),  # a hand in the air may be about to strike at the bar line
    [("F2+A2+C3:8", 0), ("F2+A2+C3:4 F2+A2+C3:4", 0), ("F2+A2+C3:.5", 0.03)],
)
def test_the_band_is_on_time_where_the_hand_does_not_change(mode, left, longest):
    session = Rehearsal(bpm=120, mode=mode, intensity=2).play(tune(left)).until(3.4)
    delays = {round(time % 0.5, 3) for time, _, _ in session.notes("bass", 0.4) if time % 0.5 < 0.1}
    assert 0 in delays
    assert delays <= {0, longest}


def test_a_late_chord_revoices_what_is_sounding_at_once():
    session = Rehearsal(bpm=60, mode="chords", intensity=1).play(
        tune("C3+E3+G3", 60) + tune("Db3+F3+Ab3", 60, start=1.3)
    )
    assert {pitch % 12 for pitch in session.sounding(1.29, "keys")} == {0, 4, 7}
    assert {pitch % 12 for pitch in session.sounding(1.32, "keys")} == {1, 5, 8}
    assert {pitch % 12 for pitch in session.sounding(1.32, "bass")} == {1}


def test_piano_mode_hears_the_chords_in_arpeggios():
    bars = ["C3 G3 C4 E4", "G2 D3 G3 B3", "A2 E3 A3 C4", "F2 C3 F3 A3"]
    notes = " ".join(f"{name}:.5" for bar in bars * 2 for name in (bar.split() * 2))
    session = Rehearsal(bpm=120, mode="piano").play(tune(notes))
    assert [session.chord_at(8.1 + 2 * bar)["symbol"] for bar in range(4)] == ["C", "G", "Am", "F"]


def test_an_arpeggio_that_opens_on_its_third_is_known_at_once_the_second_time():
    c_major, e_minor, keys = 0, 17, np.eye(3, dtype=np.float32)
    unsure = 0.6 * CERTAINLY[e_minor] + 0.4 * CERTAINLY[c_major]
    hindsight = Hindsight()
    assert hindsight.revise(0.0, 0, keys[0], unsure).argmax() == e_minor
    hindsight.revise(0.25, 2, keys[1], CERTAINLY[c_major])
    assert hindsight.revise(2.0, 0, keys[0], unsure).argmax() == c_major
    assert hindsight.revise(5.0, 0, keys[2], unsure).argmax() == e_minor


def test_changing_to_melody_mode_lets_go_of_the_last_chord():
    session = (
        Rehearsal(bpm=120, mode="chords")
        .play(tune("F#3+A#3+C#4:4"))
        .command(1.9, "set", mode="melody")
    )
    assert session.play(tune(TWINKLE, start=2)).symbols()[-1] == "C"


def test_a_key_may_come_between_the_network_and_the_naming_of_its_chord():
    band = Rehearsal(bpm=120, mode="piano").play(tune("D3+F#3+A3:4"))
    band.play((2.2, [0x90, pitch, 80]) for pitch in (45, 48, 52)).until(2.21)
    session = band.session
    asked_at = session.conductor.listener.due
    band.until(asked_at - 1e-6)
    assert session.take_step(asked_at) == []
    assert session.conductor.listener.due == asked_at
    band.play([(asked_at, [0x90, 55, 80])]).until(3)
    assert band.symbols() == ["D", "Am7"]
