"""ChordPro (chordpro.org), and plain sheets with chords over words. Real files mix the two."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sideman.errors import SidemanError
from sideman.formats.readers.chord_lines import chords_in, is_tablature, over_words, possible_chords
from sideman.formats.readers.sheet import BAR_LINE, Piece, Sheet
from sideman.formats.readers.sheet_chords import ChordNames
from sideman.formats.readers.sheet_facts import facts_in
from sideman.formats.readers.words import plain, section_name
from sideman.music.chords import is_chord
from sideman.music.song import Song

LONGEST_LINE = 2000  # characters
_DIRECTIVE = re.compile(r"\s*+\{\s*+(\w*+)(-[^\s:}]*+)?[:\s]*+(.*)\}\s*")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_ROUND_CHORD = re.compile(r"\(([A-H][^()\s]{0,20})\)")
_LABEL = re.compile(r"\s*(\[[^\[\]]*\]|[^:|\[]{1,30}:)")
_FIRST_WORDS = re.compile(r"\s*(\w[\w-]*(?: \d\d?)?)(?: +[-\u2013])? ")
_COUNT = re.compile(r"(?i)(?<=\W)(?:[x\u00d7] ?([1-9])|([1-9]) ?(?:[x\u00d7]|times)|twice)\W*$")
_SHORT_NAMES = {
    "soc": "start_of_chorus", "sov": "start_of_verse", "sob": "start_of_bridge",
    "sot": "start_of_tab", "sog": "start_of_grid", "eoc": "end_of_chorus", "eov": "end_of_verse",
    "eob": "end_of_bridge", "eot": "end_of_tab", "eog": "end_of_grid", "ns": "new_song",
    "c": "comment", "ci": "comment", "cb": "comment", "comment_italic": "comment",
    "comment_box": "comment", "highlight": "comment",
}  # fmt: skip
_NOT_SUNG = ("tab", "abc", "ly", "svg", "textblock", "strum", "grille")


def is_sheet(text: str) -> bool:
    """Whether a text has ChordPro's directives or brackets, or chords over words."""
    lines = [line[:LONGEST_LINE] for line in text.splitlines()]
    if any(_DIRECTIVE.fullmatch(line) or _has_chords_among_words(line) for line in lines):
        return True
    return any(possible_chords(above) and _is_prose(below) for above, below in pairwise(lines))


def _has_chords_among_words(line: str) -> bool:
    """Whether a line is like `Swing [D]low`, `[G] Swing [D] low` or `(G)Swing (D)low`."""
    if re.search(r"\[[A-H][^\[\]\s]*\]\w", line):
        return True
    words, chords = re.subn(r"[(\[][A-H][^()\[\]\s]{0,20}[)\]]", "", line)
    return chords > 1 and _is_prose(words)


def _in_square_brackets(lines: list[str]) -> list[str]:
    """The lines with `[G]` for `(G)`, if that is how they put their chords among the words."""
    sung = [line for line in lines if len(line) <= LONGEST_LINE and not line.startswith(("#", "{"))]
    round_ones = {line for line in sung if "[" not in line and _has_chords_among_words(line)}
    if not round_ones or any(_has_chords_among_words(line) for line in set(sung) - round_ones):
        return lines
    return [
        line if possible_chords(line[:LONGEST_LINE]) else _ROUND_CHORD.sub(_square_if_chord, line)
        for line in lines
    ]


def _square_if_chord(found: re.Match[str]) -> str:
    return f"[{found[1]}]" if is_chord(found[1]) else found[0]


def _is_prose(line: str) -> bool:
    """Whether a line holds words, and is not one of our charts' lines with a slip in it."""
    if "|" in line or re.match(r"\s*(\w+:|\[|#|//)", line) or possible_chords(line):
        return False
    return sum(len(word) for word in line.split() if word.strip(",.!?").isalpha()) > 3


def read_sheets(text: str) -> Iterator[Song | SidemanError]:
    """Each song of the text, or what is wrong with it."""
    lines = re.sub(r"\[/?tab\]", "", text).splitlines()
    starts = [at + 1 for at, line in enumerate(lines) if _directive(line)[0] == "new_song"]
    spans = [
        span for span in pairwise([0, *starts, len(lines) + 1]) if any(lines[span[0] : span[1] - 1])
    ]
    for number, (start, end) in enumerate(spans or [(0, 1)], 1):
        reader = _Reader(lines[start : end - 1], start)
        try:
            yield reader.song()
        except SidemanError as error:
            title = reader.sheet.fields.get("title", "untitled")[:60]
            yield SidemanError(f"song {number} ({title}): {error}") if len(spans) > 1 else error


def _directive(line: str) -> tuple[str, str, str]:
    """A directive's full name, its selector and its value. The name is "" on any other line."""
    found = _DIRECTIVE.fullmatch(line[:LONGEST_LINE])
    if not found:
        return "", "", ""
    name = found[1].lower() or "unknown"
    return _SHORT_NAMES.get(name, name), found[2] or "", found[3].strip()


def _without_markup(text: str) -> str:
    return re.sub(r"</?(?:b|i|u|s|tt|big|small|sub|sup|span|sym|strut)\b[^<>]*>", "", text)


def _label(value: str) -> str:
    quoted = re.search(r"""label\s*=\s*(["'])(.*?)\1""", value)
    text = quoted[2] if quoted else "" if "=" in value else value
    return plain(_without_markup(text)).rstrip(":")


class _Reader:
    """Reads one song's lines into a `Sheet`."""

    def __init__(self, lines: list[str], offset: int) -> None:
        # A forum's [ch]G[/ch] stands in a line of chords, and takes up no columns.
        bare = [re.sub(r"\[/?ch\]", "", line).expandtabs() for line in lines]
        self.lines = _in_square_brackets(bare)
        self.offset = offset  # lines before these in the file
        short = [line[:LONGEST_LINE] for line in self.lines if not line.startswith("#")]
        inline = [symbol for line in short for symbol in _BRACKETS.findall(line)]
        self.names = ChordNames.among(
            [*inline, *(s for line in short for s in possible_chords(line))]
        )
        self.has_inline = sum(bool(self.names.exact(each)) for each in set(inline)) > 1 and any(
            re.search(r"\][^\s\]]", line) for line in short
        )
        self.is_plain = not any(_DIRECTIVE.fullmatch(line) for line in short)
        self.sheet = Sheet(self.names)
        self.sheet.key_may_sound = self.is_plain
        self.environment = ""
        self.skipping = False
        self.abc: list[str] = []
        self.begun = False  # a chord or a section has been met
        self.after_reprise = False  # the last label has a count, or the word "repeat"

    def song(self) -> Song:
        at = 0
        while at < len(self.lines):
            try:
                at += self._read(self.lines[at], "".join(self.lines[at + 1 : at + 2]))
            except SidemanError as error:
                raise SidemanError(f"line {self.offset + at + 1}: {error}") from None
        if self.abc and not self.sheet.has_chords:
            from sideman.formats.readers.abc import read_abc

            score = next(read_abc("\n".join(self.abc)))
            if isinstance(score, SidemanError):
                raise score
            title = self.sheet.fields.get("title") or score.fields["title"]
            return score._replace(fields=score.fields | {"title": title}).song()
        return self.sheet.song()

    def _read(self, line: str, following: str) -> int:
        """Read a line, and return how many lines that has used: chords may take the next too."""
        name, selector, value = _directive(line)
        if self.skipping and not name.startswith("end_of_"):
            if self.environment == "abc":
                self.abc.append(line)
        elif name:
            self._obey(name, selector, value)
        elif not line.strip():
            if not self.environment:
                self.sheet.blank_line(after_reprise=self.after_reprise)
        elif len(line) > LONGEST_LINE:
            raise SidemanError(f"the line is over the limit of {LONGEST_LINE:,} characters")
        elif self.environment == "grid":
            self._grid(line)
        elif not (line.startswith("#") or is_tablature(line)):
            return self._text(_without_markup(line), following)
        return 1

    def _obey(self, name: str, selector: str, value: str) -> None:
        """A directive for one instrument or user alone is not for us."""
        wanted = not selector or "!" in selector
        if name.startswith("start_of_"):
            self.environment = name.removeprefix("start_of_")
            self.skipping = not wanted or self.environment in _NOT_SUNG
            is_grid = self.environment == "grid"
            label = _label(re.sub(r"^[\d+x]+\s*", "", value) if is_grid else value)
            if not self.skipping and (label or not is_grid):
                self._start(label or self.environment.replace("_", " ").capitalize())
        elif name.startswith("end_of_"):
            if not self.skipping and self.environment != "grid":
                self.sheet.leave_section()
            self.environment, self.skipping = "", False
        elif not wanted:
            return
        elif name == "chorus":
            self.sheet.repeat_chorus(_label(value))
        elif name == "comment" and not self.environment:
            self._heading(_without_markup(value), any_letter=True)
        elif name == "meta":
            fact, _, value = value.partition(" ")
            self.sheet.state(fact.lower(), value)
        elif name == "transpose":
            semitones = re.match(r"[+-]?\d{1,2}", value)
            self.sheet.transpose(int(semitones[0]) if semitones else None)
        elif name in ("define", "chord"):
            self.sheet.own_symbols.update(value.split()[:1])
        else:
            self.sheet.state(name, _without_markup(value))

    def _start(self, name: str, times: int = 1) -> None:
        self.begun, self.after_reprise = True, False
        self.sheet.start_section(name, times, is_chorus=self.environment == "chorus")

    def _heading(self, text: str, *, any_letter: bool = False) -> bool:
        """Start the section that a label such as `Chorus:` or `Repeat chorus x2` names, if any."""
        bare, is_repeat = re.subn(r"(?i)^\W*repeat (?:the )?", "", text)
        count = _COUNT.search(bare)
        name = section_name(bare[: count.start()] if count else bare)
        if any_letter and re.fullmatch("[A-H]", text):
            name = text
        if name:
            self._start(name[0].upper() + name[1:], int(count[1] or count[2] or 2) if count else 1)
            self.after_reprise = bool(is_repeat or count)
        return bool(name)

    def _grid(self, line: str) -> None:
        tokens = line.split()
        lines = [at for at, token in enumerate(tokens) if BAR_LINE.fullmatch(token)]
        if not lines or re.search(r"\|[sS]\b", line):  # a strumming pattern
            return
        if label := " ".join(tokens[: lines[0]]):
            self._start(plain(label))
        cells = [token.split("~") for token in tokens[lines[0] : lines[-1] + 1]]
        finest = min(max(map(len, cells)), 4)  # a cell such as `C~G` is split among its chords
        pieces: list[Piece] = []
        for cell in cells:
            whole = BAR_LINE.fullmatch(cell[0]) or cell[0] in ("%", "%%")
            parts = {at * finest // len(cell): part for at, part in enumerate(cell) if part}
            pieces += [(parts.get(at, "."), "") for at in range(1 if whole else finest)]
        times = re.search(
            r"(?i)([1-9]\d?) ?(?:x|times)|x ?([1-9]\d?)", " ".join(tokens[lines[-1] + 1 :])
        )
        if times and tokens[lines[-1]].startswith(":"):
            pieces.append((f"x{times[1] or times[2]}", ""))
        self.begun = True
        self.sheet.line(pieces)

    def _text(self, line: str, following: str) -> int:
        """Read a label, chords, words or facts, and return how many lines that has used."""
        if self._heading(line):
            return 1
        if bare_label := self._label_before_chords(line):
            self._heading(bare_label[1])
            line = " " * bare_label.end() + line[bare_label.end() :]
        label = _LABEL.match(line)
        if label and not self.names.exact(label[1].strip("[]:")):
            rest = " " * label.end() + line[label.end() :]
            if self._heading(label[1]):
                line = rest
            elif label[1].startswith("[") and not rest.strip() and "*" not in label[1]:
                if not self._heading(label[1].partition(":")[0]) and not self.has_inline:
                    self._start(plain(label[1][1:-1]))
                return 1
        chords = chords_in(line, self.names)
        if chords and not (self.has_inline and len(chords) == 1):
            self.begun = True
            words = following if self._is_words(following) else ""
            self.sheet.line(list(over_words(chords, words)))
            return 2 if words else 1
        if _BRACKETS.search(line):
            self.begun = True
            self.sheet.line(list(_inline(line)))
        elif (facts := facts_in(line)) is not None and (self.is_plain or not self.begun):
            for name, value in facts:
                self.sheet.state(name, value)
        elif self.begun or not self.is_plain:
            self.sheet.line([("", line.lstrip())])
        elif re.search(r"\w", line):
            self.sheet.state("subtitle" if "title" in self.sheet.fields else "title", line)
        return 1

    def _label_before_chords(self, line: str) -> re.Match[str] | None:
        """The label of a line such as `Intro  G D`, which has no colon."""
        first = _FIRST_WORDS.match(line)
        is_label = first and section_name(first[1]) and chords_in(line[first.end() :], self.names)
        return first if is_label else None

    def _is_words(self, line: str) -> bool:
        """Whether the line is only words, and so goes with a line of chords above it."""
        if not line.strip() or len(line) > LONGEST_LINE:
            return False
        is_other = line.lstrip().startswith(("#", "{", "[")) or section_name(line.partition(":")[0])
        is_music = chords_in(line, self.names) or self._label_before_chords(line)
        return not (is_other or is_music or is_tablature(line) or _has_chords_among_words(line))


def _inline(line: str) -> Iterator[Piece]:
    """The pieces of `Swing [D]low`. Bar lines may stand in brackets or among the words."""
    first, *rest = _BRACKETS.split(line.lstrip())
    for inside, words in [("", first), *zip(rest[::2], rest[1::2], strict=True)]:
        symbols = inside.replace("|", " | ").replace(": |", ":|").replace("| :", "|:").split()
        *earlier, symbol = symbols if "|" in inside else [inside.strip()]
        yield from ((each, "") for each in earlier)
        words, *signs = re.split(r"(:?\|+:?|(?<!\S)[./%](?!\S))" if "|" in line else "(?!)", words)
        yield symbol, words
        yield from zip(signs[::2], signs[1::2], strict=True)
