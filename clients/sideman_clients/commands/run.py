from argparse import Namespace
from dataclasses import fields

from sideman.model_store import Models
from sideman.service.daemon import Wiring, serve
from sideman_clients.arguments import settings_from


def main(arguments: Namespace) -> None:
    wiring = Wiring(**{field.name: getattr(arguments, field.name) for field in fields(Wiring)})
    serve(settings_from(arguments), Models(arguments.models, arguments.provider), wiring)
