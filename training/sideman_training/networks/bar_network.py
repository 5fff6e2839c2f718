"""An encoder-decoder that writes a bar of sixteen steps, for the piano and for the drums."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sideman.band.bars import LENGTHS, STEPS
from sideman_training.loop import Batch, Example, Network, surprise, weighted


class BarNetwork(Network):
    """A bar's encoder-decoder. Each step is one of its `shapes`: a set of lanes, as 0s and 1s."""

    shapes: Tensor
    places: Tensor

    def __init__(self, shapes: int, lanes: int, past: int, cues: int, width: int) -> None:
        super().__init__()
        self.register_buffer("shapes", torch.zeros(shapes, lanes))
        self.register_buffer("places", torch.eye(STEPS), persistent=False)
        self.encoder = nn.GRU(past, width // 2)
        self.outline = nn.Linear(width // 2 + STEPS * cues, width)
        # The same step of both earlier bars comes straight in, which makes a figure easy to keep.
        self.guide = nn.Linear(STEPS + cues + 2 * past, width)
        self.last = nn.Linear(lanes, width, bias=False)
        self.decoder = nn.GRU(width, width)
        self.shape = nn.Linear(width, shapes)
        self.lanes = nn.Linear(width, lanes)
        self.touch = nn.Sequential(
            nn.Linear(width + lanes, width), nn.ReLU(), nn.Linear(width, 2 * lanes + len(LENGTHS))
        )

    def random_inputs(self) -> dict[str, Tensor]:
        past = self.encoder.input_size
        return {
            "past": torch.rand(2 * STEPS, past) ** 8,
            "cues": torch.rand(STEPS, self.guide.in_features - STEPS - 2 * past),
            "shape_noise": torch.randn(STEPS, len(self.shapes)),
            "length_noise": torch.randn(STEPS, len(LENGTHS)),
        }

    def _guides(self, past: Tensor, cues: Tensor) -> Tensor:
        """[steps, bars, width] from the past [2 * steps, bars, ...] and the coming bar's cues."""
        summary = torch.cat([self.encoder(past)[1][0], cues.transpose(0, 1).flatten(1)], -1)
        places = self.places[:, None].expand(-1, cues.shape[1], -1)
        return self.guide(torch.cat([places, cues, *past.split(STEPS)], -1)) + self.outline(summary)

    def _decode(self, heard: Tensor, state: Tensor | None) -> tuple[Tensor, Tensor]:
        """The hidden layer for each step, given its guide plus the step before; and the state."""
        heard = torch.relu(heard)
        remembered, state = self.decoder(heard, state)
        # After a single step they are the same, and the state needs no reshaping in the graph.
        return (remembered if len(heard) > 1 else state) + heard, state

    def _shape_layer(self) -> tuple[Tensor, Tensor]:
        """The weight [width, shape] and bias of the logits: a shape's own, plus its lanes'."""
        weight = self.shape.weight + self.shapes @ self.lanes.weight
        return weight.T, self.shape.bias + self.shapes @ self.lanes.bias

    def _touch(self, hidden: Tensor, lanes: Tensor) -> list[Tensor]:
        """Velocity and timing for each lane, and logits of the step's length."""
        sizes = [lanes.shape[-1], lanes.shape[-1], len(LENGTHS)]
        return self.touch(torch.cat([hidden, lanes], -1)).split(sizes, -1)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        played = batch["velocity"] > 0
        # Each step counts as the shape that differs from it in the fewest lanes.
        shape = (self.shapes.sum(1) - 2.01 * played.float() @ self.shapes.T).argmin(-1)
        lanes = self.shapes[shape]
        last = torch.cat([torch.zeros_like(lanes[:1]), lanes[:-1]])
        hidden, _ = self._decode(self._guides(batch["past"], batch["cues"]) + self.last(last), None)
        weight, bias = self._shape_layer()
        velocity, timing, length = self._touch(hidden, lanes)
        error = 10 * (velocity + 0.5 - batch["velocity"]) ** 2 + 3 * (timing - batch["timing"]) ** 2
        shape_loss = surprise(hidden @ weight + bias, shape)
        touch_loss = (error * played).sum(-1) + 0.3 * surprise(
            length, batch["length"]
        ) * played.any(-1)
        return {
            "loss": weighted(shape_loss + touch_loss, batch),
            "shape loss": weighted(shape_loss, batch),
        }

    def step(
        self, past: Tensor, cues: Tensor, shape_noise: Tensor, length_noise: Tensor
    ) -> dict[str, Tensor]:
        """A whole bar, sampled with the Gumbel noise given: the graph that is exported.

        All that can be is kept out of the loop, since a step's operators are called 16 times.
        """
        guides, (weight, bias) = self._guides(past[:, None], cues[:, None]), self._shape_layer()
        as_last, offsets = self.last(self.shapes), (shape_noise + bias)[:, None]
        state, shape, steps = torch.zeros(1, 1, self.decoder.hidden_size), None, []
        for guide, offset in zip(guides.split(1), offsets.split(1), strict=True):
            hidden, state = self._decode(guide if shape is None else guide + as_last[shape], state)
            shape = (hidden @ weight + offset).argmax(-1)
            steps.append((hidden, shape))
        hidden, shape = (torch.cat(each)[:, 0] for each in zip(*steps, strict=True))
        lanes = self.shapes[shape]
        velocity, timing, length = self._touch(hidden, lanes)
        length = (length + length_noise).argmax(-1).float()
        return {"lanes": lanes, "velocity": velocity + 0.5, "timing": timing, "length": length}


def commonest_shapes(bars: Sequence[Example], count: int) -> np.ndarray:
    """The `count` commonest sets of lanes that are struck on one step, as rows [shape, lane]."""
    common = Counter(bytes(step) for bar in bars for step in bar["velocity"] > 0).most_common(count)
    return np.array([np.frombuffer(shape, np.bool_) for shape, _ in common], np.float32)
