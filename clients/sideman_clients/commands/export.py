from argparse import Namespace

from sideman.errors import SidemanError
from sideman_clients.arguments import MODELS
from sideman_export.export import export


def main(arguments: Namespace) -> None:
    trained = [path for name in MODELS if (path := arguments.runs / f"{name}.npz").is_file()]
    if not trained:
        raise SidemanError(f"no trained weights in {arguments.runs}: `sideman train` makes them")
    for weights in trained:
        print(f"wrote {export(weights, arguments.output)}")
