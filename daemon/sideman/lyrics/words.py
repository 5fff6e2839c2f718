"""A line's words as the user wrote them, with the note on which each syllable is sung."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from sideman.errors import SidemanError
from sideman.lyrics import text
from sideman.protocol.events import Line, Problem, Syllable

LONGEST_LINE = 300  # characters
# Letters and digits with any accents, and apostrophes between them
WORD = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+(?:['\u2019](?:[^\W_][\u0300-\u036f]*)+)*")
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\ud800-\udfff\ufeff\ufffe\uffff]")


class Words(Struct, frozen=True, omit_defaults=True):
    """One line. Each syllable is a piece of `text`, in order, and several may share a note."""

    text: str
    syllables: list[Syllable]
    problems: list[Problem] = []
    rhyme: str = ""  # its last stressed vowel, which even a loose rhyme shares, if it is known
    is_own: bool = False  # the user's or the song's, and no suggestion
    is_rough: bool = False  # it has yet to be cut into syllables and checked

    @property
    def line(self) -> Line:
        """As a `lyric` event has it."""
        return {"text": self.text, "syllables": self.syllables}

    @property
    def last_word(self) -> str:
        """In lower case, with no accents."""
        return "".join(text.words(self.text)[-1:])

    def by_note(self) -> dict[int, str]:
        """What is sung on each note, as a song's notes have it: "hap-" goes on to "py"."""
        sung: dict[int, str] = {}
        for piece, syllable in zip(pieces_of(self.line), self.syllables, strict=True):
            sung[syllable["note"]] = sung.get(syllable["note"], "") + piece
        return {note: on_note(piece) for note, piece in sung.items()}

    def by_word(self) -> list[tuple[str, int]]:
        """Each word, and the index of the syllable in which it starts."""
        ends = list(accumulate(map(len, pieces_of(self.line))))
        return [
            (word[0], sum(end <= word.start() for end in ends)) for word in WORD.finditer(self.text)
        ]


def on_note(piece: str) -> str:
    """A piece of a line as a note has it: with a hyphen if its word goes on, and with no space."""
    if not piece.endswith(" "):
        return f"{piece}-"
    return re.sub("-$", "\N{EN DASH}", piece.rstrip())  # a dash there would join the next word on


def pieces_of(line: Line) -> list[str]:
    """Each syllable with its punctuation and spaces. Joined, they are the text and a space."""
    written, starts, end = line["text"], [], 0
    for syllable in line["syllables"]:
        start = written.index(syllable["text"], end)
        # An opening quote or bracket belongs with its word.
        starts.append(written.rfind(" ", end, start) + 1 or start)
        end = start + len(syllable["text"])
    cuts = [0, *starts[1:], len(written) + 1]
    return [f"{written} "[cuts[at] : cuts[at + 1]] for at in range(len(starts))]


def typed_line(typed: str) -> str:
    """What a user typed, on one line. It is refused if it has no word or is very long."""
    line = " ".join(_UNSEEN.sub("", " ".join(typed[: 10 * LONGEST_LINE].split())).split())
    line = unicodedata.normalize("NFC", line)
    if len(line) > LONGEST_LINE:
        raise SidemanError(f"a line may have {LONGEST_LINE} characters: share it among lines")
    if not WORD.search(line) or not text.words(line):
        raise SidemanError("give a line of words")
    return line


def spread(line: str, notes: Sequence[int]) -> Words:
    """The user's line with its words spread evenly over the notes, for want of a dictionary."""
    words = WORD.findall(line)
    syllables: list[Syllable] = [
        {"text": word, "note": notes[at * len(notes) // len(words)]}
        for at, word in enumerate(words)
    ]
    return Words(line, syllables, is_own=True, is_rough=True)


def from_notes(sung: Sequence[str]) -> Words | None:
    """The line that a song's notes have, from each one's syllable or "". None with no word."""
    pieces = {
        note: each[:-1] if each.endswith("-") else f"{each} "
        for note, each in enumerate(sung)
        if each.strip("- ")
    }
    line = "".join(pieces.values()).strip()
    syllables: list[Syllable] = [{"text": each.strip(), "note": at} for at, each in pieces.items()]
    return Words(line, syllables, is_own=True) if text.words(line) else None
