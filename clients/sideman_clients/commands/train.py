"""`sideman train`: trains a model on the public corpora, or fine-tunes it on a user's music."""

from argparse import Namespace
from pathlib import Path

from sideman.errors import SidemanError
from sideman.models.registry import FINE_TUNABLE, TRAINABLE
from sideman_clients.arguments import given
from sideman_export.export import export
from sideman_training import own_music
from sideman_training.train import check_all_corpora, has_corpora, train


def main(arguments: Namespace) -> None:
    """Train in the way that suits what the folder holds."""
    model, folder, out = arguments.model, arguments.data, arguments.output
    options = given(arguments, ("steps", "width", "seed"))
    if not folder.is_dir():
        raise SidemanError(f"no such folder: {folder}")
    if model == "all":
        if arguments.leave_out or arguments.start:
            raise SidemanError("--leave-out and --start are for one model at a time")
        check_all_corpora(folder)
    if model not in FINE_TUNABLE or arguments.leave_out or arguments.start or has_corpora(folder):
        options["start"] = arguments.start
        for name in TRAINABLE if model == "all" else [model]:
            path = train(
                name, folder, out or Path("runs"), leave_out=arguments.leave_out, **options
            )
            print(f"wrote {path}")
    else:
        options["from_scratch"] = arguments.from_scratch
        own_music.learn(model, folder, out or Path("models"), export, **options)
