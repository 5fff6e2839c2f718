import stat
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from live import first, in_process, subscribed, wait_for
from sideman.errors import SidemanError
from sideman.formats.style_file import BUNDLED
from sideman.music.chords import Chord
from sideman.protocol.settings import parse_options
from sideman.service.config import load_config
from sideman.service.config_edits import save_control
from sideman.service.midi_map import Control
from sideman.service.setlist import SetList

GIG = """# Friday at the Crown
format = 1
style = "rock"
lyrics = false
setlist = "friday"

[songs."Blue Moon"]
style = "swing"
bpm = 132
chart = "C Am | Dm G"

[songs.Waltz]
style = "mine.toml"

[setlists]
friday = ["waltz", "Blue Moon"]
saturday = ["Blue Moon", "Waltz", "Blue Moon", "Waltz"]

[controls]
"cc 67" = "fill"  # the left pedal
"key C1 channel 10" = "next"
"cc 21" = "set intensity"
"cc 22" = "set bass.volume=40..100"
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "mine.toml").write_bytes((BUNDLED / "waltz.toml").read_bytes())
    (tmp_path / "gig.toml").write_text(GIG)
    return tmp_path / "gig.toml"


def test_a_set_is_led_by_program_change_and_pads(config):
    def now(*names):
        return tuple(band.client.status()[name] for name in names)

    with in_process(config) as band:
        assert now("style", "songs") == ("rock", ["Waltz", "Blue Moon"])
        band.client.request("midi", bytes=[0xC0, 0])
        wait_for(lambda: now("song", "meter", "clock") == ("Waltz", "3/4", "follow"))
        band.client.request("midi", bytes=[0x99, 24, 100])
        wait_for(lambda: now("song", "bpm", "clock") == ("Blue Moon", 132, "fixed"))
        band.client.note(72, 90)
        band.client.request("midi", bytes=[0xB0, 21, 127])
        wait_for(lambda: now("chord", "intensity") == ("C", 4))
        band.client.request("previous")
        assert now("song", "playing", "sounding", "intensity") == ("Waltz", False, 0, "auto")


def test_program_changes_choose_songs_only_while_a_set_list_has_some(tmp_path):
    (config := tmp_path / "c.toml").write_text("[setlists]\nmine = ['Greensleeves']")
    with in_process(config) as band:
        band.send([0xC0, 5])
        assert [event["bytes"] for event in band.of("input")] == [[0xC0, 5]]
    config.write_text("")
    with in_process(config) as band:
        band.client.request("arrange", name="new", songs=["Amazing Grace"])
        band.client.request("setlist", name="new")
        band.send([0xC0, 0])
        wait_for(lambda: band.client.status()["song"] == "Amazing Grace")


def test_a_song_that_brings_the_link_clock_back_joins_link_again(config, monkeypatch):
    monkeypatch.setattr("sideman.service.dispatcher.LinkSession", joined := Mock())
    with in_process(config, clock="link") as band:
        band.client.set(clock="follow")
        band.client.request("next")
        assert band.client.status()["clock"] == "link"
        assert (joined.call_count, joined.return_value.close.call_count) == (2, 1)


def test_midi_learn_maps_the_next_control_and_keeps_the_users_comments(config):
    with (
        in_process(config) as band,
        subscribed(band, "notice") as events,
    ):
        band.client.request("learn", command="set style=funk")
        for value in (127, 0):
            band.client.request("midi", bytes=[0xB2, 80, value])
        first(events, "notice")
        assert band.client.status()["style"] == "rock"
        band.client.request("midi", bytes=[0xB2, 80, 127])
        wait_for(lambda: band.client.status()["style"] == "funk")
    assert config.read_text() == GIG + '"cc 80 channel 3" = "set style=funk"\n'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("format = 2", "this release reads 1"),
        ("stile = 'pop'", "did you mean style"),
        ("bpm = 9000", "bpm: 9000 is not a number"),
        ("keys = 'C5-C2'", "not a range of keys"),
        ("[songs.A]\nstyle = 'zydeco'", "songs: A: style:"),
        ("setlist = 'none'", "setlist:"),
        ("setlists = 3\nsetlist = 'x'", "is not a table"),
        ("[controls]\n'pedal' = 'fill'", "is not like 'cc 67'"),
        ("[controls]\n'cc 1' = 'set bpm=1..9'", "cc 1: bpm:"),
        ("bpm = 90\nstyle = \u201cpop\u201d", "line 2.*straight quotes"),
        ("style = ", "line 1|end of document"),
    ],
)
def test_a_bad_config_names_its_fault(tmp_path, text, reason):
    (tmp_path / "c.toml").write_text(text, "utf-8")
    with pytest.raises(SidemanError, match=f"c.toml: .*({reason})"):
        load_config(tmp_path / "c.toml")


def test_a_config_as_windows_saves_it_and_the_manuals_own(config):
    clean = load_config(config)
    config.write_bytes(b"\xef\xbb\xbf" + GIG.replace("\n", "\r\n").encode())
    assert load_config(config) == clean
    config.write_text(GIG.replace(" = ", "\N{NO-BREAK SPACE}= "), "utf-8")
    assert load_config(config) == clean
    manual = (Path(__file__).parents[2] / "docs/headless.md").read_text()
    config.write_text(manual.split("```toml\n")[1].split("```")[0])
    assert Control("cc", 67) in load_config(config).controls


def test_the_first_releases_config_opens_whole():
    config = load_config(Path(__file__).parents[1] / "released/config.toml")
    setlist = SetList(config, {}, monitor=False)
    assert setlist.summary()["songs"] == ["Learnt", "Slow One"]
    assert (setlist.settings.style.name, setlist.settings.mode) == ("style", "melody")
    learnt, slow = setlist.step(1), setlist.step(1)
    assert (learnt.style.name, len(learnt.song.tape)) == ("waltz", 35)
    assert (slow.style.name, slow.bpm, slow.parts) == ("swing", 132, {"bass": {"volume": 90}})
    assert len(slow.chart.bars) == 10
    assert slow.chart.bars[1].chords == ((0, Chord.parse("Am")), (3, Chord.parse("Em")))
    assert {str(control): each[-1] for control, each in config.controls.items()} == {
        "cc 67": {"cmd": "fill"},
        "key 24 channel 10": {"cmd": "next"},
        "cc 22": {"cmd": "set", "parts": {"bass": {"volume": "110"}}},
    }


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_saving_a_control_keeps_the_files_mode_line_ends_and_mark(config, mode):
    config.write_bytes(before := GIG.replace("\n", "\r\n").encode("utf-8-sig"))
    config.chmod(mode)
    save_control(config, Control("cc", 68), "ending")
    assert config.read_bytes() == before + b'"cc 68" = "ending"\r\n'
    assert stat.S_IMODE(config.stat().st_mode) == mode


@pytest.mark.parametrize(
    "text", ["", "bpm = 90", 'controls = {"cc 1" = "tap"}', 'controls."CC68" = "tap"\n[songs.A]']
)
def test_a_control_is_saved_however_the_table_is_written(config, text):
    config.write_text(text)
    save_control(config, Control("cc", 68), "ending")
    assert load_config(config).controls[Control("cc", 68)] == [{"cmd": "ending"}]


def test_a_config_that_cannot_take_a_control_is_left_alone_with_an_error(config):
    broken = ["[[controls]]", "controls = []", "controls = 3", "[controls", "[controls.x]"]
    with in_process(config) as band:
        for text in broken:
            config.write_text(text)
            for name, arguments in (("map", {"control": "cc 68"}), ("learn", {})):
                with pytest.raises(SidemanError, match=r"gig\.toml: "):
                    band.client.request(name, command="stop", **arguments)
            assert config.read_text() == text
        config.write_text(GIG)
        config.chmod(0o400)
        with pytest.raises(SidemanError, match=r"until Sideman stops.*read-only"):
            band.client.request("map", control="cc 69", command="set style=funk")
        band.send([0xB0, 69, 127])
        wait_for(lambda: band.client.status()["style"] == "funk")
    assert (config.read_text(), stat.S_IMODE(config.stat().st_mode)) == (GIG, 0o400)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("song", "Amazing Grace", "Greensleeves"), ("bpm", 90, 120), ("chart", "C | F", "C | G")],
)
def test_a_start_with_another_value_of_an_option_is_a_new_gig(config, name, first, second):
    def started_with(value):
        return SetList(load_config(config), parse_options({name: value}), monitor=False)

    gig = started_with(first)
    gig.choose("Waltz")
    gig.save_place()
    assert started_with(first).resume() == "back at Waltz in set list friday"
    assert started_with(second).resume() is None


def test_another_day_starts_at_the_top_of_the_set_list_with_no_song(config, monkeypatch):
    gig = SetList(load_config(config), {}, monitor=False)
    gig.choose_list("saturday")
    gig.choose(number=3)
    gig.save_place()
    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    later = SetList(load_config(config), {}, monitor=False)
    assert later.resume() == "back at set list saturday"
    assert (later.summary()["song_number"], later.settings.chart) == (0, None)


def test_a_restart_goes_back_to_its_place_in_the_set_list(config):
    with in_process(config) as band:
        band.client.request("setlist", name="saturday")
        band.client.request("song", number=3)
    with in_process(config) as band:
        status = band.client.status()
        assert (status["setlist"], status["song"], status["bpm"]) == ("saturday", "Blue Moon", 132)
        band.client.request("next")
        with pytest.raises(SidemanError, match="this is the last song"):
            band.client.request("next")
    other_gig = SetList(load_config(config), {"bpm": 90.0}, monitor=False)
    assert (other_gig.resume(), other_gig.settings.bpm) == (None, 90)
    config.write_text(GIG.replace("saturday", "sunday"))
    edited = SetList(load_config(config), {}, monitor=False)
    assert "cannot go back" in edited.resume()
    assert edited.summary()["setlist"] == "friday"
