"""The one training loop. A model maps a batch to named figures, one of which is `loss`."""

import contextlib
import copy
import math
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman_training.optimisers import optimisers_for
from sideman_training.process_group import ProcessGroup

Example = dict[str, np.ndarray]
Batch = dict[str, Tensor]
Figures = dict[str, dict[str, float]]

UNKNOWN = -100  # a label that the loss ignores
_CHECKS, _LONGEST_UNCHECKED = 10, 250  # validations in a run; steps
_PATIENCE = 4  # checks without a new best
_WARM_UP_STEPS = 50


class Network(nn.Module):
    """`forward` scores a batch. `step` is the graph that is exported, with named outputs."""

    step: Callable[..., dict[str, Tensor]]
    batched = False  # whether the first axis of what `step` takes and gives may have any size
    quantised = False  # whether it ships with 8-bit weights

    def random_inputs(self) -> dict[str, Tensor]:
        """Arguments for `step`, by the names that they have in ONNX."""
        raise NotImplementedError

    def upgraded(self, saved: dict[str, Tensor]) -> dict[str, Tensor]:
        """An earlier version's weights, with any change that added zeros would not make."""
        return saved


class Lessons(NamedTuple):
    """What a network trains on, and what it is checked on.

    `draw` makes a batch from nothing but the generator, so that any step can be made again.
    """

    draw: Callable[[np.random.Generator], Batch]
    validation: Mapping[str, Batch]


class Plan(NamedTuple):
    """How long and how fast to train, and where to keep the progress."""

    steps: int
    rate: float = 6e-3
    decay: float = 0.05
    seed: int = 0
    folder: Path | None = None  # for the checkpoint and TensorBoard's curves
    job: str = ""  # names the data; a checkpoint of another job is not resumed
    cpu_bfloat16: bool = False  # mixed precision on a CPU too, if it has the instructions


def stacked(examples: Sequence[Example]) -> Batch:
    """Sequences side by side, time first, padded with zeros."""
    return {
        name: nn.utils.rnn.pad_sequence([torch.tensor(example[name]) for example in examples])
        for name in examples[0]
    }


def excerpts(
    examples: Sequence[Example], count: int, steps: int, random: np.random.Generator
) -> list[Example]:
    """`count` random stretches of at most `steps` steps, from the examples by their lengths.

    Openings, which every song has, come up more often.
    """
    lengths = np.array([len(each["weight"]) for each in examples])
    chosen = random.choice(len(examples), count, p=lengths / lengths.sum())
    starts = np.maximum(random.integers(-steps, np.maximum(lengths[chosen] - steps, 1)), 0)
    return [
        {name: values[start : start + steps] for name, values in examples[index].items()}
        for index, start in zip(chosen, starts, strict=True)
    ]


def surprise(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy in the shape of the labels."""
    flat = nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten(), reduction="none")
    return flat.view_as(labels)


def weighted(values: Tensor, batch: Batch) -> Tensor:
    """The mean over the batch's steps, of which padding has no weight."""
    return (values * batch["weight"]).sum() / batch["weight"].sum().clamp(min=1e-9)


@torch.no_grad()
def validate(model: nn.Module, batches: Mapping[str, Batch]) -> Figures:
    """The model's figures for each named batch."""
    model.eval()
    device = next(model.parameters()).device
    on_device = ({key: values.to(device) for key, values in b.items()} for b in batches.values())
    return {
        name: {figure: round(float(value), 4) for figure, value in model(batch).items()}
        for name, batch in zip(batches, on_device, strict=True)
    }


def mean_loss(figures: Figures) -> float:
    return fmean(each["loss"] for each in figures.values()) if figures else math.inf


class _Batches(Dataset[Batch]):
    def __init__(self, lessons: Lessons, seed: int) -> None:
        self._draw, self._seed = lessons.draw, seed

    def __getitem__(self, step: int) -> Batch:
        return self._draw(np.random.default_rng([self._seed, step]))


class _Run:
    """All that a checkpoint holds."""

    def __init__(self, model: nn.Module, plan: Plan) -> None:
        self._parts: list[Any] = [model, *optimisers_for(model, plan.rate, plan.decay)]
        self.optimisers = self._parts[1:]
        self._job = repr((plan._replace(folder=None), model))
        self.path = plan.folder and plan.folder / "checkpoint.pt"
        self.step = self.stale_checks = 0
        self.best: tuple[Figures, dict[str, Tensor]] | None = None
        if self.path and self.path.exists():
            saved = torch.load(self.path, "cpu", weights_only=True)
            if saved["job"] == self._job:
                for part, state in zip(self._parts, saved["parts"], strict=True):
                    part.load_state_dict(state)
                self.step, self.stale_checks, self.best = saved["progress"]
                tqdm.write(f"resuming from step {self.step}")

    def check(self, figures: Figures) -> None:
        """Take in a validation's figures, and keep the weights if they are the best so far."""
        self.stale_checks += 1
        if not (self.best and figures) or mean_loss(figures) < mean_loss(self.best[0]):
            self.best, self.stale_checks = (figures, copy.deepcopy(self._parts[0].state_dict())), 0

    def save(self) -> None:
        if self.path:
            parts = [part.state_dict() for part in self._parts]
            progress = (self.step, self.stale_checks, self.best)
            with replacing(self.path) as partial:
                torch.save({"job": self._job, "parts": parts, "progress": progress}, partial)


@contextlib.contextmanager
def _curves(folder: Path | None, step: int) -> Iterator[Callable[[str, float, int], None]]:
    if folder is None:
        yield lambda *_: None
    else:
        with SummaryWriter(str(folder), purge_step=step + 1) as writer:
            yield writer.add_scalar


def fit(model: nn.Module, lessons: Lessons, plan: Plan) -> Figures:
    """Train in place. The weights that stay are the best on validation, whose figures return."""
    group = ProcessGroup()
    run = _Run(model.to(group.device), plan)
    learner, scaler = group.together(model), group.scaler()
    torch.set_flush_denormal(True)
    if run.best is None:
        run.check(validate(model, lessons.validation))
    every = min(max(plan.steps // _CHECKS, 1), _LONGEST_UNCHECKED)
    steps = range(run.step + 1, plan.steps + 1)
    drawn = DataLoader(_Batches(lessons, plan.seed), None, sampler=steps, num_workers=group.helpers)
    hidden = not group.leads or None
    with _curves(plan.folder if group.leads else None, run.step) as plot:
        shown = tqdm(drawn, "training", plan.steps, initial=run.step, disable=hidden)
        for step, whole in enumerate(shown, steps.start):
            if run.stale_checks >= max(_PATIENCE, plan.steps // every // 3):
                tqdm.write(f"stopping early at step {run.step}: validation no longer improves")
                break
            batch, share = group.share(whole)
            torch.manual_seed(np.random.default_rng([plan.seed, step, group.rank]).integers(2**32))
            model.train()
            model.zero_grad()
            with group.mixed_precision(on_cpu=plan.cpu_bfloat16):
                loss = learner(batch)["loss"]
            scaler.scale(share * loss).backward()
            for optimiser in run.optimisers:
                scaler.unscale_(optimiser)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            schedule = min(
                step / min(_WARM_UP_STEPS, every), 1, 1.3 * (1 - (step - 1) / plan.steps)
            )
            for optimiser in run.optimisers:
                optimiser.param_groups[0]["lr"] = plan.rate * schedule
                scaler.step(optimiser)
            scaler.update()
            run.step = step
            plot("training/loss", loss.item(), step)
            if (plan.steps - step) % every == 0:
                run.check(figures := validate(model, lessons.validation))
                for name, each in figures.items():
                    for figure, value in each.items():
                        plot(f"{name}/{figure}", value, step)
                if group.leads:
                    run.save()
                if group.leads and figures:
                    tqdm.write(f"step {step}: validation loss {mean_loss(figures):.3f}")
    assert run.best
    model.cpu().load_state_dict(run.best[1])
    return run.best[0]


def save_weights(model: nn.Module, path: Path) -> None:
    """Save at half precision, which halves the download and changes no score."""
    weights = {name: value.half().numpy() for name, value in model.state_dict().items()}
    with replacing(path) as partial:
        np.savez_compressed(partial, **weights)


def load_weights(model: nn.Module, path: Path) -> None:
    """Load saved weights, which may be those of an earlier version of the model.

    Inputs that were since added at the end of a layer get zero weights, and so do new layers.
    The model then answers as the earlier one did.
    """
    try:
        with np.load(path) as file:
            saved = {name: torch.from_numpy(file[name]) for name in file}
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise SidemanError(f"{path} is not a file of weights") from None
    saved = model.upgraded(saved) if isinstance(model, Network) else saved
    tensors = model.state_dict()
    if not saved or not all(_fits(each, tensors.get(name)) for name, each in saved.items()):
        raise SidemanError(f"{path} holds the weights of another network, or of another width")
    for name, tensor in tensors.items():
        tensor.zero_()
        if name in saved:
            tensor[tuple(map(slice, saved[name].shape))] = saved[name]


def _fits(saved: Tensor, tensor: Tensor | None) -> bool:
    """Whether the shapes are the same, but for a matrix's added columns."""
    if tensor is None or not saved.ndim == tensor.ndim == 2:
        return tensor is not None and saved.shape == tensor.shape
    return len(saved) == len(tensor) and saved.shape[1] <= tensor.shape[1]
