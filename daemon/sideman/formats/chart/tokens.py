"""Splits a chart into tokens, each with its line and column."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.formats.chart.headers import header_name
from sideman.music.bar import JUMP_PATTERN
from sideman.music.chords import is_chord, is_no_chord
from sideman.music.keys import KEYS
from sideman.music.numerals import numeral_chord

QUOTED = r'(?<!\\)"(?:[^"\\]|\\.)*"'
COUNT = r"(?:[xX\u00d7] ?\d{1,6}|\d{1,6} ?[xX\u00d7])"
PASSES = r"[1-9]\d?(?:\.?[,+-] ?[1-9]\d?){0,31}"

# What word processors and other keyboards make of the signs, one character for one.
_PLAIN = str.maketrans(
    dict.fromkeys("\uff5c¦│┃‖𝄀𝄁𝄂", "|")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\ufeff\u200b\u200e\u200f", " ")
    | dict.fromkeys("“”„", '"')
    | {"\uff1a": ":", "【": "[", "】": "]", "\uff05": "%", "𝄎": "%"}
)
_SECTION_WORD = (
    r"(?i:intro(?:duction|dução)?|verse|(?:pre|post)[- ]?(?:chorus|refrain)|chorus|bridge|outro"
    r"|solo|interlude|instrumental|refrain|tag|vamp|turnaround|head|middle (?:8|eight)|hook"
    r"|(?:part|section|teil|parte|partie) (?:[A-Z]\d?|\d)|[A-Z] (?:part|section)"
    r"|strophe|couplet|pont|verso|estrofa|coro|estribillo|puente|refrão|ponte|strofa|ritornello"
    r"|куплет|припев|вступление|проигрыш)"
)
_KNOWN_LABEL = re.compile(rf"[\s*(]*((?:(?i:repeat) )?{_SECTION_WORD})(?![\w-])")
_LABEL_NUMBER = re.compile(r" ?(?:\d{1,2}[a-z]?|[IVX]{1,4})(?![\w/])")
_LONE_WORD = re.compile(
    rf"[\s*(]*((?:[^\W\d_][^\W\d_]{{3,30}}(?:-[^\W\d_]{{2,30}})?|[\u3040-\ud7af]{{1,12}})"
    rf"(?: ?\d\d?)?)[*)]*(?=\s*(?:\(?{COUNT}\)?\s*)?$)"
)
_NOT_A_LABEL = r"(?i)(repeat|tacet|stop|rest|simile|ditto|hold|coda|fine|segno)\b"
_COLON_LABEL = re.compile(r'[\s*]*([^\W_][^:|\[\]"#/]{0,60}):\**')
_UNDER = re.compile(r"\s*(m|w|acc|text):(?!\|)")
_HEADER = re.compile(r"\s*([^\W\d_][^:=|]{0,60}?)\s*[:=]|\s*(?i:(key|capo|tempo|time)(?: of)?) ")
_NEXT_HEADER = re.compile(r"(?i)[\s,;|](key|time|tempo|capo|style) ?[:=]")
_TOKEN = re.compile(
    rf"""
      (?P<space>[\s,;]+)
    | (?P<remark>{QUOTED})
    | (?P<bar>:\|+:|::|\[?\|+:|:\|+\]?|\[?\|+\]?|𝄆|𝄇)
    | (?P<bracket>\[(?:{QUOTED}|[^\]\[|]*)\])
    | (?P<ending>\[{PASSES}\.?(?=\s)|\(?{PASSES}\.(?![.\d])\)?|{PASSES}\))
    | (?P<count>\(?(?:(?i:repeat|play)[ ])?(?:{COUNT.replace(" ", "[ ]")})\)?(?![^\s|:]))
    | (?P<sign>\(?(?i:{JUMP_PATTERN.replace(" ", "[ ]")}|to[ ]coda|coda|fine|segno|[𝄋𝄌⊕$])
        (?![^\s|:)])\)?)
    | (?P<hold>(?:/+|[.…]+|-)(?![^\s|:/]))
    | (?P<word>(?:\([^()|]{{0,40}}\)|[^\s|:"\[𝄆𝄇])+|.)
    """,
    re.VERBOSE,
)
# What may join the chords of a progression. A dash with no spaces is tried last: `A-` is minor.
_JOINTS = (re.compile(r"\s{0,8}(?:->|[>→])\s*|\s{1,8}-\s+|,\s+"), re.compile("-"))
_LOOK_AHEAD = 200  # characters that are read to tell a comment from beats
_LOOKS_LIKE_A_CHORD = r"[A-Z][#b]?(?:m|maj|min|sus|dim|add)?\d*(?:/\w+)?|[A-H]\S*[\d#]\S*"


class Token(NamedTuple):
    kind: str
    text: str
    line: int  # from 1
    column: int  # from 1
    name: str = ""  # of a header

    def error(self, message: object, offset: int = 0) -> SidemanError:
        """An error at this token, or `offset` characters into it."""
        return SidemanError(f"line {self.line}, column {self.column + offset}: {message}")


def is_numeral(word: str) -> bool:
    return numeral_chord(re.split(r"[_ ,]", word.strip("()"))[0], KEYS[0]) is not None


def lines_of(text: str, *, numerals: bool) -> Iterator[list[Token]]:
    """The tokens of each line that has any. With `numerals`, `#4` is a chord and no comment."""
    is_first = True
    for number, line in enumerate(text.splitlines(), 1):
        if tokens := list(_line(line, number, numerals, is_first)):
            is_first = False
            yield tokens


def _line(raw: str, number: int, numerals: bool, is_first: bool) -> Iterator[Token]:
    line = raw.translate(_PLAIN).rstrip()
    if re.fullmatch(r"\s*(//.*|[-=_*]{3,})?", line):
        return
    if under := _UNDER.match(line):
        yield Token(under[1], raw[under.end() :], number, under.end() + 1)
        return
    header = _HEADER.match(line)
    name = header_name(header[1] or header[2]) if header else None
    if header and name and not _labels_chords(header[1] or "", line[header.end() :]):
        yield from _headers(name, raw, header.end(), number)
        return
    start, label = _label(line, number, numerals)
    line = line[:start] + _with_bar_lines(line[start:])
    tokens = list(_bars(raw, line, start, number, numerals))
    if is_first and not label and tokens and _is_title(tokens):
        yield Token("header", raw.strip("\ufeff").strip(), number, 1, "title")
        return
    if not label and (lone := _LONE_WORD.match(line)) and _is_label(lone[1], tokens[0]):
        label = Token("bare label", lone[1], number, lone.start(1) + 1)
        tokens = list(_bars(raw, line, lone.end(), number, numerals))
    yield from [label, *tokens] if label else tokens


def _with_bar_lines(text: str) -> str:
    """The text with bar lines in place of the joints of `C - G - Am`, `ii-V-I` or `C → G`."""
    if "|" in text or not re.search("[->→,]", text):
        return text
    chain = re.split(rf"\s\(?{COUNT}\)?\s*$|\s(?:#\s|//)", text)[0].rstrip()
    for joint in _JOINTS:
        links = joint.split(chain.lstrip())
        if len(links) == 1 or any(link.split() != [link] for link in links):
            continue
        are_letters = all(link[0].isupper() and is_chord(link) for link in links)
        are_numerals = all(numeral_chord(link, KEYS[0]) for link in links)
        is_one_chord = len(links) == 2 and numeral_chord(chain.strip(), KEYS[0])  # such as `2-7`
        if (are_letters or are_numerals) and not is_one_chord:
            return joint.sub(lambda found: "|".ljust(len(found[0])), chain) + text[len(chain) :]
    return text


def _labels_chords(name: str, rest: str) -> bool:
    """Whether a header's name is a section's here, as in `Groove: Am | D`."""
    may_be_a_section = name.lower() in ("groove", "rhythm", "music", "song")
    if rest.strip() == "C|" or not (may_be_a_section or "|" in rest):  # `C|` is cut time
        return False
    words = re.findall(r"[^\s|:,\]]+", re.split(r"\s(?:#|//)", rest[:_LOOK_AHEAD])[0])
    return bool(words) and all(is_chord(w) or is_no_chord(w) or w in "./-%" for w in words[:8])


def _headers(name: str, line: str, start: int, number: int) -> Iterator[Token]:
    """Short headers may share a line, and have a comment."""
    if name in ("key", "time", "tempo", "capo", "unit", "pickup", "choruses", "version"):
        line = re.split(r"\s(?:#|//)(?<!:\s#)", line)[0]
        while following := _NEXT_HEADER.search(line, start):
            value = line[start : following.start()].strip(" \t,;|")
            yield Token("header", value, number, start + 1, name)
            name, start = following[1].lower(), following.end()
    value = line[start:].lstrip()
    yield Token("header", value.rstrip(), number, len(line) - len(value) + 1, name)


def _label(line: str, number: int, numerals: bool) -> tuple[int, Token | None]:
    """A section's name at the start of a line, and where the rest begins."""
    if found := _COLON_LABEL.match(line):
        is_repeat_sign = line[found.end() :].startswith(("|", ":"))
        if not is_repeat_sign or (_is_prose(found[1].split()[0]) and found[1][-1] != " "):
            return found.end(), Token("label", found[1].strip(" *"), number, found.start(1) + 1)
    if found := _KNOWN_LABEL.match(line):
        end = found.end()
        numbered = _LABEL_NUMBER.match(line, end)
        if numbered and not (numerals and re.match(r" +[^\sx(]", line[numbered.end() :])):
            end = numbered.end()
        name = line[found.start(1) : end]
        end = len(line) - len(line[end:].lstrip("*)"))
        return end, Token("bare label", name, number, found.start(1) + 1)
    return 0, None


def _is_label(word: str, first: Token) -> bool:
    misspelt_chord = re.match(r"[A-H][#b]?(maj|min|sus|dim|aug|add)", word)
    return (
        first.kind == "word"
        and _is_prose(first.text)
        and not (misspelt_chord or re.match(_NOT_A_LABEL, word))
    )


def _is_title(tokens: list[Token]) -> bool:
    words = [token.text for token in tokens if token.kind == "word"]
    prose = [word for word in words if _is_prose(word) and len(word) > 2]
    if any(token.kind in ("bar", "bracket") for token in tokens) or not prose:
        return False
    return 2 * len(prose) >= len(words) and not re.match(r"[A-H][#b]?(maj|sus|dim|add)", prose[0])


def _is_prose(word: str) -> bool:
    """Whether it is a word of some language, and no chord, mistyped or not."""
    word = word.rstrip("/,")
    if not re.search(r"[^\W\d_]", word) or re.fullmatch(_LOOKS_LIKE_A_CHORD, word):
        return False
    return not (is_no_chord(word) or is_numeral(word) or (is_chord(word) and not word.islower()))


def _bars(raw: str, line: str, start: int, number: int, numerals: bool) -> Iterator[Token]:
    after_bar_line = False
    for found in _TOKEN.finditer(line, start):
        kind, text, at = found.lastgroup or "word", found[0], found.start()
        if kind == "space":
            continue
        if at == 0 or line[at - 1].isspace():
            if text.startswith("#") and not (numerals and is_numeral(text)):
                return
            if text.startswith("//") and _is_comment(
                line, at, numerals, after_bar_line=after_bar_line
            ):
                return
        after_bar_line = kind == "bar"
        if kind in ("remark", "bracket"):  # what is inside stays as it was typed
            text = text[0] + raw[at + 1 : found.end() - 1] + text[-1]
        if kind == "word" and (slashes := re.fullmatch(r"(.*[^/])(/+)", text[:80])):
            yield Token(kind, slashes[1], number, at + 1)
            yield Token("hold", slashes[2], number, at + slashes.start(2) + 1)
        else:
            yield Token(kind, text.rstrip(",;") if kind == "word" else text, number, at + 1)


def _is_comment(line: str, at: int, numerals: bool, *, after_bar_line: bool) -> bool:
    """Whether the `//` there starts a comment: words follow it, where chords would follow beats."""
    before, text = line[max(at - _LOOK_AHEAD, 0) : at], line[at : at + _LOOK_AHEAD].lstrip("/")
    set_apart = after_bar_line or before.endswith(("  ", "\t"))
    if set_apart and "|" not in text and "//" not in before + text:
        return True
    rest = re.split(r"\s#|\s//", text)[0]
    tokens = [found for found in _TOKEN.finditer(rest) if found.lastgroup != "space"]
    if not tokens:
        return False
    kind, first = tokens[0].lastgroup, tokens[0][0]
    if kind in ("sign", "count"):
        return "//" not in before
    if kind == "word":
        is_music = first == "%" or (
            is_numeral(first) if numerals else first.lstrip("(")[:1].isupper()
        )
    else:
        is_music = kind in ("bar", "hold")
    prose = [found.lastgroup == "word" and _is_prose(found[0]) for found in tokens]
    return not is_music or prose[0] or ("|" not in rest and 2 * sum(prose) >= len(prose))
