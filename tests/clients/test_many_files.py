"""One command with many inputs gives what each would give alone, in order."""

import shutil
import signal
from pathlib import Path

import pytest

from sideman.engine import offline
from sideman.errors import SidemanError
from sideman.library.songs import SongLibrary
from sideman.protocol.settings import Settings
from sideman_clients import parallel
from sideman_clients.bench.rig import write_charts
from sideman_clients.cli import main
from sideman_clients.demo_tune import demo_take


@pytest.fixture(autouse=True)
def two_cores(monkeypatch, tmp_path):
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    monkeypatch.chdir(tmp_path)


def test_inputs_of_one_name_are_numbered_in_order_and_a_bad_one_stops_no_other(capsys):
    for folder in "abc":
        Path(folder).mkdir()
    offline.write_take(Path("a/tune.mid"), demo_take(), [], Settings(clock="file"))
    Path("b/tune.mid").write_text("no music")
    shutil.copy("a/tune.mid", "c")
    assert main(["accompany", "a/tune.mid", "-o", "alone.mid"]) == 0
    capsys.readouterr()
    inputs = [f"{folder}/tune.mid" for folder in "abc"]
    assert main(["accompany", *inputs, "-o", "band/", "--events"]) == 1
    out, err = capsys.readouterr()
    assert "b/tune.mid" in err
    assert out.splitlines()[1].startswith("c/tune.mid")
    assert out.endswith("band/tune-2.mid, band/tune-2.jsonl\n")
    for name in ("tune.mid", "tune-2.mid"):
        assert Path("band", name).read_bytes() == Path("alone.mid").read_bytes()


def test_a_folder_of_songs_is_added_as_its_files_are_one_by_one(capsys):
    write_charts(Path("in"), 9)
    files = [f"in/{number}.chart" for number in range(9)]
    shutil.copy(files[0], "in/z-again.chart")
    Path("in/z-bad.chart").write_text("C | what")
    assert main(["songs", "add", "in", "--songs", "together"]) == 1
    assert capsys.readouterr().out.endswith("9 added, 1 there already, 1 bad\n")
    assert main(["songs", "add", *files[:5], "--songs", "apart"]) == 0
    assert main(["songs", "add", *files[5:], "--songs", "apart"]) == 0
    together, apart = (SongLibrary(Path(name)) for name in ("together", "apart"))
    for path in Path("apart").glob("*.chart"):
        assert Path("together", path.name).read_text() == path.read_text()
    assert together.index.ids == apart.index.ids
    assert together.index.events.tolist() == apart.index.events.tolist()


def test_a_worker_that_is_killed_is_an_error_and_no_hang():
    with pytest.raises(SidemanError, match="killed"):
        list(parallel.in_parallel(signal.raise_signal, [signal.SIGKILL] * 3))
