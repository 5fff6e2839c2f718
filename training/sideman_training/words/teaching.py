"""Training the bundled word model in two stages: mostly on verse, and then mostly on songs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from sideman.lyrics import cues, text
from sideman.lyrics.lexicon import Lexicon
from sideman_training import loop
from sideman_training.corpora import verse
from sideman_training.words import modern, vocabulary
from sideman_training.words.examples import Line, WordSteps, training_batch
from sideman_training.words.network import EMBEDDING, WordNetwork
from sideman_training.words.pairs import count_pairs

VARIANTS = {"words only": 0, "summaries": cues.SUMMARY_CUES, "piano roll too": cues.MELODY_CUES}
_SONG_PLAN = loop.Plan(220, 1.2e-3)
_SPLITS = ("train", "validation", "test")


class VerseCorpus(NamedTuple):
    """The verse corpus, made ready for training."""

    tables: dict[str, np.ndarray]  # the lexicon's
    vectors: np.ndarray
    train: WordSteps
    pairs: dict[str, np.ndarray]  # the lookahead's tables


def _modern_lines(split: str) -> list[Line]:
    """The modern songs' lines, which alone count as sung. Each second one ends a sentence."""
    lines = (line for song in modern.songs(split) for line in song.lines)
    return [Line(line + ("." if at % 2 else ","), True) for at, line in enumerate(lines)]


@cache
def read_verse(data: Path) -> VerseCorpus:
    """The lexicon's tables, first embeddings and examples, from the verse in the data folder."""
    texts = verse.read(data / verse.FOLDER)
    lines = [line for each in texts if each.split == "train" for line in each.lines]
    songs = [line for song in modern.songs("train") for line in song.lines]
    tables, vectors = vocabulary.build(lines, songs, EMBEDDING)
    lexicon = Lexicon(**tables)
    steps = WordSteps((Line(line, False) for line in lines), lexicon)
    return VerseCorpus(tables, vectors, steps, count_pairs(lines, songs, lexicon, vocabulary.SIZE))


@torch.no_grad()
def _start_words(network: WordNetwork, vectors: np.ndarray, counts: np.ndarray) -> None:
    """Set the embedding and bias of each word that the network has not learnt."""
    table, bias = network.words.weight.numpy(), network.bias.numpy()
    shares = np.log((counts + 1) / (counts + 1).sum())
    if not bias.any():
        table[:], bias[:] = 1.5 * vectors, shares
    elif (new := ~table.any(1)).any():  # they go where the words that it knows suggest
        known = np.column_stack([vectors, shares, np.ones(len(shares))])
        learnt = np.column_stack([table, bias])
        guessed = known[new] @ np.linalg.lstsq(known[~new], learnt[~new])[0]
        table[new], bias[new] = guessed[:, :-1], guessed[:, -1]


def verse_lessons(data: Path, network: WordNetwork) -> loop.Lessons:
    """The first stage's batches. It also sets the network's first embeddings and biases."""
    tables, vectors, train, _ = read_verse(data)
    _start_words(network, vectors, tables["counts"][: vocabulary.SIZE])
    songs, held_out = (WordSteps(_modern_lines(split), Lexicon(**tables)) for split in _SPLITS[:2])
    draw = partial(training_batch, [(train, 64), (songs, 16)])
    return loop.Lessons(draw, {"modern songs": held_out.whole()})


def _with_any_tunes(
    lines: Sequence[Line], tuned: Sequence[Line], lexicon: Lexicon
) -> Iterator[Line]:
    """Each line with another's notes. Or the model would take any tune for the sign of a hymn."""
    tunes, random = defaultdict[int, list[np.ndarray]](list), np.random.default_rng(0)
    for notes in (line.notes for line in tuned if line.notes is not None):
        tunes[len(notes)].append(notes)
    for line in lines:
        if fitting := tunes[sum(len(lexicon.stresses(word)) for word in text.words(line.written))]:
            yield line._replace(notes=fitting[random.integers(len(fitting))])


def learn_songs(data: Path, network: WordNetwork) -> dict[str, object]:
    """Fine-tune each variant on songs, keep the best on validation, and return their scores."""
    reading, aligned = read_verse(data), list(verse.aligned_songs(data))
    lexicon = Lexicon(**reading.tables)
    tuned = {
        split: [Line(t, False, n) for song in aligned if song.split == split for t, n in song.lines]
        for split in _SPLITS
    }
    old = {split: WordSteps(tuned[split], lexicon) for split in _SPLITS}
    new = {
        split: WordSteps(_with_any_tunes(_modern_lines(split), tuned["train"], lexicon), lexicon)
        for split in _SPLITS
    }
    draw = partial(training_batch, [(new["train"], 24), (old["train"], 12), (reading.train, 12)])
    validation, test = (
        {"modern songs": new[split].whole(), "hymns and art songs": old[split].whole()}
        for split in _SPLITS[1:]
    )
    start, trained, losses, scores = network.state_dict(), {}, {}, {}
    for name, heard in VARIANTS.items():
        variant = trained[name] = WordNetwork(vocabulary.SIZE, network.memory.hidden_size, heard)
        variant.load_state_dict(start | {"heard": variant.state_dict()["heard"]})
        losses[name] = loop.mean_loss(loop.fit(variant, loop.Lessons(draw, validation), _SONG_PLAN))
        scores[name] = {
            key: each["perplexity"] for key, each in loop.validate(variant, test).items()
        }
    best = min(losses, key=losses.__getitem__)
    network.load_state_dict(trained[best].state_dict())
    return {"variant": best, "perplexity of test songs": scores}
