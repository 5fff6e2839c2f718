"""The harmonizer of a band that listens: it guesses chords from the tune, and follows the key."""

import numpy as np

from sideman.harmony.choice import ChoiceWeights, with_ninth
from sideman.harmony.harmonizer import Choice, Harmonizer
from sideman.harmony.idiom import idiom_of
from sideman.harmony.markov import CERTAINLY, ChainFilter, live_chain
from sideman.harmony.predictor import ChordPredictor, Hints
from sideman.listen.features import NO_ONSET
from sideman.listen.melody import Melody
from sideman.models.store import Models
from sideman.music.keys import KEYS, Key
from sideman.music.tape import LearntMelody
from sideman.music.timeline import Place
from sideman.protocol.events import EventLog
from sideman.protocol.settings import Settings

_WORTH_WAITING = 0.05  # the chance of a note that changes the chord
_KEY_SURE, _KEY_SMOOTHING = 0.55, 0.25
_NINTHS_FROM = 0.85  # colour


class GuessingHarmonizer(Harmonizer):
    """Steps the `harmony` network and the chain of `progressions` once a beat."""

    def __init__(
        self, settings: Settings, models: Models, log: EventLog, weights: ChoiceWeights
    ) -> None:
        self._models = models
        self.predictor = ChordPredictor(models.session("harmony"), weights)
        super().__init__(settings, log)

    def begin(self) -> None:
        self._onset = NO_ONSET
        self._guessed = False
        self._key_odds = [1 / len(KEYS)] * len(KEYS)
        super().begin()

    def expect_song(self) -> None:
        song = self.settings.song
        self.predictor.begin(song.tape if isinstance(song, LearntMelody) else None)

    def pin_key(self) -> None:
        pinned = self.settings.key
        self._pinned = pinned.number if pinned else None
        self._chain = ChainFilter(live_chain(self._models), self._pinned)
        super().pin_key()

    def prepare(
        self,
        melody: Melody,
        time: float,
        place: Place | None,
        period: float | None = None,
        *,
        again: bool = False,
    ) -> None:
        if self.chord and not again:
            unsure = self._is_guessing()
            self._chain.observe(
                self.predictor.triads[self._onset] if unsure else CERTAINLY[self.chord.triad]
            )
            self._follow_key(self.predictor.keys if unsure else self._chain.keys)
        self._onset = NO_ONSET
        self._guessed = self.settings.mode in ("melody", "auto")
        if self._guessed:
            if place is None:
                (self.predictor.go_back if again else self.predictor.mark)()
            if melody.pitch is None and self.chord is None:
                self.predictor.rewind()
            settings = self.settings
            idiom = idiom_of(settings.style.name) if settings.style.chosen else None
            followed = settings.clock == "follow"
            hints = Hints(self._pinned, idiom, followed, settings.colour)
            if followed and place and period and not self.predictor.leads_to(time, place, period):
                self.predictor.hear_again(melody.notes, time, place, period, hints)
            self.predictor.prepare(
                melody.notes, time, place, hints, self._chain.prediction, self.chord
            )

    def beat_fell(self, time: float) -> None:
        self.predictor.beat_fell(time)

    def hear_onset(self, pitch: int) -> None:
        self._onset = pitch % 12

    def worth_waiting(self) -> bool:
        open_question = self._is_guessing() and self._onset == NO_ONSET
        return open_question and self.predictor.surprise_chance() > _WORTH_WAITING

    def _is_guessing(self) -> bool:
        return self._guessed and not self._held and not self._written

    @property
    def _hears_key(self) -> bool:
        return self.key is not None

    def _chance_of(self, key: Key) -> float:
        return self._key_odds[key.number]

    def _guess(self) -> Choice | None:
        if not self._guessed or (self.chord is None and self._onset == NO_ONSET):
            return None
        return self._coloured(self.predictor.choose(self._onset))

    def _guess_bar(self, first: int, beats: int) -> list[Choice | None]:
        if not (self._guessed and self.chord) or self._held:
            return []
        return [*map(self._coloured, self.predictor.look_ahead(first, beats, self.chord))]

    def _coloured(self, choice: Choice) -> Choice:
        if self.settings.colour < _NINTHS_FROM or self.key is None:
            return choice
        return choice._replace(chord=with_ninth(choice.chord, self.key.scale))

    def _follow_key(self, odds: np.ndarray) -> None:
        if self._pinned is None:
            pairs = zip(self._key_odds, odds.tolist(), strict=True)
            self._key_odds = [old + _KEY_SMOOTHING * (new - old) for old, new in pairs]
            if (most := max(self._key_odds)) > (_KEY_SURE if self.key else _KEY_SURE / 2):
                self._announce(KEYS[self._key_odds.index(most)])
