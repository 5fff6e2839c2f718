"""Where the daemon's sockets are by default: in a folder that only their owner can enter."""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

import zmq

from sideman.errors import SidemanError

LARGEST_REQUEST = 1 << 20  # bytes; the daemon hangs up on a larger one
_SERVICE = Path("/run/sideman")  # the system unit's, which has no login to share
_PORTS = {"events": 5871, "control": 5872}  # where ZeroMQ has no ipc, as on Windows


def private_folder() -> Path:
    """The folder for the user's sockets and locks, which is made if need be."""
    runtime = os.environ.get("XDG_RUNTIME_DIR", "")
    base = runtime if runtime and Path(runtime).is_dir() else tempfile.gettempdir()
    if sys.platform == "win32":
        folder = Path(base, "sideman")  # the temporary folder is the user's own
        folder.mkdir(exist_ok=True)
        return folder
    if (
        _SERVICE.is_dir()
        and _SERVICE.stat().st_uid == os.getuid()
        and runtime in ("", f"/run/user/{os.getuid()}")
    ):
        return _SERVICE
    folder = Path(base, f"sideman-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise SidemanError(f"{folder} is not private to you: remove it, or set XDG_RUNTIME_DIR")
    return folder


def default_endpoint(name: str) -> str:
    """The default endpoint of the socket called `events` or `control`."""
    return (
        f"ipc://{private_folder() / name}" if zmq.has("ipc") else f"tcp://127.0.0.1:{_PORTS[name]}"
    )


def keep_private(socket: zmq.Socket, endpoint: str, *, serves: bool) -> None:
    """Encrypt a socket on a default TCP port, which any user could otherwise reach.

    Its two ends share a key from the private folder.
    """
    if zmq.has("ipc") or endpoint not in map(default_endpoint, _PORTS):
        return
    path = private_folder() / "key"
    with contextlib.suppress(FileExistsError), path.open("xb") as file:
        file.write(zmq.curve_keypair()[1])
    socket.curve_secretkey = secret = path.read_bytes()
    socket.curve_publickey = public = zmq.curve_public(secret)
    if serves:
        socket.curve_server = True
    else:
        socket.curve_serverkey = public
