"""A songwriter's work on a lyric, through a daemon and its processes."""

from pathlib import Path

import mido
import pytest

from live import in_process, wait_for
from playing import Rehearsal, tune
from sideman.errors import SidemanError
from sideman.formats.songs import read_song
from sideman.lyrics import text
from sideman.protocol.words import request_from
from sideman_clients.cli import main

VERSE = "C4 D4 E4 G4 E4 D4 C4:2 E4 F4 G4 A4 G4 F4 E4:2 "
HIGH = "C5 C5 B4 A4 G4 A4 G4:2 A4 B4 C5 D5 C5 B4 C5:2 "
OWN = "Déjà vu and I\u2019m alone"


def hear(band, written, later=0.0):
    """Hand the daemon the events of a performance, without taking its time."""
    for event in Rehearsal(bpm=120).finish([(at + later, m) for at, m in tune(written)]).typed:
        if event.type in ("beat", "chord", "phrase"):
            count = len(band.of("lyric"))
            band.daemon._dispatcher.lyricist.hear(event, b"")
            if event.type == "phrase":
                wait_for(lambda count=count: len(band.of("lyric")) > count)


def texts(band):
    return [row["lines"][0] for row in band.client.lyrics()]


def test_a_played_tune_gets_a_lyric_that_is_shaped_saved_and_opened_again(tmp_path):
    with in_process(lyrics="on", songs=tmp_path) as band:
        ask, lyric = band.client.request, band.client.lyrics
        hear(band, (VERSE + HIGH) * 2)
        assert texts(band)[6:] == texts(band)[2:4] != texts(band)[:2]
        band.client.accept("Take me home and hold me tight", 3)
        assert texts(band)[6] == "Take me home and hold me tight"
        for number in (8, 7, 6, 5):
            ask("drop", number=number)
        hear(band, "G4 C5 B4 A4 G4 F4 E4:2", later=100)  # after some thought

        (problem,) = band.client.accept("Tonight I am on my own", 1)
        assert problem["syllables"] == [1]
        assert band.client.accept(OWN, 1) == []
        ask("lock", number=1, words=["déjà", 4])
        ask("redraw", number=1)
        first, *others, typed = lyric()[0]["lines"]
        assert (first, typed) == (OWN, "Tonight I am on my own")
        assert others and all(each.startswith("Déjà") and "I\u2019m" in each for each in others)

        before = lyric()[1]["lines"]
        ask("rhyme", number=2)
        ends = [{text.words(line)[-1] for line in lines} for lines in (before, lyric()[1]["lines"])]
        assert not ends[0] & ends[1]
        ask("undo")
        assert lyric()[1]["lines"] == before

        ask("set", title="Last Train", theme="going home")
        assert "last train" in texts(band)[3].lower()
        ask("verse")
        sung = texts(band)
        assert sung[7:9] == sung[2:4] and len(set(sung)) == 8
        assert {event["verse"] for event in band.of("lyric")} == {1, 2}
        assert ask("save-lyric")["name"] == "Last Train"
        band.client.accept("Words that came a little late", 2)
        sung = texts(band)
        assert ask("save-lyric")["name"] == "Last Train" and ask("drafts")["drafts"] == []

        ask("song", name="Last Train")
        assert texts(band) == sung
        assert [row["chorus"] for row in lyric()[:5]] == [False, False, True, True, False]
        assert ask("status")["theme"] == "going home"
    song = read_song(next(tmp_path.glob("*.chart")))
    assert (len(song.bars), len(song.melody), song.has_chords) == (10, 35, True)


def test_typed_words_outlive_a_change_of_song_a_new_start_and_the_daemon(tmp_path):
    with in_process(lyrics="on", songs=tmp_path) as band:
        ask = band.client.request
        ask("song", name="Amazing Grace")
        band.client.accept("Amazing place, I like it here", 1)  # perhaps before the dictionary
        ask("free")
        hear(band, VERSE)
        band.client.accept(OWN)
    with in_process(lyrics="on", songs=tmp_path) as band:
        ask = band.client.request
        assert texts(band)[1] == OWN
        ask("new-lyric")
        assert texts(band) == []
        with pytest.raises(SidemanError, match="play a phrase first"):
            ask("save-lyric")
        ask("open-draft", name=ask("drafts")["drafts"][0]["name"])
        assert texts(band)[1] == OWN
        ask("song", name="Amazing Grace")
        assert texts(band)[:2] == ["Amazing place, I like it here", "That saved a wretch like me!"]
        wait_for(lambda: band.client.lyrics()[0]["pieces"][:3] == ["A", "maz", "ing "])
        ask("rewrite", all=True)
        assert "Amazing place, I like it here" in band.client.lyrics()[0]["lines"][1:]
        assert not any(event["played"] for event in band.of("lyric"))
        ask("save-lyric", title="Mine")
    assert "Words" not in dict(read_song(tmp_path / "mine.chart").about)


def test_the_command_writes_verses_and_a_title_for_any_song(in_tmp, capsys):
    options = ["--verses", "2", "--title", "Last Train", "-o", "out.kar"]
    assert main(["lyrics", "Drunken Sailor", *options]) == 0
    lines = capsys.readouterr().out.replace("\n\n", "\n").splitlines()
    assert lines[4:8] == lines[12:] and lines[:4] != lines[8:12]
    assert "last train" in lines[4].lower()
    _, _, *sung = (m.text for m in mido.MidiFile("out.kar") if m.type == "text")
    assert "".join(sung)[1:].split("/") == lines
    Path("bare.chart").write_text("C | G")
    assert main(["lyrics", "bare.chart"]) == 1
    assert "has no melody" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        ("fit 3 Take me home", {"number": "3", "text": "Take me home"}),
        ("fit text=home number=3", {"number": "3", "text": "home"}),
        ("lock 2 train 4", {"number": "2", "words": ["train", "4"]}),
        ("chorus 5 off", {"number": "5", "on": "off"}),
        ("accept 2 number=5", {"line": "2", "number": "5"}),
        ("rewrite all", {"all": True}),
        ("drop verse=2", {"verse": "2"}),
    ],
)
def test_lyric_commands_can_be_typed(typed, arguments):
    assert request_from(typed.split(), Path()) == {"cmd": typed.split()[0], **arguments}
