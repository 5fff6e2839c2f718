"""Making the default lyric model, without PyTorch: a download, with Sideman's changes merged in."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.lyrics.tuned import is_ready, tuned_folder
from sideman.models.store import SHIPPED, Models
from sideman_export.manifest import write_manifest

_CONFIG, _TOKENIZER, _WEIGHTS = _FILES = ("config.json", "tokenizer.json", "model.safetensors")
_PATIENCE = 4.0  # seconds for the hub's first answer


def _download(name: str, revision: str, megabytes: int) -> dict[str, Path]:
    """The model's files by name: from the hub's cache on this computer, or else from the hub."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # it is read at import
    import huggingface_hub as hub

    cached = {file: hub.try_to_load_from_cache(name, file, revision=revision) for file in _FILES}
    if all(isinstance(path, str) for path in cached.values()):
        return {file: Path(str(path)) for file, path in cached.items()}
    page = f"{hub.constants.ENDPOINT}/{name}"
    try:
        # A download would try again for minutes where there is no network.
        url = hub.hf_hub_url(name, _CONFIG, revision=revision)
        hub.get_hf_file_metadata(url, token=False, timeout=_PATIENCE)
        print(f"downloading the lyric model, once: {megabytes} MB from {page}", file=sys.stderr)
        return {
            file: Path(hub.hf_hub_download(name, file, revision=revision, token=False))
            for file in _FILES
        }
    except Exception as error:  # the errors of the hub and of its HTTP client share no other base
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise SidemanError(f"cannot download the lyric model from {page}: {cause}") from None


def _merge(files: Mapping[str, Path], changes: Mapping[str, np.ndarray], out: Path) -> None:
    """Write the model in 8 bits, with the low-rank changes added to its matrices."""
    import ml_dtypes  # noqa: F401 - it lets NumPy read bfloat16
    import onnx
    from safetensors import SafetensorError, safe_open

    from sideman_export.llama_graph import llama_graph

    def weights(name: str) -> np.ndarray:
        weight = base.get_tensor(f"{name}.weight").astype(np.float32)
        if f"{name}.up" in changes:
            weight += changes[f"{name}.up"] @ changes[f"{name}.down"]
        return weight

    cues = {key.removesuffix(".cues"): changes[key] for key in changes if key.endswith(".cues")}
    try:
        with safe_open(files[_WEIGHTS], "np") as base:
            graph = llama_graph(json.loads(files[_CONFIG].read_bytes()), weights, cues)
    except SafetensorError:
        raise SidemanError(f"{files[_WEIGHTS]} is damaged: delete it, and try again") from None
    with replacing(out) as partial:
        onnx.save(graph, partial)


def export_tuned(models: Models, out: Path) -> Path:
    """Write the model as the fluent one in `out`, and return its path."""
    base: dict[str, Any] = json.loads(models.path("songwriter", ".json").read_bytes())["base"]
    files, path = _download(**base), out / "fluent.onnx"
    print("preparing the lyric model", file=sys.stderr)
    with np.load(models.path("songwriter", ".npz")) as changes:
        _merge(files, {name: changes[name].astype(np.float32) for name in changes}, path)
    with replacing(path.with_suffix(".tokens")) as partial:
        shutil.copyfile(files[_TOKENIZER], partial)
    return write_manifest(path, {"source": base["name"], "changes": tuned_folder(models).name})


def install_tuned(models: Models) -> Path:
    """Make the model where the writer looks for it, unless it is there, and return its folder."""
    folder = tuned_folder(models)
    if is_ready(folder):
        return folder
    with FileLock(folder.parent / "lock"):
        if not is_ready(folder):
            shutil.rmtree(folder, ignore_errors=True)  # what a killed run left
            export_tuned(models, folder)
        if models.folder == SHIPPED:  # those of earlier releases are large, and can be made again
            for other in folder.parent.glob("*/"):
                if other != folder and other.is_dir():
                    shutil.rmtree(other, ignore_errors=True)
    return folder
