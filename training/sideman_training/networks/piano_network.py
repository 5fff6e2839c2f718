"""The network that hears two hands and names the chord."""

import torch
from torch import Tensor, nn

from sideman.listen.piano_features import CHANNELS, CONTEXT
from sideman_training.loop import Batch, Network
from sideman_training.networks.by_root import LAYERS, ByRoot, Q

MEMBERS = 3


class _Member(ByRoot):
    """One network of the ensemble. It names the next beat's chord too, in case no key comes."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__(CHANNELS, CONTEXT, width, dropout)
        self.name = nn.Linear(width, 2 * (Q + 12))

    def hear_keys(
        self, pitches: Tensor, context: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """[..., now or next beat, root, quality and then bass], and the state after."""
        hidden, state = self.encode(pitches.float(), context, state)
        return self.name(hidden).unflatten(-1, (2, -1)).transpose(-3, -2), state

    def figures(self, logits: Tensor, batch: Batch) -> dict[str, Tensor]:
        chord, bass = logits.split([Q, 12], -1)
        return self.chord_figures(chord.flatten(-2), bass, batch)


class PianoNetwork(Network):
    """The `hands` model: an ensemble of small networks, since one large one overfits."""

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.members = [_Member(width, dropout) for _ in range(MEMBERS)]
        self.team = nn.ModuleList(self.members)  # saved weights have this name

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if not self.training:
            logits = [
                member.hear_keys(batch["pitches"], batch["context"])[0] for member in self.members
            ]
            return self.members[0].figures(torch.stack(logits).mean(0), batch)
        losses = []
        for at, member in enumerate(self.members):
            own = {name: each[:, at % each.shape[1] :: MEMBERS] for name, each in batch.items()}
            losses.append(
                member.figures(member.hear_keys(own["pitches"], own["context"])[0], own)["loss"]
            )
        return {"loss": torch.stack(losses).sum()}

    def random_inputs(self) -> dict[str, Tensor]:
        inputs = self.members[0].random_inputs()
        return inputs | {"state": inputs["state"].repeat(MEMBERS, 1, 1)}

    def step(self, pitches: Tensor, context: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One group of keys with the state in the open: the graph that is exported."""
        answers = (
            m.hear_keys(pitches, context, s)
            for m, s in zip(self.members, state.split(LAYERS), strict=True)
        )
        logits, states = zip(*answers, strict=True)
        chord, bass = torch.stack(logits).mean(0).split([Q, 12], -1)
        return {
            "chord": chord.flatten(1).softmax(1).view(2, 12, Q),
            "bass": bass,
            "next_state": torch.cat(states),
        }
