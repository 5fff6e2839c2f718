import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from live import in_process, play, wait_for
from playing import TWINKLE, Rehearsal, tune
from sideman import Session, Settings, SidemanError
from sideman.formats.chart import parse_chart
from sideman.formats.songs import read_song
from sideman.formats.write_midi import write_midi
from sideman.library import song_files
from sideman.library.new_songs import NewSong
from sideman.library.song_names import file_stem, folded
from sideman.library.songs import SongLibrary
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service import song_watcher
from sideman.service.config import load_config
from sideman.service.setlist import SetList
from sideman_clients.commands.doctor import check_config
from song_charts import WALTZ, WALTZ_CHART


def write(path, text):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def names(library):
    return [name for name, entry in library.listing().named() if not entry.problem]


def recognised(notes, **options):
    band = Rehearsal(library="songs", style="block", bpm=120, **options).finish(tune(notes))
    return [event["title"] for event in band.of("song") if event["title"]]


def test_a_folder_is_added_past_a_bad_file_and_only_once(sideman, library):
    write("mine/a-bad.chart", "C | Xq7")
    write("mine/more/waltz.chart", WALTZ_CHART)
    write("mine/words.cho", "{title: Words}\n[C]la la [G]la")
    assert "a-bad.chart, line 1" in sideman("songs", "add", "mine", fails=True)
    assert names(library) == ["Café Waltz", "Twinkle, Twinkle", "Words"]
    again = sideman("songs", "add", "mine/more", "mine/words.cho", *library.folder.iterdir())
    assert "0 added, 4 there already" in again


def test_a_freely_played_recording_gets_the_bars_of_its_music(sideman, library):
    grace = read_song(Path(song_files.__file__).parents[1] / "songbook" / "amazing-grace.chart")
    beat = 60 / 88
    keys = [(3 + beat * note.beat, [0x90, note.pitch, 80]) for note in grace.melody]
    lifts = [(3 + beat * (n.beat + 0.9 * n.length), [0x80, n.pitch, 0]) for n in grace.melody]
    write_midi(Path("mine.mid"), Timeline([(0, 0.5)], [(0, Meter())]), {"keys": keys + lifts})
    assert "the band found the beat" in sideman("songs", "add", "mine.mid")
    song = library.song("mine")
    assert (song.meter, song.tempo, song.has_chords) == (
        Meter(3, 4),
        pytest.approx(88, abs=2),
        True,
    )
    assert [note.beat for note in song.melody] == [note.beat for note in grace.melody]


def test_what_was_assumed_is_said(sideman, library):
    write("words.cho", "[C]la la [G]la")
    write("bare.abc", "X:1\nT:Bare\nM:4/4\nL:1/4\nK:C\nCEGE|FAGE|DFDB,|C4|")
    assert sideman("songs", "add", "words.cho", "bare.abc").count("Reading: ") == 2
    assert library.song("bare").has_chords


def test_songs_with_one_title_are_all_kept_and_named(sideman, library):
    for number, chords in enumerate(["C | F", "D | G", "E | A"]):
        sideman("songs", "add", write(f"{number}.chart", f"Title: Blues\n{chords}"))
    assert names(library)[:3] == ["Blues", "Blues (2)", "Blues (3)"]
    assert library.song("blues (3)").bars[0].chords[0][1].symbol() == "E"


@given(st.text(max_size=300) | st.sampled_from(["../../x", "/etc/x", "CON", "a\\b", ".x", "?"]))
def test_any_title_gives_a_plain_file_name(title):
    stem = file_stem(title)
    assert 0 < len(stem.encode()) <= 200
    assert not set(stem) & set('./\\:*?"<>|\0 ')
    assert stem != "con"


def test_a_title_that_looks_like_a_path_stays_text(sideman, library):
    sideman("songs", "add", write("x.cho", "{title: ../../up/Out}\n[C]la"))
    assert [path.name for path in library.folder.iterdir()] == ["up-out.chart"]
    assert library.song("../../up/Out").title == "../../up/Out"


def test_names_are_found_however_they_are_typed(library):
    write(library.folder / "x.chart", WALTZ_CHART)
    for name in ("cafe waltz", "CAFE\u0301-WALTZ!", " Café  Waltz"):
        assert library.song(name).title == "Café Waltz"
    for slip in ("cafe walz", "waltz"):
        with pytest.raises(SidemanError, match="did you mean 'Café Waltz'"):
            library.song(slip)
    assert folded("दिल") != folded("दाल")


def test_the_users_song_shadows_the_songbooks_until_it_is_removed(sideman, library):
    write(library.folder / "mine.chart", "Title: twinkle twinkle\nD | A")
    assert (names(library), recognised(TWINKLE)) == (["twinkle twinkle"], [])
    sideman("songs", "remove", "twinkle", "twinkle")
    assert names(library) == recognised(TWINKLE) == ["Twinkle, Twinkle"]
    sideman("songs", "remove", "twinkle twinkle")
    assert names(library) == recognised(TWINKLE) == []
    sideman("songs", "restore", "twinkle twinkle")
    sideman("songs", "restore", "twinkle twinkle")
    assert names(library) == ["twinkle twinkle"]
    assert not list(library.files.hidden.iterdir())


def test_edits_by_hand_are_noticed_and_nothing_else_is_parsed_again(sideman, library, monkeypatch):
    path = write(library.folder / "jazz" / "x.chart", WALTZ_CHART)
    assert "Café Waltz" in sideman("songs")
    parsed, read = [], song_files.read_song
    monkeypatch.setattr(song_files, "read_song", lambda at: parsed.append(at) or read(at))
    path.write_text("Title: Café Waltz\nC | Xq7", "utf-8")
    listed = sideman("songs")
    assert "x.chart, line 2" in listed and "Twinkle" in listed
    assert "x.chart, line 2" in sideman("songs", "show", "cafe waltz", fails=True)
    assert parsed == [path]
    path.unlink()
    assert "x.chart" not in sideman("songs")


def test_a_damaged_or_unwritable_cache_changes_nothing(library, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(library.folder / "x.chart", WALTZ_CHART)
    ids = SongLibrary().index.ids
    assert len(ids) == 2
    for pattern in ("*.index", "*.jsonl"):
        os.truncate(next((tmp_path / "cache").rglob(pattern)), 50)
        assert SongLibrary().index.ids == ids
    monkeypatch.setenv("XDG_CACHE_HOME", str(write("file", "")))
    assert SongLibrary().index.ids == ids


def test_a_chart_of_over_a_megabyte_reopens(library):
    song = parse_chart(f"Title: Long\nSource: {'x' * 1_100_000}\nC | G")
    library.add([NewSong.of(song)], lambda *_: None)
    assert library.song("long").about == song.about


def test_show_prints_a_line_of_json_for_each_song(sideman):
    tunes = '\n\nX:2\nT:Two\nM:3/4\nL:1/4\nK:Am\nP:A\n|:"Am"A2"E7/G#"B|1"F"A3:|2"Am"A3|'
    write("two.abc", 'X:1\nT:One\nM:4/4\nL:1/4\nK:C\n"C"C4|' + tunes)
    one, two = map(json.loads, sideman("songs", "show", "--json", "two.abc").splitlines())
    assert (one["title"], two["meter"], two["key"]) == ("One", "3/4", "Am")
    assert [bar["chords"][0]["symbol"] for bar in two["bars"]] == ["Am", "F", "Am", "Am"]
    assert two["bars"][0]["section"] == "A"
    fields = {"symbol": "E7/G#", "root": 4, "bass": 8, "notes": [4, 8, 11, 2], "confidence": 1}
    assert two["bars"][0]["chords"][1] == fields | {"count": 3}


def test_a_session_takes_a_song_by_name_file_or_link(library):
    path = write("elsewhere/x.chart", WALTZ_CHART)
    for song in ("cafe waltz", path, str(path)):
        session = Session(song=song, songs="elsewhere", loop="1-2")
        assert (session.settings.song.title, session.settings.style.name) == ("Café Waltz", "waltz")
    assert Session(Settings(song="twinkle twinkle", loop="B")).settings.loop == "B"
    session.command("set", song="twinkle twinkle")
    assert session.settings.song.title == "Twinkle, Twinkle"
    link = "irealbook://Linked=Me=Medium Swing=C=n=[T44C |G7 Z"
    assert Session(song=link).settings.song.title == "Linked"
    with pytest.raises(SidemanError, match=r"no such file: gone\.abc"):
        Session(song="gone.abc")


def test_a_set_list_names_library_songs_with_their_own_settings(library):
    write("mine/x.chart", WALTZ_CHART)
    text = """library = "mine"
        songs."cafe waltz" = { key = "A", bpm = 150, parts.bass.volume = 70 }
        songs."Twinkle, Twinkle" = { style = "rock" }
        setlists.gig = ["Cafe Waltz", "twinkle twinkle", "Twinkle, Twinkle"]
        setlist = "gig" """
    config = load_config(write("config.toml", text))
    setlist = SetList(config, {}, SongLibrary(Path(config.options["songs"])), monitor=False)
    waltz, twinkle, preset = (setlist.step(1) for _ in range(3))
    assert (waltz.song.title, waltz.style.name, waltz.bpm) == ("Café Waltz", "waltz", 150)
    assert (twinkle.song.title, twinkle.bpm, twinkle.parts) == ("Twinkle, Twinkle", None, {})
    assert preset.song is None  # the songbook changes no config that was written without it
    config = load_config(write("config.toml", 'songs = "mine"\nsetlists.gig = ["Twinkel Twinkle"]'))
    with pytest.raises(SidemanError, match=r"setlists: .* did you mean 'Twinkle, Twinkle'"):
        SetList(config, {}, monitor=False)


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("table", ["", "songs.Broken.bpm = 90", 'songs.Other.song = "Broken"'])
def test_a_damaged_song_stops_neither_the_start_nor_the_set(library, is_indexed, table):
    write("mine/x.chart", "Title: Broken\nC | Qm7 | G")
    write("mine/y.chart", WALTZ_CHART)
    text = 'setlists.gig = ["Twinkle, Twinkle", "Broken", "Cafe Waltz"]\nsetlist = "gig"'
    songs = SongLibrary(Path("mine"))
    if is_indexed:
        songs.listing()
    config = load_config(write("config.toml", f"{text}\n{table}"))
    setlist = SetList(config, {}, songs, monitor=False)
    assert setlist.step(1).song.title == "Twinkle, Twinkle"
    with pytest.raises(SidemanError, match=r"x\.chart.*Qm7"):
        setlist.step(1)
    assert setlist.step(1).song.title == "Café Waltz"
    with pytest.raises(SidemanError, match=r"x\.chart.*Qm7"):
        check_config(config, DaemonOptions.of({"songs": "mine"}))


def test_the_daemon_picks_up_songs_while_it_runs(library, monkeypatch):
    monkeypatch.setattr(song_watcher, "_LOOK_EVERY", 0.02)
    with in_process() as band:
        watcher = band.session.finder.library
        write(library.folder / "broken.chart", "C | Xq7")
        write(library.folder / "x.chart", WALTZ_CHART)
        band.client.request("song", name="cafe waltz")
        assert band.client.request("status")["song"] == "Café Waltz"
        band.client.request("set", song="twinkle twinkle")
        assert band.session.settings.song.title == "Twinkle, Twinkle"
        wait_for(lambda: "x.chart" in watcher.index.ids and band.notices("broken.chart, line 1"))
        assert watcher.fetch("x.chart") is None
        assert wait_for(lambda: watcher.fetch("x.chart")).title == "Café Waltz"
        band.client.request("set", song="off")
        play(band, tune(WALTZ, bpm=200))
        wait_for(lambda: [e for e in band.of("song") if e["source"] == "recognised"])
    assert recognised(WALTZ) == ["Café Waltz"]
    assert recognised(WALTZ, recognise="off") == []
