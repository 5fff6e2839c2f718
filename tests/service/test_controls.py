from pathlib import Path

import pytest

from sideman.service.midi_map import Control, MidiMap, requests_for

COMMANDS = {"cc 64": "next", "key 36": "next", "cc 22": "set bass.volume=40..100"}


def play(controls, text):
    """Messages in hex, a millisecond apart; `-` is a pause. It returns those left to the music."""
    time, music = 0.0, []
    for word in text.split():
        time += 0.3 if word == "-" else 0.001
        if word != "-" and not controls.takes(list(bytes.fromhex(word)), time):
            music.append(word)
    return music


def mapped(posted, songs=False):
    table = {Control.parse(name): requests_for(line, Path()) for name, line in COMMANDS.items()}
    return MidiMap(table, posted.append, lambda: songs)


@pytest.mark.parametrize(
    ("played", "presses"),
    [
        ("B0400A - B04046 - B04064 - B0405A - B04014 - B0407F", 2),
        ("B0407F B1407F B2407F - B04000 B14000 B24000 - B0407F B1407F B2407F", 2),  # layers
        ("B0407F - B1407F - B2407F", 1),
        ("B0403F - B04041 - B0403E - B04042", 1),  # a wobble
        ("B0407F B04000 B0407F - B04000 B0407F B04000", 1),  # a bouncing contact
        ("B0407F - B0407F - B0407F", 3),  # a button that sends no release
        ("B04000 - B0407F - B0407F", 1),
        ("902450 912450 - 802400 812400 - 902450 912450", 2),
        ("992450 - 992450", 2),  # a pad that sends no release
    ],
)
def test_one_gesture_is_one_action(played, presses):
    assert play(mapped(posted := []), played) == []
    assert posted == [{"cmd": "next"}] * presses


def test_a_knob_acts_on_changes_and_a_layered_program_change_once():
    music = play(
        mapped(posted := [], songs=True), "B51600 B61600 B51601 B5167F C002 C130 C003 903C50"
    )
    assert [each.get("number") or each["parts"]["bass"]["volume"] for each in posted] == [
        *("40", "100", 3, 4)
    ]
    assert music == ["903C50"]


@pytest.mark.parametrize(
    ("played", "learnt"),
    [
        ("B05840 902464", "key 36 channel 1"),
        ("B05820 803C40 B05840 902464", "key 36 channel 1"),
        ("E10040 B14A40 D100 912464", "key 36 channel 2"),  # MPE
        ("B00001 B02000 C005 B06500 B06400 B00602 B02600 B04300 B0447F", "cc 68 channel 1"),
        ("B04A40 B04A41", "cc 74 channel 1"),
    ],
)
def test_learning_waits_for_what_the_player_moved(played, learnt):
    controls = MidiMap({}, (posted := []).append)
    controls.learning = "fill"
    play(controls, played)
    assert posted == [{"cmd": "map", "control": learnt, "command": "fill"}]


def test_what_was_down_before_it_was_mapped_is_still_released():
    controls = MidiMap({}, (posted := []).append)
    play(controls, "B0407F 902450")
    controls.mapped, controls.learning = mapped([]).mapped, "fill"
    assert (play(controls, "B04000 802400"), posted) == (["B04000", "802400"], [])


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (r"C:\songs\a.json", r"C:\songs\a.json"),
        (r'"C:\my songs\new.song"', r"C:\my songs\new.song"),
        (r"'\\studio\songs\a.song'", r"\\studio\songs\a.song"),
        (r"Don\'t\ Stop.song", "Don't Stop.song"),
    ],
)
def test_a_path_in_a_control_keeps_its_backslashes(typed, name):
    [request] = requests_for(f"save {typed}", Path("/gig"))
    assert request["path"] == str(Path("/gig", name))
