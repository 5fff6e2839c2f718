"""Public-domain verse and song words, and songs whose words lie under their notes."""

import csv
import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman_training.corpora import CORPORA, abc, musicxml
from sideman_training.corpora.sheet import BarMap, split_of, tune_name
from sideman_training.corpora.sung import Sung, lines_of, on_their_notes

FOLDER = "gutenberg-verse"


class Text(NamedTuple):
    split: str
    sung: bool
    lines: list[str]


def read(folder: Path) -> Iterator[Text]:
    """Each book, split by author, and then each song, split by title."""
    lines = gzip.decompress((folder / "verse.txt.gz").read_bytes()).decode().splitlines()
    with (folder / "books.tsv").open(encoding="utf-8") as table:
        for book in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            text = lines[int(book["first_line"]) - 1 : int(book["last_line"])]
            yield Text(split_of(book["author"]), False, [line for line in text if line])
    songs = gzip.decompress((folder / "songbook-lyrics.txt.gz").read_bytes()).decode()
    for song in re.split("(?m)^# ", songs.replace("|", ""))[1:]:
        title, *text = song.splitlines()
        yield Text(split_of(tune_name(title)), True, [line for line in text if line])


class Song(NamedTuple):
    split: str
    lines: list[tuple[str, np.ndarray]]  # each with a row for every syllable's note


def verses_of(singer: musicxml.Part) -> Iterator[list[Sung]]:
    if singer.signatures:
        bar_map = BarMap(singer.lines, singer.signatures)
        for syllables in singer.verses.values():
            yield on_their_notes(syllables, singer.notes, bar_map)


def aligned_songs(data: Path) -> Iterator[Song]:
    """Hymns and art songs, in the splits of their lead sheets."""
    for path in sorted((data / CORPORA["hymns"].folder).glob("*.abc")):
        verses = abc.sung_verses(re.sub(r'"[^"\n]*"', "", path.read_text("latin-1")))
        split = split_of(tune_name(path.stem.partition("-")[2]))
        yield Song(split, [line for verse in verses for line in lines_of(verse)])
    for path in sorted((data / CORPORA["lieder"].folder).glob("*.mxl")):
        title, (singer, *_) = musicxml.read(path)
        split = split_of(tune_name(title) or path.stem)
        yield Song(split, [line for verse in verses_of(singer) for line in lines_of(verse)])
