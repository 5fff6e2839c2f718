"""The bundled word model: an LSTM that knows a line's length, last word and tune in advance."""

import torch
from torch import Tensor, nn

from sideman.lyrics import cues
from sideman_training.loop import Batch, Network, surprise, weighted

EMBEDDING = 224
_ALWAYS_SCORED, _SAMPLED = 640, 384  # of the words, in a training step
_NEVER_SAID = -30.0  # a bias


class WordNetwork(Network):
    """The LSTM over words. It uses the first `heard` of the melody's features."""

    batched = quantised = True
    heard: Tensor

    def __init__(self, words: int, width: int, heard: int = cues.MELODY_CUES) -> None:
        super().__init__()
        self.words = nn.Embedding(words, EMBEDDING)
        self.bias = nn.Parameter(torch.zeros(words))
        self.goal = nn.Linear(EMBEDDING, EMBEDDING, bias=False)
        self.left = nn.Embedding(cues.MOST_SYLLABLES + 1, EMBEDDING)
        self.manner = nn.Embedding(cues.LINE_KINDS, EMBEDDING)
        self.melody = nn.Linear(cues.MELODY_CUES, EMBEDDING, bias=False)
        self.register_buffer("heard", (torch.arange(cues.MELODY_CUES) < heard).float())
        self.memory = nn.LSTM(EMBEDDING, width)
        self.dropout = nn.Dropout(0.05)
        self.out = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, EMBEDDING))
        nn.init.zeros_(self.melody.weight)
        for table in (self.words, self.left, self.manner):
            nn.init.normal_(table.weight, std=0.1)

    def upgraded(self, saved: dict[str, Tensor]) -> dict[str, Tensor]:
        """The weights of a model that knew fewer words. It never says the others."""
        if "bias" not in saved or "words.weight" not in saved:
            return saved
        added = max(len(self.bias) - len(saved["bias"]), 0)
        return saved | {
            "words.weight": nn.functional.pad(saved["words.weight"], (0, 0, 0, added)),
            "bias": nn.functional.pad(saved["bias"], (0, added), value=_NEVER_SAID),
        }

    def _inputs(self, word: Tensor, goal: Tensor, left: Tensor, manner: Tensor) -> Tensor:
        return (
            self.words(word) + self.goal(self.words(goal)) + self.left(left) + self.manner(manner)
        )

    def _sampled_logits(self, meant: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for a sampled softmax, and the labels' places in them: five times faster.

        Common words and the labels are scored, and a sample stands for the rest.
        """
        scored = torch.arange(len(self.bias), device=labels.device) < _ALWAYS_SCORED
        scored[labels] = True
        rest = (~scored).nonzero()[:, 0]
        sample = rest[torch.randperm(len(rest))[:_SAMPLED]]
        chosen = torch.cat([scored.nonzero()[:, 0], sample])
        bias = self.bias[chosen]
        bias[len(chosen) - len(sample) :] += torch.tensor(len(rest) / max(len(sample), 1)).log()
        return nn.functional.linear(meant, self.words(chosen), bias), (scored.cumsum(0) - 1)[labels]

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The loss and the perplexity of a word, for a batch [step, example]."""
        inputs = self._inputs(batch["word"], batch["goal"], batch["left"], batch["manner"])
        if "melody" in batch:
            inputs = inputs + self.melody(batch["melody"] * self.heard)
        meant = self.out(self.dropout(self.memory(4 * inputs)[0]))
        if self.training:
            logits, labels = self._sampled_logits(meant, batch["next"])
        else:
            logits, labels = meant @ self.words.weight.T + self.bias, batch["next"]
        loss = weighted(surprise(logits, labels), batch)
        # The last word is predicted twice, and counts as one.
        words = weighted((batch["word"] != cues.NEW_LINE).float(), batch)
        return {"loss": loss, "perplexity": (loss / words).exp()}

    def step(
        self,
        word: Tensor,
        goal: Tensor,
        left: Tensor,
        manner: Tensor,
        melody: Tensor,
        state: Tensor,
    ) -> dict[str, Tensor]:
        """Log probabilities [particle, word] of the next word, and the next state."""
        inputs = self._inputs(word, goal, left, manner) + self.melody(melody * self.heard)
        hidden, cell = state.chunk(2, 1)
        # Written out, so that the matrices are exported as such and can be quantised.
        of_inputs, of_hidden, *biases = self.memory.parameters()
        weights = torch.cat([of_inputs, of_hidden], 1)
        gates = torch.cat([4 * inputs, hidden], 1) @ weights.T
        let_in, keep, new, show = (gates + (biases[0] + biases[1])).chunk(4, 1)
        cell = keep.sigmoid() * cell + let_in.sigmoid() * new.tanh()
        hidden = show.sigmoid() * cell.tanh()
        logits = self.out(hidden) @ self.words.weight.T + self.bias
        return {"chances": logits.log_softmax(1), "next_state": torch.cat([hidden, cell], 1)}

    def random_inputs(self) -> dict[str, Tensor]:
        """Arguments for `step`, with which the export is traced and checked."""
        tables = {"word": self.words, "goal": self.words, "left": self.left, "manner": self.manner}
        return {name: torch.randint(len(table.weight), (3,)) for name, table in tables.items()} | {
            "melody": torch.rand(3, cues.MELODY_CUES),
            "state": torch.zeros(3, 2 * self.memory.hidden_size),
        }
