"""`--mode auto`: one hand, two hands or chords alone, as it hears them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playing import TWINKLE, Rehearsal, together, tune

TUNE = "E5 D5 C5 G5 E5 C5 A4:2 A4 C5 F5 C5 B4 D5 G5:2 "
LEFT_HANDS = {
    "held": "C3+E3+G3:4 A2+C3+E3:4 F2+A2+C3:4 G2+B2+D3:4",
    "across middle C": "G3+C4+E4:4 A3+C4+E4:4 F3+A3+C4:4 G3+B3+D4:4",
    "broken": "C3 E3 G3 E3 A2 C3 E3 C3 F2 A2 C3 A2 G2 B2 D3 B2",
    "alberti": " ".join(
        f"{key}:.5"
        for figure in ("C3 G3 E3 G3", "A2 E3 C3 E3", "F2 C3 A2 C3", "G2 D3 B2 D3")
        for key in figure.split() * 2
    ),
    "stride": "C2 E3+G3+C4 G2 E3+G3+C4 A2 E3+A3+C4 E2 E3+A3+C4 "
    "F2 F3+A3+C4 C2 F3+A3+C4 G2 D3+G3+B3 D2 D3+G3+B3",
    "fifths": "C3+G3:4 A2+E3:4 F2+C3:4 G2+D3:4",
    "octaves": "C2+C3:4 A1+A2:4 F1+F2:4 G1+G2:4",
}
BLOCK_CHORDS = [
    "C3+E3+G3:4 A2+C3+E3:2 D3+F3+A3+C4:2 G2+B2+D3+F3:4 E3+G3+C4:4",
    "C4+E4+G4:2 C4+F4+A4:2 Ab4+C5+Eb5:2 B3+D4+F4+G4:2 C4+F4+G4:2 C4+E4+G4+B4:2",
    "C2+E4+G4+C5:2 D2+C4+E4+G4:2 F2+A3+C4+F4:2 G2+B3+D4+F4:2 Db3+F4+Ab4+Db5:4",
]


def heard_mode(rehearsal):
    return rehearsal.command(rehearsal.session.log.now, "status").of("state")[-1]["estimates"][
        "mode"
    ]


def triad(chord):
    return chord["root"], (chord["root"] + 3) % 12 in chord["notes"]


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    notes=st.lists(
        st.tuples(st.integers(0, 16), st.sampled_from([0.125, 0.25, 0.5, 1.0])), min_size=8
    ),
    lowest=st.integers(36, 72),
    overlap=st.sampled_from([-0.05, 0.03, 0.1]),
    options=st.sampled_from([{"bpm": 120}, {"style": "block"}]),
)
def test_one_hand_gets_the_chords_of_melody_mode(notes, lowest, overlap, options):
    messages, time = [(0.0, [0xB0, 64, 127 * (lowest % 2)])], 0.0
    # A tune moves by step at least now and then.
    notes = [(notes[at - 1][0] + 1, 0.25) if at % 3 == 2 else note for at, note in enumerate(notes)]
    for step, seconds in notes:
        key = lowest + step
        messages += [(time, [0x90, key, 80]), (time + seconds + overlap, [0x80, key, 0])]
        time += seconds
    auto, melody = (
        Rehearsal(mode=mode, **options).play(together(messages)) for mode in ("auto", "melody")
    )
    assert auto.of("chord") == melody.of("chord")
    assert auto.notes() == melody.notes()


@pytest.mark.parametrize("doubling", [-12, -24, -3])
def test_a_tune_in_octaves_or_thirds_is_still_a_tune(doubling):
    played = Rehearsal(bpm=120).play(together(tune(TUNE), tune(TUNE, shift=doubling)))
    assert heard_mode(played)["value"] == "melody"


@pytest.mark.parametrize("left_hand", LEFT_HANDS)
def test_the_left_hand_gives_the_chords_and_the_right_the_tune(left_hand):
    right = tune(TUNE * 2)
    played = Rehearsal(bpm=120).play(together(tune(f"{LEFT_HANDS[left_hand]} " * 2), right))
    assert heard_mode(played)["value"] == "piano"
    assert heard_mode(played)["source"] == "hands"
    assert played.session.conductor.clock.two_hands
    chords = [played.chord_at(9.3 + 2 * bar) for bar in range(4)]
    assert list(map(triad, chords)) == [(0, False), (9, True), (5, False), (7, False)]
    if left_hand != "across middle C":
        assert [chord["bass"] for chord in chords] == [0, 9, 5, 7]
    sung = [pitch for phrase in played.until(25).of("phrase") for pitch in phrase["pitches"]]
    assert sung == [message[1] for _, message in right if message[0] == 0x90]


@pytest.mark.parametrize(
    "left_hand",
    [
        "C3 E3 G3 E3 Ab2 C3 Eb3 C3 F2 Ab2 C3 Ab2 E2 G#2 B2 G#2",
        "C3 G3 C4 E4 Ab2 Eb3 Ab3 C4 F2 C3 F3 Ab3 E2 B2 E3 G#3",
        "C3+G3:4 Ab2+Eb3:4 F2+C3:4 E2+B2:4",
    ],
)
def test_a_singer_s_accompaniment_gives_the_chords(left_hand):
    played = Rehearsal(bpm=120).play(tune(f"{left_hand} " * 3))
    assert heard_mode(played)["value"] == "piano"
    assert [played.chord_at(17.3 + 2 * bar)["root"] for bar in range(4)] == [0, 8, 5, 4]


def test_an_arpeggio_within_a_low_tune_is_still_the_tune():
    notes = tune(f"{TWINKLE} {'C4 E4 G4 C5 G4 E4 ' * 2}", shift=-12)
    assert heard_mode(Rehearsal(bpm=120).play(notes))["value"] == "melody"


def test_a_chord_that_nobody_would_guess_wins():
    left = tune("C3+E3+G3:4 Ab2+C3+Eb3:4 F#2+A2+C3:4 Db3+F3+Ab3+B3:4")
    played = Rehearsal(bpm=120).play(together(left, tune(TUNE)))
    chords = [played.chord_at(2 * bar + 1.5)["notes"] for bar in range(4)]
    assert chords == [[0, 4, 7], [8, 0, 3], [6, 9, 0], [1, 5, 8, 11]]


@pytest.mark.parametrize("chords", BLOCK_CHORDS)
def test_block_chords_alone_are_read_as_in_chords_mode(chords):
    auto, told = (Rehearsal(bpm=120, mode=mode).play(tune(chords)) for mode in ("auto", "chords"))
    assert heard_mode(auto)["value"] == "chords"
    assert [c for c in auto.of("chord") if c["time"] > 0] == told.of("chord")


def test_it_moves_between_textures_within_a_song():
    odd = "Db3+F3+Ab3:4 Eb3+G3+Bb3:4 F#2+A#2+C#3:4 F#2+A#2+C#3:4"
    played, modes = Rehearsal(bpm=120), []
    for part in (
        tune(odd),
        together(tune(odd, start=8), tune(TUNE, start=8)),
        tune(TWINKLE, start=16)[:56],
        tune(odd, start=32),
        tune(TWINKLE, start=40, shift=-24)[:56],
    ):
        modes.append(heard_mode(played.play(part))["value"])
    assert modes == ["chords", "piano", "melody", "chords", "melody"]
    assert played.chord_at(15.5)["root"] == 6
    assert played.chord_at(18)["root"] != 6
    assert {played.chord_at(time)["root"] for time in range(24, 32)} <= {0, 2, 4, 5, 7, 9}


def test_a_short_chord_in_each_bar_holds_for_the_bar():
    left = tune("Ab2+C3+Eb3:.5 -:3.5 " * 4)
    played = Rehearsal(bpm=120).play(together(left, tune(TUNE)))
    assert {chord["root"] for chord in played.of("chord") if chord["time"] > 0} == {8}


def test_the_band_comes_in_on_the_chord_that_is_held():
    left = tune("Ab2+C3+Eb3:16 " * 2)
    played = Rehearsal().play(together(left, tune(TUNE * 2))[:-3])
    assert played.of("beat")
    assert played.chord_at(0.1) == played.of("chord")[-1]
    assert played.chord_at(0.1)["root"] == 8


@pytest.mark.parametrize("style", ["pop", "ballad", "piano"])
def test_the_chord_parts_keep_out_of_the_left_hand_s_register(style):
    left = tune("C3+E3+G3:4 C3+E3+A3:4 C3+F3+A3:4 D3+G3+B3:4 " * 2)
    played = Rehearsal(bpm=120, style=style).play(together(left, tune(TUNE * 2)))
    parts = [part for part in played.session.settings.band if part.plays in ("chords", "piano")]
    pitches = [pitch for part in parts for _, pitch, _ in played.notes(part.name, start=8.1)]
    assert pitches
    assert not [pitch for pitch in pitches if 48 <= pitch <= 57]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    notes=st.lists(
        st.tuples(
            st.sampled_from([0, 0, 0, 0.01, 0.04, 0.1, 0.5, 3]),
            st.integers(36, 84) | st.sampled_from([0, 127]),
            st.sampled_from([0.001, 0.05, 0.4, 2]),
        ),
        min_size=20,
    ),
    mode=st.sampled_from(["auto", "auto", "split"]),
)
def test_no_playing_keeps_the_band_waiting_for_the_hands(notes, mode):
    messages, time = [], 0.0
    for gap, key, seconds in notes:
        time += gap
        messages += [(time, [0x90, key, 80]), (time + seconds, [0x80, key, 0])]
    played = Rehearsal(bpm=120, mode=mode).play(together(messages)).until(time + 6)
    times = [event["time"] for event in played.events]
    assert times == sorted(times)
    assert played.session.conductor.listener.due == float("inf")
    assert not played.of("chord") or played.notes("bass", start=time + 2)
