"""`sideman evaluate`: scores the models on held-out music."""

import importlib
from argparse import Namespace
from pathlib import Path

from sideman import values
from sideman_clients.loading import daemon_options_of, models_of
from sideman_export.export import export
from sideman_training.corpora import CORPORA
from sideman_training.evaluation import cold_start, songs


def main(arguments: Namespace) -> None:
    """Print the chosen report."""
    data, split, out = arguments.data, arguments.split, arguments.output or Path("runs")
    known = {"cold-start": cold_start.PARTS, "songs": songs.PARTS}.get(
        arguments.report, (*CORPORA,)
    )
    chosen = [values.OneOf(known)(name) for name in arguments.corpus]
    models = models_of(daemon_options_of(arguments))
    module, *given = {
        "harmony": ("harmony", split, chosen or list(CORPORA), models, out),
        "progressions": ("progressions", split, out),
        "transfer": ("transfer", out, export),
        "band": ("band", split, models),
        "time": ("timing", split, models),
        "cold-start": ("cold_start", split, models, chosen, arguments.count, arguments.bars),
        "songs": ("songs", split, models, chosen, arguments.count, arguments.bars),
        "lyrics": ("lyrics", split, models, arguments.writer),
        "tunes": ("tunes", split, models, out),
        "tune-networks": ("tune_networks", split),
        "melody": ("melody", split, models),
        "analysis": ("analysis", split),
    }[arguments.report]
    importlib.import_module(f"sideman_training.evaluation.{module}").report(data, *given)
