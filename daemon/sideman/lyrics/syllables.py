"""Cutting a written word into its sung syllables, by lining its letters up with its sounds."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

_VOWEL_RUN = re.compile(r"(?:(?<!q)u|[aeio]|(?<!^)y(?![aeiou])|(?<=[^aeiou])y)+")
_DIGRAPH = re.compile(r"ay|ey|oy|ee|oo|ou|ue|ie(?=i)|ai|au|ea(?=i)")
_ONSET = re.compile(r"(?:[bcfgp][lr]|[dt]r|[cpstw]h|thr|str|qu|.)$")  # may open a syllable
_S_BLEND = re.compile(r"(?<![dm]i)s[cpt]r?$")  # opens a stressed syllable, but not in "mis-take"
_PREFIXES = ("a", "be", "de", "re", "o")
_LONGEST = 100  # letters and sounds; no real word has more
_ENDING = re.compile(
    r"(?<=...)(?:(?<!ll|ss)(?:less|ness|ful|ly|ment)|(?<![^aeioul]l|[^aeiour]r)(?:ings?|eth|est|ed))$"
)
_SECOND_WORD = re.compile(r"(?<=...)(?:(?<=[ye])things?|(?<=[hntr])(?:ever|out)|day|self|selves)$")
_SILENT = re.compile(r"(?<!q)u|[aeio]")
_SHORT_VOWELS = ("AA1", "AE1", "AH1", "EH1", "IH1", "UH1", "AE2", "EH2")  # and stressed
# A run of Latin or Greek vowels, a Cyrillic vowel, a digit, or a Chinese, Japanese or Korean sign
_NUCLEUS = re.compile("[aeiouyæøœαεηιουω]+|[аеиоуыэюяіє0-9\u3040-\u9fff\uac00-\ud7a3]")  # noqa: RUF001
_SILENT_ENDING = re.compile(r"(?<=[^aeiouyltdsczxg])e[sd]?$|(?<=[tdsczxg])e$|(?<=[aeiouy]l)e$")
# The letters that may spell a consonant of CMUdict, where its own first letter is not the only one.
_SPELLINGS = {
    "CH": "ct", "DH": "t", "F": "fpg", "JH": "jgd", "K": "kcqx", "S": "scxz", "SH": "sct",
    "V": "vf", "Z": "zsx", "ZH": "sgz",
}  # fmt: skip


class _Vowel(NamedTuple):
    """The letters `start:end` of a word, and their sound if it is known."""

    start: int
    end: int
    sound: str


def _bare(word: str) -> str:
    """The word in lower case with no accents, letter for letter."""
    bases = (unicodedata.normalize("NFD", each)[0] if each < "\u0400" else each for each in word)
    return "".join(each.lower()[0] for each in bases)


def guess(words: str) -> int:
    """How many syllables some words have, from their spelling alone. Each has one at least."""
    spoken = (_bare(_SILENT_ENDING.sub("", word.lower())) for word in words.split())
    return sum(max(len(_NUCLEUS.findall(word)), 1) for word in spoken)


@lru_cache(4096)
def split(word: str, count: int, sounds: str = "") -> list[str]:
    """The word in `count` pieces that join up to it. `sounds` is as in CMUdict: `HH AE1 P IY0`."""
    letters = _bare(word)
    vowels = _heard_vowels(letters, sounds.split() or ["0"] * count)
    if len(vowels) == count:
        cuts = [_cut(letters, before, after) for before, after in pairwise(vowels)]
    else:  # as in "rhy-thm", where a syllable has no vowel letter: the word is shared out
        cuts = [round(len(word) * at / count) for at in range(1, count)]
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]


def _heard_vowels(word: str, sounds: list[str]) -> list[_Vowel]:
    """The letters of each vowel sound. A run of them may be silent, or hold two as in "qui-et"."""
    runs = {at: run.span() for run in _VOWEL_RUN.finditer(word) for at in range(*run.span())}

    @cache
    def matched(letter: int, sound: int) -> tuple[float, tuple[tuple[int, str], ...]]:
        """The best score for pairing the rest in order, and each vowel's letter and sound."""
        if letter == len(word) or sound == len(sounds):
            return 0, ()
        options = [matched(letter + 1, sound), matched(letter, sound + 1)]
        score, vowels = matched(letter + 1, sound + 1)
        if not sounds[sound][-1].isdigit():
            if word[letter] in _SPELLINGS.get(sounds[sound], sounds[sound][0].lower()):
                options.insert(0, (score + 1, vowels))
        elif letter in runs:  # an e is the likeliest to be silent, and a run to be one sound
            gain = 2.9 if word[letter] == "e" else 3
            gain -= 0 if runs[letter][0] == letter else 0.2
            options.insert(0, (score + gain, ((letter, sounds[sound]), *vowels)))
        return max(options, key=lambda option: option[0])

    paired = matched(0, 0)[1] if len(word) + len(sounds) <= _LONGEST else ()
    left, vowels = Counter(runs[letter] for letter, _ in paired), list[_Vowel]()
    for letter, sound in paired:
        start, end = run = runs[letter]
        start = max(start, vowels[-1].end if vowels else 0)
        left[run] -= 1
        if left[run]:
            end = start + (2 if _DIGRAPH.match(word, start, end - left[run]) else 1)
        vowels.append(_Vowel(start, end, sound))
    return vowels


def _cut(word: str, before: _Vowel, after: _Vowel) -> int:
    """Where to cut the letters between two vowels."""
    start, end = before.end, after.start
    between, ending = word[start:end], _ENDING.search(word)
    if not between:
        return end
    if (second := _SECOND_WORD.search(word)) and start <= second.start() <= end:
        return second.start()
    if silent := _SILENT.search(word, start, end):  # "lone-ly", but "ev-ery"
        closes = silent[0] == "e" and word[silent.end()] != "r"
        return silent.end() if closes else silent.start()
    is_doubled = between[:1] == between[1:2] and between not in ("ll", "ss")
    if ending and start <= ending.start() <= end and not is_doubled:
        return ending.start()
    if between == "r" and before.sound.startswith("AY") and word[end] == "e":  # "fi-re"
        return start
    if between == "ckl":
        return end - 1
    if re.fullmatch(r"[^l]le[sd]?", word[end - 2 :]) and len(between) > 1:
        return end - 2
    is_prefix = word[:start] in _PREFIXES and before.sound not in _SHORT_VOWELS
    closes = between in ("ck", "x", "w", "y", "gh", "ng", "r") or (
        before.sound in _SHORT_VOWELS and (len(between) == 1 or between in ("th", "sh", "ch"))
    )
    if closes and not is_prefix:
        return end
    if after.sound.endswith("1") and (blend := _S_BLEND.search(word, start, end)):
        return blend.start()
    onset = _ONSET.search(between)
    return start + (onset.start() if onset else 0)
