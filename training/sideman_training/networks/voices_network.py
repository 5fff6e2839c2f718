"""The four-voice network: a recurrent memory of past sixteenths, then one voice after another."""

import numpy as np
import torch
from torch import Tensor, nn

from sideman.band.choir import LOWEST, ORDER, PITCHES, REST, SIXTEENTHS
from sideman_training.loop import Batch, Example, Network, excerpts, surprise, weighted

_TOKENS = PITCHES + 1
_LEAP = 13  # semitones; wider leaps share one weight
_LEAPS = 2 * _LEAP + 1
_DESCRIPTION = _TOKENS + 12 + _LEAPS + 12 + 12
_STEPS = 96


class VoicesNetwork(Network):
    earlier: Tensor
    pitches: Tensor

    def __init__(self, width: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.width = width
        self.hear = nn.Linear(4 * (_TOKENS + 12) + SIXTEENTHS, width)
        self.gru = nn.GRU(width, width)
        self.recall = nn.Linear(2 * width, width)
        self.notes = nn.Embedding(4 * _DESCRIPTION, width)
        self.voice = nn.Embedding(4, width)
        self.hidden = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.norm = nn.LayerNorm(width)
        self.out = nn.ModuleList(nn.Linear(width, _DESCRIPTION) for _ in ORDER)
        self.dropout = nn.Dropout(dropout)
        nn.init.normal_(self.notes.weight, std=0.1)
        rank = torch.tensor([ORDER.index(voice) for voice in range(4)])
        self.register_buffer("earlier", (rank[:, None] > rank).float(), persistent=False)
        self.register_buffer("pitches", torch.arange(_TOKENS), persistent=False)

    def random_inputs(self) -> dict[str, Tensor]:
        before, now = torch.randint(_TOKENS, (2, 4)).float()
        place = torch.randint(SIXTEENTHS, (1,)).float()
        return {
            "before": before,
            "now": now,
            "place": place,
            "state": torch.zeros(1, 1, self.width),
        }

    def _ways(self, tokens: Tensor, before: Tensor, now: Tensor) -> Tensor:
        """Tokens [..., voice, n] named five ways, most of which are the same in every key:
        pitch, pitch class, leap, and interval to the soprano and to the bass, once known."""
        known = self.earlier.long()
        soprano, bass = (now[..., None, voice, None] * known[:, voice, None] for voice in (0, 3))
        leap = (tokens - before[..., None]).clamp(-_LEAP, _LEAP) + _LEAP
        ways = (
            tokens + 0 * leap,
            tokens % 12 + 0 * leap,
            leap,
            (tokens - soprano) % 12,
            (tokens - bass) % 12,
        )
        starts = (0, _TOKENS, _TOKENS + 12, _DESCRIPTION - 24, _DESCRIPTION - 12)
        return torch.stack([way + start for way, start in zip(ways, starts, strict=True)], -1)

    def predict(
        self, before: Tensor, now: Tensor, place: Tensor, state: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Logits [steps, songs, voice, token]. A voice sees `now` only for those before it."""
        one_hot = nn.functional.one_hot
        heard = torch.cat([one_hot(before, _TOKENS), one_hot(before % 12, 12)], -1).flatten(-2)
        heard = torch.relu(self.hear(torch.cat([heard, one_hot(place, SIXTEENTHS)], -1).float()))
        remembered, state = self.gru(self.dropout(heard), state)
        past = self.recall(self.dropout(torch.cat([remembered, heard], -1)))
        names = (
            self._ways(now[..., None], before, now)[..., 0, :]
            + _DESCRIPTION * self.pitches[:4, None]
        )
        hidden = past[..., None, :] + self.earlier @ self.notes(names).sum(-2) + self.voice.weight
        hidden = self.norm(hidden + self.hidden(self.dropout(hidden)))
        scores = torch.stack([out(hidden[..., voice, :]) for voice, out in enumerate(self.out)], -2)
        ways = self._ways(self.pitches, before, now)
        return scores.gather(-1, ways.flatten(-2)).view_as(ways).sum(-1), state

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, _ = self.predict(batch["before"], batch["now"], batch["place"], None)
        return {"loss": weighted(surprise(logits, batch["now"]).mean(-1), batch)}

    def step(self, before: Tensor, now: Tensor, place: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One sixteenth with the state in the open: the graph that is exported."""
        logits, state = self.predict(
            before.long()[None, None], now.long()[None, None], place.long()[None], state
        )
        return {"logits": logits[0, 0], "next_state": state}


def example(steps: np.ndarray) -> Example:
    """A piece as [sixteenth, voice] pitches, with -1 for silence."""
    tokens = np.where(steps < 0, REST, np.clip(steps - LOWEST, 0, PITCHES - 1))
    return {
        "before": np.vstack([np.full(4, REST), tokens[:-1]]),
        "now": tokens,
        "place": np.arange(len(steps)) % SIXTEENTHS,
        "weight": np.ones(len(steps), np.float32),
    }


def excerpt(piece: np.ndarray, random: np.random.Generator) -> Example:
    """In any key."""
    whole = example(np.where(piece < 0, piece, piece + random.integers(-6, 6)))
    return excerpts([whole], 1, _STEPS, random)[0]
