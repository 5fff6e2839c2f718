"""The changes that make a pretrained language model write songs."""

from pathlib import Path

import torch

from sideman.lyrics.lexicon import Lexicon
from sideman.models.store import Models
from sideman_training import loop
from sideman_training.recipes.recipe import Job, Record, TableRecipe, Tables
from sideman_training.words import modern

_BASE = "HuggingFaceTB/SmolLM2-360M"
_PLAN = loop.Plan(steps=540, rate=2e-3)
_VALIDATED_EVERY = 10  # songs


def _fit(job: Job) -> tuple[Tables, Record]:
    from huggingface_hub import snapshot_download  # these are slow to load
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from sideman.lyrics.prompt import Prompt
    from sideman_training.words import adapter

    folder = Path(snapshot_download(_BASE, allow_patterns=["*.json", "model.safetensors"]))
    lexicon = Lexicon(*Models().tables("lexicon", Lexicon.TABLES))
    prompt = Prompt(AutoTokenizer.from_pretrained(folder).backend_tokenizer, lexicon)
    network = adapter.Adapter(AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16))
    train, validation = modern.songs("train"), modern.songs("validation")[::_VALIDATED_EVERY]
    lessons = adapter.lessons(train, validation, prompt, _PLAN.steps, job.random)
    figures = loop.fit(network, lessons, _PLAN)
    size = (folder / "model.safetensors").stat().st_size
    base = {"name": _BASE, "revision": folder.name, "megabytes": round(size / 1e6)}
    return network.tables(), {"base": base, "steps": _PLAN.steps, "validation": figures}


RECIPE = TableRecipe(_fit, ("modern songs",))
