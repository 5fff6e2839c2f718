"""Reading a user's MIDI, MusicXML, ABC and text files as scores, with only the bars worked out."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sideman.errors import SidemanError
from sideman.formats import read_midi
from sideman.formats.files import read_text
from sideman.formats.melody_voice import melody_among
from sideman.formats.readers import score as readers
from sideman.formats.readers.midi import syllables_of
from sideman.formats.songs import text_of
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman_training.corpora.arrangements import pedalled
from sideman_training.corpora.sheet import BarMap, Change
from sideman_training.corpora.sung import Sung, on_their_notes
from sideman_training.corpora.written import abc_scores, musicxml_score, played, verses_of

MIDI, MUSICXML = (".mid", ".midi", ".kar", ".rmi"), (".mxl", ".musicxml", ".xml")
SUFFIXES = (*MIDI, *MUSICXML, ".abc", ".txt")
_MOST_QUARTERS = 20_000
_DEFAULT_METERS = {Meter(1, 4), Meter(2, 4), Meter(2, 2), Meter()}
_SURELY_ELSEWHERE = 1.4  # a bar line's weight over that of the file's own, from which it wins


class Score(NamedTuple):
    """A file's notes in quarter notes. Tracks are rows of (on, off, pitch, velocity)."""

    name: str
    bar_map: BarMap
    tracks: list[np.ndarray]
    melody: int = 0  # among the tracks
    drums: np.ndarray = np.zeros((0, 4))
    changes: Sequence[Change] = ()  # as written
    verses: Sequence[list[Sung]] = ()
    bpm: float = 100.0


def _beat_shift(notes: np.ndarray) -> float:
    """Where the beat lies in the quarter note. A file may be in tempo and yet off its own grid."""
    weights = np.minimum(notes[:, 1] - notes[:, 0], 2) * (1 + (notes[:, 2] < 50))
    phases = np.bincount(np.rint(notes[:, 0] * 48).astype(int) % 48, weights, 48)
    fits = phases + np.roll(phases, 1) + np.roll(phases, -1)
    return 0.0 if fits[0] > 0.5 * fits.max() else int(fits.argmax()) / 48


def _four_four(notes: np.ndarray, shift: float) -> tuple[float, float]:
    """The likeliest first bar line of 4/4, and its weight against that of the file's own.
    Bass notes and long notes fall on it."""
    weights = np.minimum(notes[:, 1] - notes[:, 0], 4) * (1 + 5 * (notes[:, 2] < 50))
    beats = np.bincount(np.rint(4 * (notes[:, 0] - shift)).astype(int) % 16, weights, 16)[::4]
    return shift + int(beats.argmax()), beats.max() / (beats[0] + 1e-9)


def _midi_bars(timeline: Timeline, notes: np.ndarray, shift: float) -> BarMap:
    end = notes[:, 1].max()
    written = {meter for _, meter in timeline.meters}
    # Programs write 1/4 or 4/4 when nobody told them the metre, and then bars may start anywhere.
    first, doubt = _four_four(notes, shift)
    is_doubtful = shift or doubt > _SURELY_ELSEWHERE or written == {Meter(1, 4)}
    if written <= _DEFAULT_METERS and is_doubtful:
        return BarMap(np.arange(first - 4 * (first > 0), end + 4, 4).tolist(), [(-4, Meter())])
    beats = list(takewhile(lambda beat: beat[0] < end, timeline.beats()))
    opening = [(at + shift, place.meter) for at, place in beats if place.beat == 1 or at == 0]
    return BarMap([*(at for at, _ in opening), end + shift], opening)


def _syllables(lyrics: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """With a space before each word, whether the file puts it before or after, or uses hyphens."""
    syllables = syllables_of(lyrics)
    before = ["", *(text for _, text in syllables)]
    return [
        (at, ("" if last.endswith("-") else " ") + text.removesuffix("-"))
        for (at, text), last in zip(syllables, before, strict=False)
    ]


def _midi(path: Path) -> Iterator[Score]:
    file = read_midi.read_midi(path)
    if not file.voices:
        raise SidemanError(f"{path} has no notes")
    if max(voice.notes[:, 1].max() for voice in file.voices) > _MOST_QUARTERS * file.ticks:
        raise SidemanError(f"{path} is over the limit of {_MOST_QUARTERS:,} quarter notes")
    unit = np.array([file.ticks, file.ticks, 1, 1])
    pitched = [voice for voice in file.voices if not voice.is_drum]
    tracks = [_with_pedal(voice) / unit for voice in pitched]
    drums = np.vstack([np.zeros((0, 4)), *(v.notes / unit for v in file.voices if v.is_drum)])
    everything = np.vstack([*tracks, drums])
    bar_map = _midi_bars(file.timeline, everything, _beat_shift(everything) if tracks else 0)
    melody = melody_among(pitched) if pitched else 0
    lyrics = [(tick / file.ticks, text) for tick, text in file.words]
    verses = [on_their_notes(_syllables(lyrics), tracks[melody][:, :3], bar_map)] if tracks else []
    bpm = float(np.median([60 / seconds for _, seconds in file.timeline.tempos]))
    yield Score(path.stem, bar_map, tracks, melody, drums, (), verses, bpm)


def _with_pedal(voice: read_midi.Voice) -> np.ndarray:
    """The voice's notes, each lasting until the pedal lifts, as it sounds."""
    pedal = bytes([midi.CONTROL | voice.channel, midi.SUSTAIN])
    moves = [(tick, message[2]) for tick, message in voice.controls if message.startswith(pedal)]
    rows = voice.notes.astype(float)
    rows[:, 1] = pedalled(rows[:, 1], *np.reshape(moves, (-1, 2)).T)
    return rows


def _even_touch(notes: np.ndarray) -> np.ndarray:
    return np.column_stack([notes, np.full(len(notes), 80)])


def _written(name: str, score: readers.Score, *, repeats: bool) -> Score:
    voices, bar_map, changes = played(score, repeats=repeats)
    tracks, verses = [_even_touch(voice) for voice in voices], list(verses_of(score))
    return Score(name, bar_map, tracks, changes=changes, verses=verses)


def _musicxml(path: Path) -> Iterator[Score]:
    try:
        score = _written(path.stem, musicxml_score(path), repeats=False)
    except SidemanError as error:
        raise SidemanError(f"{path}: {error}") from None
    if not score.tracks:
        raise SidemanError(f"{path} has no notes")
    yield score


def _abc(path: Path) -> Iterator[Score]:
    tunes = abc_scores(text_of(path.read_bytes()))
    scores = (_written(tune.fields["title"], tune, repeats=True) for tune in tunes)
    return (score for score in scores if score.tracks)


def scores_in(path: Path) -> Iterator[Score]:
    """Each score in a file, read by its suffix."""
    if path.stat().st_size > read_midi.LARGEST_FILE:
        raise SidemanError(f"{path} is over the limit of {read_midi.LARGEST_FILE // 10**6} MB")
    suffix = path.suffix.lower()
    return (_midi if suffix in MIDI else _musicxml if suffix in MUSICXML else _abc)(path)


def lines_in(path: Path) -> list[str]:
    """The lines of a text file of lyrics, less the blank ones."""
    return [line for line in read_text(path).splitlines() if line.strip()]
