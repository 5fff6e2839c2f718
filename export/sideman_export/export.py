"""`sideman export`: trained weights to the files that the daemon loads."""

import json
import logging
import shutil
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.models.runtime import open_session
from sideman_export.manifest import write_manifest
from sideman_training.loop import Network, load_weights
from sideman_training.recipes import NETWORKS

_CHECKED_STEPS = 32
_TOLERANCE = 1e-3
_EIGHT_BIT_TOLERANCE = 0.25  # of any one probability


class _OneStep(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.step(*inputs).values())


def trace(
    module: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Mapping[str, Tensor],
    free_axes: Mapping[str, Sequence[int]],
    path: Path,
) -> None:
    """Write `module` as ONNX. Only the free axes lack a size: the daemon binds its buffers once."""
    # The tracing exporter keeps each GRU as one operator and needs no onnxscript.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: list(axes) for name, axes in free_axes.items()},
            dynamo=False,
        )
    model = onnx.load(path)
    for output, (name, value) in zip(model.graph.output, outputs.items(), strict=True):
        sizes = [None if at in free_axes.get(name, ()) else n for at, n in enumerate(value.shape)]
        output.CopyFrom(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, sizes))
    onnx.save(model, path)


def to_onnx(network: Network, path: Path) -> None:
    inputs = network.random_inputs()
    outputs = network.step(*inputs.values())
    free_axes = {name: [0] for name in (*inputs, *outputs) if network.batched}
    trace(_OneStep(network), inputs, outputs, free_axes, path)


def quantise(path: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # its advice to pre-process, which changes nothing here
    # Without VNNI, the full range of 8 bits can overflow.
    kinds = ["MatMul", "Gather"]
    quantize_dynamic(path, path, kinds, per_channel=True, reduce_range=True)
    logging.disable(logging.NOTSET)


@torch.no_grad()
def largest_difference(
    network: Network, path: Path, seen: Callable[[np.ndarray], np.ndarray] | None = None
) -> float:
    """The largest gap between PyTorch's outputs and onnxruntime's, each carrying its own state.

    With `seen`, only the first output counts, as that function shows it.
    """
    session, largest = open_session(path), 0.0
    ours: dict[str, Tensor] = {}
    theirs: dict[str, np.ndarray] = {}
    for _ in range(_CHECKED_STEPS):
        inputs = network.random_inputs()
        expected = network.step(*(inputs | ours).values())
        given = {name: value.numpy() for name, value in inputs.items()} | theirs
        found = dict(zip(expected, session.run(list(expected), given), strict=True))
        if "state" in inputs:
            ours, theirs = {"state": expected["next_state"]}, {"state": found["next_state"]}
        for name in list(expected)[: 1 if seen else None]:
            first, second = map(seen or np.asarray, (found[name], expected[name].numpy()))
            largest = max(largest, float(np.nan_to_num(abs(first - second), nan=np.inf).max()))
    return largest


def export(weights: Path, out: Path) -> Path:
    """Write the model and its manifest in `out`, but only if it matches PyTorch."""
    record_path = weights.with_suffix(".json")
    if not (weights.is_file() and record_path.is_file()):
        raise SidemanError(
            f"{weights} and {record_path.name} are not both there: `sideman train` makes them"
        )
    if weights.parent.resolve() == out.resolve():
        raise SidemanError("export to another folder than the one that holds the weights")
    record = json.loads(record_path.read_bytes())
    if weights.stem not in NETWORKS:
        with replacing(out / weights.name) as partial:
            shutil.copyfile(weights, partial)
        return write_manifest(out / weights.name, record)
    network = NETWORKS[weights.stem].network(record["width"]).eval()
    load_weights(network, weights)
    path = out / f"{weights.stem}.onnx"
    torch.manual_seed(0)
    with replacing(path) as partial:
        to_onnx(network, partial)
        record["parity"] = difference = largest_difference(network, partial)
        if difference <= _TOLERANCE and network.quantised:
            quantise(partial)
            record["8-bit parity"] = rounded = largest_difference(network, partial, np.exp)
            difference = rounded if rounded > _EIGHT_BIT_TOLERANCE else difference
        if difference > _TOLERANCE:
            raise SidemanError(f"{weights}: ONNX differs from PyTorch by {difference:.2g}")
    return write_manifest(path, record)
