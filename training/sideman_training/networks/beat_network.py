"""The network that hears how notes are spaced and stressed, and says where in the bar they fall."""

import torch
from torch import Tensor, nn

from sideman.pulse.accents import CUES, EARLIER, HEARD
from sideman.pulse.tracker import PLACES, TEMPOS
from sideman_training.loop import Batch, Network, surprise, weighted

_LAGS, _LENGTHS, _LEAPS = 72, 32, 25
_RANGES = 4  # tempos that share their odds of each place


def _bumps(values: Tensor, low: float, high: float, count: int) -> Tensor:
    """Each value as its nearness to evenly spaced marks."""
    marks = torch.arange(count, device=values.device)
    return (
        1 - ((values[..., None] - low) * ((count - 1) / (high - low)) - marks).abs() / 1.3
    ).relu()


class BeatNetwork(Network):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hear = nn.Linear(2 * _LAGS + 3 * _LENGTHS + 2 * _LEAPS + CUES - 3, width)
        self.memory = nn.GRU(width, width)
        self.think = nn.Sequential(
            nn.Linear(2 * width, 2 * width), nn.ReLU(), nn.LayerNorm(2 * width)
        )
        self.out = nn.Linear(2 * width, TEMPOS + (1 + TEMPOS // _RANGES) * PLACES)
        self.usual_places = nn.Parameter(torch.zeros(TEMPOS // _RANGES, PLACES))
        self.dropout = nn.Dropout(0.1)

    def _predict(self, heard: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of the tempo, and of the place in each range of tempos; and the state after."""
        distances, lengths, length, leaps, cues = heard.split(
            [EARLIER, EARLIER, 1, 2, CUES - 3], -1
        )
        lags = _bumps((distances + 0.01).log(), -2.0, 2.0, _LAGS)
        weights = torch.stack([torch.ones_like(lengths), lengths.clamp(max=1.5)], -2)
        before, now = (lengths[..., :1] + 0.01).log(), (length + 0.01).log()
        spacing = _bumps(torch.cat([before, now, now - before - 0.8], -1), -2.8, 1.2, _LENGTHS)
        parts = (weights @ lags, spacing, _bumps(leaps, -12, 12, _LEAPS))
        inputs = self.hear(torch.cat([*(part.flatten(-2) for part in parts), cues], -1)).relu()
        remembered, after = self.memory(inputs, state)
        hidden = self.think(self.dropout(torch.cat([remembered, inputs], -1)))
        tempo, shared, own = self.out(hidden).split(
            [TEMPOS, PLACES, TEMPOS // _RANGES * PLACES], -1
        )
        return tempo, shared[..., None, :] + own.unflatten(-1, (-1, PLACES)), after

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        tempo, places, _ = self._predict(batch["heard"].float(), None)
        ranges = batch["tempo"] // _RANGES
        place = places.take_along_dim(ranges[..., None, None], -2)[..., 0, :]
        loss = surprise(place, batch["place"]) + 0.5 * surprise(tempo, batch["tempo"])
        return {
            "loss": weighted(
                loss + 0.1 * surprise(self.usual_places[ranges], batch["place"]), batch
            ),
            "right place": weighted(place.argmax(-1) == batch["place"], batch),
            "tempo within 12%": weighted((tempo.argmax(-1) - batch["tempo"]).abs() <= 2, batch),
        }

    def step(self, heard: Tensor, state: Tensor) -> dict[str, Tensor]:
        """Logs of each tempo's odds, and at each of how much likelier than usual each place is."""
        tempo, places, state = self._predict(heard[None, None], state)
        ratios = places[0, 0].log_softmax(-1) - self.usual_places.log_softmax(-1)
        return {
            "tempo": tempo[0, 0].log_softmax(-1),
            "places": ratios[:, None].expand(-1, _RANGES, -1).reshape(TEMPOS, PLACES),
            "next_state": state,
        }

    def random_inputs(self) -> dict[str, Tensor]:
        return {
            "heard": torch.rand(HEARD),
            "state": torch.zeros(1, 1, self.memory.hidden_size),
        }
