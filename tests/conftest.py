import os
import tempfile
from pathlib import Path

import platformdirs
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from sideman_clients.bench.rig import jack_server

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("quick"), max_examples=3000, derandomize=False
)
settings.load_profile("quick")

# No test may reach a JACK server or a daemon of the user's own.
os.environ["JACK_DEFAULT_SERVER"] = "sideman-none"
os.environ["JACK_NO_START_SERVER"] = "1"
os.environ["CUDA_VISIBLE_DEVICES"] = ""  # runs are compared weight for weight
# Nor the user's songs, even from a fixture of a wider scope. Compiled code is worth sharing.
os.environ.setdefault("NUMBA_CACHE_DIR", str(platformdirs.user_cache_path("sideman") / "numba"))
_HOME = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = os.environ["XDG_CACHE_HOME"] = _HOME.name
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": _HOME.name}  # and none downloads a model


@pytest.fixture(autouse=True)
def private_folders(monkeypatch, tmp_path_factory):
    for kind in ("RUNTIME_DIR", "CONFIG_HOME", "DATA_HOME"):
        monkeypatch.setenv(f"XDG_{kind}", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def jack(monkeypatch):
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "sideman-test")
    with (
        FileLock(Path(tempfile.gettempdir(), f"sideman-test-{os.getuid()}.lock")),  # one at a time
        jack_server("sideman-test", period=1024) as server,  # long periods survive a busy machine
    ):
        yield server


@pytest.fixture
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path
