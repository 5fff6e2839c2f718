"""Rhythm patterns: reading them from a style's text, and fitting them to a metre and a swing."""

from bisect import bisect
from collections.abc import Iterable
from functools import cache
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from sideman.errors import SidemanError
from sideman.music.meter import Meter, beat_strength

DRUMS = {
    "kick": 36, "stick": 37, "snare": 38, "clap": 39, "hat": 42, "pedal": 44, "open": 46,
    "floor": 43, "tom": 47, "high": 50, "crash": 49, "ride": 51, "bell": 53, "tambourine": 54,
    "cowbell": 56, "conga": 63, "tumba": 64, "shaker": 70, "claves": 75,
    "bongo": 60, "hembra": 61, "slap": 62, "timbale": 65, "agogo": 67, "cabasa": 69, "guiro": 73,
    "scrape": 74, "block": 76, "triangle": 81, "surdo": 41, "sleigh": 83,
    "tap": 38, "whip": 39, "swirl": 40,  # these three are for the kit of brushes
}  # fmt: skip
STRENGTHS = {
    "X": 14,
    "x": 0,
    "o": -24,
    "U": 0,
    "u": -16,
    "m": -20,
}  # velocity, beside the part's own
SIGNS = {"drums": "Xxo", "bass": "Xxo135678aw", "chords": "Xxo12345nr", "guitar": "XxoUum123456"}
_AUTOCORRECTED = str.maketrans(
    {"\N{EN DASH}": "-", "\N{EM DASH}": "--", "\N{HORIZONTAL ELLIPSIS}": "..."}
)


class Hit(Struct, frozen=True, order=True, gc=False):
    """A note of a rhythm. Its pitches are settled only when it sounds, from the chord then."""

    at: float  # beats from the bar line
    length: float
    accent: float  # velocity, beside the part's own
    tone: Any  # a pattern's sign, or whatever else the musician gives a meaning


Bar = tuple[Hit, ...]
Pattern = tuple[Bar, ...]


def _line(text: str, beats: int, signs: str, drum: int | None) -> list[list[Hit]]:
    bars: list[list[Hit]] = []
    ringing: list[Hit] = []  # the bar whose last hit a dash would lengthen
    for number, bar in enumerate(text.strip(" \t|").split("|"), 1):
        if len(bar.split()) != beats:
            raise SidemanError(f"bar {number} has {len(bar.split())} beats, not {beats}")
        bars.append(hits := [])
        for count, beat in enumerate(bar.split()):
            where = f"bar {number}, beat {count + 1}"
            if len(beat) > 12:
                raise SidemanError(f"{where} has more than 12 steps")
            for index, sign in enumerate(beat):
                if sign in signs:
                    at = count + index / len(beat)
                    hits.append(Hit(at, 1 / len(beat), STRENGTHS.get(sign, 0), drum or sign))
                    ringing = hits
                elif sign == ".":
                    ringing = []
                elif sign != "-":
                    raise SidemanError(f"{where}: {sign!r} is not one of {signs}-.")
                elif ringing:
                    ringing[-1] = replace(ringing[-1], length=ringing[-1].length + 1 / len(beat))
    return bars


def parse_pattern(text: str, beats: int, plays: str) -> Pattern:
    """The bars of a pattern's text, in which spaces part the beats and | the bars.

    `plays` is the kind of part. Drums have a line each, after the drum's name.
    """
    text = text.translate(_AUTOCORRECTED)
    if plays != "drums":
        return tuple(tuple(bar) for bar in _line(text, beats, SIGNS[plays], None))
    lines = []
    for line in filter(str.strip, text.splitlines()):
        name, *rhythm = line.split()
        if name.lower() not in DRUMS:
            raise SidemanError(f"{name!r:.40} is not one of {', '.join(DRUMS)}")
        try:
            lines.append(_line(" ".join(rhythm), beats, SIGNS[plays], DRUMS[name.lower()]))
        except SidemanError as error:
            raise SidemanError(f"{name}: {error}") from None
    return tuple(
        tuple(sorted(hit for line in lines for hit in line[bar % len(line)]))
        for bar in range(max(map(len, lines), default=1))
    )


@cache
def beat_sources(written: int, wanted: int) -> tuple[int, ...]:
    """For each beat of a bar of `wanted` beats, the one of `written` beats with the same role."""
    if written == wanted or (written, wanted) == (3, 6):
        return tuple(beat % written for beat in range(wanted))
    middle = written // 2 if written >= 4 else 0

    def source(beat: int) -> int:
        strength = beat_strength(beat + 1, wanted)
        if strength < 2 and (beat == 0 or wanted > 2):
            return (0, middle)[strength]
        if beat == wanted - 1 and wanted > 2:
            return written - 1
        return 1 % written if beat % 2 else middle

    return tuple(map(source, range(wanted)))


def fitted(hits: Iterable[Hit], written: Meter, wanted: Meter, swing: float) -> list[Hit]:
    """A bar moved to another metre, and swung. In compound time straight eighths lilt."""
    swing = 0.5 if wanted.compound else swing
    lilts = wanted.compound and not written.compound
    if written.beats == wanted.beats and not lilts and swing == 0.5:
        return list(hits)
    steps = (0, 1 / 3, 2 / 3, 5 / 6, 1) if lilts else (0, swing / 2, swing, (1 + swing) / 2, 1)

    def bent(time: float) -> float:
        beat, part = divmod(time, 1)
        if abs(3 * part - round(3 * part)) < 1e-6:  # triplets stay as they are
            return time
        step = bisect((0.25, 0.5, 0.75), part)
        return beat + steps[step] + (4 * part - step) * (steps[step + 1] - steps[step])

    beats, moved = wanted.beats, []
    sources = beat_sources(written.beats, beats)
    last, whole = written.beats - 1, written.beats - 1e-6
    for start, length, accent, tone in map(astuple, hits):
        home = min(int(start + 0.12), last)  # a hit may be a little early
        for beat, source in enumerate(sources):
            if source == home and (length < whole or beat == 0):
                at = start - home + beat
                end, at = beats if length >= whole else min(at + length, beats), bent(at)
                moved.append(Hit(at, bent(end) - at, accent, tone))
    return sorted(moved, key=attrgetter("at"))
