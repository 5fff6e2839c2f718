import json
import shutil
import subprocess
import sys
import wave

import mido
import numpy as np
import onnxruntime
import pytest

from playing import TWINKLE, left_sounding, tune
from sideman.errors import SidemanError
from sideman.formats.take import read_take
from sideman.formats.write_midi import write_midi
from sideman.models.store import SHIPPED
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman.service.synth import Synth
from sideman_clients.arguments import build_parser
from sideman_clients.cli import main


@pytest.fixture
def song(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_midi(
        tmp_path / "song.mid",
        Timeline([(0, 0.5), (24, 0.6)], [(0, Meter())]),
        {"tune": tune(TWINKLE, start=2)},
    )
    return tmp_path / "song.mid"


@pytest.mark.parametrize(
    "options", [[], ["--bpm", "120"], ["--clock", "follow"], ["--meter", "3/4"], ["--pickup", "1"]]
)
def test_accompany_keeps_the_players_notes_on_their_time_axis(song, options):
    assert main(["accompany", "song.mid", "-o", "out.mid", "--events", *options]) == 0
    tracks = {track.name: track for track in mido.MidiFile("out.mid").tracks}
    assert {"player", "drums", "bass", "keys"} <= tracks.keys()
    assert {message.channel for message in tracks["drums"] if not message.is_meta} == {9}
    assert (
        left_sounding(
            message.bytes() for message in mido.MidiFile("out.mid") if not message.is_meta
        )
        == set()
    )
    before, after = (read_take(path, 1).messages for path in (song, song.with_name("out.mid")))
    assert [message for _, message in after] == [message for _, message in before]
    assert [time for time, _ in after] == pytest.approx([time for time, _ in before], abs=1e-3)
    events = [json.loads(line) for line in song.with_name("out.jsonl").read_text().splitlines()]
    first_kick = next(
        e["time"] for e in events if e["type"] == "midi" and e["bytes"][:2] == [0x99, 36]
    )
    in_file = np.cumsum([m.time for m in mido.MidiFile("out.mid")])[
        [m.bytes()[:2] for m in mido.MidiFile("out.mid")].index([0x99, 36])
    ]
    assert in_file == pytest.approx(first_kick, abs=1e-3)


def test_a_bad_file_does_not_stop_a_batch_and_each_gets_a_fresh_engine(song, capsys):
    shutil.copy(song, "again.mid")
    song.with_name("bad.mid").write_text("hello")
    assert main(["accompany", "song.mid", "bad.mid", "again.mid", "-o", "out"]) == 1
    assert capsys.readouterr().err == "sideman: bad.mid is not a MIDI file\n"
    assert (song.parent / "out/song.mid").read_bytes() == (
        song.parent / "out/again.mid"
    ).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("accompany song.mid -o ./song.mid", "would be overwritten"),
        ("accompany gone.mid -o out.mid", "gone.mid: No such file"),
        ("accompany song.mid -o out.ogg", ".mid or .wav"),
        ("accompany song.mid -o out.mid --style zydeco", "neither a file nor a style"),
        ("accompany song.mid -o out.mid --chart gone.txt", "no such file: gone.txt"),
        ("accompany song.mid -o out.mid --clock midi", "is for `sideman run`"),
        ("ctl status", "no Sideman answers"),
        ("export nowhere", "no trained weights"),
        ("train harmony nowhere", "no such folder"),
    ],
)
def test_mistakes_get_one_clear_line(song, capsys, arguments, reason):
    original = song.read_bytes()
    assert main(arguments.split()) == 1
    error = capsys.readouterr().err
    assert reason in error
    assert error.count("\n") == 1
    assert song.read_bytes() == original


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_text("x"), "cannot load"),
    ],
)
def test_a_missing_or_damaged_model_is_named(song, capsys, damage, reason):
    shutil.copytree(SHIPPED, "mine")
    damage(song.parent / "mine/harmony.onnx")
    assert main(["accompany", "song.mid", "-o", "out.mid", "--models", "mine"]) == 1
    error = capsys.readouterr().err
    assert reason in error
    assert "harmony.onnx" in error


@pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA may work here"
)
def test_cuda_that_is_not_in_use_is_an_error(song, capsys):
    assert main(["accompany", "song.mid", "-o", "out.mid", "--provider", "cuda"]) == 1
    assert "CUDA is not in use" in capsys.readouterr().err


def test_a_track_can_be_chosen_and_its_song_saved(song):
    parts = {"high": tune(TWINKLE), "low": tune("C3 D3 E3 F3 G3:4")}
    write_midi(song, Timeline([(0, 0.5)], [(0, Meter())]), parts)
    assert main(["accompany", "song.mid", "-o", "out.mid", "--track", "2", "--save-song", "s"]) == 0
    (player,) = (track for track in mido.MidiFile("out.mid").tracks if track.name == "player")
    assert [m.note for m in player if m.type == "note_on"] == [48, 50, 52, 53, 55]
    assert [beat[0] for beat in json.loads(song.with_name("s").read_text())["beats"][:2]] == [
        48,
        50,
    ]


def test_lyrics_are_written_as_text_in_stanzas(song, capsys):
    assert main(["lyrics", "song.mid", "-o", "words.txt"]) == 0
    written = song.with_name("words.txt").read_text()
    assert written == capsys.readouterr().out
    assert [len(stanza.splitlines()) for stanza in written.split("\n\n")] == [4, 2]


def test_a_file_may_follow_a_switch():
    arguments = build_parser().parse_args(["accompany", "--guide", "a.mid", "-o", "b.mid"])
    assert (arguments.guide, [path.name for path in arguments.files]) == ("on", ["a.mid"])
    assert build_parser().parse_args(["lyrics", "--chorus", "off", "a.mid"]).chorus == "off"


def test_a_plot_is_drawn(song):
    assert main(["accompany", "song.mid", "-o", "out.mid", "--plot"]) == 0
    assert song.with_name("out.png").read_bytes().startswith(b"\x89PNG")


def test_with_no_sound_device_the_demo_writes_midi_and_a_clean_wav(tmp_path, monkeypatch, capsys):
    def no_device(*_):
        raise SidemanError("cannot open any sound device")

    monkeypatch.setattr(Synth, "play_aloud", no_device)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sideman-demo.mid").write_text("mine")
    assert main(["demo"]) == 0
    assert str(tmp_path / "sideman-demo-2.wav") in capsys.readouterr().out
    assert (tmp_path / "sideman-demo.mid").read_text() == "mine"
    with wave.open("sideman-demo-2.wav") as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
        assert file.getnframes() / file.getframerate() == pytest.approx(
            mido.MidiFile("sideman-demo-2.mid").length + 2, abs=0.1
        )
    assert 0.2 < np.abs(samples).max() < 0.98


@pytest.mark.parametrize(
    ("module", "absent"),
    [("sideman_clients.cli", "numpy"), ("sideman_clients.commands.run", "torch")],
)
def test_light_parts_stay_light(module, absent):
    code = f"import sys, {module}; sys.exit({absent!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
