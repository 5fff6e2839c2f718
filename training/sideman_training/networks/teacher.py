"""An offline network that also hears the coming melody, and teaches the live one.

A written chord is one opinion. The teacher's probabilities also say which others would have done.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from sideman.listen.features import IDIOMS
from sideman.music.tape import SLOTS
from sideman_training.loop import Batch, Lessons, Network, Plan, fit
from sideman_training.networks.by_root import ByInterval
from sideman_training.networks.chord_network import ChordNetwork

# (first, last) beats ahead, of each span that is heard as one histogram. 0 is the coming beat.
_SPANS = ((1, 1), (2, 2), (3, 3), (4, 5), (6, 7), (8, 15), (16, 47))
_NEAR_ONSETS = 3  # beats after the coming one, whose first notes are heard
_FUTURE_CHANNELS = 2 * SLOTS + _NEAR_ONSETS + len(_SPANS)
_RATE = 3e-3


def _future(pitches: Tensor) -> Tensor:
    """The melody to come [steps, songs, 12, _FUTURE_CHANNELS], from the features of later steps."""
    steps, furthest = len(pitches), _SPANS[-1][1] + 2
    # A step's first channels are the slots of the beat before it.
    slots = functional.pad(pitches[1:, ..., : 2 * SLOTS], (0, 0, 0, 0, 0, 0, 0, furthest))
    totals = slots[..., :SLOTS].mean(-1).cumsum(0)
    onsets = [slots[ahead : ahead + steps, ..., SLOTS] for ahead in range(1, _NEAR_ONSETS + 1)]
    spans = [
        (totals[last : last + steps] - totals[first - 1 : first - 1 + steps])
        / (last - first + 1) ** 0.75
        for first, last in _SPANS
    ]
    return torch.cat([slots[:steps], torch.stack(onsets + spans, -1)], -1)


class ForesightTeacher(ChordNetwork):
    """A chord network that hears the coming melody too. It starts as a copy of its pupil."""

    def __init__(self, pupil: ChordNetwork) -> None:
        super().__init__(pupil.width, dropout=0.2)
        self.load_state_dict(pupil.state_dict())
        self.foresee = ByInterval(_FUTURE_CHANNELS, pupil.width)
        for weights in self.foresee.parameters():
            nn.init.zeros_(weights)

    def logits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Logits of the chord [12 * Q], and of each root's bass interval [12, 12]."""
        foreseen = self.foresee(_future(batch["pitches"]))
        hidden, _ = self.encode(batch["pitches"], batch["context"], extra=foreseen)
        chord, bass, *_ = self.correct(hidden, batch["onset"])
        return chord.float(), bass

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.chord_figures(*self.logits(batch), batch)


class _Taught(nn.Module):
    """A pupil whose training batches carry the teacher's probabilities.

    A pupil that starts from weights of version 1 knows every idiom but the standards. In those
    its earlier self has an equal say, since a short run would otherwise unlearn some of a long one.
    """

    def __init__(self, pupil: ChordNetwork, teacher: ForesightTeacher) -> None:
        super().__init__()
        self.pupil, self.teacher = pupil, teacher.requires_grad_(False)
        first_version = not pupil.idiom.weight.any()
        self.earlier = copy.deepcopy(pupil).requires_grad_(False) if first_version else None

    @torch.no_grad()
    def _taught(self, batch: Batch) -> Tensor:
        taught = self.teacher.eval().logits(batch)[0].softmax(-1)
        if self.earlier is None:
            return taught
        hidden, _ = self.earlier.eval().encode(batch["pitches"], batch["context"])
        remembered = self.earlier.correct(hidden, batch["onset"])[0].float().softmax(-1)
        is_new = batch["idiom"][..., None] == IDIOMS.index("standard")
        return torch.where(is_new, taught, (taught + remembered) / 2)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.pupil(batch | {"taught": self._taught(batch)} if self.training else batch)


def with_teacher(pupil: Network, lessons: Lessons, plan: Plan) -> nn.Module:
    """Train a teacher for half as long again, and return the module that the pupil learns in."""
    assert isinstance(pupil, ChordNetwork)
    teacher = ForesightTeacher(pupil)
    folder, steps = plan.folder and plan.folder / "teacher", 3 * plan.steps // 2
    fit(teacher, lessons, plan._replace(steps=steps, rate=_RATE, decay=0.2, folder=folder))
    return _Taught(pupil, teacher)
