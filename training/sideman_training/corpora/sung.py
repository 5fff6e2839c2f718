"""Words with the notes that they are sung to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sideman.listen.phrases import stress_at
from sideman.lyrics import text
from sideman_training.corpora.sheet import BarMap, top_line

_SHORTEST_LINE = 5  # syllables
_ENGLISH = 0.17  # the least share of weak words in an English song


class Sung(NamedTuple):
    syllable: str  # with a space before it if it starts a word
    note: list[float]  # as in a Brief, but timed in beats


def on_their_notes(
    syllables: Sequence[tuple[float, str]], notes: np.ndarray, bar_map: BarMap
) -> list[Sung]:
    """From quarter notes and rows of (on, off, pitch). Scores give no velocity."""
    written = {at: re.sub(r"\d+\.\s*", "", each) for at, each in syllables if text.words(each)}
    quarters = sorted(written)
    if not quarters or not bar_map.bars:
        return []
    line = top_line(notes.tolist())
    pitches = dict(
        zip(quarters, line[np.searchsorted(line[:, 0], np.add(quarters, 0.1)) - 1, 2], strict=True)
    )
    onsets = bar_map.beats(np.array(quarters))
    lines = np.cumsum([0, *(bar.beats for bar in bar_map.bars)])
    bars = np.searchsorted(lines[:-1], onsets, "right") - 1
    lengths = np.diff(onsets, append=onsets[-1] + 3).clip(0, 4)
    sung = []
    for at, on, length, bar in zip(quarters, onsets, lengths, bars, strict=True):
        strength = stress_at(80, on - lines[bar], bar_map.bars[bar]).strength or 0
        if length:
            sung.append(Sung(written[at], [on, length, pitches[at], 80, strength]))
    return sung


def lines_of(verse: Sequence[Sung]) -> Iterator[tuple[str, np.ndarray]]:
    """An English verse, cut where a capital or a long note follows enough syllables."""
    words = text.words("".join(each.syllable for each in verse))
    if not words or sum(word in text.WEAK for word in words) < _ENGLISH * len(words):
        return
    line: list[Sung] = []
    for sung, following in zip(verse, [*verse[1:], None], strict=True):
        line.append(sung)
        if following is None or _breaks(line, following.syllable):
            yield "".join(s.syllable for s in line).strip(), np.array([s.note for s in line])
            line = []


def _breaks(line: list[Sung], following: str) -> bool:
    if len(line) < _SHORTEST_LINE or not following.startswith(" "):
        return False
    pauses = text.tokens(line[-1].syllable)[-1:] == [text.COMMA]
    capital = following.strip(" '\"")[:1].isupper()
    long = line[-1].note[1] > 1.4 * np.median([each.note[1] for each in line])
    return pauses + capital + long + (len(line) >= 8) + (len(line) >= 12) >= 2 + (len(line) < 6)
