"""The lyric writer, which joins the lexicon, a word model and the decoder."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sideman.errors import SidemanError
from sideman.lyrics import syllables, text
from sideman.lyrics.bundled import BundledModel
from sideman.lyrics.cues import PAUSE
from sideman.lyrics.decoder import Draft, WordModel, decode
from sideman.lyrics.fixed_words import fixed_words
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.lookahead import Lookahead
from sideman.lyrics.request import LineRequest
from sideman.lyrics.tuned import has_own_model, is_ready, tuned_folder
from sideman.lyrics.weights import WordWeights
from sideman.models.store import Models
from sideman.protocol.events import Line

_THREADS = min(os.cpu_count() or 1, 4)  # live, they yield to the band, at a low priority
_NOT_DOWNLOADED = (
    "the small bundled writer, until `sideman export --fluent` has downloaded the better one"
)


class Writer:
    """Writes up to `candidates` different lines for each request.

    `kind` is as for `--lyrics`. With "on", it takes up the tuned model as soon as that is there.
    `description` tells the user which model is writing.
    """

    _model: WordModel

    def __init__(self, models: Models, kind: str = "on", *, candidates: int = 4) -> None:
        self._models, self._candidates = models, candidates
        self._awaited: Path | None = None
        self.lexicon = Lexicon(*models.tables("lexicon", Lexicon.TABLES))
        if kind == "fluent" and (models.has("fluent") or not is_ready(tuned_folder(models))):
            self._use_fluent(models, "the exported fluent model")
        elif kind == "on" and has_own_model(models):
            self._use_bundled(models, f"your own model in {models.folder}")
        elif kind == "bundled":
            self._use_bundled(models, "the small bundled writer")
        else:
            self._use_bundled(models, _NOT_DOWNLOADED)
            self._awaited = tuned_folder(models)
            self._look_for_tuned()

    def _use_bundled(self, models: Models, description: str) -> None:
        self._use(BundledModel(models.session("lyrics"), self.lexicon), description)

    def _use_fluent(self, models: Models, description: str) -> None:
        from sideman.lyrics.fluent import FluentModel  # its tokenizer takes a while to load

        tokenizer = models.path("fluent", ".tokens")
        lookahead = Lookahead(*self._models.tables("pairs", Lookahead.TABLES))
        model = FluentModel(models.session("fluent", _THREADS), tokenizer, self.lexicon, lookahead)
        self._use(model, description)

    def _use(self, model: WordModel, description: str) -> None:
        self._model, self._weights = model, WordWeights(self.lexicon, model)
        self.description = description

    def _look_for_tuned(self) -> None:
        if self._awaited and is_ready(self._awaited):
            folder, self._awaited = self._awaited, None
            try:
                self._use_fluent(Models(folder), "SmolLM2, fine-tuned on songs")
            except SidemanError as error:
                self.description = f"the small bundled writer, until you delete {folder}: {error}"

    def write(self, request: LineRequest) -> tuple[list[Line], str]:
        """Different lines, the best first, and the opening words for which there was no room."""
        self._look_for_tuned()
        lexicon = self.lexicon
        fixed, unsung = fixed_words(request, lexicon)
        constraints = self._weights.constraints(request, fixed)
        drafts = decode(self._model, request, constraints, np.random.default_rng(request.seed))
        drafts = _varied(self._model.rerank(drafts))
        spellings = [*lexicon.spellings[: self._model.size], *constraints.extra]
        rhyme = lexicon.rhyme(request.rhyme_with or "")

        def faults(draft: Draft) -> tuple[bool, bool]:
            is_near = bool(rhyme) and lexicon.rhyme(spellings[draft.words[-1]]) != rhyme
            return is_near, lexicon.is_quoted([word for word in draft.words if word != PAUSE])

        drafts.sort(key=faults)
        lines = dict.fromkeys(text.joined([spellings[at] for at in each.words]) for each in drafts)
        return [self._line(each) for each in list(lines)[: self._candidates]], unsung

    def _line(self, written: str) -> Line:
        pieces = [
            piece
            for word in text.tokens(written)
            if word != text.COMMA
            for piece in syllables.split(
                word, len(self.lexicon.stresses(word)), self.lexicon.sound(word)
            )
        ]
        return {
            "text": written.rstrip(text.COMMA),
            "syllables": [{"text": piece, "note": note} for note, piece in enumerate(pieces)],
        }


def _varied(drafts: Iterable[Draft]) -> list[Draft]:
    """The lines in their order, but with the first on each last word ahead of the others."""
    seen = Counter[int]()

    def turn(draft: Draft) -> int:
        seen[draft.words[-1]] += 1
        return seen[draft.words[-1]]

    return sorted(drafts, key=turn)
