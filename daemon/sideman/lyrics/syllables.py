"""Cutting a written word into as many pieces as it has sung syllables."""

import re
from itertools import pairwise

_VOWELS = re.compile(r"(?:(?<!q)u|[aeio]|(?<!^)y(?![aeiou])|(?<=[^aeiou])y)+", re.I)
_ONSET = re.compile(r"(?:[bcfgp][lr]|[dt]r|[cpstw]h|qu|.)$", re.I)
_PREFIXES = ("a", "be", "de", "re", "o")
_ENDING = re.compile(r"(?<=...)(?<!ll|ss)(?:ing|ings|less|ness|ful|ly|ment)$", re.I)


def split(word: str, count: int) -> list[str]:
    """The pieces always join up to the word. Spelling gives only a guess at the cuts."""
    vowels = [list(found.span()) for found in _VOWELS.finditer(word)]
    while len(vowels) > max(count, 1):  # a silent e: the last, or else one inside, as in "lonely"
        lone = [span for span in vowels[1:] if word[span[0] : span[1]].lower() == "e"]
        vowels.remove(lone[-1] if lone else vowels[-1])
    while len(vowels) < count and (wide := [span for span in vowels if span[1] - span[0] > 1]):
        start, end = wide[-1]  # two vowels that are both heard, as in "qui-et"
        vowels.remove(wide[-1])
        vowels = sorted([*vowels, [start, end - 1], [end - 1, end]])
    if len(vowels) < count:  # as in "fi-re" and "rhy-thm": the rest is shared out
        cuts = [round(len(word) * at / count) for at in range(1, count)]
    else:
        cuts = [_cut(word, before[1], after[0]) for before, after in pairwise(vowels)]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]


def _cut(word: str, start: int, end: int) -> int:
    """Where to cut the consonants between two vowels."""
    ending, between = _ENDING.search(word), word[start:end].lower()
    if ending and start <= ending.start() <= end and between[:1] != between[1:2]:
        return ending.start()
    if (
        between in ("ck", "x", "w", "gh", "ng", "v", "r") and word[:start].lower() not in _PREFIXES
    ) or start == end:
        return end
    if re.fullmatch(r"[^l]le[sd]?", word[end - 2 :]) and len(between) > 1:
        return end - 2
    onset = _ONSET.search(between)
    return start + (onset.start() if onset else 0)
