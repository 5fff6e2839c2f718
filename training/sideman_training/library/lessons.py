"""Batches for a network, from a user's pieces."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sideman_training.library.piece import Piece
from sideman_training.library.shards import Library
from sideman_training.loop import Batch, Example, excerpts, stacked

_PIECES_A_STEP = 8
_MOST_HELD_OUT = 400  # examples


class Course(NamedTuple):
    """How one network is fine-tuned on a user's pieces: its examples and its batches."""

    examples: Callable[[Piece], Iterable[Example]]
    batch: int
    steps: int = 0  # of each excerpt; 0 takes examples whole
    varied: Callable[[Piece, np.random.Generator], Example] | None = None  # for training, if given


class LibraryExamples:
    """A library's examples, made as they are needed, so that memory does not grow with it."""

    def __init__(self, library: Library, course: Course) -> None:
        self._library, self._course = library, course
        self.examples = lru_cache(64)(lambda number: list(self._course.examples(library[number])))

    def held_out(self, numbers: Sequence[int]) -> Batch:
        """One batch for validation, spread over the pieces with these numbers."""
        share = max(_MOST_HELD_OUT // len(numbers), 1)
        examples = (self.examples(number) for number in numbers)
        return stacked([e for each in examples for e in each[:: len(each) // share + 1]])

    def draw(self, songs: Sequence[np.ndarray], random: np.random.Generator) -> Batch:
        """A training batch. Each song is as likely as any other, however many versions it has."""
        _, size, steps, varied = self._course

        def any_piece() -> int:
            return int(random.choice(songs[int(random.integers(len(songs)))]))

        if varied:
            return stacked([varied(self._library[any_piece()], random) for _ in range(size)])
        pool: list[Example] = []
        while not pool:
            pool = [each for _ in range(_PIECES_A_STEP) for each in self.examples(any_piece())]
        if steps:
            return stacked(excerpts(pool, size, steps, random))
        return stacked([pool[at] for at in random.integers(len(pool), size=size)])
