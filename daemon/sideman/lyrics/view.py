"""A sheet as a display shows it, in JSON values."""

import time
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from sideman.lyrics.sheet import Entry, LyricSheet
from sideman.lyrics.words import pieces_of

_STANZA = 4  # lines


def sheet_view(sheet: LyricSheet, scheme: str, waiting: Collection[int]) -> list[dict[str, Any]]:
    """Each line in singing order, so that a chorus is there in every verse, with one number."""
    rows = []
    for verse in range(1, sheet.verses + 1):
        partners = sheet.partners(verse, scheme)
        for entry, opens in _with_stanzas(sheet, verse):
            source, lines = sheet[entry.repeats or entry.number], sheet.lines(entry)
            partner = partners.get(entry.number)
            time.sleep(0)  # which lets the daemon's real-time thread have the interpreter
            rows.append(
                {
                    "number": entry.number,
                    "verse": verse,
                    "lines": [each.text for each in lines],
                    "own": [each.text for each in lines if each.is_own],
                    "accepted": entry.accepted or source.accepted,
                    "notes": len(entry.tune.notes),
                    "pieces": pieces_of(lines[0].line) if lines else [],
                    "words": [word for word, _ in lines[0].by_word()] if lines else [],
                    "locked": [index + 1 for index in source.locked],
                    "problems": sheet.problems(lines[0], partner) if lines else [],
                    "chorus": entry.chorus,
                    "repeats": entry.repeats,
                    "opens_stanza": opens,
                    "writing": source.number in waiting,
                }
            )
    return rows


def _with_stanzas(sheet: LyricSheet, verse: int) -> Iterator[tuple[Entry, bool]]:
    """A verse's entries, each with whether it opens a stanza."""
    for entry, place in zip(sheet.verse(verse), sheet.places(), strict=True):
        yield entry, place % _STANZA == 0


def sheet_text(sheet: LyricSheet, until: int | None = None) -> str:
    """The words as sung, with a blank line between stanzas, up to the entry numbered `until`."""
    lines: list[str] = []
    verses = (_with_stanzas(sheet, verse) for verse in range(1, sheet.verses + 1))
    for entry, opens in chain.from_iterable(verses):
        if line := sheet.standing(entry):
            lines.append(f"\n{line.text}\n" if opens and lines else f"{line.text}\n")
        if entry.number == until:
            break
    return "".join(lines)
