"""Binding ZeroMQ sockets safely."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import filelock
import zmq

from sideman.errors import SidemanError
from sideman.service.endpoints import LARGEST_REQUEST, keep_private


@contextmanager
def bound(context: zmq.Context, kind: int, endpoint: str) -> Iterator[zmq.Socket]:
    """A socket of that kind, bound at an endpoint that no file or other daemon has."""
    with ExitStack() as stack:
        if endpoint.startswith("ipc://") and not endpoint.startswith("ipc://@"):
            path = Path(endpoint.removeprefix("ipc://"))
            if path.exists() and not path.is_socket():
                raise SidemanError(f"{path} is a file, which a socket there would replace")
            try:  # a second bind would silently take the path from a running daemon
                stack.enter_context(filelock.FileLock(f"{path}.lock", timeout=0))
            except filelock.Timeout:
                raise SidemanError(f"another Sideman is already running at {endpoint}") from None
        socket = stack.enter_context(context.socket(kind))
        socket.linger = 200  # milliseconds, for the last note-offs to reach subscribers
        socket.maxmsgsize = LARGEST_REQUEST
        keep_private(socket, endpoint, serves=True)
        umask = os.umask(0o177)
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            raise SidemanError(
                f"cannot listen at {endpoint}: {zmq.strerror(error.errno or 0)}"
            ) from None
        finally:
            os.umask(umask)
        yield socket
