"""Trained models: data files, each beside a JSON manifest."""

import json
import zipfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from sideman.errors import SidemanError
from sideman.harmony.markov import Chain
from sideman.pulse.tracker import Rhythm
from sideman.runtime import Session, open_session

FORMAT = 1
SHIPPED = Path(__file__).parent / "models"


class Models:
    """Each model comes from `folder` if it is there, and otherwise from the package."""

    def __init__(self, folder: Path | None = None, provider: str = "cpu") -> None:
        if folder and not any((folder / path.name).exists() for path in SHIPPED.glob("*.json")):
            raise SidemanError(f"no models in {folder}: `sideman export` makes them")
        self._folder, self._provider = folder or SHIPPED, provider
        self._sessions: dict[str, Session] = {}

    def _path(self, name: str, suffix: str) -> Path:
        manifest = self._folder / f"{name}.json"
        if not manifest.exists():
            manifest = SHIPPED / manifest.name
        try:
            version = json.loads(manifest.read_bytes())["format"]
        except (OSError, ValueError, KeyError, TypeError):
            raise SidemanError(f"{manifest} is missing or is not a model manifest") from None
        if version != FORMAT:
            raise SidemanError(f"{manifest} has format {version!r}; this release reads {FORMAT}")
        if not manifest.with_suffix(suffix).is_file():
            raise SidemanError(f"the model {manifest.with_suffix(suffix)} is missing")
        return manifest.with_suffix(suffix)

    def session(self, name: str) -> Session:
        if name not in self._sessions:
            self._sessions[name] = open_session(self._path(name, ".onnx"), self._provider)
        return self._sessions[name]

    @cached_property
    def chain(self) -> Chain:
        return Chain(*self._tables("progressions", Chain._fields, np.float32))

    @cached_property
    def rhythm(self) -> Rhythm:
        return Rhythm(*self._tables("rhythm", Rhythm._fields, np.float64))

    def _tables(self, name: str, fields: Sequence[str], kind: type) -> list[np.ndarray]:
        path = self._path(name, ".npz")
        try:
            with np.load(path) as tables:
                return [np.ascontiguousarray(tables[field], kind) for field in fields]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise SidemanError(f"the model {path} is damaged") from None
