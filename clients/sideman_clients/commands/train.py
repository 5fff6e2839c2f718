from argparse import Namespace

from sideman_clients.arguments import MODELS
from sideman_training.train import train


def main(arguments: Namespace) -> None:
    for model in MODELS if arguments.model == "all" else [arguments.model]:
        options = {
            name: getattr(arguments, name) for name in ("steps", "width", "leave_out", "seed")
        }
        print(f"wrote {train(model, arguments.data, arguments.output, **options)}")
