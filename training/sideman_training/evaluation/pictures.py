"""Drawing chord distributions and transition heat maps. Each function returns what it wrote."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sideman.formats.files import replacing
from sideman.harmony.markov import TRIADS, Chain
from sideman.music.chords import TRIAD_KINDS, Chord, nearest_quality
from sideman_training.corpora.derive import derive_keys
from sideman_training.evaluation.chord_scores import Heard, Scored

_DEGREES = ("I", "bII", "II", "bIII", "III", "IV", "#IV", "V", "bVI", "VI", "bVII", "VII")
_SHOWN = 14


def numeral(triad: int) -> str:
    """The Roman numeral of a triad that is counted from the tonic."""
    degree, kind = divmod(triad, TRIAD_KINDS)
    name = _DEGREES[degree]
    return (name, name.lower(), name.lower() + "°", name + "sus")[kind]


def _describe(chord: Heard, tonic: int) -> tuple[str, str]:
    """The chord's Roman numeral, and its quality or else that it is inverted."""
    degree = numeral((chord.triad - tonic * TRIAD_KINDS) % TRIADS)
    quality = nearest_quality(tuple((note - chord.root) % 12 for note in chord.notes)) or "major"
    return degree, quality if chord.bass == chord.root else "inverted"


def _save(figure: Figure, path: Path) -> Path:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=80)
    return path


def chord_distributions(corpora: Mapping[str, Sequence[Scored]], out: Path) -> Path:
    """Draw how much of the time each degree and each quality sounds, written and played."""
    figure = Figure((13, 2.2 * len(corpora)), layout="constrained")
    for (name, songs), row in zip(
        corpora.items(), figure.subplots(len(corpora), 2, squeeze=False), strict=True
    ):
        pairs = []
        for song in songs:
            chords: list[Chord | None] = [sample.reference for sample in song.samples]
            tonics = derive_keys(chords[::4]).repeat(4) % 12
            pairs += [
                (_describe(Heard.of(0, sample.reference), tonic), _describe(sample.estimate, tonic))
                for sample, tonic in zip(song.samples, tonics, strict=False)
                if sample.reference and sample.estimate
            ]
        for aspect, axes in enumerate(row):
            written, played = (Counter(pair[side][aspect] for pair in pairs) for side in (0, 1))
            labels = [label for label, _ in (written + played).most_common(_SHOWN)]
            for offset, counts, legend in ((-0.2, written, "written"), (0.2, played, "Sideman")):
                axes.bar(
                    np.arange(len(labels)) + offset,
                    [counts[x] / len(pairs) for x in labels],
                    0.4,
                    label=legend,
                )
            axes.set_xticks(range(len(labels)), labels, size=7, rotation=30)
        row[0].set_ylabel(name)
    figure.axes[0].legend()
    return _save(figure, out / "chords.png")


def transition_maps(chains: Mapping[str, Chain], out: Path) -> Path:
    """Draw, for each model and mode, where each of the commonest chords goes next."""
    figure = Figure((4.2 * len(chains), 8), layout="constrained")
    grid = figure.subplots(2, len(chains), squeeze=False)
    for (name, chain), column in zip(chains.items(), grid.T, strict=True):
        for mode, axes in enumerate(column):
            emission = chain.emission[mode]
            moves = emission @ (chain.initial[mode][:, None] * chain.transition[mode]) @ emission.T
            np.fill_diagonal(moves, 0)
            common = np.argsort(-moves.sum(1))[:_SHOWN]
            axes.imshow(
                (moves / moves.sum(1, keepdims=True))[np.ix_(common, common)], "Blues", vmax=0.6
            )
            labels = [numeral(triad) for triad in common]
            axes.set_xticks(range(_SHOWN), labels, size=7, rotation=90)
            axes.set_yticks(range(_SHOWN), labels, size=7)
            axes.set(title=f"{name}, {('major', 'minor')[mode]}", xlabel="to", ylabel="from")
    return _save(figure, out / "transitions.png")


def side_by_side(shares: Mapping[str, Mapping[str, Counter[Any]]], path: Path) -> Path:
    """Draw a bar chart for each quantity, with a bar for each source."""
    first = next(iter(shares.values()))
    figure = Figure(figsize=(9, 2 * len(first)), layout="constrained")
    for axes, (quantity, counts) in zip(figure.subplots(len(first)), first.items(), strict=True):
        shown = sorted(value for value, count in counts.items() if count > counts.total() / 400)
        for at, (source, quantities) in enumerate(shares.items()):
            own = quantities[quantity]
            heights = [own[value] / own.total() for value in shown]
            axes.bar(np.arange(len(shown)) + 0.4 * at - 0.2, heights, 0.4, label=source)
        axes.set_xticks(range(len(shown)), map(str, shown))
        axes.set_title(quantity, loc="left")
    figure.axes[0].legend()
    return _save(figure, path)
