"""A song's lyric: a line for each phrase in each verse, which the user can shape and undo."""

from collections import deque
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from sideman.errors import SidemanError
from sideman.lyrics import syllables, text
from sideman.lyrics.tune import Tune
from sideman.lyrics.words import Words
from sideman.protocol.events import LyricEvent, Problem

MOST_PHRASES, MOST_VERSES = 200, 9
_MOST_OFFERS, _MOST_OWN = 8, 30  # suggested and typed lines that one entry keeps
_MOST_UNDONE = 200
_CHORUS_AFTER = 4  # lines; a phrase that returns sooner is part of the same verse
_LIFT = 2.0  # semitones above the phrases so far, from which one is taken for the title's


class Entry(Struct, frozen=True, omit_defaults=True):
    """The lines on offer for one phrase in one verse. The first stands until another is accepted.

    Only a phrase's entry in the first verse says whether it is a chorus.
    """

    number: int
    phrase: int  # the number of its entry in the first verse
    tune: Tune
    verse: int = 1
    lines: tuple[Words, ...] = ()
    accepted: bool = False  # with no lines, its notes are to have no words
    locked: tuple[int, ...] = ()  # the indices of words in the first line
    chorus: bool = False  # it has the same words in every verse
    repeats: int | None = None  # the number of the chorus line that it sings again
    rhymes_with: str | None = None
    start: str = ""  # the opening words that it was written with
    draws: int = 0  # how often it has been written again


class LyricSheet:
    """The entries of one song. They are numbered on from the `earlier` ones of other songs."""

    def __init__(self, earlier: int = 0, entries: Iterable[Entry] = ()) -> None:
        self._entries = {entry.number: entry for entry in entries}
        self.count = max(self._entries, default=earlier)  # the highest number so far
        self._forgotten = 0  # phrases that made room for later ones
        self._complete()
        # For each edit, the entries that it changed, as they were. None is one that it added.
        self._history: deque[dict[int, Entry | None]] = deque(maxlen=_MOST_UNDONE)

    # Reading

    def __getitem__(self, number: int | None) -> Entry:
        """The entry with that number. None is the latest that has words."""
        if number is None:
            number = max((n for n, e in self._entries.items() if self.lines(e)), default=None)
        if self._entries and number and number not in self._entries:
            first, last = min(self._entries), max(self._entries)
            raise SidemanError(f"there is no such lyric: the lines run from {first} to {last}")
        if number not in self._entries:
            raise SidemanError("there is no such lyric yet: play a phrase first")
        return self._entries[number]

    def __contains__(self, number: int) -> bool:
        return number in self._entries

    @property
    def entries(self) -> list[Entry]:
        """Every entry by number, with those of later verses that a chorus now hides."""
        return [self._entries[number] for number in sorted(self._entries)]

    @property
    def verses(self) -> int:
        return max((entry.verse for entry in self._entries.values()), default=1)

    def verse(self, verse: int) -> list[Entry]:
        """An entry for each phrase, in order. A chorus has that of the first verse."""
        entries = self.entries
        own = {entry.phrase: entry for entry in entries if entry.verse == verse}
        return [e if e.chorus else own.get(e.phrase, e) for e in entries if e.verse == 1]

    def in_order(self) -> list[Entry]:
        """The entries that are sung, each once, verse after verse."""
        verses = range(1, self.verses + 1)
        return [entry for at in verses for entry in self.verse(at) if entry.verse == at]

    def lines(self, entry: Entry) -> tuple[Words, ...]:
        """An entry's lines. One that repeats a chorus leads with that."""
        source = self._entries.get(entry.repeats or 0)
        if source is None or not source.lines:
            return entry.lines
        others = (line for line in entry.lines[:-1] if line.text != source.lines[0].text)
        return (source.lines[0], *others)

    def standing(self, entry: Entry) -> Words | None:
        """The line that is sung, if there is one."""
        return next(iter(self.lines(entry)), None)

    def places(self) -> list[int]:
        """Each phrase's count of lines since its section began, for the rhyme scheme."""
        places = [self._forgotten - 1]
        for entry in self.verse(1):
            places.append(0 if entry.tune.opens_section else places[-1] + 1)
        return places[1:]

    def rhyming(self, scheme: str) -> list[list[int]]:
        """For each phrase, the indices of all that share its rhyme, with its own."""
        groups: list[list[int]] = []
        stanza: dict[str, list[int]] = {}
        for index, place in enumerate(self.places()):
            letter = scheme[place % len(scheme)]
            if place % len(scheme) == 0:
                stanza = {}
            groups.append([] if letter == "X" else stanza.setdefault(letter, []))
            groups[-1].append(index)
        return groups

    def partners(self, verse: int, scheme: str) -> dict[int, Entry]:
        """The earlier entry with which each of a verse's should rhyme, by number."""
        entries, partners = self.verse(verse), {}
        for index, group in enumerate(self.rhyming(scheme)):
            if group[0] < index:
                partners[entries[index].number] = entries[group[group.index(index) - 1]]
        return partners

    def problems(self, words: Words, partner: Entry | None) -> list[Problem]:
        """Where a line does not fit its notes, or does not rhyme with its partner."""
        other = partner and self.standing(partner)
        if not (other and other.rhyme and words.rhyme) or other.rhyme == words.rhyme:
            return words.problems
        ours, theirs = (each.by_word()[-1][0] for each in (words, other))
        why = f"\u201c{ours:.40}\u201d does not rhyme with \u201c{theirs:.40}\u201d"
        return [*words.problems, {"syllables": [len(words.syllables) - 1], "text": why}]

    def event(self, entry: Entry, scheme: str, time: float = 0.0) -> LyricEvent:
        """The `lyric` event of an entry that has lines."""
        lines, partner = self.lines(entry), self.partners(entry.verse, scheme).get(entry.number)
        return LyricEvent(
            time,
            number=entry.number,
            onsets=entry.tune.phrase.onsets,
            lines=[each.line for each in lines],
            rhymes_with=entry.rhymes_with,
            chorus=entry.repeats is not None,
            accepted=entry.accepted,
            verse=entry.verse,
            played=entry.tune.is_live,
            problems=self.problems(lines[0], partner),
        )

    def sings(self, entry: Entry, title: str) -> bool:
        """Whether an entry's line has the title's words."""
        line = self.standing(entry)
        return bool(line and f" {_plain(title)} " in f" {_plain(line.text)} ")

    def title_entry(self, title: str) -> Entry | None:
        """The line of the chorus that sings the title, or else the one that should."""
        chorus = [entry for entry in self.verse(1) if entry.chorus and not entry.repeats]
        singing = [entry for entry in chorus if self.sings(entry, title)]
        roomy = sorted(_with_room(chorus, title), key=lambda entry: entry.accepted)
        return next(iter(singing + roomy), None)

    def without_words(self) -> "LyricSheet":
        """A sheet of one verse with these tunes and choruses."""
        blank = (replace(entry, lines=(), accepted=False, locked=()) for entry in self.verse(1))
        return LyricSheet(0, blank)

    # What the playing and the writer bring

    def add(
        self, tune: Tune, scheme: str, *, may_return: bool, may_forget: bool = True, title: str = ""
    ) -> Entry:
        """Add an entry with no lines for a phrase. A chorus that returns has its words already."""
        if may_forget and len(self._entries) >= MOST_PHRASES:
            self._forget_oldest()
        earlier = self.verse(1)
        self.count += 1
        entry = self._entries[self.count] = Entry(self.count, self.count, tune)
        lift = tune.height - fmean([each.tune.height for each in earlier] or [tune.height])
        if may_return and (source := self._returning(earlier, scheme, is_high=lift > 0)):
            self._put(source, chorus=True)
            entry = self._put(entry, chorus=True, repeats=source.number)
        elif title and len(earlier) > 1 and lift >= _LIFT and not self.title_entry(title):
            entry = self._put(entry, chorus=bool(_with_room([entry], title)))
        self._complete()
        return entry

    def _forget_oldest(self) -> None:
        """In a long lyric, forget the oldest phrase that the user has not worked on."""
        entries, phrases = self.entries, self.verse(1)
        kept = {e.phrase for e in entries if e.accepted or e.locked or e.verse > 1}
        kept |= {e.phrase for e in entries if any(line.is_own for line in e.lines)}
        kept |= {entry.repeats for entry in entries if entry.repeats}
        spare = [entry for entry in phrases[: -MOST_PHRASES // 2] if entry.phrase not in kept]
        if spare and len(phrases) >= MOST_PHRASES:
            del self._entries[spare[0].number]
            self._forgotten += 1

    def _returning(self, earlier: list[Entry], scheme: str, *, is_high: bool) -> Entry | None:
        """The line that the latest phrase sings again, if it is a chorus.

        That is a chorus line with its tune, or else a line that it equals and whose rhyme it keeps,
        if it lies higher than the rest or follows a chorus.
        """
        new, partners = self._entries[self.count], self.partners(1, scheme)
        before = max((entry.repeats or 0 for entry in earlier[-1:]), default=0)

        def rhymed(entry: Entry) -> int | None:
            partner = partners.get(entry.number)
            return (partner.repeats or partner.number) if partner else None

        def is_source(entry: Entry) -> bool:
            is_equal = entry.tune.phrase.strengths == new.tune.phrase.strengths
            is_likely = (is_high or bool(before)) and is_equal and rhymed(entry) == rhymed(new)
            return _same_tune(entry, new) and not entry.repeats and (entry.chorus or is_likely)

        sources = filter(is_source, earlier[: 1 - _CHORUS_AFTER])
        return min(sources, key=lambda e: (not e.chorus, e.number <= before), default=None)

    def _complete(self) -> None:
        """Give every verse an entry for each phrase that is no chorus."""
        for verse in range(2, self.verses + 1):
            self._open_verse(verse)

    def _open_verse(self, verse: int) -> None:
        for entry in self.verse(verse):
            if entry.verse != verse and not entry.chorus:
                self.count += 1
                self._entries[self.count] = Entry(self.count, entry.phrase, entry.tune, verse)

    def fill(
        self, number: int, offers: Sequence[Words], rhymes_with: str | None, start: str
    ) -> Entry:
        """Take in new suggestions. An accepted line stays first, and typed ones stay on offer."""
        entry = self[number]
        kept = entry.lines[:1] if entry.accepted else ()
        fresh = [each for each in offers if each.text not in (line.text for line in kept)]
        lines = [*kept, *fresh][: max(len(offers), 2)]
        lines += [each for each in entry.lines if each.is_own and each not in lines]
        entry = self._with_lines(entry, lines)
        repeats = None if start and not entry.accepted else entry.repeats
        return self._put(entry, rhymes_with=rhymes_with, start=start, repeats=repeats)

    def refit(self, number: int, words: Words) -> None:
        """Put a typed line's syllables and problems in place of its rough ones."""
        if entry := self._entries.get(number):
            own = replace(words, is_own=True)
            self._put(entry, lines=tuple(own if e.text == own.text else e for e in entry.lines))

    def _put(self, entry: Entry, **changes: object) -> Entry:
        changed = self._entries[entry.number] = replace(entry, **changes)
        return changed

    def _with_lines(self, entry: Entry, lines: Sequence[Words]) -> Entry:
        """Change an entry's lines. Words stay locked if the new first line has them too."""
        old, new = (_words_of(each[:1]) for each in (entry.lines, lines))
        locked: list[int] = []
        for index in entry.locked:
            same = [at for at, word in enumerate(new) if word == old[index] and at not in locked]
            locked += sorted(same, key=lambda at: abs(at - index))[:1]
        own = [each for each in lines[1:] if each.is_own][:_MOST_OWN]
        offered = [each for each in lines[1:] if not each.is_own][: _MOST_OFFERS - 1]
        return self._put(entry, lines=(*lines[:1], *offered, *own), locked=tuple(sorted(locked)))

    # What the user does. Call `checkpoint` after each.

    def checkpoint(self, before: Sequence[Entry]) -> None:
        """Note how the entries differ from those `before` an edit, so that it can be undone."""
        old: dict[int, Entry | None] = {entry.number: entry for entry in before}
        numbers = {*old, *self._entries}
        if changed := {n: old.get(n) for n in numbers if old.get(n) != self._entries.get(n)}:
            self._history.append(changed)

    def undo(self) -> list[int]:
        """Take back the last edit, and return the numbers of the entries that it had changed."""
        if not self._history:
            raise SidemanError("there is nothing to undo")
        for number, entry in (changed := self._history.pop()).items():
            if entry:
                self._entries[number] = entry
            else:
                self._entries.pop(number, None)
        added = {n for n, entry in changed.items() if entry is None}
        if added:  # with an added verse go the blank entries that later phrases gave it
            verses = max((e.verse for e in self._entries.values() if e.lines), default=1)
            self._entries = {n: e for n, e in self._entries.items() if e.verse <= verses}
        self._complete()
        return list(changed)

    def accept(self, entry: Entry, chosen: Words) -> Entry:
        """Make a line stand: one that was on offer, or a new one."""
        if entry.repeats and chosen == self.standing(entry):
            self._put(self[entry.repeats], accepted=True)
            return self._put(entry, accepted=True)
        others = [each for each in entry.lines if each.text != chosen.text]
        return self._put(self._with_lines(entry, [chosen, *others]), accepted=True, repeats=None)

    def reopen(self, entry: Entry, *, even_accepted: bool = False) -> None:
        """Ready an entry to be written again."""
        accepted = entry.accepted and bool(self.lines(entry)) and not even_accepted
        repeats = entry.repeats if accepted else None
        self._put(entry, accepted=accepted, repeats=repeats, draws=entry.draws + 1)

    def lock(self, entry: Entry, wanted: Sequence[str], *, on: bool) -> None:
        """Lock or unlock words, each given by its text or its place from 1. None given is all."""
        entry = self[entry.repeats or entry.number]
        words, chosen = _words_of(entry.lines[:1]), set[int]()
        for each in wanted:
            if each.isdecimal() and len(each) < 4 and 0 < int(each) <= len(words):
                chosen.add(int(each) - 1)
            elif (named := text.words(each)) and set(named) <= set(words):
                chosen |= {at for at, word in enumerate(words) if word in named}
            else:
                raise SidemanError(f"line {entry.number} has no word {each[:40]!r}")
        chosen = chosen or set(range(len(words)))
        locked = {*entry.locked, *chosen} if on else {*entry.locked} - chosen
        self._put(entry, locked=tuple(sorted(locked)))

    def set_chorus(self, entry: Entry, *, on: bool) -> None:
        """Make a phrase part of the chorus, or not. Later phrases with its tune follow it."""
        first, phrases = self[entry.phrase], self.verse(1)
        if on and entry.verse > 1 and entry.lines:
            first = self.accept(first, entry.lines[0])
        sung = self.lines(first)
        self._put(first, chorus=on, repeats=first.repeats if on else None, lines=sung)
        for later in phrases[[e.number for e in phrases].index(first.number) + _CHORUS_AFTER :]:
            if on and _same_tune(first, later) and not (later.accepted or first.repeats):
                self._put(later, chorus=True, repeats=first.number)
            elif not on and later.repeats == first.number:
                self._put(later, chorus=False, repeats=None, lines=self.lines(later))
        self._complete()

    def place_title(self, title: str) -> Entry:
        """The entry that is to sing the title. With no chorus, the last line that can is one."""
        if entry := self.title_entry(title):
            return entry
        phrases = [entry for entry in self.verse(1) if not entry.repeats]
        singing = [entry for entry in phrases if self.sings(entry, title)]
        roomy = sorted(_with_room(phrases, title), key=lambda entry: not entry.accepted)
        if not (able := roomy + singing):
            raise SidemanError("the title has more syllables than any line has notes")
        self.set_chorus(able[-1], on=True)
        return self[able[-1].number]

    def add_verse(self) -> None:
        """Add a verse with no lines yet."""
        if all(entry.chorus for entry in self.verse(1)):
            why = "every line is in the chorus" if self._entries else "play a phrase first"
            raise SidemanError(f"there is no tune for a verse: {why}")
        if self.verses >= MOST_VERSES:
            raise SidemanError(f"a song may have {MOST_VERSES} verses")
        self._open_verse(self.verses + 1)

    def drop(self, entry: Entry) -> None:
        """Remove a played phrase with its words. Any other line leaves its notes wordless."""
        for other in self.entries:
            if other.repeats == entry.number:
                self._put(other, repeats=None, lines=self.lines(other), accepted=entry.accepted)
        if entry.verse == 1 and entry.tune.first_note is None:
            self._entries = {n: e for n, e in self._entries.items() if e.phrase != entry.phrase}
        else:
            self._put(entry, lines=(), locked=(), repeats=None, accepted=True)

    def drop_verse(self, verse: int) -> None:
        """Remove a verse. The later ones move up, and into the first goes the second's words."""
        if not 1 <= verse <= self.verses or self.verses == 1:
            raise SidemanError(f"there is no verse {verse} to spare")
        if verse == 1:
            for entry in self.verse(verse := 2):
                if entry.verse == 2:
                    moved = {"lines": entry.lines, "locked": entry.locked}
                    self._put(self[entry.phrase], accepted=entry.accepted, **moved)
        self._entries = {
            number: replace(entry, verse=entry.verse - 1) if entry.verse > verse else entry
            for number, entry in self._entries.items()
            if entry.verse != verse
        }


def _plain(words: str) -> str:
    return " ".join(text.words(words))


def _words_of(lines: Iterable[Words]) -> list[str]:
    return [_plain(word) for line in lines for word, _ in line.by_word()]


def _same_tune(one: Entry, other: Entry) -> bool:
    return one.tune.intervals == other.tune.intervals and one.tune.notes == other.tune.notes


def _with_room(entries: Iterable[Entry], title: str) -> list[Entry]:
    count = syllables.guess(_plain(title))
    return [entry for entry in entries if len(entry.tune.notes) >= count]
