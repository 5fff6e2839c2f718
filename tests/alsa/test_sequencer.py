"""The daemon on a real ALSA sequencer, in an emulated machine. See docs/contributing.md."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

KERNEL = os.environ.get("SIDEMAN_TEST_KERNEL")
ROOT = Path(__file__).resolve().parents[2]
MODULES = """virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache
             9pnet 9pnet_virtio 9p soundcore snd snd-timer snd-seq-device snd-seq snd-pcm
             snd-dummy"""
# The dummy card takes only 32-bit samples in ten channels, as a studio interface may.
OPTIONS = {"snd-dummy": "model=ice1712"}

pytestmark = pytest.mark.skipif(not KERNEL, reason="SIDEMAN_TEST_KERNEL is not set")


def write_initrd(folder, shared):
    """A root that loads the modules, mounts the shared folders and runs `guest.py`."""
    root = folder / "root"
    root.mkdir()
    shutil.copy(shutil.which("busybox"), root)
    for name in ("bin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    steps = ["mkdir -p /proc /sys /dev /tmp", "mount -t proc - /proc", "mount -t sysfs - /sys"]
    steps += ["mount -t devtmpfs - /dev"]
    for name in MODULES.split():
        for module in Path(KERNEL, "lib/modules").rglob(f"{name}.ko*"):  # unless it is built in
            shutil.copy(module, root)
            steps += [f"insmod /{module.name} {OPTIONS.get(name, '')}"]
    for tag, path in enumerate(map(shlex.quote, shared)):
        steps += [f"mkdir -p {path}", f"mount -t 9p -o ro,cache=loose,msize=512000 s{tag} {path}"]
    sources = ":".join(str(ROOT / name) for name in ("daemon", "clients", "tests"))
    # Emulated, Numba would take many minutes to compile.
    environment = [f"PYTHONPATH={sources}", "NUMBA_DISABLE_JIT=1", "HOME=/tmp"]
    steps += [shlex.join(["env", *environment, sys.executable, str(ROOT / "tests/alsa/guest.py")])]
    script = ["#!/busybox sh", *(f"/busybox {step}" for step in [*steps, "poweroff -f"])]
    (root / "init").write_text("\n".join(script))
    (root / "init").chmod(0o755)
    archive = "find . | busybox cpio -o -H newc > ../initrd"
    subprocess.run(archive, shell=True, cwd=root, check=True)
    return folder / "initrd"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    """What `guest.py` saw. The machine has no network, and can only read the host's folders."""
    shared = sorted({"/usr", sys.base_prefix, sys.prefix, str(ROOT)})
    command = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", "1500"]
    command += ["-nic", "none", "-nographic", "-no-reboot"]
    command += ["-kernel", next(Path(KERNEL, "boot").glob("vmlinuz*"))]
    command += ["-initrd", write_initrd(tmp_path_factory.mktemp("guest"), shared)]
    command += ["-append", "console=ttyS0 quiet panic=-1"]
    for tag, path in enumerate(shared):
        share = (
            f"local,path={path},mount_tag=s{tag},security_model=none,readonly=on,multidevs=remap"
        )
        command += ["-virtfs", share]
    run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=900)
    print(said := (run.stdout + run.stderr).decode(errors="replace"))
    lines = (line.partition("FOUND ")[2] for line in said.splitlines())
    return {name: value for line in lines if line for name, value in json.loads(line).items()}


def test_a_card_with_no_16_bit_samples_plays(found):
    assert not found["hw:0 opens as it is"]
    assert found["milliseconds played on hw:0"] > 500


def test_the_rig_shows_rtmidis_own_faults(found):
    assert found["rtmidi repeats"] > 100
    assert found["rtmidi listings that failed"] > 0


def test_a_frozen_listener_costs_a_healthy_one_nothing(found):
    assert found["bends heard in order"] == 1000
    assert found["band notes heard"] >= 3
    assert found["freeze notices"] >= 1


def test_a_listener_that_thaws_is_silenced(found):
    assert found["thawed listener silenced"]


def test_ports_that_come_and_go_disturb_no_scan(found):
    assert found["our listings"] == 300
    assert found["scan notices"] == []


def test_a_device_behind_a_program_is_a_keyboard_and_the_program_is_not(found):
    assert found["inputs"] == ["Flügel:keys"]
