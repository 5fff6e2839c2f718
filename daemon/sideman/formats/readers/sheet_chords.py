"""Chord symbols as song sheets write them: with H for B, in Do-Re-Mi, or with stray marks."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sideman.music.chords import Chord, is_chord, uses_german_names

_SYLLABLES = {"do": "C", "re": "D", "mi": "E", "fa": "F", "sol": "G", "la": "A", "si": "B"}
_SUNG_SYLLABLES = {"Ho", "ho"}  # far oftener than they are a German B diminished
_SOLFEGE = re.compile(r"(?:^|(?<=/))(Do|R[eé]|Mi|Fa|Sol|La|Si|DO|R[EÉ]|MI|FA|SOL|LA|SI)")


def _lettered(symbol: str) -> str:
    return _SOLFEGE.sub(lambda name: _SYLLABLES[name[0].lower().replace("é", "e")], symbol)


class ChordNames(NamedTuple):
    """How one sheet names its chords."""

    german: bool = False
    solfege: bool = False

    @classmethod
    def among(cls, symbols: Iterable[str]) -> "ChordNames":
        """Judged from everything in the sheet that may be a chord."""
        distinct = {symbol[:60] for symbol in symbols} - _SUNG_SYLLABLES
        sung = {each for each in distinct if _SOLFEGE.match(each) and is_chord(_lettered(each))}
        solfege = len(sung) > 1 and len(sung) > sum(map(is_chord, distinct - sung))
        return cls(uses_german_names(distinct), solfege)

    @lru_cache(maxsize=4096)  # noqa: B019  (there are only four of these)
    def exact(self, symbol: str) -> Chord | None:
        """The chord, if the symbol is nothing else. Stars and primes only mark fingerings."""
        symbol = symbol[:60].rstrip("*'†!,")
        if self.solfege:
            symbol = _lettered(symbol)
        if not (self.german or symbol.lstrip("(")[:1].isupper()):
            return None
        symbol = re.sub("^Bes", "Bb", symbol)
        for german in (self.german, bool(re.match("[A-G](?:is|es)|[AE]s", symbol))):
            if is_chord(symbol, german=german):
                return Chord.parse(symbol, german=german)
        return None

    def nearest(self, symbol: str) -> Chord | None:
        """The chord that as much of the symbol as possible names."""
        starts = (symbol[:length] for length in range(min(len(symbol), 24), 0, -1))
        return next(filter(None, map(self.exact, starts)), None)
