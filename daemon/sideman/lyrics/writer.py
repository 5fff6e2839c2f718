"""The lyric writer, which joins the lexicon, a word model and the decoder."""

from itertools import accumulate

import numpy as np

from sideman.lyrics import syllables, text
from sideman.lyrics.bundled import BundledModel
from sideman.lyrics.cues import PAUSE
from sideman.lyrics.decoder import Constraints, WordModel, decode
from sideman.lyrics.fixed_words import fixed_words
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.request import LineRequest
from sideman.lyrics.weights import WordWeights
from sideman.models.store import Models
from sideman.protocol.events import Line


class Writer:
    """Writes up to `candidates` different lines for each request."""

    def __init__(self, models: Models, *, fluent: bool = False, candidates: int = 4) -> None:
        self._candidates = candidates
        self.lexicon = lexicon = Lexicon(*models.tables("lexicon", Lexicon.TABLES))
        self._model: WordModel
        if fluent:
            from sideman.lyrics.fluent import FluentModel  # its tokenizer is an extra

            tokenizer = models.path("fluent", ".tokens")
            self._model = FluentModel(models.session("fluent"), tokenizer, lexicon)
        else:
            self._model = BundledModel(models.session("lyrics"), lexicon)
        self._weights = WordWeights(lexicon, self._model)

    def write(self, request: LineRequest) -> tuple[list[Line], str]:
        """Different lines, the best first, and the opening words for which there was no room."""
        lexicon, weights = self.lexicon, self._weights
        fixed, unsung = fixed_words(request, lexicon)
        table = weights.by_note(request)
        table[:, PAUSE] *= [note not in fixed for note in range(len(table))]
        spans = {note: len(lexicon.stresses(word)) for note, word in fixed.items()}
        for note, word in fixed.items():
            for earlier in range(note):
                table[earlier] *= earlier + weights.syllables <= note
            number = lexicon.find(word)
            table[note] = 0
            if number is not None and number < self._model.size:
                table[note, number] = 1
            else:  # any word of its length stands in for it
                table[note, PAUSE + 1 :] = weights.syllables[PAUSE + 1 :] == min(spans[note], 4)
                table[note + 4 : note + spans[note], PAUSE + 1 :] = (
                    weights.syllables[PAUSE + 1 :] == 1
                )
        drawn: list[list[int]] = []
        constraints = Constraints(table, weights.syllables, weights.common)
        random = np.random.default_rng(request.seed)
        while not drawn:
            drawn = decode(self._model, request, constraints, self._candidates, random)
        different = sorted(
            dict.fromkeys(map(tuple, drawn)),
            key=lambda line: lexicon.is_quoted([word for word in line if word != PAUSE]),
        )
        sung = {note + at for note, span in spans.items() for at in range(1, span)}
        lines = [
            tuple(
                fixed.get(note, lexicon.spellings[word])
                for word, note in zip(line, accumulate([0, *weights.syllables[list(line)]]))  # noqa: B905
                if note not in sung
            )
            for line in different
        ]
        return [self._line(list(line)) for line in dict.fromkeys(lines)], unsung

    def _line(self, words: list[str]) -> Line:
        written = text.joined(text.tokens(" ".join(words))).rstrip(text.COMMA)
        pieces = [
            piece
            for word in text.tokens(written)
            if word != text.COMMA
            for piece in syllables.split(
                word, len(self.lexicon.stresses(word)), self.lexicon.sound(word)
            )
        ]
        return {
            "text": written,
            "syllables": [{"text": piece, "note": note} for note, piece in enumerate(pieces)],
        }
