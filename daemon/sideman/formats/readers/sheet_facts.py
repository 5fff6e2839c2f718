"""The facts that a plain sheet states in its own lines, such as `Key: G   Capo 2`."""

import re

from sideman.formats.readers.sheet import FACTS

_NAMED = re.compile(rf"(?i)\s*({'|'.join(name for name in FACTS if len(name) > 2)})\s*[:=](.*)")
_IS = r"\s*(?:[:=\u2013-]\s*)?"
_TONIC = r"(?:[A-H]|Do|R[eé]|Mi|Fa|Sol|La|Si)(?:[#b♯♭]|is|es|s)?"
_MODE = r"[ -]?(?:minor|major|moll|dur|min|maj|m)"
_SHORT_FACT = re.compile(
    rf"""(?ix)\b(?:
        key(?:\ of)?{_IS}(?P<key>{_TONIC}(?:{_MODE})?)
      | time(?:\ signature)?{_IS}(?P<time>\d\d?\ ?/\ ?\d\d?)
      | (?:tempo|bpm){_IS}(?P<tempo>\d{{1,3}}(?:\.\d+)?)(?:\ ?bpm)?
      | (?P<bpm>\d{{2,3}})\ ?bpm
      | capo{_IS}(?:(?:on|at|the|fret)\ ){{0,3}}(?P<capo>\d\d?|[IVX]{{1,4}})
        (?:st|nd|rd|th)?(?:\ fret)?
      | no\ capo | capo(?=\s*:) | (?:standard\ )?tuning | difficulty
    )(?![\w#])"""
)


def facts_in(line: str) -> list[tuple[str, str]] | None:
    """The (name, value) of each of the FACTS that a line states, or None if it is other text."""
    found = list(_SHORT_FACT.finditer(line))
    if found and not re.search(r"\w", line[: found[0].start()]):
        opens_plainly = re.match(r"(?i)\W*(?:capo|tuning|difficulty|[\w ]+[:=])", line)
        if opens_plainly or not re.search(r"\w", _SHORT_FACT.sub("", line)):
            return [(each.lastgroup, each[each.lastgroup]) for each in found if each.lastgroup]
    named = _NAMED.fullmatch(line)
    return [(named[1].lower(), named[2])] if named else None
