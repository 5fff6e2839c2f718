"""The model-written songs in the folder `songs`, each with its theme and mood."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sideman_training.corpora.sheet import split_of

_FOLDER = Path(__file__).with_name("songs")
_CHORUS = "[chorus]"


class Stanza(NamedTuple):
    """A verse or a chorus."""

    lines: list[str]
    chorus: bool


class ModernSong(NamedTuple):
    """One song of the corpus."""

    theme: str
    mood: str
    stanzas: list[Stanza]

    @property
    def lines(self) -> list[str]:
        """The lines of all its stanzas."""
        return [line for stanza in self.stanzas for line in stanza.lines]


def _song(written: str) -> ModernSong:
    heading, body = written.strip().split("\n", 1)
    theme, mood = heading.split(" | ")
    stanzas = [
        Stanza(each.removeprefix(_CHORUS).strip().splitlines(), each.startswith(_CHORUS))
        for each in body.split("\n\n")
    ]
    return ModernSong(theme, mood, stanzas)


@cache
def songs(split: str) -> list[ModernSong]:
    """The songs whose themes fall in that split."""
    files = (path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.txt")))
    every = (_song(each) for file in files for each in re.split("(?m)^# ", file)[1:])
    return [song for song in every if split_of(song.theme) == split]
