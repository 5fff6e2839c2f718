"""The values of ABC's fields: keys, metres, tempos, parts, text and words (ABC 2.1)."""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.formats.abc_signs import ACCIDENTALS
from sideman.formats.readers.score import nearest_meter
from sideman.formats.readers.words import plain
from sideman.music.chords import Chord, is_chord
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.pitch import sharps_in_signature, spelling_of

MOST_PARTS_PLAYED = 1000
DEEPEST_PARTS = 8  # brackets within one another
# Each mode's signature, in sharps more than the major key on its tonic has.
_MODES = {
    "": 0, "maj": 0, "ion": 0, "exp": 0, "lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3,
    "aeo": -3, "phr": -4, "loc": -5,
}  # fmt: skip
_KEY = re.compile(
    r"([A-G])([#b♯♭]?) *(?i:(maj|ion|lyd|mix|dor|min|aeo|phr|loc|exp)[a-z]*|(m)(?![a-z]))?"
)
_SMALL_TONIC = re.compile(r"^[a-g](?=[#b]? ?(?:m|(?:maj|min|dor|mix)[a-z]*)?(?![a-z=]))")
_SETTING = re.compile(r"\b[a-z]{3,} ?= ?\S+")  # such as `clef=bass`; `=c` is a natural
_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", '"': "\u0308", "c": "\u0327",
    "u": "\u0306", "v": "\u030c", "H": "\u030b",
}  # fmt: skip
_LETTERS = {
    "ss": "ß", "AA": "Å", "aa": "å", "/O": "Ø", "/o": "ø", "AE": "Æ", "ae": "æ", "OE": "Œ",
    "oe": "œ", "%": "%", "&": "&", "\\": "\\",
}  # fmt: skip
_ESCAPE = re.compile(
    rf"\\(?:u([0-9a-fA-F]{{4}})|({'|'.join(map(re.escape, _LETTERS))})|([`'^~\"cuvH])([A-Za-z]))"
)


class Signature(NamedTuple):
    key: Key | None
    sharps: dict[str, int]  # by letter


def text_of(value: str) -> str:
    r"""With escapes such as `\'e` and `&eacute;` made into letters."""

    def letter(found: re.Match[str]) -> str:
        code, name, accent, base = found.groups()
        if code or name:
            return chr(int(code, 16)) if code else _LETTERS[name]
        return unicodedata.normalize("NFC", base + _ACCENTS[accent])

    value = re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), value)
    return plain(_ESCAPE.sub(letter, value))


def signature_of(value: str) -> Signature | None:
    """The key of a `K:` field, or None if it only sets a clef. A mode counts by its third."""
    value = _SMALL_TONIC.sub(lambda letter: letter[0].upper(), value)
    found = _KEY.match(value)
    if value.startswith(("HP", "Hp")):  # the pipes' scale
        return Signature(Key.parse("A"), dict.fromkeys("ABCDEFG", 0) | {"F": 1, "C": 1})
    if not found or re.match("(?i)bass|alto|clef", value):
        return Signature(None, dict.fromkeys("ABCDEFG", 0)) if value[:4].lower() == "none" else None
    tonic = spelling_of(found[1], {"#": 1, "♯": 1, "b": -1, "♭": -1}.get(found[2], 0))
    mode = _MODES[(found[3] or found[4] or "").lower()]
    count = 0 if re.search(r"\bexp\b|^\w+exp", value) else tonic + mode
    sharps = {letter: sharps_in_signature(letter, count) for letter in "ABCDEFG"}
    changed = _SETTING.sub("", value[found.end() :])
    for sign, letter in re.findall(r"(\^\^?|__?|=)([A-Ga-g])", changed):
        sharps[letter.upper()] = ACCIDENTALS[sign]
    return Signature(Key.spelt(tonic, minor=mode < -1), sharps)


def transposition_of(value: str) -> int | None:
    """The semitones by which a `K:` or `V:` field moves its voice, if it says."""
    octave = re.search(r"\boctave=([+-]?\d)\b", value)
    semitones = re.search(r"\btranspose=([+-]?\d\d?)\b", value)
    clef = re.search(r"\b(?:treble|bass|alto|tenor)\d?([+-])8", value)
    if not (octave or semitones or clef):
        return None
    octaves = int(octave[1]) if octave else int(clef[1] + "1") if clef else 0
    return 12 * octaves + (int(semitones[1]) if semitones else 0)


def meter_of(value: str) -> Meter | None:
    """None for a free metre."""
    if value.startswith("C"):
        return Meter(2, 2) if value.startswith("C|") else Meter(4, 4)
    found = re.match(r"\(?([\d+ ]{1,30})\)?/ *([1-9]\d?)", value)
    count = sum(map(int, re.findall(r"\d+", found[1]))) if found else 0
    return nearest_meter(4 * count / int(found[2]), int(found[2])) if found and count else None


def quarters_of(value: str) -> float:
    """The sum of the fractions of a whole note in a text, in quarter notes."""
    fractions = re.findall(r"(\d{1,4})(?: */ *([1-9]\d{0,3}))?", value)
    return sum(4 * int(top) / int(bottom or 1) for top, bottom in fractions)


def tempo_of(value: str, unit: float) -> float | None:
    """Quarter notes a minute. `unit` is the length of a bare note, which old files count in."""
    beat, _, count = re.sub(r'"[^"]*"', "", value).rpartition("=")
    found = re.search(r"\d{1,4}", count)
    if not found:
        return None
    if "/" in beat:
        return int(found[0]) * quarters_of(beat)
    return int(found[0]) * (unit if beat else 1.0)  # a bare number is meant as beats


def parts_of(value: str) -> tuple[str, ...]:
    """The playing order that `A(BC)2` stands for; nothing if the text is only words."""
    if not re.fullmatch(r"[A-Z\d(). ]+", value):
        return ()
    levels: list[list[str]] = [[]]
    for name, times in re.findall(r"([A-Z()])(\d{0,4})", value):
        if name == "(":
            levels.append([])
        elif name != ")" or len(levels) > 1:
            group = levels.pop() if name == ")" else [name]
            levels[-1] += group * min(int(times or 1), MOST_PARTS_PLAYED + 1)
        if len(levels) > DEEPEST_PARTS + 1:
            raise SidemanError(f"the parts are nested over the limit of {DEEPEST_PARTS} levels")
        if len(levels[-1]) > MOST_PARTS_PLAYED:
            raise SidemanError(f"the parts are over the limit of {MOST_PARTS_PLAYED:,} as played")
    return tuple(name for level in levels for name in level)


def chord_of(text: str) -> Chord | None:
    """The chord in quotes, if it is one. An alternative, in brackets or after `;`, is left out.

    The Nottingham collection writes `Cd` for diminished, `Ca` for augmented and `/f+` for F sharp.
    """
    symbol = text[:60].split(";")[0].strip()
    if not re.match("[A-G]", symbol):
        return None
    symbol = re.sub(r"\s*\([A-G].*|\s+[A-G].*", "", symbol)
    symbol = re.sub(r"(/[a-g])\+$", r"\1#", symbol)
    symbol = re.sub(r"^([A-G][#b]?)d(?=7?(?:/|$))", r"\1dim", symbol)
    symbol = re.sub(r"^([A-G][#b]?)a(?=7?(?:/|$))", r"\1aug", symbol)
    return Chord.parse(symbol) if is_chord(symbol) else None


def syllables_of(line: str) -> Iterator[str]:
    """For each note, its syllable or "". A `|` asks for the next bar."""
    pieces = re.findall(r"((?:\\.|[^\s\-_*|\\])+)([_*]*-)?|([-_*|])", line)
    for word, hyphen, sign in pieces:
        if sign:
            yield "|" if sign == "|" else ""
            continue
        text = text_of(re.sub(r"(?<!\\)~", " ", word).replace("\\-", "-"))
        text = re.sub(r"^\d{1,2}\. *", "", text)  # the verse's number
        yield text + "-" if hyphen and text else text
        yield from [""] * max(len(hyphen) - 1, 0)
