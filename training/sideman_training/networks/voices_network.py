"""The four-voice network: a recurrent memory of past sixteenths, then one voice after another."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.band.choir import LOWEST, ORDER, PITCHES, REST, SIXTEENTHS
from sideman_training.loop import Batch, Example, Network, excerpts, surprise, weighted

_TOKENS = PITCHES + 1
_LEAP = 13  # semitones; wider leaps share one weight
_LEAPS = 2 * _LEAP + 1
_DESCRIPTION = _TOKENS + 12 + _LEAPS + 12 + 12
_WAYS = 5
_STEPS = 96


def _names() -> Tensor:
    """[way, reference, token]: each token's five names, of which most are the same in every key.

    They are its pitch, its pitch class, its leap from the voice's last note, and its intervals to
    the soprano and to the bass. The last three depend on that other token, the reference.
    """
    token = torch.arange(_TOKENS).expand(_TOKENS, -1)
    interval = token - token.T
    ways = (token, token % 12, interval.clamp(-_LEAP, _LEAP) + _LEAP, interval % 12, interval % 12)
    starts = (0, _TOKENS, _TOKENS + 12, _DESCRIPTION - 24, _DESCRIPTION - 12)
    return torch.stack([way + start for way, start in zip(ways, starts, strict=True)])


def _references(earlier: Tensor) -> Tensor:
    """[8, voice * way]: picks each reference from `before` and `now`, or 0 if it is not known."""
    picks = torch.zeros(2, 4, 4, _WAYS)
    (before, now), (leap, to_soprano, to_bass) = picks, range(2, _WAYS)
    before[:, :, leap] = torch.eye(4)
    now[0, :, to_soprano], now[3, :, to_bass] = earlier[:, 0], earlier[:, 3]
    return picks.view(8, -1)


class VoicesNetwork(Network):
    """Tables stand in for its arithmetic on tokens: a note waits for three runs of this graph,
    and each operator costs more to call than to compute."""

    earlier: Tensor
    codes: Tensor
    first_codes: Tensor
    names: Tensor
    references: Tensor
    first_rows: Tensor
    first_names: Tensor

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
        earlier = (rank[:, None] > rank).float()
        code = torch.cat([torch.eye(_TOKENS), torch.eye(12)[torch.arange(_TOKENS) % 12]], 1)
        tables = {
            "earlier": earlier.repeat_interleave(_WAYS, 1),  # [voice, other voice * way]
            "codes": torch.block_diag(*[code] * 4, torch.eye(SIXTEENTHS)),  # inputs of `hear`
            "first_codes": _TOKENS * torch.arange(5.0),
            "names": _names().flatten(0, 1),
            "references": _references(earlier),
            "first_rows": _TOKENS * torch.arange(float(_WAYS)).repeat(4),
            "first_names": _DESCRIPTION * torch.arange(4).repeat_interleave(_WAYS)[:, None],
        }
        for name, table in tables.items():
            self.register_buffer(name, table, persistent=False)

    def random_inputs(self) -> dict[str, Tensor]:
        before, now = torch.randint(_TOKENS, (2, 4)).float()
        place = torch.randint(SIXTEENTHS, (1,)).float()
        return {
            "before": before,
            "now": now,
            "place": place,
            "state": torch.zeros(1, 1, self.width),
        }

    def predict(
        self, before: Tensor, now: Tensor, place: Tensor, state: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """Logits [steps, songs, voice, token]. A voice sees `now` only for those before it.

        `place` is [steps, songs, 1]. One step of one song leaves out the first two axes.
        """
        codes = (torch.cat([before, place], -1) + self.first_codes).long()
        heard = functional.embedding(codes, self.codes @ self.hear.weight.T).sum(-2)
        heard = torch.relu(heard + self.hear.bias)
        steps = self.dropout(heard) if heard.ndim > 1 else heard.view(1, 1, -1)
        remembered, state = self.gru(steps, state)
        past = self.recall(self.dropout(torch.cat([remembered.view_as(heard), heard], -1)))

        with torch.autocast(now.device.type, enabled=False):  # these numbers must stay whole
            rows = torch.cat([before, now], -1).float() @ self.references + self.first_rows
        names = functional.embedding(rows.long(), self.names) + self.first_names
        sung = now.long()[..., None].expand(*now.shape, _WAYS).reshape(*rows.shape, 1)
        others = self.earlier @ self.notes(names.gather(-1, sung).squeeze(-1))
        hidden = past[..., None, :] + others + self.voice.weight
        hidden = self.norm(hidden + self.hidden(self.dropout(hidden)))
        weights, biases = zip(*(out.parameters() for out in self.out), strict=True)
        scores = functional.linear(hidden, torch.cat(weights), torch.cat(biases))
        scores = scores.gather(-1, names.view(*now.shape, -1))
        return scores.view(*now.shape, _WAYS, _TOKENS).sum(-2), state

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, _ = self.predict(batch["before"], batch["now"], batch["place"][..., None], None)
        return {"loss": weighted(surprise(logits, batch["now"]).mean(-1), batch)}

    def step(self, before: Tensor, now: Tensor, place: Tensor, state: Tensor) -> dict[str, Tensor]:
        """One sixteenth with the state in the open: the graph that is exported."""
        logits, state = self.predict(before, now, place, state)
        return {"logits": logits, "next_state": state}


def example(steps: np.ndarray) -> Example:
    """The example for a piece of [sixteenth, voice] pitches, with -1 for silence."""
    tokens = np.where(steps < 0, REST, np.clip(steps - LOWEST, 0, PITCHES - 1))
    return {
        "before": np.vstack([np.full(4, REST), tokens[:-1]]),
        "now": tokens,
        "place": np.arange(len(steps)) % SIXTEENTHS,
        "weight": np.ones(len(steps), np.float32),
    }


def excerpt(piece: np.ndarray, random: np.random.Generator) -> Example:
    """An example from a random stretch of the piece, in a random key."""
    whole = example(np.where(piece < 0, piece, piece + random.integers(-6, 6)))
    return excerpts([whole], 1, _STEPS, random)[0]
