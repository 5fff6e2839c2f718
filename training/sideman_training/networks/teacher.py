"""An offline network that hears the whole tune, and teaches the live one.

A written chord is one opinion. The teacher's odds also say which others would have done.
"""

import torch
from torch import Tensor, nn

from sideman.listen.features import CHANNELS, CONTEXT
from sideman_training.loop import Batch, Lessons, Plan, fit
from sideman_training.networks.by_root import ByRoot, Q


class _Teacher(ByRoot):
    def __init__(self, width: int) -> None:
        super().__init__(CHANNELS, CONTEXT, width, dropout=0.2, directions=2)
        self.name = nn.Linear(width, Q + 12)

    def logits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        hidden, _ = self.encode(batch["pitches"], batch["context"])
        chord, bass = self.name(hidden).split([Q, 12], -1)
        return chord.flatten(-2), bass

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.chord_figures(*self.logits(batch), batch)


class _Taught(nn.Module):
    """A pupil whose training batches carry the teacher's odds."""

    def __init__(self, pupil: nn.Module, teacher: _Teacher) -> None:
        super().__init__()
        self.pupil, self.teacher = pupil, teacher.requires_grad_(False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        if self.training:
            with torch.no_grad():
                batch = batch | {"taught": self.teacher.eval().logits(batch)[0].softmax(-1)}
        return self.pupil(batch)


def with_teacher(pupil: ByRoot, lessons: Lessons, plan: Plan) -> nn.Module:
    """Train a teacher, a little wider than the pupil and for half as long."""
    teacher = _Teacher(6 * max(pupil.width // 5, 1))
    folder = plan.folder and plan.folder / "teacher"
    fit(teacher, lessons, plan._replace(steps=max(plan.steps // 2, 1), decay=0.2, folder=folder))
    return _Taught(pupil, teacher)
