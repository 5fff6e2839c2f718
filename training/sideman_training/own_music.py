"""`sideman train` on a user's own folder: prepare, learn, and score on songs that were held out."""

import json
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import filelock
import numpy as np
import torch

from sideman.errors import SidemanError
from sideman.formats.files import replacing, unused_path
from sideman.models.registry import MODELS
from sideman.models.store import SHIPPED
from sideman_training import loop
from sideman_training.evaluation.table import print_table
from sideman_training.library import shards
from sideman_training.library.lessons import LibraryExamples
from sideman_training.process_group import ProcessGroup
from sideman_training.recipes import NETWORKS, WEIGHTS
from sideman_training.recipes.recipe import choose_shapes
from sideman_training.train import write_record

Export = Callable[[Path, Path], Path]  # passed in, since the exporter builds on this package

_HELD_OUT, _MOST_HELD_OUT = 0.15, 64  # of the songs, for each of validation and test
_FINE_RATE = 0.12  # of the rate from scratch
_FEWEST_STEPS, _STEPS_A_SONG = 150, 3
_FROM_SCRATCH = 4  # times as many steps
_SKIPS_SHOWN = 20


def _width(record: Path) -> int:
    return int(json.loads(record.read_bytes())["width"])


def _network(model: str, weights: Path, width: int) -> loop.Network:
    network = NETWORKS[model].network(width)
    loop.load_weights(network, weights)
    return network


def _report(library: shards.Library, model: str, work: Path) -> None:
    for line in library.skipped[:_SKIPS_SHOWN]:
        print(f"skipped: {line}")
    with replacing(work / "skipped.log") as log:
        log.write_text("".join(f"{line}\n" for line in library.skipped), "utf-8", "replace")
    if len(library.skipped) > _SKIPS_SHOWN:
        print(f"{len(library.skipped)} files were skipped in all: see {work / 'skipped.log'}")
    print(f"{len(library)} pieces suit the {model} model, and {library.unsuited} do not")


def _split(
    library: shards.Library, source: LibraryExamples, model: str
) -> tuple[list[np.ndarray], list[int], list[int]]:
    """Songs to train on, and one version each of those for validation and for the test."""
    songs = library.songs()
    count = int(np.clip(_HELD_OUT * len(songs), 1, _MOST_HELD_OUT))
    usable: Iterator[int] = (at for at, song in enumerate(songs) if source.examples(song[0]))
    found = list(islice(usable, 3 * count))
    if len(found) < 3:
        needs = " and ".join(MODELS[model].learns_from)
        raise SidemanError(
            f"the {model} model needs at least 3 different songs with {needs}, and there are"
            f" {len(found)}"
        )
    held = found[: 2 * (len(found) // 3)]
    train = [song for at, song in enumerate(songs) if at > held[-1]]
    return train, [songs[at][0] for at in held[::2]], [songs[at][0] for at in held[1::2]]


def _keep_copy(record: Path) -> None:
    """Copy a model to a new folder beside it. It could not be scored, so it may be the better."""
    folder = unused_path(record.with_name("earlier"))
    for path in filter(Path.exists, (record, record.with_suffix(".onnx"))):
        with replacing(folder / path.name) as copy:
            shutil.copyfile(path, copy)
    print(f"the {record.stem} model that was there could not be compared, and is kept in {folder}")


def learn(
    model: str,
    folder: Path,
    out: Path,
    export: Export,
    *,
    from_scratch: bool = False,
    steps: int | None = None,
    width: int | None = None,
    seed: int = 0,
) -> None:
    """Write the model in `out`, for --models, if it is better than the one that would play."""
    recipe, group, work = NETWORKS[model], ProcessGroup(), out / "training"
    if width and not from_scratch:
        raise SidemanError("--width needs --from-scratch")
    with filelock.FileLock(work / "prepared.lock"):  # one process on each machine does the work
        prepared = shards.prepare(folder, work / "prepared")
    library = shards.Library(prepared, model)
    assert recipe.own_music
    source = LibraryExamples(library, recipe.own_music)
    if group.leads:
        _report(library, model, work)
    train, validation, test = _split(library, source, model)
    lessons = loop.Lessons(partial(source.draw, train), {"validation": source.held_out(validation)})
    torch.manual_seed(seed)
    usual_width = _width(SHIPPED / f"{model}.json")
    shipped = _network(model, WEIGHTS / f"{model}.npz", usual_width)
    weights, record = work / f"{model}.npz", out / f"{model}.json"
    # `sideman export` writes here too, and its weights are elsewhere.
    has_weights = (
        weights.exists() and record.exists() and "songs" in json.loads(record.read_bytes())
    )
    playing = _network(model, weights, _width(record)) if has_weights else shipped
    held_out = {**lessons.validation, "test": source.held_out(test)}
    before, network = loop.validate(playing, held_out), shipped
    width = width or usual_width
    if from_scratch:
        network = recipe.network(width)
        choose_shapes(network, [e for song in train[:200] for e in source.examples(song[0])])
    enough = max(_FEWEST_STEPS, _STEPS_A_SONG * len(train))
    steps = steps or min(_FROM_SCRATCH * enough if from_scratch else enough, recipe.steps)
    rate = recipe.rate * (1 if from_scratch else _FINE_RATE)
    job = " ".join(shard.stem for shard in prepared)
    loop.fit(network, lessons, loop.Plan(steps, rate, recipe.decay, seed, work / model, job))
    if not group.leads:
        return
    after = loop.validate(network, held_out)
    print_table(f"{len(test)} held-out songs", {"before": before["test"], "after": after["test"]})
    is_better = after["validation"]["loss"] < before["validation"]["loss"]
    is_first_from_scratch = from_scratch and not record.exists()
    if not (is_better or is_first_from_scratch):
        print(f"no better on the validation songs, so {out} is left as it was")
        return
    if record.exists() and not has_weights:
        _keep_copy(record)
    candidate = work / "new" / weights.name
    loop.save_weights(network, candidate)
    about = {"width": width, "steps": steps, "songs": len(train), "before": before, "after": after}
    print(f"wrote {export(write_record(candidate, about), out)}: play it with --models {out}")
    candidate.replace(weights)
