"""How long song files take to read, beside music21 and pyRealParser where those are installed."""

import contextlib
import io
import random
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from urllib.parse import quote

from sideman.formats.readers import ireal, ireal_links
from sideman.formats.songs import read_songs
from sideman.music.song import Song
from sideman_clients.bench.peers import compared, installed

_ROUNDS = 3
_MOST_SCORES = 20  # music21 takes a fifth of a second for each
_CHORDS = [root + kind for root in "ABCDEFG" for kind in ("", "-7", "7", "^7", "h7", "7b9", "6")]


def reading(data: Path | None) -> None:
    """The MusicXML files and iReal playlists in a folder, or else made-up ones."""
    with tempfile.TemporaryDirectory() as scratch:
        files = sorted((data or _made_up(Path(scratch))).rglob("*.*"))
        scores = [path for path in files if path.suffix in (".mxl", ".musicxml", ".xml")]
        scores = scores[:: max(len(scores) // _MOST_SCORES, 1)][:_MOST_SCORES]
        playlists = [path for path in files if path.suffix == ".txt" and _is_playlist(path)]
        _compare("MusicXML", scores, "music21", _with_music21)
        _compare("iReal", playlists, "pyRealParser", _with_pyrealparser)


def _is_playlist(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(9) == b"irealb://"


def _with_music21(music21: ModuleType, path: Path) -> object:
    return music21.converter.parse(path, forceSource=True, storePickle=False)


def _with_pyrealparser(parser: ModuleType, path: Path) -> object:
    return parser.Tune.parse_ireal_url(path.read_text("utf-8"))


def _seconds(action: Callable[[], object]) -> float:
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        action()
        return time.process_time() - start


def _compare(
    kind: str, paths: list[Path], name: str, read: Callable[[ModuleType, Path], object]
) -> None:
    """The best of several alternating rounds, in CPU time. Nothing is kept between rounds."""
    if not paths:
        return
    peer = installed(name)
    songs: list[object] = []
    ours, theirs = [], []
    for _ in range(_ROUNDS):
        songs.clear()
        ireal.forget_bars()
        ours.append(_seconds(lambda: songs.extend(s for path in paths for s in read_songs(path))))
        if peer:
            theirs.append(_seconds(lambda: [read(peer, path) for path in paths]))
    count, good = len(songs), sum(isinstance(song, Song) for song in songs)
    each = compared([t / count for t in ours], name, [t / count for t in theirs], "ms")
    print(f"import {kind}, {good} of {count} read, each: {each}")


def _made_up(folder: Path) -> Path:
    """Lead sheets and a playlist of 32 random bars each."""
    draw = random.Random(0)
    for number in range(5):
        measures = "".join(_measure(bar, draw) for bar in range(1, 33))
        (folder / f"{number}.musicxml").write_text(
            '<score-partwise><part-list><score-part id="P"><part-name/></score-part></part-list>'
            f'<part id="P">{measures}</part></score-partwise>',
            "utf-8",
        )
    tunes = []
    for number in range(300):
        bars = [" ".join(draw.choices(_CHORDS, k=draw.choice((1, 1, 2)))) for _ in range(24)]
        chart = "{*AT44" + " |".join(bars[:8]) + " }[*B" + " |".join(bars[8:]) + " Z"
        tunes.append(f"Tune {number}=Anon==Swing=C=={ireal_links.scrambled(chart)}==0=0")
    (folder / "playlist.txt").write_text("irealb://" + quote("===".join(tunes)), "utf-8")
    return folder


def _measure(number: int, draw: random.Random) -> str:
    opening = "<attributes><divisions>1</divisions></attributes>" if number == 1 else ""
    root = f"<root><root-step>{draw.choice('ABCDEFG')}</root-step></root>"
    notes = "".join(
        f"<note><pitch><step>{step}</step><octave>4</octave></pitch><duration>1</duration>"
        "<type>quarter</type><lyric><text>la</text></lyric></note>"
        for step in draw.choices("ABCDEFG", k=4)
    )
    harmony = f"<harmony>{root}<kind>major</kind></harmony>"
    return f'<measure number="{number}">{opening}{harmony}{notes}</measure>'
