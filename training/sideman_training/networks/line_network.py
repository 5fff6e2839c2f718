"""The LSTM that writes a line of music, for folk tunes and for melodies over a backing."""

import torch
from torch import Tensor, nn

from sideman.compose.draft import LOOK_BACK, SIGN_COUNT, SIGNS, SOUNDS, TOKENS
from sideman_training.loop import Batch, Network, surprise, weighted


class LineNetwork(Network):
    """An LSTM over tokens, which can also point at the token of so many bars ago."""

    batched = True

    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.signs = nn.Embedding(SIGNS, width)
        self.sounds = nn.Linear(SOUNDS, width)
        self.memory = nn.LSTM(width, width, layers, dropout=dropout * (layers > 1))
        self.dropout = nn.Dropout(dropout)
        self.mix = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.LayerNorm(width))
        self.out = nn.Linear(width, TOKENS + len(LOOK_BACK))
        nn.init.normal_(self.signs.weight, std=0.15)

    def _predict(
        self, heard: Tensor, copies: Tensor, state: tuple[Tensor, ...] | None
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        remembered, after = self.memory(self.dropout(heard), state)
        hidden = self.mix(self.dropout(torch.cat([remembered, heard], -1)))
        logits, pointers = self.out(hidden).split([TOKENS, len(LOOK_BACK)], -1)
        pointed = copies[..., None] == torch.arange(TOKENS, device=copies.device)
        return logits + (pointers[..., None, :] @ pointed.to(pointers.dtype))[..., 0, :], after

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        signs = batch["signs"].long()
        heard = nn.functional.embedding_bag(signs.flatten(0, 1), self.signs.weight, mode="sum")
        heard = heard.unflatten(0, signs.shape[:2]) + self.sounds(batch["sounds"].float())
        logits, _ = self._predict(heard, batch["copies"].long(), None)
        loss = weighted(surprise(logits, batch["next"].long()), batch)
        return {"loss": loss, "nats a note": loss / weighted(batch["notes"], batch)}

    def step(
        self, signs: Tensor, copies: Tensor, sounds: Tensor, state: Tensor
    ) -> dict[str, Tensor]:
        heard = self.signs(signs).sum(1) + self.sounds(sounds)
        before = state.view(-1, 2 * self.memory.num_layers, self.memory.hidden_size).transpose(0, 1)
        logits, after = self._predict(heard[None], copies[None], before.contiguous().chunk(2))
        return {"logits": logits[0], "next_state": torch.cat(after).transpose(0, 1).flatten(1)}

    def random_inputs(self) -> dict[str, Tensor]:
        return {
            "signs": torch.randint(SIGNS, (3, SIGN_COUNT)),
            "copies": torch.randint(TOKENS, (3, len(LOOK_BACK))),
            "sounds": torch.rand(3, SOUNDS),
            "state": torch.zeros(3, 2 * self.memory.num_layers * self.memory.hidden_size),
        }
