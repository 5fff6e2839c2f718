"""Where the default lyric model lies: a downloaded one, with the `songwriter` changes merged in."""

import hashlib
from pathlib import Path

from sideman.models.store import SHIPPED, Models, downloads


def tuned_folder(models: Models) -> Path:
    """Its folder, which is named after the changes, so that new ones make a new model."""
    digest = hashlib.sha256(models.path("songwriter", ".npz").read_bytes()).hexdigest()
    return downloads() / "tuned" / digest[:12]


def is_ready(folder: Path) -> bool:
    """Whether the folder has a whole fluent model. The manifest is written last."""
    return (folder / "fluent.json").exists()


def has_own_model(models: Models) -> bool:
    """Whether the models' folder has a lyric model that the user trained, which then serves."""
    is_rebuilt = (models.folder / "songwriter.json").exists()
    return models.folder != SHIPPED and (models.folder / "lyrics.json").exists() and not is_rebuilt
