"""What the words on a sheet mean: signs of the form, names of sections, and feels."""

import re
import unicodedata
from typing import Any

from sideman.music.bar import Jump

READING = "Reading"  # in `Song.about`: what was assumed where the source did not say
OFF_THE_BEAT = "The notes do not keep to the file's own beat, so its bars may not be the music's."
_LONGEST_LINE = 200  # characters
_SECTION = re.compile(
    r"(?i)(?:(?:\d(?:st|nd|rd|th|\.)?|first|second|third|last|final|guitar|piano) )?"
    r"(?:intro(?:duction)?|verse|(?:pre|post)?[ -]?chorus|refrain|bridge|interlude|solo|outro"
    r"|instrumental|ending|tag|coda|break|hook|riff|vamp|trio|middle (?:8|eight)|part [a-h1-9]"
    r"|strophe|vers|couplet|pont|verso|coro|estribillo|puente|refr[aã]o|ponte|ritornello|strofa)"
    r"(?: ?\d{1,2}[a-d]?| [IV]{1,4})?"
)


def plain(text: str | None) -> str:
    """A title or a remark as one short line, with no control characters."""
    line = unicodedata.normalize("NFC", " ".join((text or "")[: 10 * _LONGEST_LINE].split()))
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "", line)[:_LONGEST_LINE]


def closing_sign(text: str) -> dict[str, Any]:
    """The `Bar` fields that words such as `D.S. al Coda`, `To Coda` or `Fine` set, if any."""
    words = re.sub(r"[()\[\]]", " ", text[:_LONGEST_LINE]).replace("𝄌", " coda").lower()
    words = " ".join(words.split())
    if jump := re.search(r"\b(?:d\. ?[cs]\b|d\.? ?[cs]\.?(?= ?al\b|$)|da capo|dal? segno)", words):
        if re.search(r"\b(?:on|after|before|of|no)\b", words[: jump.start()]):
            return {}  # "no repeat on D.S." is advice
        until = re.search(r"coda|fine|[1-9](?:st|nd|rd|th|\.)? ?end", words[jump.end() :])
        name = "D.C." if "c" in jump[0] else "D.S."
        return {"jump": Jump.parse(f"{name} al {until[0]}" if until else name)}
    if re.match(r"(?:last time,? )?(?:to|al|alla|da)(?: the)? coda\b", words):
        return {"to_coda": True}
    return {"fine": True} if words.rstrip(".!") == "fine" else {}


def section_name(text: str) -> str:
    """The name in a label such as `[Verse 2]` or `Chorus:`, or "" if it is not a usual one."""
    name = plain(text).strip(" []():.*#-=")
    return name if _SECTION.fullmatch(name) else ""
