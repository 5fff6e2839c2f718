"""`sideman train` on the public corpora: weights, with a record of how they were made."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from sideman import values
from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman_training import corpora, loop
from sideman_training.process_group import ProcessGroup
from sideman_training.recipes import RECIPES
from sideman_training.recipes.recipe import Job, NetworkRecipe, Record, TableRecipe, Tables

_LICENCES = {name: corpus.licence for name, corpus in corpora.CORPORA.items()} | {
    "groove": "CC BY 4.0",
    "verse": "public domain",
    "modern songs": "MIT; model-written",
}
_OTHER_FOLDERS = ("pop909", "groove", "gutenberg-verse")  # which hold no lead sheets


def has_corpora(folder: Path) -> bool:
    """Whether the folder holds the public corpora, by names that a user's are unlikely to have."""
    marks = ("pop909-structure", "pop909/001", "jsb-chorales", "groove/info.csv", "gutenberg-verse")
    both_folk = all(
        (folder / corpora.CORPORA[name].folder).is_dir() for name in RECIPES["tunes"].corpora
    )
    return both_folk or any((folder / mark).exists() for mark in marks)


def write_record(weights: Path, record: Record) -> Path:
    """Write the JSON that goes beside `weights`, and return `weights`."""
    with replacing(weights.with_suffix(".json")) as partial:
        partial.write_text(json.dumps(record, indent=1), "utf-8")
    return weights


def _write_tables(path: Path, tables: Tables, record: Record) -> None:
    if ProcessGroup().leads:
        with replacing(path) as partial:
            np.savez_compressed(partial, allow_pickle=False, **tables)
        write_record(path, record)


def check_all_corpora(data: Path) -> None:
    """Refuse a folder that lacks a corpus now, and not hours later when a model needs it."""
    folders = [*(each.folder for each in corpora.CORPORA.values()), *_OTHER_FOLDERS]
    if missing := [name for name in folders if not (data / name).is_dir()]:
        raise SidemanError(f"{data} lacks {', '.join(missing)}: see docs/training.md")


def _corpora_to_use(model: str, leave_out: Sequence[str]) -> list[str]:
    recipe = RECIPES[model]
    if leave_out and not recipe.may_leave_out:
        able = ", ".join(name for name, each in RECIPES.items() if each.may_leave_out)
        raise SidemanError(f"only these models can leave out some of their corpora: {able}")
    for name in leave_out:
        if name not in recipe.corpora:
            raise SidemanError(f"--leave-out: {values.unknown(name, recipe.corpora)}")
    if not (names := [name for name in recipe.corpora if name not in leave_out]):
        raise SidemanError(f"that leaves {model} no corpus to learn from")
    return names


def _fit(recipe: NetworkRecipe, network: loop.Network, job: Job, plan: loop.Plan) -> Record:
    lessons = recipe.lessons(job, network)
    learner = recipe.teacher(network, lessons, plan) if recipe.teacher else network
    figures = loop.fit(learner, lessons, plan)
    size = sum(weights.numel() for weights in network.parameters())
    record = {"steps": plan.steps, "parameters": size, "validation": figures}
    return record | (recipe.second_stage(job, network) if recipe.second_stage else {})


def train(
    model: str,
    data: Path,
    out: Path,
    *,
    steps: int | None = None,
    width: int | None = None,
    leave_out: Sequence[str] = (),
    seed: int = 0,
    start: Path | None = None,
) -> Path:
    """Write `model`.npz and `model`.json in `out`. A network may `start` from earlier weights."""
    recipe, names = RECIPES[model], _corpora_to_use(model, leave_out)
    if start and (leave_out or isinstance(recipe, TableRecipe)):
        raise SidemanError("--start is for one network, and cannot unlearn what is left out")
    torch.manual_seed(seed)
    job, path = Job(data, names, np.random.default_rng(seed)), out / f"{model}.npz"
    command = f"sideman train {model} DATA --seed {seed}"
    command += "".join(f" --leave-out {name}" for name in leave_out)
    credits = {"corpora": {name: _LICENCES[name] for name in names}}
    if isinstance(recipe, TableRecipe):
        tables, record = recipe.fit(job)
        _write_tables(path, tables, record | credits | {"command": command})
        return path

    steps, width, rate = steps or recipe.steps, width or recipe.width, recipe.rate
    network = recipe.network(width)
    if start:
        loop.load_weights(network, start)
        command, rate = f"{command} --start {start.name}", rate * recipe.continued_rate
    about = f"{data.resolve()} {command}"
    plan = loop.Plan(steps, rate, recipe.decay, seed, out / model, about, recipe.cpu_bfloat16)
    record = {"width": width} | _fit(recipe, network, job, plan)
    origin = credits | {"command": f"{command} --steps {steps} --width {width}"}
    for name, tables in (recipe.by_products(job) if recipe.by_products else {}).items():
        _write_tables(out / f"{name}.npz", tables, origin)
    if ProcessGroup().leads:
        loop.save_weights(network, path)
        write_record(path, record | origin)
    return path
