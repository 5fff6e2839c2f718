"""Style files, read and checked. docs/styles.md describes the format."""

import dataclasses
import difflib
import os
import re
import tomllib
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from sideman import values
from sideman.errors import SidemanError
from sideman.formats import yamaha
from sideman.formats.feels import style_for
from sideman.formats.files import read_text
from sideman.formats.style_folder import name_of, named_files, style_folder
from sideman.music.meter import Meter
from sideman.music.pattern import SIGNS, parse_pattern
from sideman.music.song import Song
from sideman.music.style import (
    ANSWERING,
    BREAK,
    ENDINGS,
    FILLS,
    FIRST_CHORUS,
    GAP,
    GROOVES,
    INTROS,
    LAST_CHORD,
    MAINS,
    SECTIONS,
    VOICINGS,
    Part,
    Phrase,
    Phrases,
    Section,
    Style,
)
from sideman.music.tempo import FASTEST_BPM, SLOWEST_BPM
from sideman.values import Check, checked_table

FORMAT = 1
BUNDLED = Path(__file__).parents[1] / "styles"
MIXER: dict[str, Check] = {
    "channel": values.Whole(1, 16),
    "program": values.Whole(1, 128),
    "volume": values.Whole(0, 127),
    "pan": values.Whole(0, 127),
    "mute": values.switch,
}
_INTROS = {"major": "C | F G", "minor": "Cm | Fm G"}
_ENDINGS = {"major": "F G | C", "minor": "Fm G | Cm"}
_FAMILIES = ("pop", "jazz", "folk", "latin")  # each has patterns for other metres
# Keys of a part that stand for other sections. One that names a single section comes first.
_SHORTHANDS = {"fill": FILLS, "intro": INTROS, "ending": (LAST_CHORD,)} | {
    f"level{number}": (main,) for number, main in enumerate(MAINS, 1)
}
_PHRASE_KEYS = (*SECTIONS, FIRST_CHORUS, GAP, *_SHORTHANDS)
_USUAL: dict[str, dict[str, Any]] = {
    "drums": {"channel": 10},
    "bass": {"low": 28, "high": 52, "program": 34},
    "guitar": {"low": 40, "high": 79, "program": 26, "voicing": "open"},
}
_MOST_METERS = 16
_LONGEST_NAME = 40  # letters that are compared, to suggest a style


def bundled_names() -> list[str]:
    """The names of the styles that come with Sideman."""
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def user_styles() -> dict[str, str]:
    """The path of each style in the user's folder, by a name that `load_style` takes."""
    spelt = (re.sub("-", gap, name) for name in bundled_names() for gap in "- _")
    return named_files(style_folder(), taken=("auto", *spelt))


def style_names() -> list[str]:
    """The names of the bundled styles, and then of the user's."""
    return [*bundled_names(), *sorted(user_styles(), key=str.casefold)]


@cache
def style_named_by(style: str, feel: str, meter: Meter | None) -> str:
    """The bundled style for a song: the one that it names, or else the one for its feel."""
    if style.lower() in bundled_names():
        return style.lower()
    return style_for(style, meter) or style_for(feel, meter) or "pop"


def _choices(written: object, beats: int, plays: str) -> tuple[Phrase, ...]:
    """The phrases of one pattern, or of a list of them."""
    if not isinstance(written, list):
        return (Phrase(parse_pattern(values.text(written), beats, plays)),)
    one = partial(_choices, beats=beats, plays=plays)
    checks = {f"pattern {number}": one for number in range(1, len(written) + 1)}
    listed = checked_table(dict(zip(checks, written, strict=True)), checks)
    return tuple(phrase for each in listed.values() for phrase in each)


def _phrase_checks(beats: int, plays: str) -> dict[str, Check]:
    return dict.fromkeys(_PHRASE_KEYS, partial(_choices, beats=beats, plays=plays))


def _by_section(given: dict[str, tuple[Phrase, ...]]) -> Phrases:
    """The phrases under their sections' names. A missing main plays the one below."""
    phrases = {name: given[key] for key in given for name in _SHORTHANDS.get(key, ())}
    phrases |= {key: each for key, each in given.items() if key not in _SHORTHANDS}
    if not any(phrases.get(main) for main in MAINS):
        raise SidemanError(f"give a pattern for at least one of {', '.join(MAINS)}")
    for below, main in zip(("", *MAINS), MAINS, strict=False):
        phrases.setdefault(main, phrases.get(below, ()))
    return phrases


def _phrases_in(table: object, meter: str, plays: str) -> Phrases:
    return _by_section(checked_table(table, _phrase_checks(Meter.parse(meter).beats, plays)))


def _part_checks(plays: str, beats: int, meters: list[str]) -> dict[str, Check]:
    checks: dict[str, Check] = {**MIXER, "plays": str, "velocity": values.Whole(1, 127)}
    if plays == "drums":
        checks["groove"] = values.OneOf(GROOVES)
    else:
        checks |= {"low": values.pitch, "high": values.pitch}
    if plays == "bass":
        checks["lock"] = values.switch
    if plays in VOICINGS:
        checks |= {"voicing": values.OneOf(VOICINGS[plays]), "anticipate": values.switch}
    if plays in SIGNS:
        checks |= _phrase_checks(beats, plays)
        checks |= {meter: partial(_phrases_in, meter=meter, plays=plays) for meter in meters}
    return checks


def _part(table: object, name: str, channel: int, beats: int) -> Part:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", name) or name in ("player", "clock"):
        raise SidemanError("name a part with letters and digits, and not 'player' or 'clock'")
    if not isinstance(table, dict) or "plays" not in table:
        raise SidemanError('say what it plays, as in plays = "chords"')
    kinds = values.OneOf((*SIGNS, "piano", *ANSWERING))
    plays = str(values.checked("plays", table["plays"], kinds))
    meters = [key for key in table if "/" in key][:_MOST_METERS]
    fields = _USUAL.get(plays, {}) | checked_table(table, _part_checks(plays, beats, meters))
    del fields["plays"]
    given = {key: fields.pop(key) for key in _PHRASE_KEYS if key in fields}
    phrases = _by_section(given) if plays in SIGNS else {}
    in_meter = {Meter.parse(meter): fields.pop(meter) for meter in meters}
    part = Part(name, plays, fields.pop("channel", channel), phrases, in_meter=in_meter, **fields)
    if part.high - part.low < 12:
        raise SidemanError("low and high must be at least an octave apart")
    return part


@cache
def _family(name: str) -> dict[str, dict[Meter, Phrases]]:
    """A family's phrases for other metres, by role and metre."""
    roles = tomllib.loads(read_text(BUNDLED / "meters" / f"{name}.toml"))
    return {
        role: {
            Meter.parse(meter): _phrases_in(table, meter, role if role in SIGNS else "chords")
            for meter, table in meters.items()
        }
        for role, meters in roles.items()
    }


def _role(part: Part, beats: int) -> str:
    """The part's job in a family's patterns. A pad has none, since it fits any metre."""
    mains = (phrase for main in MAINS for phrase in part.phrases.get(main, ()))
    hits = [hit for phrase in mains for bar in phrase.bars for hit in bar]
    if part.plays in ("chords", "guitar") and all(hit.length >= beats for hit in hits):
        return "pad"
    picks = part.plays == "chords" and all(hit.tone.isdigit() for hit in hits)
    return "picking" if picks else part.plays


def _with_family(part: Part, family: str, beats: int) -> Part:
    """The part with the family's patterns for the metres that it lacks, at its own levels."""
    silent: Phrases = {main: () for main in MAINS if not part.phrases.get(main)}
    shared = _family(family).get(_role(part, beats), {})
    in_meter = {meter: {**phrases, **silent} for meter, phrases in shared.items()}
    return dataclasses.replace(part, in_meter={**in_meter, **part.in_meter})


def _parts(tables: object, beats: int) -> tuple[Part, ...]:
    if not isinstance(tables, dict) or not 1 <= len(tables) <= 14:
        raise SidemanError("give from 1 to 14 tables such as [parts.bass]")
    channels = (channel for channel in range(2, 17) if channel != 10)
    checks = {
        name: partial(_part, name=name, channel=next(channels), beats=beats) for name in tables
    }
    return tuple(checked_table(tables, checks).values())


@lru_cache(maxsize=512)
def _chart(text: str) -> Song:
    from sideman.formats.chart import parse_chart  # it would slow down `--help`

    return parse_chart(text)


def _charts(table: object) -> dict[str, Song]:
    return checked_table(table, dict.fromkeys(_INTROS, lambda each: _chart(values.text(each))))


def _chart_list(written: object) -> list[dict[str, Song]]:
    tables = written if isinstance(written, list) else [written]
    if not 1 <= len(tables) <= len(INTROS):
        raise SidemanError(f"give a table, or a list of up to {len(INTROS)}")
    return [_charts(table) for table in tables]


def _intros_from(chart: Song) -> list[Song]:
    """The usual intro, its last two bars, and the whole of it twice."""
    return [chart, Song(chart.bars[-2:]), Song(chart.bars * 2)]


def _endings_from(chart: Song) -> list[Song]:
    """The usual ending, its last chord, and a tag that plays its cadence three times."""
    return [chart, chart.last_bar(), Song(chart.bars[:-1] * 3 + chart.bars[-1:])]


def _scripted(names: tuple[str, ...], given: list[dict[str, Song]]) -> dict[str, Section]:
    """The three intros or endings. Those that are not given are made from the first."""
    usual, variants = (_INTROS, _intros_from) if names is INTROS else (_ENDINGS, _endings_from)
    first = _charts(usual) | (given[0] if given else {})
    made = {mode: variants(chart) for mode, chart in first.items()}
    sections = {}
    for index, name in enumerate(names):
        chords = {mode: charts[index] for mode, charts in made.items()}
        chords |= given[index] if index < len(given) else {}
        sections[name] = Section(len(chords["major"].bars), chords)
    return sections


def _style(name: str, source: str, table: dict[str, Any]) -> Style:
    if str(table.get("format")) != str(FORMAT):
        raise SidemanError(f"this release reads styles that start with format = {FORMAT}")
    tables = table.pop("parts", None)
    checks: dict[str, Check] = {
        "format": int,
        "meter": lambda each: Meter.parse(values.text(each)),
        "bpm": values.Number(SLOWEST_BPM, FASTEST_BPM),
        "swing": values.Number(0.5, 0.75),
        "other_meters": values.OneOf(_FAMILIES),
        "intro": _chart_list,
        "ending": _chart_list,
    }
    fields = checked_table(table, checks)
    meter = fields.get("meter", Meter())
    parts = checked_table({"parts": tables}, {"parts": partial(_parts, beats=meter.beats)})["parts"]
    if family := fields.get("other_meters"):
        parts = tuple(_with_family(part, family, meter.beats) for part in parts)
    sections = dict.fromkeys((*MAINS, *FILLS, BREAK), Section())
    sections |= _scripted(INTROS, fields.get("intro", []))
    sections |= _scripted(ENDINGS, fields.get("ending", []))
    bpm, swing = fields.get("bpm", 100.0), fields.get("swing", 0.5)
    return Style(name, parts, meter, bpm, swing, sections, source)


def read_style(path: Path) -> Style:
    """The style in a TOML or a Yamaha file."""
    if not path.is_file():
        raise SidemanError(f"no such file: {path}")
    with path.open("rb") as file:
        is_yamaha = path.suffix.lower() in yamaha.SUFFIXES or file.read(4) == b"MThd"
    if is_yamaha:
        from sideman.formats.yamaha.style import read_yamaha  # it would slow down `--help`

        return read_yamaha(path, name_of(path.name))
    source = read_text(path).replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    try:
        found_by = path.stem if path.parent == BUNDLED else str(path.absolute())
        return _style(path.stem, found_by, tomllib.loads(source))
    except (SidemanError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise SidemanError(f"{path}: {error}") from None


def load_style(name: str) -> Style:
    """A bundled style or one of the user's by name, in any letter case; or a file by path."""
    if (bundled := re.sub("[ _]", "-", name.lower())) in bundled_names():
        return read_style(BUNDLED / f"{bundled}.toml")
    users = {} if "/" in name or os.sep in name else user_styles()
    if found := next((each for each in users if each.casefold() == name.casefold()), None):
        return dataclasses.replace(read_style(Path(users[found])), name=found, source=found)
    if os.path.isfile(path := values.path(name)):  # noqa: PTH113 - never raises
        return read_style(path)
    names = {each.casefold(): each for each in (*bundled_names(), *users)}
    likely = [each for each in names if name.casefold() in each]
    likely = likely or difflib.get_close_matches(name[:_LONGEST_NAME].casefold(), names)
    hint = ", or ".join(names[each] for each in likely[:3])
    raise SidemanError(
        f"{values.shown(name)} is neither a file nor a style: "
        + (f"did you mean {hint}?" if hint else "`sideman styles` lists them")
    )
