"""The one training loop. A model maps a batch to named figures, one of which is `loss`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

Example = dict[str, np.ndarray]
Batch = dict[str, Tensor]
Figures = dict[str, dict[str, float]]

UNKNOWN = -100  # a label that the loss ignores
_CHECKS = 4
_WARM_UP_STEPS = 50


class Network(nn.Module):
    """`forward` scores a batch. `step` is the graph that is exported, with named outputs."""

    step: Callable[..., dict[str, Tensor]]

    def random_inputs(self) -> dict[str, Tensor]:
        """Arguments for `step`, by the names that they have in ONNX."""
        raise NotImplementedError


def stacked(examples: Sequence[Example]) -> Batch:
    """Sequences side by side, time first, padded with zeros."""
    return {
        name: nn.utils.rnn.pad_sequence([torch.tensor(example[name]) for example in examples])
        for name in examples[0]
    }


def surprise(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy in the shape of the labels."""
    flat = nn.functional.cross_entropy(logits.flatten(0, -2), labels.flatten(), reduction="none")
    return flat.view_as(labels)


def weighted(values: Tensor, batch: Batch) -> Tensor:
    """The mean over the batch's steps, of which padding has no weight."""
    return (values * batch["weight"]).sum() / batch["weight"].sum()


def _on(device: torch.device, batch: Batch) -> Batch:
    return {name: values.to(device) for name, values in batch.items()}


@torch.no_grad()
def validate(model: nn.Module, batches: Mapping[str, Batch]) -> Figures:
    model.eval()
    device = next(model.parameters()).device
    return {
        name: {
            figure: round(float(value), 4) for figure, value in model(_on(device, batch)).items()
        }
        for name, batch in batches.items()
    }


class Muon(torch.optim.Optimizer):
    """Momentum made orthogonal. PyTorch's own uses bfloat16, ten times slower on many CPUs."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            update = weight.grad.lerp(momentum.lerp_(weight.grad, 0.05), 0.95)
            tall = len(update) > update.shape[1]
            update = (update.T if tall else update) / (update.norm() + 1e-7)
            for _ in range(5):  # Newton-Schulz, with the coefficients of Jordan et al.
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            weight.mul_(1 - group["lr"] * group["decay"])
            weight.sub_(
                update.T if tall else update, alpha=group["lr"] * 0.2 * max(weight.shape) ** 0.5
            )


def _optimisers(model: nn.Module, rate: float, decay: float) -> list[torch.optim.Optimizer]:
    """Muon gets further than Adam in a short run, but applies only to weight matrices."""
    tables = {id(m.weight) for m in model.modules() if isinstance(m, nn.Embedding)}
    matrices = {id(p): p for p in model.parameters() if p.ndim == 2 and id(p) not in tables}
    others = [p for p in model.parameters() if id(p) not in matrices]
    return [
        Muon(matrices.values(), {"lr": rate, "decay": decay}),
        torch.optim.AdamW(others, rate, weight_decay=0),
    ]


def fit(
    model: nn.Module,
    batches: Iterator[Batch],
    validation: Mapping[str, Batch],
    steps: int,
    rate: float = 6e-3,
    decay: float = 0.05,
) -> Figures:
    """Train in place, on CUDA where there is one, and return the last validation figures."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    optimisers = _optimisers(model.to(device), rate, decay)
    torch.set_flush_denormal(True)
    figures: Figures = {}
    for step in tqdm(range(1, steps + 1), "training", unit=" steps", disable=None):
        model.train()
        model.zero_grad()
        model(_on(device, next(batches)))["loss"].backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in optimisers:
            schedule = min(step / _WARM_UP_STEPS, 1, 1.3 * (1 - (step - 1) / steps))
            optimiser.param_groups[0]["lr"] = rate * schedule
            optimiser.step()
        if validation and step * _CHECKS % steps < _CHECKS:
            figures = validate(model, validation)
            for figure in next(iter(figures.values())):
                row = ", ".join(f"{name} {each[figure]:.3f}" for name, each in figures.items())
                tqdm.write(f"step {step}, validation {figure}: {row}")
    model.cpu()
    return figures


def save_weights(model: nn.Module, path: Path) -> None:
    np.savez(path, **{name: value.numpy() for name, value in model.state_dict().items()})


def load_weights(model: nn.Module, path: Path) -> None:
    with np.load(path) as weights:
        model.load_state_dict({name: torch.from_numpy(weights[name]) for name in weights})
