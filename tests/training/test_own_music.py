import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import symusic
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sideman.models.registry import FINE_TUNABLE
from sideman_clients.cli import main
from sideman_training import loop
from sideman_training.library import shards
from sideman_training.recipes import NETWORKS


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    """Songs of Sideman's own, with no names on their tracks, and some files that are no music."""
    folder = tmp_path_factory.mktemp("music")
    for name, order in (
        ("song.mid", "song --count 5 --bars 16 --key D"),
        ("choir/hymn.mid", "chorale --count 3"),
        ("tunes.abc", "tune --count 3"),
    ):
        assert main(["compose", *order.split(), "--seed", "0", "-o", str(folder / name)]) == 0
    for path in folder.glob("*.mid"):
        score = symusic.Score(path)
        score.tracks = score.tracks[::-1]
        for track in score.tracks:
            track.name = ""
        score.dump_midi(path)
    symusic.Score(folder / "song-1.mid").shift_pitch(3).shift_time(4 * 1920).dump_midi(
        folder / "copy.mid"
    )
    for name in ("broken.mid", "broken.mxl", "broken.abc"):
        (folder / name).write_text("not music")
    return folder


def test_unlabelled_files_give_melody_chords_and_words_and_copies_stay_together(music, tmp_path):
    library = shards.Library(shards.prepare(music, tmp_path), "harmony")
    assert sorted(line.split("broken")[1][:4] for line in library.skipped) == [
        ".abc",
        ".mid",
        ".mxl",
    ]
    songs = [sorted(library[number].name for number in song) for song in library.songs()]
    assert [song for song in songs if len(song) > 1] == [["copy", "song-1"]]
    piece = next(library[at] for at in range(len(library)) if library[at].name == "song-2")
    assert set(piece.tables["melody"][:, 3]) == {74, 104}
    assert piece.sheet.beat_chords[0].root == 2
    assert sum(count for _, count in piece.lines) == len(piece.sheet.notes)


def test_preparation_redoes_only_what_is_missing_or_changed(music, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "_FILES", 1)
    folder = shutil.copytree(music / "choir", tmp_path / "music")
    first = shards.prepare(folder, tmp_path / "shards")
    stamp = first[0].stat().st_mtime_ns
    first[1].unlink()
    (folder / "hymn-3.mid").touch()
    second = shards.prepare(folder, tmp_path / "shards")
    assert (second[:2], first[0].stat().st_mtime_ns) == (first[:2], stamp)
    assert not first[2].exists()
    assert len(shards.Library(second, "voices")) == 3


@pytest.mark.parametrize("model", FINE_TUNABLE)
def test_every_network_learns_from_a_folder_and_then_plays(music, in_tmp, capsys, model):
    assert (
        main(["train", model, str(music), "--from-scratch", "--width", "16", "--steps", "6"]) == 0
    )
    assert "| after" in capsys.readouterr().out
    uses = {
        "tunes": "compose tune", "melody": "compose melody", "drums": "compose drums",
        "voices": "compose chorale", "lyrics": f"lyrics {music}/song-1.mid",
        "piano": f"accompany {music}/song-1.mid --style piano",
        "hands": f"accompany {music}/song-1.mid --mode piano",
    }.get(model, f"accompany {music}/song-1.mid")  # fmt: skip
    for name, options in (("ours.mid", ["--models", "models"]), ("shipped.mid", [])):
        assert main([*uses.split(), "-o", name, *options]) == 0
    assert (in_tmp / "ours.mid").read_bytes() != (in_tmp / "shipped.mid").read_bytes()


def test_fine_tuning_gains_and_a_worse_model_replaces_nothing(music, in_tmp, capsys):
    assert main(["train", "drums", str(music), "--steps", "30"]) == 0
    manifest = json.loads((in_tmp / "models/drums.json").read_text())
    assert manifest["after"]["test"]["loss"] < manifest["before"]["test"]["loss"]
    curves = EventAccumulator(str(in_tmp / "models/training/drums")).Reload()
    assert len(curves.Scalars("training/loss")) == 30
    working = (in_tmp / "models/drums.onnx").read_bytes()
    assert main(["train", "drums", str(music), "--steps", "1", "--from-scratch"]) == 0
    assert "left as it was" in capsys.readouterr().out
    assert (in_tmp / "models/drums.onnx").read_bytes() == working
    (in_tmp / "models/training/drums.npz").unlink()  # so it can no longer be scored
    assert main(["train", "drums", str(music), "--steps", "10"]) == 0
    assert (in_tmp / "models/drums.onnx").read_bytes() != working
    assert (in_tmp / "models/earlier/drums.onnx").read_bytes() == working


@pytest.mark.parametrize("name", [*FINE_TUNABLE, "follower", "meter"])
def test_the_shipped_weights_are_the_shipped_models(name):
    from sideman.models.store import SHIPPED
    from sideman_export.export import largest_difference
    from sideman_training.recipes import WEIGHTS

    network = NETWORKS[name].network(json.loads((SHIPPED / f"{name}.json").read_text())["width"])
    loop.load_weights(network.eval(), WEIGHTS / f"{name}.npz")
    torch.manual_seed(0)
    seen = np.exp if network.quantised else None
    assert largest_difference(network, SHIPPED / f"{name}.onnx", seen) < (0.25 if seen else 0.05)


def test_too_little_music_is_refused(music, in_tmp, capsys):
    assert main(["train", "drums", str(music / "choir")]) == 1
    assert "at least 3 different songs with drums" in capsys.readouterr().err


def test_two_processes_under_torchrun_match_one(music, in_tmp):
    arguments = ["train", "drums", str(music), "--steps", "10", "-o"]
    assert main([*arguments, "one"]) == 0
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    subprocess.run(
        [*torchrun, "--local-addr=127.0.0.1", "-m", "sideman_clients", *arguments, "two"],
        check=True,
    )
    one, two = (np.load(in_tmp / name / "training/drums.npz") for name in ("one", "two"))
    for name in one:
        np.testing.assert_allclose(one[name], two[name], atol=2e-3)


class Line(torch.nn.Linear):
    def forward(self, batch):
        return {"loss": ((super().forward(batch["x"])[..., 0] - batch["y"]) ** 2).mean()}


def points(random, slope=2.0):
    x = torch.tensor(random.normal(size=(4, 4, 2)), dtype=torch.float32)
    return {"x": x, "y": slope * x[..., 0], "weight": torch.ones(4, 4)}


def fitted(draw, folder, slope=2.0):
    torch.manual_seed(0)
    line, validation = Line(2, 1), {"held": points(np.random.default_rng(9), slope)}
    loop.fit(line, loop.Lessons(draw, validation), loop.Plan(100, 0.02, folder=folder))
    return line.weight.tolist()


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    drawn = []

    def dying(random):
        drawn.append(1)
        if len(drawn) == 55:
            raise KeyboardInterrupt
        return points(random)

    with pytest.raises(KeyboardInterrupt):
        fitted(dying, tmp_path)
    assert fitted(dying, tmp_path) == fitted(points, None)
    assert len(drawn) == 55 + 50


def test_batches_from_helper_processes_give_the_same_weights(monkeypatch):
    alone = fitted(points, None)
    monkeypatch.setattr(loop.ProcessGroup, "helpers", 2)
    assert fitted(points, None) == alone


def test_training_stops_early_and_keeps_the_best():
    drawn = []
    weights = fitted(lambda random: drawn.append(1) or points(random), None, slope=-2.0)
    assert len(drawn) <= 60
    assert weights[0][0] < fitted(points, None)[0][0] / 5
