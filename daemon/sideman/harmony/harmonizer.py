"""The chord now, the chords planned and the key, as they are written or fingered.

An intro's or ending's chord comes first, then the player's hands, and then a chart. Where none of
them gives a chord, the `GuessingHarmonizer` asks the network.
"""

from functools import lru_cache
from typing import NamedTuple

from sideman.listen.melody import Melody
from sideman.music.chords import Chord
from sideman.music.estimate import Estimate, Source
from sideman.music.keys import KEYS, Key
from sideman.music.timeline import Place
from sideman.protocol.events import ChordEvent, EventLog, KeyEvent, PlanEvent, PlannedChord
from sideman.protocol.settings import Settings


class Choice(NamedTuple):
    """A chord, and the probability that its triad is right."""

    chord: Chord
    confidence: float


class Written(NamedTuple):
    """The chord of a chart, an intro or an ending. None is a rest."""

    chord: Chord | None
    binding: bool  # even the player's hands give way


@lru_cache(maxsize=1024)
def _sounding(chord: Chord, key: Key, transpose: int, *_spellings: object) -> tuple[str, Chord]:
    """The transposed chord's symbol, and that chord. Equal chords and keys may be spelt apart."""
    interval = key.interval(transpose)
    chord = chord.transposed(interval)
    return chord.symbol(key.transposed(interval)), chord


class Harmonizer:
    """Settles the chord and the key, and publishes them. It loads no model."""

    def __init__(self, settings: Settings, log: EventLog) -> None:
        self.settings, self._log = settings, log
        self.begin()

    def begin(self) -> None:
        """Start a new song."""
        self.chord: Chord | None = None
        self.plan: list[Choice | None] = []
        self._held: Choice | None = None
        self._written: Written | None = None
        self.key: Key | None = None
        self._written_key: Key | None = None
        self._key_is_stated = False
        self._chord_key: Key | None = None  # when the chord began: it keeps that spelling
        self.expect_song()
        self.pin_key()

    @property
    def key_estimate(self) -> Estimate[Key | None]:
        """The key of the present passage."""
        if self.settings.key:
            return Estimate(self.settings.key, Source.CHOSEN)
        if self.key and self.key == self._written_key:
            return Estimate(self.key, Source.SONG)
        source = Source.HANDS if self._held else Source.GUESS
        return Estimate(self.key, source, self._chance_of(self.key) if self.key else 0)

    def read_key(self, key: Key | None, *, stated: bool) -> None:
        """Take the song's key here, which its file `stated` or which was inferred from it."""
        self._written_key, self._key_is_stated = key, stated
        if key and (stated or not self._hears_key) and not self.settings.key:
            self._announce(key)

    @property
    def symbol(self) -> str | None:
        """The chord's symbol, as it sounds."""
        return self._described(Choice(self.chord, 1.0), self._chord_key)[0] if self.chord else None

    def pin_key(self) -> None:
        """Take the settings' key, if they have one."""
        if self.settings.key:
            self._announce(self.settings.key)

    def hold(self, choice: Choice | None) -> None:
        """The player's hands have given a chord, or have let go of it."""
        self._held = choice

    def read(self, written: Written | None) -> None:
        """Take the chord that is written for this moment, if any is."""
        self._written = written

    def decide(self, *, restate: bool = False) -> bool:
        """Settle the chord from all that is known, and say whether it changed."""
        written, choice = self._written, self._held
        if written and (written.binding or not choice):
            choice = Choice(written.chord, 1.0) if written.chord else None
        elif not (choice := choice or self._guess()):
            return False
        chord = choice.chord if choice else None
        if chord == self.chord and not restate:
            return False
        self.chord, self._chord_key = chord, self.key
        if choice:
            self._log.add(ChordEvent(self._log.now, *self._described(choice, self.key)))
        return True

    def plan_bar(
        self, bar: int, beats: int, first: int, written: list[tuple[float, Chord | None]] | None
    ) -> None:
        """Publish the plan for the bar that begins `first` beats after the prepared one."""
        starts: list[tuple[float, Choice | None]]
        if written:
            starts = [(at, Choice(chord, 1.0) if chord else None) for at, chord in written]
        else:
            starts = [*enumerate(self._guess_bar(first, beats) or [self._held])]
        self.plan = [[choice for at, choice in starts if at <= beat][-1] for beat in range(beats)]
        chords, last = [], None
        for at, choice in starts:
            if choice and choice.chord != last:
                count = int(at) + 1 if at % 1 == 0 else at + 1
                chords.append(PlannedChord(*self._described(choice, self.key), count))
            last = choice.chord if choice else None
        self._log.add(PlanEvent(self._log.now, bar, chords))

    def _described(self, choice: Choice, key: Key | None) -> tuple[str, int, int, list[int], float]:
        """The symbol, root, bass, notes and confidence of a chord as it sounds."""
        if choice.chord.written and self.settings.chart:
            key = self.settings.chart.key
        key, chord = key or KEYS[0], choice.chord
        symbol, chord = _sounding(chord, key, self.settings.transpose, chord.written, key.signature)
        return symbol, chord.root, chord.bass, list(chord.notes), round(choice.confidence, 3)

    def _announce(self, key: Key) -> None:
        written = None if self.settings.key else self._written_key
        if written and (self._key_is_stated or written.scale == key.scale):
            key = written
        elif self.chord and not self.settings.key:  # after Ebm comes Gb major, not F# major
            key = key.spelt_near(self.chord.spelling(self._chord_key).root)
        if key != self.key:
            self.key = key
            sounding = key.transposed(self.settings.transpose)
            self._log.add(KeyEvent(self._log.now, sounding.tonic, key.mode, str(sounding)))

    # The rest does nothing here, and is for the `GuessingHarmonizer`.

    def expect_song(self) -> None:
        """Expect the settings' learnt melody from its first beat."""

    def prepare(
        self,
        melody: Melody,
        time: float,
        place: Place | None,
        period: float | None = None,
        *,
        again: bool = False,
    ) -> None:
        """Take in the beat that is ending, and get ready for the one at `time`.

        `period` is the beat's length in seconds. With no clock it may be done `again`, in place
        of the last time.
        """

    def beat_fell(self, time: float) -> None:
        """Give the prepared beat its real time, which differs if the tempo is moving."""

    def hear_onset(self, pitch: int) -> None:
        """A melody note has started on the prepared beat."""

    def worth_waiting(self) -> bool:
        """Whether a note may still come on this beat and change the chord."""
        return False

    @property
    def _hears_key(self) -> bool:
        """Whether the key comes from the playing. An inferred one then only picks its mode."""
        return False

    def _chance_of(self, key: Key) -> float:
        return 0.0

    def _guess(self) -> Choice | None:
        return None

    def _guess_bar(self, first: int, beats: int) -> list[Choice | None]:
        return []
