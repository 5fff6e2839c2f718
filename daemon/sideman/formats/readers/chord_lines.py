"""Sheets in plain text, where a line of chords stands over each line of words."""

import re
from collections.abc import Iterator

from sideman.formats.readers.sheet import BAR_LINE, HOLDS, TIMES, Piece
from sideman.formats.readers.sheet_chords import ChordNames
from sideman.music.chords import is_no_chord

Placed = tuple[int, str]  # a column, and the chord or sign that starts there

_TOKEN = re.compile(rf"{BAR_LINE.pattern}|\([^()|]{{0,60}}\)(?!\S)|[^\s|]+?(?=\s|:?\||$)")
_LEADER = re.compile(r"(?<=[\w#)])(?:\.{3,}|_{2,}|-{2,})(?=[A-H])")  # as in `G.....D`
_LONGEST_REMARK = 4  # words
_TABLATURE = re.compile(r"\s*[A-Ga-g]?[#b]?\s*[|:]?[\dxhpbr/\\~|()^* ]{0,20}-{2}[-\d|].*-")
_GERMAN, _SOLFEGE = ChordNames(german=True), ChordNames(solfege=True)


def is_tablature(line: str) -> bool:
    return line.count("-") > 6 and bool(_TABLATURE.match(line))


def possible_chords(line: str) -> list[str]:
    """The line's chords, if it is a line of chords by any way of naming them."""
    found = chords_in(line, _GERMAN) or chords_in(line, _SOLFEGE)
    return [symbol for _, symbol in found]


def _is_sign(token: str) -> bool:
    return bool(token in (*HOLDS, "%", "%%") or BAR_LINE.fullmatch(token) or TIMES.fullmatch(token))


def _is_remark(line: str, start: int, placed: list[Placed], chords: int) -> bool:
    """Whether the line ends from that column with a few words set apart, as in `G  D   let ring`.

    Some chords are words too, such as `A` and `La`, and those alone are not enough.
    """
    is_apart = line[:start].endswith("  ") and len(line[start:].split()) <= _LONGEST_REMARK
    has_sure_chord = any(re.fullmatch(r"[B-DFG]m?|.*[\d#/].*", symbol) for _, symbol in placed)
    return is_apart and chords > 0 and has_sure_chord


def chords_in(line: str, names: ChordNames) -> list[Placed]:
    """The line's chords and signs, or nothing if it is not a line of chords."""
    line = _LEADER.sub(lambda dots: " " * len(dots[0]), line)
    placed: list[Placed] = []
    chords = doubtful = 0
    for token in _TOKEN.finditer(line):
        text = token[0]
        if names.exact(text) or is_no_chord(text) or all(map(names.exact, text.split("-"))):
            chords += 1
        elif re.match(r"[A-H]\S*[\d/#]", text) and names.nearest(text):
            doubtful += 1
        elif re.fullmatch(r"\(.*\)|[-\u2013>.,:*]{2,}|[>,:*]", text) and not TIMES.fullmatch(text):
            continue  # a remark, or a filler
        elif not _is_sign(text):
            return placed if _is_remark(line, token.start(), placed, chords) else []
        placed.append((token.start(), text))
    return placed if chords or (placed and not doubtful and "%" in line) else []


def over_words(chords: list[Placed], words: str) -> Iterator[Piece]:
    """The words cut where the chords stand."""
    starts = [column for column, _ in chords]
    yield "", words[: starts[0]].lstrip()
    for (start, symbol), end in zip(chords, [*starts[1:], None], strict=True):
        yield symbol, words[start:end]
