"""`sideman export`: turns trained weights into models that the daemon loads."""

from argparse import Namespace
from pathlib import Path

from sideman.errors import SidemanError
from sideman.models.registry import MODELS
from sideman.models.store import Models, downloads


def _pretrained(name: str, out: Path | None) -> Path:
    """Export the named language model. With no name it is the default, which needs no PyTorch."""
    if name:
        from sideman_export.fluent import export_fluent

        return export_fluent(name, out or downloads())
    from sideman_export.tuned import export_tuned, install_tuned

    return export_tuned(Models(), out) if out else install_tuned(Models())


def main(arguments: Namespace) -> None:
    """Export every trained model in the folder, or a pretrained one for lyrics."""
    if arguments.fluent is not None:
        print(f"wrote {_pretrained(arguments.fluent, arguments.output)}")
        return
    from sideman_export.export import export

    trained = [path for name in MODELS if (path := arguments.runs / f"{name}.npz").is_file()]
    if not trained:
        raise SidemanError(f"no trained weights in {arguments.runs}: `sideman train` makes them")
    for weights in trained:
        print(f"wrote {export(weights, arguments.output or Path('models'))}")
