"""The JSON file that lies beside each model."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sideman.formats.files import replacing
from sideman.models.registry import MODELS
from sideman.models.store import FORMAT


def write_manifest(model: Path, record: Mapping[str, Any]) -> Path:
    """Write the manifest beside `model`, and return `model`."""
    manifest = {"format": FORMAT, "features": MODELS[model.stem].features, **record}
    with replacing(model.with_suffix(".json")) as partial:
        partial.write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
    return model
