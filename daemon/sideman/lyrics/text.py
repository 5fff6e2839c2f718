"""Cutting text into words, and the lists of words that need care."""

import re
import tomllib
import unicodedata
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_name("word_lists.toml").read_text("utf-8"))
_BLOCKED, _ARCHAIC, FRAGMENTS, WEAK = (
    frozenset(_LISTS[k].split()) for k in ("blocked", "archaic", "fragments", "weak")
)
MOODS: dict[str, list[str]] = {name: words.split() for name, words in _LISTS["moods"].items()}
COMMA = ","

_TOKEN = re.compile(r"[^\W_]+(?:'[^\W_]+)*|[,;:.!?\N{EM DASH}]|--")
_ENDINGS = (("", ""), ("'s", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ed", ""), ("ed", "e"),
            ("ing", ""), ("ing", "e"), ("in", ""), ("ish", ""))  # fmt: skip


def tokens(line: str) -> list[str]:
    """A line's words as written but without accents, with a comma for any pause between them."""
    letters = unicodedata.normalize("NFKD", line.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    found: list[str] = []
    for token in _TOKEN.findall("".join(c for c in letters if not unicodedata.combining(c))):
        if token[0].isalnum():
            found.append(token)
        elif found and found[-1] != COMMA:
            found.append(COMMA)
    return found


def words(line: str) -> list[str]:
    """A line's words in lower case."""
    return [token.lower() for token in tokens(line) if token != COMMA]


def joined(line: list[str]) -> str:
    """Tokens as a line of text, with a capital first."""
    text = " ".join(line).replace(f" {COMMA}", COMMA)
    return text[:1].upper() + text[1:]


def is_blocked(word: str) -> bool:
    """Whether a word in lower case is a form of a slur or an obscenity."""
    stems = {word.removesuffix(end) + stem for end, stem in _ENDINGS if word.endswith(end)}
    stems |= {stem[:-1] for stem in stems - {word} if stem[-2:-1] == stem[-1:]}  # a doubled letter
    return not _BLOCKED.isdisjoint(stems)


def is_personal(word: str) -> bool:
    """Whether a word in lower case is "i", "you" or "we", alone or as in "we'll"."""
    return word.partition("'")[0] in ("i", "you", "we")


def is_archaic(word: str) -> bool:
    """Whether a word in lower case is one such as "thee" or "singeth"."""
    verb = word.endswith("eth") and word not in ("teeth", "twentieth")
    return verb or word in _ARCHAIC or word.endswith("'st")
