"""A recurrent network of twelve copies, one for each root, that share every weight.

Transposing its input transposes its output, so it needs neither a key nor transposed data.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.harmony.vocabulary import IN_KIND, VOCABULARY, quality_number
from sideman.music.chords import Chord
from sideman_training.loop import UNKNOWN, Batch, Network, surprise, weighted

Q = len(VOCABULARY)
LAYERS = 2
_MIXED_CHANNELS = 12
_TRIAD_SHARE = 0.6  # of a chord's loss
_TRUST_IN_TEACHER = 2.0  # against the written chord's 1


class ByInterval(nn.Module):
    """A linear layer through which each root sees all twelve, ordered by interval from itself."""

    rotations: Tensor

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        above = (torch.arange(12)[:, None] + torch.arange(12)) % 12
        self.register_buffer("rotations", above.flatten(), persistent=False)
        self.linear = nn.Linear(12 * channels, width)

    def forward(self, values: Tensor) -> Tensor:
        rotated = values.index_select(-2, self.rotations)
        return self.linear(rotated.reshape(*values.shape[:-1], -1))


class Layer(nn.Module):
    """Memory within each root, then an exchange between roots."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.gru = nn.GRU(width, width)
        self.narrow = nn.Linear(width, _MIXED_CHANNELS)
        self.mix = ByInterval(_MIXED_CHANNELS, width)
        self.dropout = dropout

    def forward(self, hidden: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        steps = hidden[None] if hidden.ndim == 2 else hidden.flatten(1, 2)
        remembered, after = self.gru(steps, state)
        remembered = remembered.view_as(hidden)
        if self.training:  # one mask for all beats and roots is far cheaper to draw than one each
            remembered = remembered * functional.dropout(
                torch.ones_like(hidden[:1, :, :1]), self.dropout
            )
        hidden = hidden + remembered
        return hidden + torch.relu(self.mix(self.narrow(hidden))), after


class ByRoot(Network):
    """The encoder that the chord networks share, and their loss for a chord."""

    in_kind: Tensor

    def __init__(self, channels: int, context: int, width: int, dropout: float) -> None:
        super().__init__()
        self.width = width
        self.hear = ByInterval(channels, width)
        self.place = nn.Linear(context, width)
        self.layers = nn.ModuleList(Layer(width, dropout) for _ in range(LAYERS))
        self.norm = nn.LayerNorm(width)
        self.register_buffer("in_kind", torch.from_numpy(IN_KIND), persistent=False)

    def random_inputs(self) -> dict[str, Tensor]:
        return {
            "pitches": torch.rand(12, self.hear.linear.in_features // 12) ** 4,
            "context": torch.rand(self.place.in_features),
            "state": torch.zeros(LAYERS, 12, self.width),
        }

    def encode(
        self,
        pitches: Tensor,
        context: Tensor,
        state: Tensor | None = None,
        extra: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """[steps, songs, 12, channels] to [steps, songs, 12, width], and the state after.

        One step of one song leaves out the first two axes, which makes for a far smaller graph.
        `extra` is added to the first layer's input.
        """
        hidden = self.hear(pitches) + self.place(context.unsqueeze(-2))
        hidden = torch.relu(hidden if extra is None else hidden + extra)
        states = []
        for index, layer in enumerate(self.layers):
            hidden, layer_state = layer(hidden, None if state is None else state[index : index + 1])
            states.append(layer_state)
        return self.norm(hidden), torch.cat(states)

    def _triads(self, chords: Tensor) -> Tensor:
        return (chords.unflatten(-1, (12, Q)) @ self.in_kind).flatten(-2)

    def chord_figures(self, chord: Tensor, bass: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Score logits of the chord [12 * Q] and of each root's bass interval [12, 12].

        A batch may also hold the odds of each chord that a teacher has `taught`.
        """
        chord, labels = chord.float(), batch["chords"][..., 0]
        root, quality = labels.clamp(min=0) // Q, labels.clamp(min=0) % Q
        triads = self._triads(chord.softmax(-1))
        triad = root * self.in_kind.shape[1] + self.in_kind.argmax(1)[quality]
        triad_loss = surprise((triads + 1e-9).log(), triad)
        root_bass = bass.take_along_dim(root[..., None, None], -2).squeeze(-2)
        loss = _TRIAD_SHARE * triad_loss + (1 - _TRIAD_SHARE) * surprise(chord, labels)
        if "taught" in batch:
            of_triads = self._triads(batch["taught"]) * (triads + 1e-9).log()
            of_chords = batch["taught"] * chord.log_softmax(-1)
            loss = loss - _TRUST_IN_TEACHER * (
                _TRIAD_SHARE * of_triads.sum(-1) + (1 - _TRIAD_SHARE) * of_chords.sum(-1)
            )
        return {
            "loss": weighted(loss + 0.15 * surprise(root_bass, batch["bass"]), batch),
            "triad loss": weighted(triad_loss, batch),
            "same triad": weighted(triads.argmax(-1) == triad, batch),
        }


def chord_labels(chords: Sequence[Chord | None]) -> tuple[list[int], list[int]]:
    """The label of each chord, and of its bass."""
    return (
        [c.root * Q + quality_number(c) if c else UNKNOWN for c in chords],
        [(c.bass - c.root) % 12 if c else UNKNOWN for c in chords],
    )
