"""`sideman export`: trained weights to the files that the daemon loads."""

import json
import shutil
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from sideman.errors import SidemanError
from sideman.files import replacing
from sideman.listen.features import FEATURES_VERSION
from sideman.model_store import FORMAT
from sideman.runtime import Step, open_session
from sideman_training.loop import Network, load_weights
from sideman_training.recipes import RECIPES

_CHECKED_STEPS = 32
_TOLERANCE = 1e-3


class _OneStep(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.step(*inputs).values())


def to_onnx(network: Network, path: Path) -> None:
    inputs = network.random_inputs()
    # The tracing exporter keeps each GRU as one operator and needs no onnxscript.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _OneStep(network).eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(network.step(*inputs.values())),
            dynamo=False,
        )
    model = onnx.load(path)  # the daemon binds its buffers once, so it needs every size stated
    for output, value in zip(
        model.graph.output, network.step(*inputs.values()).values(), strict=True
    ):
        output.CopyFrom(
            onnx.helper.make_tensor_value_info(output.name, onnx.TensorProto.FLOAT, value.shape)
        )
    onnx.save(model, path)


@torch.no_grad()
def largest_difference(network: Network, path: Path) -> float:
    """Between PyTorch and the daemon's own runtime, over steps that each carry their own state."""
    step, state, largest = Step(open_session(path)), None, 0.0
    for _ in range(_CHECKED_STEPS):
        inputs = network.random_inputs()
        for name in inputs.keys() - {"state"}:
            step.arrays[name][...] = inputs[name].numpy()
        if state is not None:
            inputs["state"] = state
        step.run()
        outputs = network.step(*inputs.values())
        state = outputs.get("next_state")
        for name, expected in outputs.items():
            largest = max(
                largest,
                float(np.nan_to_num(abs(step.arrays[name] - expected.numpy()), nan=np.inf).max()),
            )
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
    manifest = {
        "format": FORMAT,
        "features": FEATURES_VERSION,
        **json.loads(record_path.read_bytes()),
    }
    out.mkdir(parents=True, exist_ok=True)
    if weights.stem in RECIPES:
        network = RECIPES[weights.stem].network(manifest["width"]).eval()
        load_weights(network, weights)
        path = out / f"{weights.stem}.onnx"
        torch.manual_seed(0)
        with replacing(path) as partial:
            to_onnx(network, partial)
            manifest["parity"] = difference = largest_difference(network, partial)
            if difference > _TOLERANCE:
                raise SidemanError(f"{weights}: ONNX differs from PyTorch by {difference:.2g}")
    else:
        path = Path(shutil.copyfile(weights, out / weights.name))
    path.with_suffix(".json").write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
    return path
