"""The network that hears a melody and gives chords.

It steps once a beat, just before the beat, and answers for each of the 13 things that may
happen on it (a pitch class starts, or none does). Hearing the note then costs a table look-up.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.harmony.vocabulary import HORIZON, ONSETS
from sideman.listen.features import CHANNELS, CONTEXT, IDIOMS, NO_ONSET
from sideman_training.loop import Batch, surprise, weighted
from sideman_training.networks.by_root import ByRoot, Q


class ChordNetwork(ByRoot):
    """The `harmony` model: what it expects before a beat's note, and its chord after it."""

    intervals: Tensor

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__(CHANNELS, CONTEXT, width, dropout)
        self.before_note = nn.Linear(width, HORIZON * Q + 4)
        self.prepare = nn.Linear(width, width)
        self.note = nn.Embedding(ONSETS, 2 * width)
        self.after_note = nn.Linear(width, Q + 12 + 1)
        self.change = nn.Linear(width, 1)
        self.idiom = nn.Linear(width, len(IDIOMS))
        nn.init.normal_(self.note.weight, std=0.3)
        intervals = (torch.arange(ONSETS)[:, None] - torch.arange(12)) % 12
        intervals[NO_ONSET] = NO_ONSET
        self.register_buffer("intervals", intervals, persistent=False)

    def predict(self, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the coming chords [HORIZON, 12 * Q], the onset [13] and the key [24]."""
        ahead, onset, silence, key = self.before_note(hidden).split([HORIZON * Q, 1, 1, 2], -1)
        return (
            ahead.unflatten(-1, (HORIZON, Q)).transpose(-3, -2).flatten(-2),
            torch.cat([onset.squeeze(-1), silence.mean(-2)], -1),
            key.transpose(-2, -1).flatten(-2),
        )

    def correct(self, hidden: Tensor, onset: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Given the onset: logits of the chord [12 * Q], each root's bass interval [12, 12],
        the pitch classes that the melody will hold during the beat [12], and whether a chord
        on each root would be a change from the last beat's [12]."""
        gain, shift = self.note(self.intervals[onset]).chunk(2, -1)
        heard = torch.relu(self.prepare(hidden) * (1 + gain) + shift)
        chord, bass, melody = self.after_note(heard).split([Q, 12, 1], -1)
        return chord.flatten(-2), bass, melody.squeeze(-1), self.change(heard).squeeze(-1)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        hidden, _ = self.encode(batch["pitches"], batch["context"])
        ahead, onset, key = self.predict(hidden)
        chord, bass, melody, change = self.correct(hidden, batch["onset"])
        root = batch["chords"][..., :1].clamp(min=0) // Q
        change_loss = functional.binary_cross_entropy_with_logits(
            change.take_along_dim(root, -1).squeeze(-1), batch["change"], reduction="none"
        )
        idiom = self.idiom(hidden.mean(-2))
        figures = self.chord_figures(chord, bass, batch)
        figures["loss"] += weighted(
            0.5 * surprise(ahead, batch["chords"]).mean(-1)
            + 0.2 * surprise(onset, batch["onset"])
            + 0.15 * surprise(key, batch["key"])
            + 0.3 * change_loss
            + 0.1 * surprise(idiom, batch["idiom"])
            - 0.15 * (melody.log_softmax(-1) * batch["melody"]).sum(-1),
            batch,
        )
        return figures

    def step(self, pitches: Tensor, context: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One beat with the state in the open: the graph that is exported."""
        hidden, state = self.encode(pitches, context, state)
        ahead, onset, key = self.predict(hidden)
        chord, bass, melody, change = self.correct(hidden, torch.arange(ONSETS))
        chords = chord.softmax(-1).unflatten(-1, (12, Q))
        return {
            "chord": chords,
            "bass": bass,
            "melody": melody.softmax(-1),
            "ahead": ahead.softmax(-1).unflatten(-1, (12, Q)),
            "onset": onset.softmax(-1),
            "key": key.softmax(-1),
            "change": (chords.sum(-1) * change.sigmoid()).sum(-1),
            "idiom": self.idiom(hidden.mean(-2)).softmax(-1),
            "next_state": state,
        }
