"""The set-up scripts, among stand-ins for the system's programs. Nothing is really installed."""

import hashlib
import runpy
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
REAL = "bash cat chmod cp dirname env grep mkdir mktemp rm sha256sum"
# It makes an environment whose Python is itself, and whose `sideman` logs its arguments too.
PYTHON = """
case "$2" in venv) mkdir -p "$3/bin"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/sideman" ;; esac
"""


class Machine:
    """A clone on a machine whose programs only log their arguments, and then run their script."""

    def __init__(self, folder):
        self.clone, self._bin, self._log = folder / "my band", folder / "bin", folder / "log"
        shutil.copytree(ROOT / ".ci", self.clone / ".ci")
        for name in ("start", "pyproject.toml"):
            shutil.copy(ROOT / name, self.clone)
        self._bin.mkdir()
        for name in REAL.split():
            (self._bin / name).symlink_to(shutil.which(name))
        self.has(id="echo 1000", sudo='"$@"', getconf="echo 64", uname="echo Linux x86_64")
        self.has(python3=PYTHON, ldconfig="echo libfluidsynth.so.3", rpm="exit 1")

    def has(self, **programs):
        for name, script in programs.items():
            path = self._bin / name
            path.write_text(f'#!/bin/sh\necho "${{0##*/}} $*" >> "{self._log}"\n{script}\n')
            path.chmod(0o755)

    def start(self, *arguments):
        """What was run, and what was said."""
        self._log.write_text("")
        command, path = [self.clone / "start", *arguments], {"PATH": str(self._bin)}
        said = subprocess.run(command, env=path, capture_output=True, text=True).stderr
        return self._log.read_text(), said


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize(
    ("manager", "command"),
    [
        ("dnf", "sudo dnf install -y fluidsynth-libs"),
        ("pacman", "sudo pacman -S --noconfirm fluidsynth"),
        ("zypper", "sudo zypper install -y libfluidsynth3"),
        ("brew", "\nbrew install fluid-synth"),
    ],
)
def test_each_system_gets_fluidsynth_once_and_then_plays(machine, manager, command):
    machine.has(**{manager: 'case "$1" in -Q | list) exit 1 ;; esac'})
    first, second = machine.start()[0], machine.start("--bpm", "90")[0]
    assert command in first
    assert "pip install --quiet --prefer-binary" in first
    assert "install" not in second
    assert second.endswith("sideman run --sound auto --stage on --download --bpm 90\n")


def test_an_environment_that_lost_its_python_is_made_again(machine):
    machine.start()
    (machine.clone / ".venv/bin/python").unlink()
    ran, _ = machine.start("demo")
    assert "-m venv" in ran
    assert "pip install" in ran


def test_a_clone_that_has_moved_is_installed_again(machine):
    machine.start()
    machine.clone = machine.clone.rename(machine.clone.with_name("moved"))
    assert f"--editable {machine.clone}" in machine.start()[0]


@pytest.mark.parametrize(
    ("lacking", "wanted"),
    [({"python3": "exit 1"}, "python=3.12 from"), ({"ldconfig": ""}, "fluidsynth=2.5 from")],
)
def test_what_is_missing_is_fetched_and_a_changed_download_is_refused(machine, lacking, wanted):
    machine.has(curl="echo changed > archive", tar="", **lacking)
    ran, said = machine.start()
    assert wanted in said
    assert "has the wrong checksum" in said
    assert "\ntar " not in ran
    assert not [*machine.clone.glob(".venv*")]


def test_a_32_bit_system_is_told_why(machine):
    machine.has(getconf="echo 32")
    assert "needs a 64-bit system" in machine.start()[1]


def test_fluidsynth_for_windows_is_unpacked_only_if_its_checksum_is_right(tmp_path):
    script = runpy.run_path(str(ROOT / ".ci/install_windows.py"))
    release, folder = tmp_path / "release.zip", tmp_path / "venv/fluidsynth"
    with zipfile.ZipFile(release, "w") as archive:
        archive.writestr(f"{script['RELEASE']}/bin/libfluidsynth-3.dll", "code")
    with pytest.raises(OSError, match="wrong checksum"):
        script["download_fluidsynth"](folder, release.as_uri())
    assert not folder.parent.exists()
    checksum = hashlib.sha256(release.read_bytes()).hexdigest()
    script["download_fluidsynth"](folder, release.as_uri(), checksum)
    assert (folder / "bin/libfluidsynth-3.dll").read_text() == "code"
