"""Run by start.cmd with the Python of .venv: installs Sideman and FluidSynth there, if need be.

Its argument is the subcommand, which may need an extra.
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = {"train": "[train]", "export": "[train]", "evaluate": "[train]", "bench": "[bench]"}
RELEASE = "fluidsynth-v2.5.4-win10-x64-cpp11"
URL = f"https://github.com/FluidSynth/fluidsynth/releases/download/v2.5.4/{RELEASE}.zip"
SHA256 = "cc8959425acdcf09d3af546e77f22072857af8d8ecec2c38972bc8d9cc188e60"
PATIENCE = 20  # seconds


def download_fluidsynth(folder: Path, url: str = URL, sha256: str = SHA256) -> None:
    """Unpack the release as `folder`, whole or not at all."""
    import hashlib
    import io
    import urllib.request
    import zipfile

    with urllib.request.urlopen(url, timeout=PATIENCE) as response:
        archive = response.read()
    if hashlib.sha256(archive).hexdigest() != sha256:
        raise OSError("it has the wrong checksum")
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder.parent)
    (folder.parent / RELEASE).rename(folder)


def install(extras: str) -> int:
    """Install both, and return the exit status. Sideman can do without FluidSynth."""
    from http.client import HTTPException

    print("Installing Sideman in .venv", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-script-location"]
    if status := subprocess.call([*pip, "--prefer-binary", "--editable", f"{ROOT}{extras}"]):
        return status
    if not (folder := ROOT / ".venv" / "fluidsynth").exists():
        try:
            download_fluidsynth(folder)
        except (OSError, HTTPException) as error:
            print(f"Cannot download {URL}: {error}", file=sys.stderr)
            print(f"A plainer synth will play, until you unpack that as {folder}", file=sys.stderr)
    return 0


def main(subcommand: str = "", *_: str) -> int:
    extras = EXTRAS.get(subcommand, "")
    stamp = ROOT / ".venv" / f"installed{extras}"
    wanted = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return 0
    if (status := install(extras)) == 0:
        stamp.write_bytes(wanted)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
