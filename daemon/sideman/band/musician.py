"""A member of the band, and the written patterns that most of them play from."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random

from msgspec.structs import astuple, replace

from sideman.band.context import BeatContext
from sideman.band.form import Cue
from sideman.models.store import Models
from sideman.music.meter import Meter
from sideman.music.pattern import Bar, Hit, fitted
from sideman.music.style import (
    ANSWERING,
    BREAK,
    ENDINGS,
    FILLS,
    FIRST_CHORUS,
    GAP,
    INTROS,
    LAST_CHORD,
    MAINS,
    STOP,
    Part,
    Phrases,
    Style,
)

_PHRASE = 4  # bars for which a part keeps to one pattern
_STAB = 0.5  # beats
_STRAIGHT = 0.5
TWO_FOUR = Meter(2, 4)  # two of its bars take one written in 4/4


@lru_cache(maxsize=2048)
def _fitted_before(hits: Bar, written: Meter, wanted: Meter, swing: float) -> Bar:
    return tuple(fitted(hits, written, wanted, swing))


def _half_of(hits: Sequence[Hit], half: int) -> Sequence[Hit]:
    """The first or second half of a bar of four beats. A note held through it is struck again."""
    start = 2 * half
    return [
        Hit(max(at - start, 0), min(length, 2 - max(at - start, 0)), accent, tone)
        for at, length, accent, tone in map(astuple, hits)
        if 0 <= at - start < 2 or at - start < 0 < at - start + length - 1
    ]


def is_last_chord(cue: Cue) -> bool:
    """Whether the bar is the held chord that ends the song."""
    return cue.section == LAST_CHORD or (cue.section in ENDINGS and cue.bars_left == 0)


def time_to_state(context: BeatContext) -> float:
    """The beats within which a new chord has to be heard: about one, if it lasts that long."""
    change = context.next_change
    return min(change.position - context.position - 0.05, 1.05) if change else 1.05


class Musician:
    """`compose` gives a bar's rhythm ahead of time; `pitches` settles each hit as it sounds."""

    pitched = True
    one_at_a_time = True  # a new hit ends the last
    gives_way = False  # a ringing note stops when the tune lands a semitone from it
    ticks = 0  # times a beat that `tick` is wanted

    def __init__(self, part: Part, style: Style, models: Models, random: Random) -> None:
        self.part, self.style, self.random = part, style, random
        self.answers = part.plays in ANSWERING  # through `answer`
        self._figure: tuple[int, int] | None = None  # a phrase, and the pattern chosen for it

    def compose(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        """The bar's hits, in the cue's metre and in order of time."""
        if self.answers:
            return ()
        if is_last_chord(cue):
            cue = replace(cue, section=LAST_CHORD, section_bar=0)
        if cue.section in (BREAK, STOP, LAST_CHORD) and cue.section not in self.part.phrases:
            return self._stabs(cue, context)
        meter, phrases = self.phrases_in(cue)
        if cue.meter == TWO_FOUR and meter == Meter() and cue.section in (*MAINS, *FILLS):
            bar, half = divmod(cue.section_bar, 2)
            hits = self.written(replace(cue, section_bar=bar), phrases, meter)
            hits, meter = _half_of(hits, 1 if cue.section in FILLS else half), TWO_FOUR
        else:
            hits = self.written(cue, phrases, meter)
        swing = self.style.swing
        if swing == _STRAIGHT and context.swing > _STRAIGHT and not self.style.chosen:
            swing = context.swing
            hits = [hit for hit in hits if abs(hit.at % 0.5 - 0.25) > 0.07]  # no sixteenths
        if isinstance(hits, tuple):  # a bar as it was written, which will come again
            return _fitted_before(hits, meter, cue.meter, swing)
        return fitted(hits, meter, cue.meter, swing)

    def pitches(self, hit: Hit, context: BeatContext) -> tuple[int, ...]:
        """The hit's notes over the present chord. It is asked again if the chord changes."""
        raise NotImplementedError

    def damps(self, hit: Hit) -> bool:
        """Whether the hit ends the part's earlier notes."""
        return self.one_at_a_time

    def restrikes(self, hit: Hit) -> bool:
        """Whether a ringing hit takes up a new chord's notes, and does not just drop the old."""
        return True

    def strum(self, hit: Hit) -> float:
        """The beats from each of the hit's notes to the next."""
        return 0.0

    def statement(
        self, coming: Sequence[Hit], ringing: Sequence[Hit], context: BeatContext
    ) -> Sequence[Hit]:
        """Hits to add at once, so that a new chord is heard.

        `coming` has the bar's hits of the next two beats, with `at` counted from now.
        """
        return ()

    def answer(self, context: BeatContext, position: float | None) -> Sequence[tuple[int, float]]:
        """Every (pitch, velocity) to sound now. With no clock there is no position."""
        raise NotImplementedError

    def get_ready(self) -> None:
        """With no clock, do between the tune's notes whatever would delay the next `answer`."""

    def tick(self, context: BeatContext, sixteenth: int) -> Sequence[tuple[int, float]] | None:
        """The same between the tune's notes, or None to hold."""
        return None

    def stab(self, length: float) -> Sequence[Hit]:
        """One chord on the bar line, with the rest of the band."""
        return [Hit(0, length, 8, "X")]

    def _stabs(self, cue: Cue, context: BeatContext) -> Sequence[Hit]:
        if cue.section == LAST_CHORD:
            return self.stab(cue.meter.beats)
        if not self.part.phrases.get(MAINS[cue.level - 1], True):  # it sits this level out
            return ()
        later = context.changes_in_bar(cue.meter.beats) if cue.section == STOP else ()
        starts = sorted({0.0, *(at for at, chord in later if chord)})
        return [replace(hit, at=at) for at in starts for hit in self.stab(_STAB)]

    def phrases_in(self, cue: Cue) -> tuple[Meter, Phrases]:
        """The part's phrases that are nearest to the cue's metre, and the metre that they have."""
        wanted, others = cue.meter, self.part.in_meter
        if wanted != self.style.meter and cue.section not in (BREAK, LAST_CHORD):
            if wanted in others:
                return wanted, others[wanted]
            for meter, phrases in others.items():
                if meter.beats == wanted.beats > 2 or (meter.beats, wanted.beats) == (3, 6):
                    return meter, phrases
        return self.style.meter, self.part.phrases

    def written(self, cue: Cue, phrases: Phrases, meter: Meter) -> Sequence[Hit]:
        """The cue's bar as it is written in `meter`. An intro or a cadence closes with a fill."""
        closes = (cue.section in INTROS and cue.bars_left == 0) or (
            cue.section in ENDINGS and cue.bars_left == 1
        )
        hits = self.pattern_bar(cue, phrases)
        if not closes or cue.section in phrases:
            return hits
        fill = self.pattern_bar(replace(cue, section=FILLS[cue.level - 1]), phrases)
        turn = meter.beats // 2
        return [hit for hit in hits if hit.at < turn] + [hit for hit in fill if hit.at >= turn]

    def pattern_bar(self, cue: Cue, phrases: Phrases) -> Sequence[Hit]:
        """A bar of the section's pattern. A figure lasts a phrase, whose even bars may vary."""
        main = options = phrases.get(MAINS[cue.level - 1], ())
        if cue.first_chorus and cue.level == 2:
            main = options = phrases.get(FIRST_CHORUS, main)
        if cue.section not in MAINS and (main or cue.section not in FILLS):
            options = phrases.get(cue.section, main)
        elif cue.gap and main:
            options = phrases.get(GAP, main)
        if not options:
            return ()
        bar = cue.section_bar % _PHRASE
        phrase = cue.bar - bar
        if self._figure is None or self._figure[0] != phrase:
            self._figure = (phrase, self.random.randrange(60))
        varies = options is not main or (bar % 2 == 1 and self.random.random() < 0.25 * bar)
        chosen = self.random.choice(options) if varies else options[self._figure[1] % len(options)]
        # A main's two-bar figure, such as a clave, keeps its side through a fill.
        into = cue.bar - 1 if cue.section in FILLS else cue.section_bar
        return chosen.bars[into % len(chosen.bars)]
