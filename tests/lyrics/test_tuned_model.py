"""The default lyric model, with a tiny one in the hub's cache in place of the download."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, pre_tokenizers, trainers
from tokenizers.models import BPE
from transformers import LlamaConfig, LlamaForCausalLM

from playing import TWINKLE, tune
from sideman.formats.write_midi import write_midi
from sideman.lyrics import text
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.prompt import Prompt
from sideman.lyrics.request import LineRequest
from sideman.lyrics.token_tree import TokenTree
from sideman.lyrics.tuned import is_ready, tuned_folder
from sideman.lyrics.writer import Writer
from sideman.models.store import SHIPPED, Models
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman_clients import lyric_model
from sideman_clients.cli import main
from sideman_export.manifest import write_manifest
from sideman_export.tuned import install_tuned
from sideman_training.words import adapter, modern

REVISION = "0" * 40
CONFIG = {
    "hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 5, "vocab_size": 600,
    "num_attention_heads": 4, "num_key_value_heads": 2, "rms_norm_eps": 1e-5, "rope_theta": 1e4,
    "tie_word_embeddings": True, "initializer_range": 0.08,
}  # fmt: skip
EVEN = [[0.5 * note, 0.5, 60, 80, 0.4 + 0.4 * (note % 2)] for note in range(6)]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder for --models, and the network that its changes came from."""
    cached = Path(os.environ["HF_HUB_CACHE"], "models--test--tiny", "snapshots", REVISION)
    cached.mkdir(parents=True)
    tokenizer = Tokenizer(BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    letters = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=600, initial_alphabet=letters, show_progress=False)
    tokenizer.train_from_iterator([song.lines for song in modern.songs("test")], trainer)
    tokenizer.save(str(cached / "tokenizer.json"))
    (cached / "config.json").write_text(json.dumps(CONFIG))
    torch.manual_seed(0)
    model = LlamaForCausalLM(LlamaConfig(**CONFIG)).bfloat16()
    weights = {name: each.clone() for name, each in model.state_dict().items()}
    save_file(weights, cached / "model.safetensors")
    network, folder = adapter.Adapter(model), tmp_path_factory.mktemp("models")
    for part in network.parts:
        torch.nn.init.normal_(part.weight, std=0.3 if isinstance(part, torch.nn.Embedding) else 0.1)
    np.savez(folder / "songwriter.npz", **network.tables())
    base = {"name": "test/tiny", "revision": REVISION, "megabytes": 1}
    write_manifest(folder / "songwriter.npz", {"base": base})
    return folder, network, tokenizer


@pytest.fixture
def melody(in_tmp):
    notes = {"tune": tune(TWINKLE)[:14]}
    write_midi(in_tmp / "in.mid", Timeline([(0, 0.5)], [(0, Meter())]), notes)
    return "in.mid"


def test_the_graph_agrees_with_pytorch_on_texts_that_branch(tiny):
    folder, network, tokenizer = tiny
    prompt = Prompt(tokenizer, Lexicon(*Models().tables("lexicon", Lexicon.TABLES)))
    tree = TokenTree(Models(install_tuned(Models(folder))).session("fluent"))
    for seed in (0, 1):  # the same song, with other cues
        example = adapter.example(modern.songs("test")[0], prompt, np.random.default_rng(seed))
        tokens, cues, nodes = example["token"][:60], example["cues"][:60], [tree.root]
        for token, each in zip(tokens.tolist(), cues.tolist(), strict=True):
            nodes.append(nodes[-1].after([token], tuple(each)))
        tree.read(nodes[1:30])
        tree.read([*nodes[30:], nodes[20].after([5, 6])])
        with torch.no_grad():
            logits = network.logits(torch.tensor(tokens)[None], torch.tensor(cues)[None])
        expected = logits[0].float().log_softmax(1).numpy()
        found = np.array([node.chances for node in nodes[1:]])
        assert abs(found - expected).mean() < 0.1 * expected.std()


def test_a_writer_takes_up_the_model_once_it_is_there(tiny):
    models = Models(tiny[0])
    writer, request = Writer(models), LineRequest(EVEN, theme="marmalade", rhyme_with="night")
    before = writer.write(request)
    assert "bundled" in writer.description
    lyric_model.fetch(tiny[0])
    after = writer.write(request)
    assert "fine-tuned" in writer.description
    assert before != after
    wanted = request._replace(locked=[(2, "Zorblat")], context=["Hold on"], following="Let go")
    lines, _ = writer.write(wanted)
    assert len(lines) >= 3
    for line in lines:
        assert [each["text"] for each in line["syllables"]][2:4] == ["Zor", "blat"]
        assert len(line["syllables"]) == len(EVEN)
        assert writer.lexicon.rhyme(text.words(line["text"])[-1]) == "AY T"
    assert writer.write(request) == after


def test_with_no_hub_the_bundled_writer_serves_and_says_so(melody, capsys):
    assert main(["lyrics", melody]) == 0
    offline = capsys.readouterr()
    assert "bundled writer: cannot download the lyric model" in offline.err
    assert main(["lyrics", melody, "--bundled"]) == 0
    asked = capsys.readouterr()
    assert asked.out == offline.out != ""
    assert "download" not in asked.err
    assert main(["export", "--fluent"]) == 1


def test_the_command_prepares_the_model_and_a_damaged_one_is_passed_over(tiny, melody):
    assert main(["lyrics", melody, "--models", str(tiny[0])]) == 0
    folder = tuned_folder(Models(tiny[0]))
    assert is_ready(folder)
    (folder / "fluent.onnx").write_text("damaged")
    assert f"delete {folder}" in Writer(Models(tiny[0])).description


def test_a_model_that_the_user_trained_serves_and_nothing_is_fetched(tmp_path, capsys):
    for name in ("lyrics.json", "lyrics.onnx"):
        shutil.copy(SHIPPED / name, tmp_path)
    lyric_model.fetch(tmp_path)
    assert not capsys.readouterr().err
    assert "your own model" in Writer(Models(tmp_path)).description
