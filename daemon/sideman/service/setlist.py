"""The config's songs and the library's, in the order of the chosen set list."""

import re
import zlib
from functools import cache
from typing import Any

from msgspec.structs import replace

from sideman import values
from sideman.errors import SidemanError
from sideman.formats.style_file import BUNDLED
from sideman.library.song_names import folded
from sideman.library.songs import SongLibrary
from sideman.protocol.settings import Settings, SongName
from sideman.service.bookmark import Bookmark, load_bookmark, save_bookmark
from sideman.service.config import Config


@cache
def bundled_parts() -> frozenset[str]:
    """The names of the bundled styles' parts. Loading each style for them would take too long."""
    texts = (path.read_text("utf-8") for path in BUNDLED.glob("*.toml"))
    return frozenset(name for text in texts for name in re.findall(r"(?m)^\[parts\.(\w+)", text))


class SetList:
    """The settings of each song, and the place that the band has reached among them.

    `typed` has the command line's musical options. They overrule the top of the config, and a
    song's own overrule both.
    """

    def __init__(
        self,
        config: Config,
        typed: dict[str, Any],
        library: SongLibrary | None = None,
        *,
        monitor: bool,
    ) -> None:
        self._config, self.library = config, library or SongLibrary()
        self._options = {**config.music, **typed}
        self.lists = dict(config.setlists)
        # The config's mixer is for every style, so it may name parts that the opening one lacks.
        mix = {} if "parts" in typed else self._options.get("parts", {})
        usual = {name: each for name, each in mix.items() if name in bundled_parts()}
        others = {"parts": {name: mix[name] for name in mix if name not in usual}} if mix else {}
        general = Settings.of(self.library.resolve(self._options | others), monitor=monitor)
        self._general = replace(general, parts=mix) if mix else general
        listed = [name for names in config.setlists.values() for name in names]
        self.configured = list(dict.fromkeys([*config.songs, *listed]))  # every song it names
        for name in self.configured:
            try:
                self._check(name)
            except SidemanError as error:
                where = f"songs: {name}" if name in config.songs else "setlists"
                raise SidemanError(f"{config.path}: {where}: {error}") from None
        shown = self._general.summary
        self._started_with = {"setlist": config.setlist} | {
            name: shown[name] if name in shown else zlib.crc32(ascii(value).encode())
            for name, value in typed.items()
        }
        self.choose_list(config.setlist)

    def _check(self, name: str) -> None:
        """Refuse an unknown song or wrong options, but no damaged song, which would stop a gig."""
        try:
            (self._settings_of if name in self._config.songs else self.library.find)(name)
        except SidemanError:
            named = self._options_of(name).get("song")
            if not (isinstance(named, SongName) and self.library.is_damaged(named.text)):
                raise

    def _options_of(self, name: str) -> dict[str, Any]:
        """The song's own options, with the name of any library song that it plays."""
        if name not in self._config.songs:
            return {"song": SongName(name), "chart": None, "loop": None}
        song = dict(self._config.songs[name])
        if not {"song", "chart"} & {*self._options, *song} and self.library.has_own(name):
            song["song"] = SongName(name)
        return song

    def _settings_of(self, name: str) -> Settings:
        """The settings of one of the config's songs, or else of the library's, as it is now."""
        options, song = self._options, self._options_of(name)
        outside = {"clock": options["clock"]} if options.get("clock") in ("midi", "link") else {}
        # The general mixer may name parts that this song's style lacks.
        general = {**options, **song, **outside, "parts": self._general.parts}
        settings = Settings(**self.library.resolve(general), monitor=self._general.monitor)
        return settings.changed({"parts": song.get("parts", {})})

    def choose_list(self, name: str | None) -> None:
        """Go to the start of that set list. None is every song of the config, in its order."""
        self._name = name and values.OneOf(self.lists)(name)
        self._order = self.lists[self._name] if self._name else list(self._config.songs)
        self._song: str | None = None
        self._number = 0
        self.settings = self._general  # the chosen song's, once there is one

    def has_songs(self) -> bool:
        """Whether any song has a number just now. Any thread may ask."""
        return bool(self._order)

    def choose(self, name: str | None = None, number: int | None = None) -> Settings:
        """Go to a song by its name, or by its number in the set list, and return its settings."""
        if name is not None:
            song = self._known_as(name)
            places = [at for at, each in enumerate(self._order, 1) if each == song]
            ahead = [at for at in places if at >= self._number]  # it may be in the list twice
            number = [*ahead, *places, self._number][0]
        elif not self._order:
            raise SidemanError(f"there are no songs in {self._config.path}")
        elif number is not None and 1 <= number <= len(self._order):
            song = self._order[number - 1]
        else:
            raise SidemanError(f"name a song, or give a number from 1 to {len(self._order)}")
        self.settings = self._settings_of(song)
        self._song, self._number = song, number
        return self.settings

    def put_away(self) -> Settings:
        """Leave the song, but not the place in the set list, and return the general settings."""
        self._song = None
        self.settings = replace(self._general, song=None, chart=None, loop=None)
        return self.settings

    def prefer(self, changes: dict[str, Any]) -> None:
        """Take checked options in among the general ones, for every song from now on."""
        mix, mixed = self._general.parts, changes.get("parts", {})
        parts = {name: {**mix.get(name, {}), **each} for name, each in mixed.items()}
        self._options |= changes
        self._general = replace(self._general, **{**changes, "parts": {**mix, **parts}})

    def unmix(self) -> None:
        """Drop the general mixer settings."""
        self._general = replace(self._general, parts={})

    def spelt(self, songs: list[str]) -> list[str]:
        """The songs' names as a set list has them. An unknown one is refused."""
        return [self._known_as(name) for name in songs]

    def arrange(self, name: str, songs: list[str] | None) -> None:
        """Give a set list these songs, or with None forget it. The band stays with its song."""
        if songs is None:
            del self.lists[name]
        else:
            self.lists[name] = songs
        if name == self._name:
            self._name = None if songs is None else name
            self._order = list(self._config.songs) if songs is None else songs
            places = [at for at, song in enumerate(self._order, 1) if song == self._song]
            kept = min(self._number, len(self._order))
            self._number = min(places, key=lambda at: abs(at - self._number), default=kept)

    def _known_as(self, name: str) -> str:
        """The name as the set list, the config or else the library spells it."""
        known = [*self._order, *self._config.songs]
        if alike := [each for each in known if folded(each) == folded(name)]:
            return name if name in alike else alike[0]
        title = self.library.find(name, also=known).title
        return title if folded(title) == folded(name) else name

    def step(self, places: int) -> Settings:
        """Go so many songs on, or back if negative, and return the song's settings."""
        if self._order and not 1 <= self._number + places <= len(self._order):
            raise SidemanError(f"this is the {'last' if places > 0 else 'first'} song")
        try:
            return self.choose(number=self._number + places)
        except SidemanError:
            self._number += places * bool(self._order)  # so that the next step goes past it
            raise

    def summary(self) -> dict[str, Any]:
        """The set list's fields of the `state` event."""
        return {
            "song": self._song,
            "setlist": self._name,
            "songs": self._order,
            "song_number": self._number,
        }

    def save_place(self) -> None:
        """Leave a bookmark for `resume`."""
        place = Bookmark(self._started_with, self._name, self._song, self._number)
        save_bookmark(self._config.path, place)

    def resume(self) -> str | None:
        """Go back to the last run's place, and return a line that says so.

        A start with other musical options or another `setlist` is a new gig, and gets none.
        """
        place = load_bookmark(self._config.path)
        if place is None or place.started_with != self._started_with:
            return None
        try:
            self.choose_list(place.setlist)
            self._number = min(place.number, len(self._order))
            if place.number > 0 and self._order[place.number - 1 : place.number] == [place.song]:
                self.choose(number=place.number)  # it may be in the list twice
            elif place.song is not None:
                self.choose(place.song)
        except SidemanError as error:
            self._number = 0
            return f"cannot go back to the last place in the set list: {error}"
        where = [self._song, self._name and f"set list {self._name}"]
        return f"back at {' in '.join(filter(None, where))}" if any(where) else None
