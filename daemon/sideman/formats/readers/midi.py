"""MIDI and karaoke files as songs: the tune, the other notes, the words and the markers."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from sideman.errors import SidemanError
from sideman.formats import smf
from sideman.formats.melody_voice import melody_among
from sideman.formats.read_midi import MidiFile, Voice, read_midi
from sideman.formats.readers.midi_rhythm import TOGETHER, Timing, as_written, timing_of
from sideman.formats.readers.score import Score, bar_between, beats_a_minute, notes_in_bars
from sideman.formats.readers.words import OFF_THE_BEAT, READING, plain, section_name
from sideman.music.bar import TINY, Bar, Change, Note
from sideman.music.chords import Chord, is_chord, is_no_chord
from sideman.music.meter import Meter
from sideman.music.song import MOST_BARS, MOST_NOTES
from sideman.music.timeline import Timeline

_WORD_REACH = 0.125  # quarter notes between a syllable and its note
_NEW_TEMPO = 0.08  # the least change, as a share, that is written down
_SHORTEST_SECTION = 12  # quarter notes
_NO_TITLE = re.compile(
    r"(?i)(untitled|track|tempo( track)?|conductor( track)?|control track|sequence|seq|piano|melody"
    r"|staff|soft karaoke)[ -]*\d*"
)

Timed = tuple[float, str]  # a quarter note, and a text


def _rows(track: Voice, file: MidiFile, timing: Timing) -> np.ndarray:
    """Rows of (on, off, pitch) in quarter notes, by onset and then from the top down."""
    compound = file.timeline.main_meter.compound
    times = as_written(track.notes[:, :2] / file.ticks, timing, compound=compound)
    rows = np.column_stack([times, track.notes[:, 2]])
    return rows[np.lexsort((-rows[:, 2], rows[:, 0]))]


def top_line(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tune of a track that may hold two hands, and its other notes."""
    chords = np.cumsum(np.diff(rows[:, 0], prepend=-np.inf) > TOGETHER)
    rows = rows[np.lexsort((-rows[:, 2], chords))]
    is_top = np.diff(chords, prepend=0) > 0
    if is_top.mean() < 0.9:  # notes that move under a held one, or far below, are not the tune
        floor, until, held = np.percentile(rows[is_top, 2], 75) - 17, 0.0, 0
        for at in np.flatnonzero(is_top).tolist():
            on, off, pitch = rows[at].tolist()
            is_top[at] = pitch > floor and (on > until - 0.2 or pitch > held - 3)
            if is_top[at]:
                until, held = off, pitch
    tune = rows[is_top]
    tune[:-1, 1] = np.minimum(tune[:-1, 1], tune[1:, 0])
    return tune, rows[~is_top]


def _empty_bars(timeline: Timeline, start: float, end: float) -> tuple[list[float], list[Bar]]:
    """The bar lines around the music, in quarter notes, and the bars between them."""
    lines, meters = list[float](), list[Meter]()
    for quarter, place in timeline.beats():
        if place.beat == 1 or not lines:
            if quarter <= start + TOGETHER:  # silence comes first
                lines, meters = [], []
            lines.append(quarter if place.beat == 1 else 0.0)
            meters.append(place.meter)
            if quarter > end - TOGETHER and len(lines) > 1:
                break
        if place.bar > MOST_BARS:
            raise SidemanError(f"the song is over the limit of {MOST_BARS:,} bars")
    # A first bar whose first half is silent is a pickup.
    if len(lines) > 2 and start - lines[0] >= (lines[1] - lines[0]) / 2:
        lines[0] = lines[1] - meters[0].beat_quarters * np.ceil(
            (lines[1] - start) / meters[0].beat_quarters - TINY
        )
    lines = [float(line) for line in lines]
    spans = zip(pairwise(lines), meters, strict=False)
    return lines, [bar_between(*span, meter) for span, meter in spans]


def syllables_of(lyrics: Sequence[Timed]) -> list[Timed]:
    """With a hyphen where a word goes on, whether the file marks that by spaces or by hyphens."""
    texts = [re.sub(r"[\r\n/\\]", " ", text) for _, text in lyrics]
    spaced = sum(text != text.strip() for text in texts)
    by_hyphens = sum(text.rstrip().endswith("-") for text in texts) >= spaced
    syllables = []
    for (at, _), text, following in zip(lyrics, texts, [*texts[1:], " "], strict=False):
        ends = text[-1:].isspace() or following[:1].isspace()
        goes_on = text.rstrip().endswith("-") or not (by_hyphens or ends)
        if syllable := plain(text).strip("-"):
            syllables.append((at, syllable + "-" if goes_on else syllable))
    return syllables


def _sung_to(onsets: np.ndarray, syllables: Sequence[Timed]) -> dict[int, str]:
    """The words by the index of the nearest onset."""
    times = np.array([at for at, _ in syllables])
    nearest = np.searchsorted((onsets[1:] + onsets[:-1]) / 2, times).tolist()
    words: dict[int, str] = {}
    for index, (_, text) in zip(nearest, syllables, strict=True):
        before = words.get(index, "-")
        words[index] = plain(before[:-1] + text if before.endswith("-") else f"{before} {text}")
    return words


def _tune_among(tracks: list[Voice], rows: list[np.ndarray], syllables: Sequence[Timed]) -> int:
    """The track that the words are sung to, or else the one most like a melody."""
    if len(syllables) < 8:
        return melody_among(tracks)
    times = np.array([at for at, _ in syllables])

    def fit(notes: np.ndarray) -> float:
        onsets = notes[:, 0]
        nearest = onsets[np.searchsorted((onsets[1:] + onsets[:-1]) / 2, times)]
        hits = np.count_nonzero(abs(nearest - times) < _WORD_REACH)
        return 2 * hits / (len(times) + len(onsets))

    fits = [fit(notes) for notes in rows]
    best = [at for at, each in enumerate(fits) if each >= 0.9 * max(fits) or max(fits) < 0.5]
    return best[melody_among([tracks[at] for at in best])]


def _notes(rows: np.ndarray, words: dict[int, str]) -> Iterator[Note]:
    for at, (on, off, pitch) in enumerate(rows.tolist()):
        yield Note(on, off - on, int(pitch), (words[at],) if at in words else ())


def _markers(file: MidiFile) -> tuple[list[Change], list[Timed]]:
    """The chords and the names of sections, in quarter notes.

    `A` and `B` are sections, unless they stand among plain chords or are as close as chords are.
    Chords may also be text events, if most of those are chords.
    """

    def timed(kind: bytes) -> list[Timed]:
        texts = (
            (tick, re.sub(r"(?i)^chord[: ]+", "", plain(text))) for tick, text in file.texts(kind)
        )
        return [(tick / file.ticks, text.strip("[] ")) for tick, text in texts]

    def symbols(texts: list[Timed]) -> list[Timed]:
        return [e for e in texts if is_no_chord(e[1]) or (e[1][:1].isupper() and is_chord(e[1]))]

    markers, texts = timed(smf.MARKER), timed(smf.TEXT)
    named = symbols(markers)
    gaps = [after - before for (before, _), (after, _) in pairwise(named)]
    are_letters = all(re.fullmatch(r"[A-H][12]?", text) for _, text in named)
    if are_letters and min(gaps, default=_SHORTEST_SECTION) >= _SHORTEST_SECTION:
        named = []
    taken = set(named)
    sections = [each for each in markers if each[1] and each not in taken]
    if not named and len(among_texts := symbols(texts)) > max(len(texts) / 2, 3):
        named = among_texts
    return [(at, None if is_no_chord(text) else Chord.parse(text)) for at, text in named], sections


def _mark(bars: list[Bar], lines: list[float], chords: list[Change], sections: list[Timed]) -> None:
    placed: dict[int, dict[float, Chord | None]] = {}
    for quarter, chord in chords:
        quarter = round(quarter * 12) / 12
        index = max(bisect_right(lines, quarter + TINY) - 1, 0)
        if index < len(bars):
            beat = round((quarter - lines[index]) / bars[index].meter.beat_quarters, 6)
            placed.setdefault(index, {})[max(beat, 0.0)] = chord
    for index, changes in placed.items():
        bars[index] = bars[index]._replace(chords=tuple(changes.items()))
    for quarter, text in sections:
        index = max(bisect_right(lines, quarter + TOGETHER) - 1, 0)
        if index < len(bars):
            bars[index] = bars[index]._replace(section=section_name(text) or text)


def _set_keys(bars: list[Bar], lines: list[float], file: MidiFile) -> None:
    """Programs write C major when nobody told them the key, so that alone says nothing."""
    keys = file.keys
    if any(key.signature or key.minor for _, key in keys):
        for tick, key in keys:
            index = max(bisect_right(lines, tick / file.ticks + TOGETHER) - 1, 0)
            if index < len(bars):
                bars[index] = bars[index]._replace(key=key)


def _set_tempos(bars: list[Bar], lines: list[float], timeline: Timeline) -> float | None:
    """Mark the bars where the tempo changes for good, and return the opening one."""
    paces = 60 * np.diff(lines) / np.diff(np.interp(lines, *timeline.knots()))
    tempos = [
        beats_a_minute(pace, bar.meter) for pace, bar in zip(paces.tolist(), bars, strict=True)
    ]
    known = [tempo for tempo in tempos[:5] if tempo]
    opening = current = sorted(known)[len(known) // 2] if known else None
    for index, (tempo, following) in enumerate(pairwise(tempos)):
        if tempo and current and tempo == following and abs(tempo / current - 1) > _NEW_TEMPO:
            bars[index], current = bars[index]._replace(tempo=tempo), tempo
    return opening


def _title(file: MidiFile) -> str:
    """A karaoke file's first `@T` text is its title."""
    titles = (text[2:] for _, text in file.texts(smf.TEXT) if text.startswith("@T"))
    title = plain(next(titles, file.title))
    return "" if _NO_TITLE.fullmatch(title) else title


def _reading(file: MidiFile, timing: Timing) -> str:
    if timing is Timing.FREE:
        return OFF_THE_BEAT
    stated = file.timeline.states_meter
    return "" if stated else "The file has no time signature, so it is cut into bars of 4/4."


def read_midi_song(path: Path) -> Score:
    """The file's pitched notes in its own bars. Drums are left out."""
    file = read_midi(path)
    voices = [voice for voice in file.voices if not voice.is_drum]
    chords, sections = _markers(file)
    if not voices and not chords:
        raise SidemanError("the file has no notes" + (", only drums" if file.voices else ""))
    if sum(len(voice.notes) for voice in voices) > MOST_NOTES:
        raise SidemanError(f"the song is over the limit of {MOST_NOTES:,} notes")
    tune = others = np.zeros((0, 3))
    words: dict[int, str] = {}
    timing = Timing.WRITTEN
    if voices:
        timing = timing_of(np.concatenate([voice.notes[:, 0] for voice in voices]) / file.ticks)
        rows = [_rows(voice, file, timing) for voice in voices]
        syllables = syllables_of([(tick / file.ticks, text) for tick, text in file.words])
        tune, under = top_line(rows.pop(_tune_among(voices, rows, syllables)))
        others, words = np.vstack([under, *rows]), _sung_to(tune[:, 0], syllables)
    spans = np.vstack([tune[:, :2], others[:, :2], *([at, at + 1] for at, _ in chords)])
    lines, bars = _empty_bars(file.timeline, spans[:, 0].min(), spans[:, 1].max())
    _mark(bars, lines, chords, sections)
    _set_keys(bars, lines, file)
    reading = _reading(file, timing)
    fields = {
        "title": _title(file),
        "tempo": _set_tempos(bars, lines, file.timeline),
        "about": ((READING, reading),) if reading else (),
    }
    parts = [_notes(tune, words), _notes(others, {})]
    return Score(bars, [notes_in_bars(part, lines, bars) for part in parts], fields)
