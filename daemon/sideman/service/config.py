"""The config file: options, songs, set lists and controls. docs/headless.md describes it."""

import contextlib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import platformdirs

from sideman import values
from sideman.errors import SidemanError
from sideman.formats.files import read_text
from sideman.protocol.commands import Request
from sideman.protocol.daemon_options import DAEMON_OPTIONS, DaemonOptions
from sideman.protocol.settings import OPTIONS, parse_options
from sideman.protocol.words import anchored, option_name
from sideman.service.midi_map import Control, requests_for
from sideman.values import checked_table

FORMAT = 1
_CURLY_QUOTES = re.compile("[\u2018-\u201f]")


def default_config() -> Path:
    return platformdirs.user_config_path("sideman") / "config.toml"


@dataclass(frozen=True)
class Config:
    """A config file that has been checked. `options` are the daemon's, and `music` the band's."""

    path: Path
    options: Mapping[str, object] = field(default_factory=dict)  # as written
    music: Mapping[str, Any] = field(default_factory=dict)  # checked, as are the songs' options
    songs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    setlists: Mapping[str, list[str]] = field(default_factory=dict)
    setlist: str | None = None
    controls: Mapping[Control, list[Request]] = field(default_factory=dict)


def _options(table: object) -> dict[str, Any]:
    """The table under the options' own names. As on the command line, - may stand for _."""
    written = values.each_of(lambda value: value)(table)
    return {option_name(name): value for name, value in written.items()}


def _song(table: object, folder: Path) -> dict[str, Any]:
    song = parse_options(anchored(_options(table), folder))
    if (
        "seed" in song
        or "send_clock" in song
        or song.get("clock", "fixed") not in ("fixed", "follow")
    ):
        raise SidemanError("seed, send_clock and an outside clock are for the top of the file")
    return song


def _listed(value: object, songs: Mapping[str, object]) -> str:
    """A name in a set list, spelt as the config's song is. Any other is for the library."""
    with contextlib.suppress(SidemanError):
        return values.OneOf(songs)(value)
    return values.text_or_number(value)


def _config(path: Path, table: dict[str, Any]) -> Config:
    if str(version := table.pop("format", FORMAT)) != str(FORMAT):
        raise SidemanError(f"it has format {version!r}; this release reads {FORMAT}")
    folder = path.absolute().parent
    music = {name: table.pop(name) for name in OPTIONS if name in table}
    # `songs` is either the library's folder or a table of songs, so `library` names the folder too.
    presets = {} if isinstance(table.get("songs"), str) else table.pop("songs", {})
    if "library" in table:
        table["songs"] = table.pop("library")
    options = {name: table.pop(name) for name in DAEMON_OPTIONS if name in table}
    options = anchored(options, folder, DAEMON_OPTIONS)
    DaemonOptions.of(options)
    songs = checked_table(
        {"songs": presets}, {"songs": values.each_of(partial(_song, folder=folder))}
    )["songs"]
    checks: dict[str, values.Check] = {
        "setlists": values.each_of(values.several(partial(_listed, songs=songs))),
        "setlist": values.OneOf(table.get("setlists", ())),
        "controls": values.each_of(lambda command: requests_for(values.text(command), folder)),
    }
    if unknown := [name for name in table if name not in checks]:
        raise values.unknown(unknown[0], [*OPTIONS, *DAEMON_OPTIONS, "library", *checks])
    # In the order of the checks, since that of `setlist` needs `setlists` to be a table.
    rest = checked_table({name: table[name] for name in checks if name in table}, checks)
    rest["controls"] = {Control.parse(name): r for name, r in rest.get("controls", {}).items()}
    return Config(path, options, parse_options(anchored(music, folder)), songs, **rest)


def config_text(path: Path) -> str:
    """The file's text, with plain spaces for those that come from copying a web page."""
    return read_text(path).replace("\N{NO-BREAK SPACE}", " ")


def parse_toml(source: str) -> dict[str, Any]:
    """The parsed TOML. An error shows the line that it is about."""
    try:
        return tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        if not (found := re.search(r"at line (\d+)", str(error))):
            raise SidemanError(str(error)) from None
        line = source.split("\n")[int(found[1]) - 1]
        advice = ': write straight quotes, as in "pop"' if _CURLY_QUOTES.search(line) else ""
        raise SidemanError(f"{error} in {values.shown(line)}{advice}") from None


def load_config(path: Path | None) -> Config:
    """The config at `path`, or else the user's own, or else an empty one."""
    if path is None and not default_config().exists():
        return Config(default_config())
    path = path or default_config()
    source = config_text(path)
    try:
        return _config(path, _options(parse_toml(source)))
    except (SidemanError, RecursionError) as error:
        raise SidemanError(f"{path}: {error}") from None
