"""`sideman train`: corpora to weights, with a record of how they were made."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sideman.errors import SidemanError
from sideman_training import corpora, loop, progressions, rhythm
from sideman_training.progressions.sequences import score
from sideman_training.recipes import RECIPES, Job

_LICENCES = {name: corpus.licence for name, corpus in corpora.CORPORA.items()} | {
    "groove": "CC BY 4.0"
}
_SHIPPED_CHAIN = "hdp-hsmm"
_CHAIN_BEATS = 300_000


def _train_chain(job: Job, path: Path) -> dict[str, Any]:
    train, validation = (
        corpora.load_split(job.data, job.corpora, s) for s in ("train", "validation")
    )
    sheets = []
    for (
        name,
        songs,
    ) in train.items():  # each corpus gives its share of the beats, if it has that many
        beats = np.cumsum([len(song.grid) for song in songs])
        sheets += songs[
            : int(np.searchsorted(beats, _CHAIN_BEATS * corpora.CORPORA[name].share)) + 1
        ]
    chain = progressions.MODELS[_SHIPPED_CHAIN](sheets)
    np.savez(path, **chain._asdict())
    return {
        "kind": _SHIPPED_CHAIN,
        "validation": {name: score(chain, songs) for name, songs in validation.items() if songs},
    }


def _train_network(model: str, job: Job, path: Path, steps: int, width: int) -> dict[str, Any]:
    recipe = RECIPES[model]
    network = recipe.network(width)
    figures = loop.fit(network, *recipe.lessons(job, network), steps, recipe.rate, recipe.decay)
    loop.save_weights(network, path)
    size = sum(weights.numel() for weights in network.parameters())
    return {"width": width, "steps": steps, "parameters": size, "validation": figures}


def train(
    model: str,
    data: Path,
    out: Path,
    *,
    steps: int | None = None,
    width: int | None = None,
    leave_out: Sequence[str] = (),
    seed: int = 0,
) -> Path:
    """Write `model`.npz and `model`.json in `out`."""
    recipe = RECIPES.get(model, RECIPES["harmony"])
    names = [name for name in recipe.corpora if name not in leave_out]
    if leave_out and (
        model not in ("harmony", "progressions")
        or not names
        or set(leave_out) - set(recipe.corpora)
    ):
        raise SidemanError(
            f"harmony and progressions can leave out some of {', '.join(corpora.CORPORA)}"
        )
    torch.manual_seed(seed)
    out.mkdir(parents=True, exist_ok=True)
    job, path = Job(data, names, np.random.default_rng(seed)), out / f"{model}.npz"
    command = f"sideman train {model} DATA --seed {seed}" + "".join(
        f" --leave-out {name}" for name in leave_out
    )
    if model == "rhythm":
        names, record = list(rhythm.CORPORA), {}
        np.savez_compressed(
            path, **{k: v.astype(np.float32) for k, v in rhythm.fit(data)._asdict().items()}
        )
    elif model == "progressions":
        record = _train_chain(job, path)
    else:
        record = _train_network(model, job, path, steps or recipe.steps, width or recipe.width)
        command += f" --steps {record['steps']} --width {record['width']}"
    record |= {"corpora": {name: _LICENCES[name] for name in names}, "command": command}
    path.with_suffix(".json").write_text(json.dumps(record, indent=1), "utf-8")
    return path
