"""Trained models: data files, each beside a JSON manifest."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import platformdirs

from sideman.errors import SidemanError
from sideman.lazy import np
from sideman.models.registry import MODELS
from sideman.models.runtime import InferenceSession, open_session

Record = TypeVar("Record", bound=NamedTuple)

FORMAT = 1
SHIPPED = Path(__file__).parent


def downloads() -> Path:
    """Where `sideman export --fluent` puts its model."""
    return platformdirs.user_data_path("sideman") / "models"


def _check_versions(manifest: Path) -> None:
    """Refuse a model whose file format or inputs this release does not know."""
    try:
        record = json.loads(manifest.read_bytes())
        versions = {"format": record["format"], "features": record.get("features", 1)}
    except (OSError, ValueError, KeyError, TypeError):
        raise SidemanError(f"{manifest} is missing or is not a model manifest") from None
    spec = MODELS[manifest.stem]
    readable = {"format": [FORMAT], "features": [*range(spec.oldest_features, spec.features + 1)]}
    for kind, version in versions.items():
        if version not in readable[kind]:
            known = " or ".join(map(str, readable[kind]))
            raise SidemanError(f"{manifest} has {kind} {version!r}; this release reads {known}")


class Models:
    """The models, each opened once: from `folder` if it is there, and otherwise the package."""

    def __init__(self, folder: Path | None = None, provider: str = "cpu") -> None:
        if folder and not any((folder / f"{name}.json").exists() for name in MODELS):
            raise SidemanError(f"no models in {folder}: `sideman train` makes them")
        self.folder, self.provider = folder or SHIPPED, provider
        self._sessions: dict[str, InferenceSession] = {}
        self._records: dict[str, NamedTuple] = {}

    def _manifest(self, name: str) -> Path:
        own = self.folder / f"{name}.json"
        return own if own.exists() else (downloads() if name == "fluent" else SHIPPED) / own.name

    def has(self, name: str) -> bool:
        """Whether there is a model of that name to use."""
        return self._manifest(name).exists()

    def path(self, name: str, suffix: str) -> Path:
        """The model's file, once its manifest has been checked."""
        manifest = self._manifest(name)
        if name == "fluent" and not manifest.exists():
            raise SidemanError("there is no fluent model yet: `sideman export --fluent` makes it")
        _check_versions(manifest)
        if not manifest.with_suffix(suffix).is_file():
            raise SidemanError(f"the model {manifest.with_suffix(suffix)} is missing")
        return manifest.with_suffix(suffix)

    def session(self, name: str, threads: int = 1) -> InferenceSession:
        """The model's ONNX session, opened at the first call."""
        if name not in self._sessions:
            self._sessions[name] = open_session(self.path(name, ".onnx"), self.provider, threads)
        return self._sessions[name]

    def filled(self, name: str, record: type[Record], kind: type) -> Record:
        """A named tuple of tables, read once."""
        if name not in self._records:
            self._records[name] = record._make(self.tables(name, record._fields, kind))
        return cast(Record, self._records[name])

    def tables(
        self, name: str, fields: Sequence[str], kind: type | None = None
    ) -> list[np.ndarray]:
        """Those arrays of the model's `.npz` file, as `kind` if one is given."""
        from zipfile import BadZipFile  # a backing track reads no tables

        path = self.path(name, ".npz")
        try:
            with np.load(path) as tables:
                return [np.ascontiguousarray(tables[field], kind) for field in fields]
        except (ValueError, KeyError, EOFError, BadZipFile):
            raise SidemanError(f"the model {path} is damaged") from None


@cache
def shared_models(folder: Path | None = None, provider: str = "cpu") -> Models:
    """The one `Models` for that folder. Sessions share it, and each keeps its own state."""
    return Models(folder, provider)
