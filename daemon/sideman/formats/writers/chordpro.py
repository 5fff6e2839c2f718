"""A song as ChordPro: each verse in playing order, with its bar lines, so that its time is kept."""

import re
from collections.abc import Iterator, Sequence
from operator import or_

from sideman.errors import SidemanError
from sideman.formats.readers.sheet import MOST_IN_BAR
from sideman.formats.readers.words import plain
from sideman.formats.writers.playing_order import NEW_LINE, coda_bars, sung_bars
from sideman.music.bar import TINY, Bar
from sideman.music.song import Song

_BARS_A_LINE, _MOST_BARS_A_LINE = 4, 8  # with no lines of words to follow, and with them
_FACTS = {
    "Subtitle": "subtitle", "Artist": "artist", "Words": "lyricist", "Copyright": "copyright",
    "Album": "album", "Year": "year",
}  # fmt: skip
_NOT_MARKUP = str.maketrans('[]{}<>|"', "()()()!'")


def chordpro_text(song: Song) -> str:
    """Sections with words have their chords in brackets, and the others are grids."""
    shapes = song.transposed(-song.capo) if song.capo else song
    facts = {"title": song.title, "composer": song.composer}
    facts |= {_FACTS[name]: text for name, text in song.about if name in _FACTS}
    facts |= {"capo": str(song.capo or ""), "tempo": f"{song.tempo:g}" if song.tempo else ""}
    lines = [f"{{{name}: {plain(text)}}}" for name, text in facts.items() if text]
    lines += [f"{{meta: feel {plain(song.feel)}}}"] if song.feel else []

    stated: dict[str, str] = {}
    times = sung_bars(shapes)
    for number, bars in enumerate(times, 1):
        lines += _once_through(bars, song, stated, number if len(times) > 1 else 0)
    if coda := coda_bars(shapes):
        leaves = len(shapes.last_chorus.bars) - len(coda)
        lines += ["", f"{{comment: Last time, after bar {leaves}: {_grid_line(coda)}}}"]
    return "\n".join(lines) + "\n"


def _once_through(
    bars: Sequence[Bar], song: Song, stated: dict[str, str], verse: int
) -> Iterator[str]:
    """The sections of one time through. `verse` numbers them, or is 0 if there is only one."""
    upbeat = "".join(text for _, text in _words(bars[0])) if song.pickup else ""
    bars = bars[1:] if song.pickup else bars
    for section in _cut(bars, [bool(bar.section) for bar in bars]):
        is_sung = bool(upbeat) or any(_words(bar) for bar in section)
        kind = "grid" if not is_sung else _kind_of(section[0].section)
        name = section[0].section
        if verse and kind == "verse" and name in ("", "Verse"):
            name = f"Verse {verse}"
        label = f' label="{_text(plain(name))}"' if name else ""
        body: list[str] = []
        for row in _rows(section):
            body += _changes(row[0], stated, song)
            line = upbeat + _sung_line(row) if is_sung else _grid_line(row)
            line, upbeat = _without_upbeat(line) if row[-1] is not bars[-1] else (line, "")
            body.append(line.replace(NEW_LINE, ""))
        opening = next(at for at, line in enumerate(body) if not line.startswith("{"))
        yield from (*body[:opening], "", f"{{start_of_{kind}{label}}}", *body[opening:])
        yield f"{{end_of_{kind}}}"


def _without_upbeat(row: str) -> tuple[str, str]:
    """A row, and the words at its end that open the next line, unless a chord falls among them."""
    found = re.fullmatch(rf"(.*\[\|\].+){NEW_LINE}([^\[{NEW_LINE}]*)\[\|\]", row, re.DOTALL)
    return (f"{found[1]}[|]", found[2]) if found else (row, "")


def _kind_of(name: str) -> str:
    return next((kind for kind in ("chorus", "bridge") if name.lower().startswith(kind)), "verse")


def _cut(bars: Sequence[Bar], starts: Sequence[bool]) -> Iterator[Sequence[Bar]]:
    firsts = [at for at, starts_here in enumerate(starts) if starts_here or at == 0]
    return (bars[start:end] for start, end in zip(firsts, [*firsts[1:], None], strict=True))


def _rows(bars: Sequence[Bar]) -> Iterator[Sequence[Bar]]:
    """The bars of each row. A line of words starts one, as does a new metre, key or tempo."""
    changes = [
        bool(bar.tempo) or (bar.meter, bar.key) != (before.meter, before.key)
        for before, bar in zip([bars[0], *bars], bars, strict=False)
    ]
    starts = _line_starts(bars)
    for stretch in _cut(bars, [*map(or_, changes, starts)]):
        size = _MOST_BARS_A_LINE if any(starts) else _BARS_A_LINE
        yield from (stretch[at : at + size] for at in range(0, len(stretch), size))


def _line_starts(bars: Sequence[Bar]) -> list[bool]:
    """Whether each bar has the first downbeat of a line of words."""
    starts = {
        at + 1 if 2 * beat >= bar.beats else at
        for at, bar in enumerate(bars)
        for beat, text in _words(bar)
        if text.startswith(NEW_LINE)
    }
    return [at in starts for at in range(len(bars))]


def _changes(bar: Bar, stated: dict[str, str], song: Song) -> Iterator[str]:
    """The directives for what is new at this bar. `stated` has what has been said so far."""
    facts = {
        "key": bar.key.symbol if bar.key and song.key_stated else "",
        "time": str(bar.meter) if song.meter_stated else "",
        "tempo": f"{bar.tempo:g}" if bar.tempo else "",
    }
    for name, value in facts.items():
        if value and stated.get(name) != value:
            stated[name] = value
            yield f"{{{name}: {value}}}"


def _cells(bar: Bar) -> list[str]:
    """The bar in even cells, at least one for each beat. A dot holds the chord."""
    beats = bar.meter.beats
    if beats > MOST_IN_BAR:
        raise SidemanError(f"a bar of {bar.meter} is over ChordPro's limit of {MOST_IN_BAR} beats")
    sizes = range(beats, MOST_IN_BAR + 1, beats)

    def fits(size: int) -> bool:
        return all(abs(at * size / beats - round(at * size / beats)) < 0.01 for at, _ in bar.chords)

    cells = ["."] * next(filter(fits, sizes), sizes[-1])
    for at, chord in bar.chords:
        symbol = chord.standardised().symbol(bar.key) if chord else "N.C."
        cells[min(round(at * len(cells) / beats), len(cells) - 1)] = symbol
    return cells


def _grid_line(bars: Sequence[Bar]) -> str:
    return "| " + " | ".join(" ".join(_cells(bar)) for bar in bars) + " |"


def _text(words: str) -> str:
    return re.sub(r"\s+", " ", words).translate(_NOT_MARKUP)


def _syllable(word: str) -> str:
    sung = word.removeprefix(NEW_LINE)
    return word.removesuffix(sung) + _text(sung[:-1] if sung.endswith("-") else f"{sung} ")


def _words(bar: Bar) -> list[tuple[float, str]]:
    """Each piece of the bar's words, with its beat."""
    sung = [(note.beat, _syllable(note.words[0])) for note in bar.notes if any(note.words[:1])]
    return sung or [(beat, _text(text)) for beat, text in bar.lyrics]


def _fewest_cells(bar: Bar) -> list[str]:
    """The fewest even cells that place every chord, each of whole beats or a part of one."""
    cells, beats = _cells(bar), bar.meter.beats
    for count in range(1, len(cells)):
        step, spare = divmod(len(cells), count)
        is_even = not spare and (beats % count == 0 or count % beats == 0)
        if is_even and all(cell == "." for at, cell in enumerate(cells) if at % step):
            return cells[::step]
    return cells


def _sung_line(bars: Sequence[Bar]) -> str:
    line = ""
    for bar in bars:
        cells = [f"[{cell}]" for cell in _fewest_cells(bar)]
        for beat, text in _words(bar):
            cells[min(int(beat * len(cells) / bar.meter.beats + TINY), len(cells) - 1)] += text
        line += "[|]" + "".join(cells)
    return re.sub(r"(?<![^\s\]])([./%])(?![^\s\[])", "", line) + "[|]"  # signs, if they stand alone
