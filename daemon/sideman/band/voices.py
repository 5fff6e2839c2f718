"""Alto, tenor and bass beneath the tune."""

from collections.abc import Sequence
from random import Random

from sideman.band.choir import SIXTEENTHS, Choir
from sideman.band.context import BeatContext
from sideman.band.musician import Musician
from sideman.lazy import np
from sideman.models.store import Models
from sideman.music.style import Part, Style


class Singers(Musician):
    """A choir that answers each note of the tune, and may move beneath a long one."""

    ticks = SIXTEENTHS

    def __init__(self, part: Part, style: Style, models: Models, random: Random) -> None:
        super().__init__(part, style, models, random)
        self._choir = Choir(models.session("voices"), np.random.default_rng(random.getrandbits(32)))
        self._answered: int | None = None  # the sixteenth of the tune's latest note
        self._coming: int | None = None  # with no clock, that of its next

    def answer(self, context: BeatContext, position: float | None) -> Sequence[tuple[int, float]]:
        if context.melody is None:
            return ()
        if position is None:  # each note counts as a beat
            self._answered = self._coming or self._choir.sixteenth + SIXTEENTHS
            self._coming = self._answered + SIXTEENTHS
        else:
            self._answered, self._coming = round(SIXTEENTHS * position), None
        self._choir.move_to(self._answered)
        return self._sing(context, context.melody, in_chord=True)

    def get_ready(self) -> None:
        if self._coming:
            self._choir.move_to(self._coming)

    def tick(self, context: BeatContext, sixteenth: int) -> Sequence[tuple[int, float]] | None:
        """Under a held note the voices may move on any eighth."""
        self._coming = None
        late = sixteenth < self._choir.sixteenth == self._answered
        self._choir.move_to(sixteenth)
        if late or sixteenth == self._answered or context.melody is None or sixteenth % 2:
            self._choir.get_ready()  # so that the tune's next note does not wait for it
            return None
        return self._sing(context, context.melody, in_chord=sixteenth % SIXTEENTHS == 0)

    def _sing(
        self, context: BeatContext, melody: int, *, in_chord: bool
    ) -> Sequence[tuple[int, float]]:
        velocity = context.melody_velocity * self.part.velocity / 100
        return [(pitch, velocity) for pitch in self._choir.sing(context, melody, in_chord=in_chord)]
