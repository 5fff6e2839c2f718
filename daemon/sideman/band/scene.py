"""What a player can hear at the moment of playing. All pitches are as they sound."""

from collections import deque
from dataclasses import dataclass, field
from itertools import islice

from sideman.music.chords import Chord
from sideman.music.keys import Key


@dataclass
class Scene:
    chord: Chord | None = None
    coming: Chord | None = None  # planned for the next beat
    plan: list[Chord | None] = field(
        default_factory=list
    )  # for each beat of the latest planned bar
    key: Key | None = None
    melody: int | None = None  # the note that the player holds
    melody_velocity: int = 80
    tune: deque[tuple[float, int]] = field(
        default_factory=lambda: deque(maxlen=64)
    )  # (position, pitch)
    bar_line: float = 0.0  # the position of the bar being composed
    kicks: list[float] = field(default_factory=list)  # in that bar

    @property
    def register(self) -> tuple[int, int] | None:
        """The lowest and highest of the tune's last few notes."""
        latest = [pitch for _, pitch in islice(reversed(self.tune), 6)]
        return (min(latest), max(latest)) if latest else None

    @property
    def scale(self) -> frozenset[int]:
        """The key's notes, with the chord's own in place of any that rub against them."""
        chord = set(self.chord.notes) if self.chord else set()
        if self.key is None:
            return frozenset(chord)
        foreign = chord - self.key.scale
        rubbing = {(note + step) % 12 for note in foreign for step in (-1, 1)}
        return (self.key.scale - rubbing) | chord

    def clashes(self, pitch: int) -> bool:
        """Whether the pitch is a semitone, or a minor ninth beneath, from the held melody note."""
        return self.melody is not None and self.melody - pitch in (-1, 1, 13)
