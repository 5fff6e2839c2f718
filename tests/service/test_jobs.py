"""The commands for the library, the takes and the set-up, through a daemon's control socket."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from live import in_process, wait_for
from sideman.errors import SidemanError
from sideman.protocol.words import request_from

CHART = "# mine\nTitle: Zed's Tune\nComposer: Dvořák\nKey: F\n[A]\n|: F | 1. Bb C :| 2. F ||\n"


def names(reply):
    return [song["name"] for song in reply["songs"]]


def test_a_song_is_written_found_shown_exported_removed_and_restored(tmp_path):
    with in_process(songs=tmp_path / "songs") as band:
        ask = band.client.request
        with pytest.raises(SidemanError, match="line 2, column 5"):
            ask("write", text="Title: Bad\nC | Q7")
        before = ask("status")["revision"]
        ask("write", text=CHART)
        wait_for(lambda: ask("status")["revision"] != before)
        assert names(ask("songs", search="tune dvorak")) == ["Zed's Tune"]
        assert names(ask("songs", search="amazng grace")) == ["Amazing Grace"]
        ask("write", text=CHART.replace("Bb", "Gm"), name="zeds tune")
        assert ask("source", name="Zed's Tune")["text"] == CHART.replace("Bb", "Gm")

        ask("song", name="Zed's Tune")
        ask("set", transpose=2)
        bars = ask("chart")["chart"]["bars"]
        assert [[chord["symbol"] for chord in bar["chords"]] for bar in bars][1] == ["Am", "D"]
        assert [bar["played"] for bar in bars] == [[1, 3], [2], [4]]
        ask("free")
        assert ask("chart")["chart"] is None

        ask("export", name="Zed's Tune", path=str(tmp_path / "z.cho"))
        assert "Gm" in (tmp_path / "z.cho").read_text()
        ask("remove", name="Zed's Tune")
        assert names(ask("songs", search="dvorak zed")) == []
        ask("restore", name="Zed's Tune")
        assert names(ask("songs", search="zed")) == ["Zed's Tune"]
        assert ask("paste", text="Title: Two\nC | G")["added"] == ["Two"]
        assert ask("paste", text="%PDF")["problems"][0].startswith("Pasted song: ")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
def test_other_requests_are_answered_while_a_job_runs(tmp_path):
    os.mkfifo(pipe := tmp_path / "slow.chart")  # the export cannot end until this is read
    with in_process() as band, ThreadPoolExecutor(1) as thread:
        slow = thread.submit(band.client.request, "export", name="Amazing Grace", path=str(pipe))
        assert names(band.client.request("songs", search="amazing")) == ["Amazing Grace"]
        assert band.client.status()["transport"] == "listening"
        assert not slow.done()
        assert "Title: Amazing Grace" in pipe.read_text()
        assert slow.result()["ok"]


def test_set_lists_sounds_and_pedals_last_through_a_restart(tmp_path):
    (config := tmp_path / "c.toml").write_text('# mine\n[controls]\n"cc 67" = "fill"\n')
    songs = ["Amazing Grace", "Greensleeves", "Amazing Grace"]
    with in_process(config) as band:
        ask = band.client.request
        ask("arrange", name="Friday", songs=["amazing grace", *songs[1:]])
        ask("arrange", name="Gone", songs=[])
        ask("unlist", name="gone")
        ask("prefer", instrument=5, parts={"bass": {"volume": 61}})
        ask("unmap", control="cc 67")
        ask("setlist", name="Friday")
        ask("song", number=3)
        assert (ask("status")["song_number"], ask("status")["instrument"]) == (3, 5)
        with pytest.raises(SidemanError, match="in the set list Friday"):
            ask("remove", name="Greensleeves")
        with pytest.raises(SidemanError, match="no song 'Nothing At All'"):
            ask("arrange", name="Friday", songs=["Nothing At All"])
    assert config.read_text().count("# mine") == 1
    with in_process(config) as band:
        state, set_up = band.client.status(), band.client.request("setup")
        assert (set_up["setlists"], set_up["controls"]) == ({"Friday": songs}, {})
        assert (state["song_number"], state["instrument"]) == (3, 5)
        assert state["parts"]["bass"]["volume"] == 61
    with in_process(config, style="chorale") as band:  # it has other parts
        band.client.set(style="pop")
        assert band.client.status()["parts"]["bass"]["volume"] == 61
        band.client.request("unmix")
        assert band.client.status()["parts"]["bass"]["volume"] != 61
    assert "61" not in config.read_text()


def test_a_take_is_named_only_from_within_its_folder(tmp_path):
    (tmp_path / "outside.take").write_text('{"format": 1}\n')
    with in_process(takes=tmp_path / "takes", bpm=200) as band:
        ask = band.client.request
        band.send([0x90, 60, 90], [0x80, 60, 0])
        (take,) = wait_for(lambda: ask("takes")["takes"])
        assert ask("rename", take=take["name"], name="../My: idea")["take"] == "My idea"
        assert [(each["name"], each["kept"]) for each in ask("takes")["takes"]] == [
            ("My idea", True)
        ]
        for name in ("../outside", str(tmp_path / "outside.take")):
            with pytest.raises(SidemanError, match="there is no take"):
                ask("keep", take=name)
            with pytest.raises(SidemanError, match="there is no take"):
                ask("rename", take=name, name="x")


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        ("songs old man", {"search": "old man"}),
        ("rename last My Idea", {"take": "last", "name": "My Idea"}),
        ("transcribe", {}),
        ("save-lyric Last Train", {"title": "Last Train"}),
        ("takes count=5", {"count": "5"}),
        ("export Waltz w.pdf", {"name": "Waltz", "path": str(Path("here/w.pdf"))}),
    ],
)
def test_jobs_can_be_typed(typed, arguments):
    assert request_from(typed.split(), Path("here")) == {"cmd": typed.split()[0], **arguments}
