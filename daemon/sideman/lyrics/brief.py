"""What the writer is asked for one line of a sheet."""

from collections.abc import Collection
from statistics import fmean, median

import numpy as np

from sideman.lyrics.request import LineRequest
from sideman.lyrics.sheet import Entry, LyricSheet
from sideman.lyrics.words import Words
from sideman.protocol.settings import Settings

_CONTEXT = 20  # lines; the models read only the last few, but no word should return too soon


def request_for(
    sheet: LyricSheet,
    entry: Entry,
    settings: Settings,
    *,
    start: str = "",
    waiting: Collection[int] = (),
    other_rhyme: bool = False,
) -> LineRequest:
    """The request for a line between its neighbours.

    Entries whose numbers are `waiting` are about to be written again, and so count for nothing.
    """

    def settled(other: Entry) -> Words | None:
        is_stale = (other.repeats or other.number) in waiting and not other.accepted
        return None if is_stale else sheet.standing(other)

    verse, scheme = sheet.verse(entry.verse), settings.rhyme
    index = [each.number for each in verse].index(entry.number)
    place, group = sheet.places()[index], sheet.rhyming(scheme)[index]
    sung = [each for at in range(1, entry.verse) for each in sheet.verse(at)] + verse[:index]
    context = [each for each in sung[:-_CONTEXT] if each.accepted][-_CONTEXT:] + sung[-_CONTEXT:]
    following = next(map(settled, verse[index + 1 : index + 2]), None)

    # The nearest earlier line sets the rhyme, or else a later one, unless a new sound is wanted.
    leaders = [at for at in reversed(group) if at < index]
    followers = [] if other_rhyme else [at for at in group if at > index]
    partner = next(filter(None, (settled(verse[at]) for at in leaders + followers)), None)
    endings = [line.last_word for line in sheet.lines(entry)] if other_rhyme else []
    letter, later = scheme[place % len(scheme)], scheme[place % len(scheme) + 1 :]

    notes, rows = entry.tune.sung()
    _, lengths, _, velocities, _ = zip(*rows, strict=True)
    lively = (fmean(velocities) - 80) / 40 - np.log2(median(lengths) / 0.4) / 1.5
    locked = _locked(entry, notes, frees_last=other_rhyme)
    titled = sheet.title_entry(settings.title) if settings.title else None
    return LineRequest(
        rows,
        context=[line.text for line in map(settled, context) if line],
        start=start,
        theme=settings.theme or settings.title,
        rhyme_with=partner.last_word if partner else None,
        will_be_rhymed=letter != "X" and letter in later,
        closes=place % 2 == 1,
        glad={None: 0.0, True: -1.0, False: 1.0}[entry.tune.minor],
        lively=float(np.clip(lively, -1, 1)),
        temperature=settings.temperature,
        seed=(settings.seed, entry.number - 1, entry.draws),
        locked=locked,
        following=following.text if following else "",
        avoid_words=endings,
        avoid_rhymes=endings[:1],
        chorus=entry.chorus,
        title=settings.title if titled and titled.number == entry.number else "",
    )


def _locked(entry: Entry, notes: list[int], *, frees_last: bool) -> list[tuple[int, str]]:
    """Each locked word, after the index of its note among those that start a syllable."""
    if not entry.locked:
        return []
    line = entry.lines[0]
    words = line.by_word()[:-1] if frees_last else line.by_word()
    return [
        (int(np.searchsorted(notes, line.syllables[syllable]["note"])), word)
        for index, (word, syllable) in enumerate(words)
        if index in entry.locked
    ]


class Opening:
    """The `start` setting's words, which run on over as many lines as they need."""

    def __init__(self) -> None:
        self._given = self.unsung = ""

    def words_for(self, entry: Entry, settings: Settings) -> str:
        """The words that open an entry. One that is written again keeps those that it had."""
        if entry.lines or entry.verse > 1:
            return entry.start
        if settings.start != self._given:
            self._given = self.unsung = settings.start
        words, self.unsung = self.unsung, ""
        return words
