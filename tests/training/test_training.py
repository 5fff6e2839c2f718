"""Training and export on a corpus made here, so that nothing needs the public data."""

import json
import zipfile

import numpy as np
import pytest
import torch

from playing import TWINKLE, Rehearsal, tune
from sideman.errors import SidemanError
from sideman.harmony.predictor import ChordPredictor
from sideman.models.store import Models
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman_clients.cli import main
from sideman_export import export
from sideman_training import corpora, loop
from sideman_training.corpora import abc, pop909, tables
from sideman_training.corpora.derive import derive_chords, derive_keys
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.corpora.written import abc_scores, musicxml_score, played
from sideman_training.evaluation.chord_scores import Heard, mir_eval_triads, score, summary
from sideman_training.evaluation.harmony import through_engine
from sideman_training.examples import chord_examples
from sideman_training.networks.voices_network import VoicesNetwork
from sideman_training.progressions import MODELS, sequences
from sideman_training.recipes import NETWORKS

PROGRESSION = ["C", "Am", "F", "G", "C", "F", "Dm", "G"] * 2
ONLY_POP = [word for name in corpora.CORPORA if name != "pop909" for word in ("--leave-out", name)]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    random = np.random.default_rng(0)
    for number in range(1, 41):
        song = tmp_path / "pop909-structure" / f"{number:03}"
        song.mkdir(parents=True)
        chords = [Chord.parse(symbol).transposed(number) for symbol in PROGRESSION]
        names = [
            f"{c._replace(quality='').symbol()}:{'min' if c.quality else 'maj'}" for c in chords
        ]
        (song / "finalized_chord.txt").write_text(
            "".join(f"{n} [] {c.root} 4\n" for n, c in zip(names, chords, strict=True))
        )
        (song / "melody.txt").write_text(
            "".join(
                f"{60 + note} 4\n"
                for c in chords
                for note in (c.root, *random.permutation(c.notes))
            )
        )
        (song / "tempo.txt").write_text("100")
    return tmp_path


def test_train_export_and_evaluate_from_the_command_line(data):
    runs, models = str(data / "runs"), str(data / "models")
    for model in ("harmony", "progressions"):
        assert (
            main(
                ["train", model, str(data), "-o", runs, "--steps", "90", "--width", "16", *ONLY_POP]
            )
            == 0
        )
    assert main(["export", runs, "-o", models]) == 0
    manifest = json.loads((data / "models/harmony.json").read_text())
    assert manifest["parity"] < 1e-4
    assert manifest["corpora"] == {"pop909": "MIT"}
    assert manifest["validation"]["pop909"]["same triad"] > 0.7
    held_out = corpora.load_split(data, ["pop909"], "test")["pop909"]
    assert summary(through_engine(held_out, Models(data / "models")))["same triad"] > 0.7


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("all", "lacks nottingham, oldtime-tunes"),
        ("all --leave-out jazz", "for one model at a time"),
        ("harmony --leave-out openewld", "'openewld' is not one of pop909"),
        ("drums --leave-out groove", "only these models"),
        ("tunes --leave-out nottingham --leave-out oldtime", "no corpus to learn from"),
    ],
)
def test_a_run_that_could_not_finish_is_refused_before_it_starts(data, capsys, words, reason):
    model, *options = words.split()
    assert main(["train", model, str(data), "-o", str(data / "runs"), *options]) == 1
    assert reason in capsys.readouterr().err
    assert not (data / "runs").exists()


@pytest.mark.parametrize("name", NETWORKS)
def test_every_network_exports_and_the_parity_check_can_fail(tmp_path, name):
    torch.manual_seed(0)
    network = NETWORKS[name].network(16).eval()
    export.to_onnx(network, tmp_path / "model.onnx")
    assert export.largest_difference(network, tmp_path / "model.onnx") < 1e-4
    assert (
        export.largest_difference(NETWORKS[name].network(16).eval(), tmp_path / "model.onnx") > 1e-2
    )


def test_export_keeps_the_old_model_if_the_new_one_is_broken(tmp_path):
    network = NETWORKS["hands"].network(8)
    torch.nn.init.constant_(network.members[0].name.weight, float("nan"))
    loop.save_weights(network, tmp_path / "hands.npz")
    (tmp_path / "hands.json").write_text('{"width": 8}')
    (tmp_path / "out").mkdir()
    (tmp_path / "out/hands.onnx").write_text("working")
    with pytest.raises(SidemanError, match="differs from PyTorch"):
        export.export(tmp_path / "hands.npz", tmp_path / "out")
    assert (tmp_path / "out/hands.onnx").read_text() == "working"


def test_training_and_playing_give_the_network_the_same_input(monkeypatch):
    live, prepare = [], ChordPredictor.prepare

    def spy(predictor, *arguments):
        prepare(predictor, *arguments)
        live.append(np.append(predictor._out["pitches"], predictor._context))

    monkeypatch.setattr(ChordPredictor, "prepare", spy)
    messages = tune(TWINKLE, 60)
    Rehearsal(bpm=60).play(messages)
    notes = np.array(
        [
            (on, off, note[1])
            for (on, note), (off, _) in zip(messages[::2], messages[1::2], strict=True)
        ]
    )
    sheet = LeadSheet("", "", [Meter()] * 12, notes, [(0, Chord.parse("C"))], 60)
    example = chord_examples.example(sheet, notes, slice(0, 48))
    np.testing.assert_allclose(
        live[:48], np.hstack([example["pitches"].reshape(48, -1), example["context"]]), atol=1e-6
    )


def test_a_voice_is_predicted_without_seeing_itself_or_later_voices():
    network = VoicesNetwork(16).eval()
    inputs = network.random_inputs()
    changed = inputs | {"now": (inputs["now"] + torch.tensor([0, 1, 0, 0])) % 64}  # the alto
    first, second = (network.step(*each.values())["logits"] for each in (inputs, changed))
    assert [torch.equal(a, b) for a, b in zip(first, second, strict=True)] == [
        True,
        True,
        False,
        True,
    ]


def test_the_richer_chains_predict_better(data):
    sheets = corpora.load(data, "pop909")
    scores = {name: sequences.score(fit(sheets[:30]), sheets[30:]) for name, fit in MODELS.items()}
    assert (
        scores["hdp-hsmm"]["perplexity/beat"]
        < scores["functional"]["perplexity/beat"]
        < scores["absolute"]["perplexity/beat"]
    )
    assert scores["second-order"]["accuracy/change"] > scores["functional"]["accuracy/change"]
    assert scores["hdp-hmm"]["accuracy/change"] > scores["absolute"]["accuracy/change"]


def test_scores_follow_their_definitions():
    notes = np.array([(0, 2, 60), (2, 4, 62), (4, 8, 67)], float)
    sheet = LeadSheet(
        "", "", [Meter()] * 2, notes, [(0, Chord.parse("C")), (4, Chord.parse("G"))], 60
    )
    played = [
        Heard.of(at, Chord.parse(symbol))
        for at, symbol in ((1.03, "C7"), (4, "Gsus4"), (6.05, "G"))
    ]
    scored = [score(sheet, np.arange(8.0), played)]
    assert summary(scored) == pytest.approx(
        {
            "same triad": 19 / 32,
            "note in chord": 20 / 32,
            "changes a bar": 1,
            "notes a chord": 10 / 3,
        }
    )
    assert mir_eval_triads(scored) == pytest.approx(19 / 32)


def test_abc_repeats_pickups_and_chord_symbols():
    (score,) = abc_scores(
        'X:1\nT:Test\nM:3/4\nL:1/4\nK:G\nD|"G"G2A|"D/f+"A3|"Em"B2G|[1"Cd"c2:|[2"G"G3|]'
    )
    sheet = abc.lead_sheet(score, "Test", 100)
    assert sheet.bars == [Meter(3, 4)] * 9
    assert sheet.notes[:2].tolist() == [[2, 3, 62], [3, 5, 67]]
    assert [(at, chord.symbol()) for at, chord in sheet.changes] == [
        (3, "G"), (6, "D/F#"), (9, "Em"), (12, "Cdim"), (15, "G"),
        (18, "D/F#"), (21, "Em"), (24, "G"),
    ]  # fmt: skip


def test_musicxml_ties_chords_and_voices(tmp_path):
    def note(step, length, extra=""):
        return (
            f"<note>{extra}<pitch><step>{step}</step><octave>4</octave></pitch>"
            f"<duration>{length}</duration></note>"
        )

    first = "<attributes><divisions>2</divisions>"
    first += "<time><beats>2</beats><beat-type>4</beat-type></time></attributes>"
    first += (
        note("G", 4, '<tie type="start"/>')
        + "<backup><duration>4</duration></backup>"
        + note("C", 2)
        + note("E", 2, "<chord/>")
    )
    second = note("G", 1, '<tie type="stop"/>') + "<note><rest/><duration>3</duration></note>"
    with zipfile.ZipFile(tmp_path / "song.mxl", "w") as archive:
        archive.writestr(
            "META-INF/container.xml", '<container><rootfile full-path="s.xml"/></container>'
        )
        archive.writestr(
            "s.xml",
            f"<score-partwise><part><measure>{first}</measure><measure>{second}</measure></part>"
            "</score-partwise>",
        )
    (voice,), bar_map, _ = played(musicxml_score(tmp_path / "song.mxl"))
    assert voice.tolist() == [[0, 2.5, 67], [0, 1, 60], [0, 1, 64]]
    assert bar_map.bars == [Meter(2, 4)] * 2


def test_each_corpus_spelling_of_chords():
    read = [
        pop909.harte_chord("F#:maj7/5"),
        tables.roman_chord("V65/V", 2),
        tables.roman_chord("IV7", 5),
        tables.jazz_chord("C79b"),
        tables.jazz_chord("Bb-7"),
    ]
    assert [chord.symbol() for chord in read] == ["F#maj7/C#", "D7/F#", "Fmaj7", "C7", "Bbm7"]


def test_chords_and_keys_are_derived_from_voices():
    voices = [(50, 57, 65, 74), (46, 55, 62, 67), (45, 55, 61, 64), (50, 53, 57, 62)]
    notes = np.array(
        [(4 * bar, 4 * bar + 4, pitch) for bar, chord in enumerate(voices) for pitch in chord],
        float,
    )
    chords = [chord for _, chord in derive_chords(notes, [Meter()] * 4)]
    assert [chord.symbol() for chord in chords] == ["Dm", "Gm/Bb", "A7", "Dm"]
    assert set(derive_keys(chords)) == {12 + 2}
