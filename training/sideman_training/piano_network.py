"""The network that hears two hands and names the chord."""

from torch import Tensor, nn

from sideman.listen.piano_features import CHANNELS, CONTEXT
from sideman_training.by_root import ByRoot, Q
from sideman_training.loop import Batch


class PianoNetwork(ByRoot):
    """It also names the next beat's chord, for when that beat passes with no new key."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__(CHANNELS, CONTEXT, width, dropout)
        self.name = nn.Linear(width, 2 * (Q + 12))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        hidden, _ = self.encode(batch["pitches"].float(), batch["context"])
        chord, bass = self.name(hidden).unflatten(-1, (2, -1)).transpose(-3, -2).split([Q, 12], -1)
        return self.chord_figures(chord.flatten(-2), bass, batch)

    def step(self, pitches: Tensor, context: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One group of keys with the state in the open: the graph that is exported."""
        hidden, state = self.encode(pitches, context, state)
        chord, bass = self.name(hidden).view(12, 2, -1).transpose(0, 1).split([Q, 12], -1)
        return {
            "chord": chord.flatten(1).softmax(1).view(2, 12, Q),
            "bass": bass,
            "next_state": state,
        }
