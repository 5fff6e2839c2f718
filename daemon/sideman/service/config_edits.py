"""Changing the config file, with the user's comments and layout kept."""

import codecs
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sideman import values
from sideman.errors import SidemanError
from sideman.formats.files import replacing
from sideman.service.config import FORMAT, config_text, parse_toml
from sideman.service.midi_map import Control
from sideman.values import checked_table


def edited(path: Path, edit: Callable[[Any], object]) -> str:
    """The text of the config as it is now, once `edit` has changed its TOML document.

    The user's comments, layout, line ends and byte order mark stay.
    """
    import tomlkit

    exists = path.exists()
    source = config_text(path) if exists else f"format = {FORMAT}\n"
    stored = path.read_bytes() if exists else b""
    try:
        parse_toml(source)  # for its plainer errors
        edit(document := tomlkit.parse(source))
        tomllib.loads(text := tomlkit.dumps(document))
    except (SidemanError, ValueError, RecursionError) as error:
        raise SidemanError(f"{path}: {error}") from None
    mark = "\ufeff" if stored.startswith(codecs.BOM_UTF8) else ""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in stored else text)


def save_edit(path: Path, edit: Callable[[Any], object]) -> None:
    """Change the config file, as `edited` does."""
    _save(path, edited(path, edit))


def with_control(path: Path, control: Control, command: str | None) -> str:
    """The text of the config with that control's line added or changed, or with None removed."""

    def edit(document: Any) -> None:
        written = {"controls": document.unwrap().get("controls", {})}
        names = checked_table(written, {"controls": _control_names})["controls"]
        if command is not None:
            document.setdefault("controls", {})[names.get(control, str(control))] = command
        elif control in names:
            del document["controls"][names[control]]

    return edited(path, edit)


def saved_controls(path: Path) -> dict[str, str]:
    """The command line of each control in the config."""
    return dict(parse_toml(config_text(path)).get("controls", {})) if path.exists() else {}


def _control_names(table: object) -> dict[Control, str]:
    """Each control's name as the user wrote it."""
    return {Control.parse(name): name for name in values.each_of(values.text)(table)}


def save_control(path: Path, control: Control, command: str | None) -> None:
    """Write one control into the config, or with None take it out."""
    _save(path, with_control(path, control, command))


def _save(path: Path, text: str) -> None:
    with replacing(path) as partial_file:
        partial_file.write_text(text, "utf-8", newline="")
