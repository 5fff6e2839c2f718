"""The band while its code is still being compiled, and what a quick start must not load."""

import gc
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from playing import TWINKLE, Rehearsal, models, tune
from sideman import jit
from sideman.service import warm_up
from sideman.service.first_start import Compilation

ALL = {package for stage in warm_up.STAGES.values() for package in stage.packages}


@pytest.fixture
def pending(monkeypatch):
    monkeypatch.setattr(jit, "pending", waiting := set(ALL))
    return waiting


@pytest.mark.parametrize("notes", ["C5 E5 G5 E5 D5 G4 B4 D5", "C3+G3+E5 G5 F3+C4+A5 F5 G2+D3+B4"])
def test_plain_python_finds_the_chords_that_machine_code_does(pending, notes):
    plain = Rehearsal(bpm=120).play(tune(notes))
    pending.clear()
    compiled = Rehearsal(bpm=120).play(tune(notes))
    assert len(plain.symbols()) > 1
    assert plain.symbols() == compiled.symbols()


def test_the_band_supports_the_player_at_once_and_comes_in_when_it_can_track(pending):
    playing, compiled_at = tune(TWINKLE, bpm=100), 8.0
    band = Rehearsal(library="songs", recognise=False)
    band.play(each for each in playing if each[0] < compiled_at)
    assert band.notes(end=0.1)
    assert not band.beats()
    pending.clear()
    band.play(each for each in playing if each[0] >= compiled_at)
    first, *_ = band.of("beat")
    assert first["time"] == pytest.approx(9.6, abs=0.05)  # the next bar line
    assert first["bpm"] == pytest.approx(100, abs=2)


def test_a_song_is_recognised_from_the_notes_that_came_before_its_follower_was_loaded(pending):
    pending.intersection_update({"songs"})
    playing = tune(TWINKLE, bpm=100)
    band = Rehearsal(library="songs").play(each for each in playing if each[0] < 9)
    assert not band.of("song")
    pending.clear()
    band.play(each for each in playing if 9 <= each[0] < 11.5)
    assert "Twinkle" in band.of("song")[0]["title"]


@pytest.mark.parametrize(("is_cached", "told"), [(True, []), (False, ["started", "done"])])
def test_a_thread_loads_a_stage_and_tells_of_any_compiling(pending, monkeypatch, is_cached, told):
    monkeypatch.setattr("gc.freeze", lambda: None)
    if not is_cached:
        monkeypatch.setattr(warm_up.Stage, "load_cached", lambda *_: False)
    pending.intersection_update({"clock"})
    news = []
    started, done = (partial(news.append, each) for each in ("started", "done"))
    Compilation(models(), news.append, started, done).wait()
    assert news == told
    assert not pending


def print_what_only_playing_loads():
    """Print the compiled functions, with their argument types, that the rehearsals left out."""

    def loaded():
        jitted = [each for each in gc.get_objects() if type(each) is jit._Jitted and each._compiled]
        return {f"{each.__name__}{types}" for each in jitted for types in each._compiled.signatures}

    for stage in warm_up.STAGES.values():
        stage.load(models())
    rehearsed, song = loaded(), "twinkle twinkle little star"
    assert len(rehearsed) > 20
    for options in (
        {},
        {"colour": 1, "give": 1, "offset": 10, "key": "Am", "transpose": 3},
        {"meter": "5/4", "mode": "piano"},
        {"song": song, "loop": "1-4"},
        {"song": song, "wait": True},
        {"chart": "C | F | G | C", "style": "swing"},
        {"style": "chorale"},
    ):
        Rehearsal(library="songs", **options).play(tune(TWINKLE, bpm=100))
    print(*loaded() - rehearsed)


def test_playing_needs_no_code_that_the_start_has_not_loaded():
    code = "from service import test_first_start as t; t.print_what_only_playing_loads()"
    missed = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[1])
    assert not missed.split()


def test_a_sealed_process_compiles_nothing(monkeypatch):
    def half(value):
        return value / 2

    half.__module__ = "sideman.clock.example"
    monkeypatch.setattr(jit, "sealed", {"clock"})
    monkeypatch.setattr("sideman.compiler.entry_point", None)
    assert jit.jit(half)(3) == 1.5


@pytest.mark.parametrize(
    ("song", "unloaded"),
    [
        (["--song", "amazing grace", "--style", "bossa"], {"numpy", "onnxruntime", "numba"}),
        (["--chart", "C | F", "--style", "ballad"], {"numba"}),
    ],
)
def test_a_backing_track_loads_only_what_its_style_plays_with(tmp_path, song, unloaded):
    script = "import sys, sideman_clients.cli as cli; cli.main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, "accompany", *song, "-o", tmp_path / "out.mid"]
    printed = subprocess.check_output(command, text=True).split()
    assert (tmp_path / "out.mid").stat().st_size > 1000
    assert "sideman.band.band" in printed
    assert not unloaded & {*printed}
