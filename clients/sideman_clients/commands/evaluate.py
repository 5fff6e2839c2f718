from argparse import Namespace

from sideman import values
from sideman.model_store import Models
from sideman_export.export import export
from sideman_training.corpora import CORPORA
from sideman_training.evaluation import band, chains, harmony, timing, transfer


def main(arguments: Namespace) -> None:
    data, split, out = arguments.data, arguments.split, arguments.output
    names = [values.one_of(CORPORA)(name) for name in arguments.corpus] or list(CORPORA)
    models = Models(arguments.models, arguments.provider)
    match arguments.report:
        case "harmony":
            harmony.report(data, split, names, models, out)
        case "progressions":
            chains.report(data, split, out)
        case "transfer":
            transfer.report(data, out, export)
        case "band":
            band.report(data, split, models)
        case "time":
            timing.report(data, split, models)
