"""The shipped LSTM, as a word model for the decoder."""

import numpy as np

from sideman.lyrics import cues, text
from sideman.lyrics.decoder import Constraints, Draft
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.lookahead import Lookahead
from sideman.lyrics.request import LineRequest
from sideman.models.runtime import InferenceSession

_LINES_READ = 3
_BEAM = 32


class BundledModel:
    """A `WordModel` that chooses a line's last word first, and then writes towards it."""

    per_syllable = 0.5  # songs have shorter words than verse
    personal = 1.3
    theme_gain = 1.4  # it does not read the theme
    lookahead: Lookahead | None = None
    _state: np.ndarray

    def __init__(self, session: InferenceSession, lexicon: Lexicon) -> None:
        self._session, self._lexicon = session, lexicon
        self.size, self._width = (output.shape[1] for output in session.get_outputs())

    def beam(self, notes: int) -> int:
        """How many partial lines it has time for."""
        return _BEAM

    def _number(self, word: str) -> int:
        number = self._lexicon.find(word)
        return number if number is not None and number < self.size else cues.UNKNOWN

    def _step(self, words: np.ndarray | int, notes: np.ndarray | int) -> np.ndarray:
        words, notes, goals = np.broadcast_arrays(words, notes, self._goals)
        count = len(self._melody)
        inputs = {
            "word": words.astype(np.int64),
            "goal": goals.astype(np.int64),
            "left": np.clip(count - notes, 0, cues.MOST_SYLLABLES).astype(np.int64),
            "manner": np.full(len(words), self._line_kind, np.int64),
            "melody": self._melody[np.minimum(notes, count - 1)],
            "state": self._state,
        }
        chances, self._state = self._session.run(None, inputs)
        return np.hstack([chances, chances[:, self._numbers[self.size :]]])

    def _begin(self, melody: np.ndarray, *, closes: bool) -> np.ndarray:
        self._melody, self._goals = melody, np.array([cues.NEW_LINE])
        self._line_kind = cues.line_kind(
            cues.STOPS if closes else cues.PAUSES, plain=True, sung=True
        )
        return self._step(cues.NEW_LINE, 0)[0]

    def _read(self, line: str, *, closes: bool) -> None:
        """Take a line that has no tune into the state."""
        *words, last = text.tokens(line)
        notes = np.cumsum([len(self._lexicon.stresses(word)) for word in (*words, last)])
        self._begin(np.zeros((notes[-1], cues.MELODY_CUES), np.float32), closes=closes)
        self.open(np.array([self._number(last)]))
        for word, note in zip(words, notes, strict=False):
            self._step(self._number(word), note)

    def plan(self, request: LineRequest, constraints: Constraints) -> np.ndarray:
        """Read the lines before, and return the log probability of each word as the last."""
        self._numbers = np.where(constraints.numbers < self.size, constraints.numbers, cues.UNKNOWN)
        self._state = np.zeros((1, self._width), np.float32)
        lines = request.context[-_LINES_READ:]
        for back, line in enumerate(lines, -len(lines)):
            self._read(" ".join(text.words(line)), closes=request.closes != back % 2)
        return self._begin(cues.melody_cues(np.array(request.notes)), closes=request.closes)

    def open(self, goals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Zeros, and the chances of the first word, for a line towards each last word."""
        self._goals, self._state = self._numbers[goals], self._state.repeat(len(goals), 0)
        return np.zeros(len(goals)), self._step(cues.FIRST_WORD, 0)

    def extend(
        self, parents: np.ndarray, words: np.ndarray, notes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Zeros, and the chances after each parent gains a word."""
        self._state, self._goals = self._state[parents], self._goals[parents]
        return np.zeros(len(words)), self._step(self._numbers[words], notes)

    def rerank(self, drafts: list[Draft]) -> list[Draft]:
        """The lines as they are."""
        return drafts
