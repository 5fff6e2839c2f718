"""The network that hears two hands and names the chord."""

from torch import Tensor, nn

from sideman.listen.piano_features import CHANNELS, CONTEXT
from sideman_training.by_root import ByRoot, Q
from sideman_training.loop import Batch


class PianoNetwork(ByRoot):
    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__(CHANNELS, CONTEXT, width, dropout)
        self.name = nn.Linear(width, Q + 12)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        hidden, _ = self.encode(batch["pitches"].float(), batch["context"])
        chord, bass = self.name(hidden).split([Q, 12], -1)
        return self.chord_figures(chord.flatten(-2), bass, batch)

    def step(self, pitches: Tensor, context: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One group of keys with the state in the open: the graph that is exported."""
        hidden, state = self.encode(pitches[None, None], context[None, None], state)
        chord, bass = self.name(hidden.view(12, -1)).split([Q, 12], -1)
        return {"chord": chord.flatten().softmax(0).view(12, Q), "bass": bass, "next_state": state}
