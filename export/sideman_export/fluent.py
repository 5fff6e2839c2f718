"""`sideman export --fluent`: a pretrained language model from Hugging Face, for the lyrics."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.models.runtime import open_session
from sideman_export.export import trace
from sideman_export.manifest import write_manifest

_TOLERANCE = 0.02  # nats
_LARGEST = 480_000_000  # parameters; one ONNX file holds 2 GB


class _Tree(nn.Module):
    """New tokens that each see what `visible` says of the cache, and of one another."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor, visible: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        cache = DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[None, 2 * layer], past[None, 2 * layer + 1], layer)
        logits = self.model(
            input_ids=tokens[None],
            attention_mask=torch.where(visible, 0.0, -1e9)[None, None],
            position_ids=visible.long().sum(1)[None] - 1,
            cache=cache,
        ).logits[0]
        known = past.shape[2]
        new = [part[:, :, known:] for layer in cache.layers for part in (layer.keys, layer.values)]
        return logits.log_softmax(1), torch.cat(new)


@torch.no_grad()
def export_fluent(name: str, out: Path) -> Path:
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, attn_implementation="eager"
        )
    except (OSError, ValueError) as error:
        raise SidemanError(f"cannot get the model {name}: {str(error).splitlines()[0]}") from None
    if model.num_parameters() > _LARGEST:
        raise SidemanError(f"{name} is over the limit of {_LARGEST // 10**6} million parameters")
    tokens = torch.tensor(tokenizer("The moon is rising over the water").input_ids)
    plain = model(tokens[None], use_cache=True)
    past = torch.cat([part for each in plain.cache.layers for part in (each.keys, each.values)])

    def after(known: int) -> dict[str, Tensor]:
        visible = torch.ones(len(tokens), len(tokens), dtype=torch.bool).tril()
        return {"tokens": tokens[known:], "visible": visible[known:], "past": past[:, :, :known]}

    tree, path = _Tree(model), out / "fluent.onnx"
    outputs = dict(zip(("chances", "new"), tree(**after(2)), strict=True))
    axes = {"tokens": [0], "visible": [0, 1], "past": [2], "chances": [0], "new": [2]}
    with replacing(path) as partial:
        trace(tree, after(2), outputs, axes, partial)
        inputs = {key: value.contiguous().numpy() for key, value in after(4).items()}
        found = torch.from_numpy(open_session(partial).run(None, inputs)[0])
        difference = float((found - plain.logits[0, 4:].log_softmax(1)).abs().max())
        if not difference <= _TOLERANCE:
            raise SidemanError(f"{name}: ONNX differs from PyTorch by {difference:.2g}")
    with replacing(path.with_suffix(".tokens")) as partial:
        tokenizer.backend_tokenizer.save(str(partial))
    return write_manifest(path, {"source": name, "parity": difference})
