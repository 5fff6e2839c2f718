"""Getting the default lyric model. As a program, it does so at low priority, beside the band."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from sideman.errors import SidemanError, explain


def fetch(folder: Path | None) -> None:
    """Download and prepare the model if it is needed, or say why the bundled writer must serve."""
    from sideman.lyrics.tuned import has_own_model
    from sideman.models.store import Models
    from sideman_export.tuned import install_tuned

    models = Models(folder)
    try:
        if not has_own_model(models):
            install_tuned(models)
    except (SidemanError, OSError) as error:
        print(f"lyrics are by the small bundled writer: {explain(error)}", file=sys.stderr)


@contextlib.contextmanager
def fetching(folder: Path | None) -> Iterator[None]:
    """Run `fetch` in another process, which ends with this context."""
    command = [sys.executable, "-P", "-m", __name__, str(folder or "")]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, env=one_thread) as process:
        try:
            yield
        finally:
            process.kill()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(15)
    with contextlib.suppress(KeyboardInterrupt):
        fetch(Path(sys.argv[1]) if sys.argv[1] else None)
