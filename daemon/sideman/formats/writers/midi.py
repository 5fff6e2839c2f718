"""A song as a MIDI file: one chorus, with its chords as markers, its sections and its words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from sideman.formats.ensemble import Recording, with_karaoke_texts
from sideman.formats.write_midi import TICKS, Mark, Track, key_signature, named, write_tracks
from sideman.formats.writers.playing_order import NEW_LINE, played_bars, sung_bars
from sideman.music import midi
from sideman.music.bar import Bar, Note
from sideman.music.barring import followed_by
from sideman.music.chords import is_chord, is_no_chord
from sideman.music.meter import Meter
from sideman.music.song import Song
from sideman.music.timeline import Timeline

_USUAL_BPM = 100.0
_LOUD, _SOFT = 90, 60
_LOWEST_BASS, _LOWEST_VOICE = 36, 48


def write_song_midi(song: Song, path: Path) -> None:
    """The melody has a track, and so has the accompaniment, or else plain held chords."""
    write_tracks(path, *_tracks(song, played_bars(song)))


def write_song_karaoke(song: Song, path: Path) -> None:
    """As `write_song_midi`, but once through for each verse, with the words in lines."""
    bars: list[Bar] = []
    for time in sung_bars(song):
        bars = followed_by(bars, time)
    timeline, tracks = _tracks(song, bars)
    with_karaoke_texts(Recording(tracks, timeline, TICKS, set()), song.title).write(path)


def _tracks(song: Song, bars: Sequence[Bar]) -> tuple[Timeline, list[Track]]:
    quarters = [0.0, *accumulate(bar.beats * bar.meter.beat_quarters for bar in bars)]
    timeline = _timeline(bars, quarters, song.tempo or _USUAL_BPM)
    lines = np.interp(quarters, *timeline.knots()).tolist()

    def time_of(index: int, beat: float) -> float:
        return float(lines[index] + (lines[index + 1] - lines[index]) * beat / bars[index].beats)

    def played(by_bar: Iterable[Sequence[Note]], channel: int, velocity: int) -> Track:
        spans: list[tuple[float, float, int]] = []
        tied: dict[int, int] = {}  # a pitch's index in `spans`
        for index, notes in enumerate(by_bar):
            for beat, length, pitch, _, is_tied, _ in notes:
                start, end = time_of(index, beat), time_of(index, beat + length)
                at = tied.pop(pitch, None)
                if at is None or abs(spans[at][1] - start) > 0.01:
                    at = len(spans)
                    spans.append((start, end, pitch))
                spans[at] = spans[at][0], end, pitch
                tied |= {pitch: at} if is_tied else {}
        # At one moment the releases come first, so that a repeated note is not cut off.
        track: Track = [(end, [midi.NOTE_OFF | channel, pitch, 0]) for _, end, pitch in spans]
        return track + [(at, [midi.NOTE_ON | channel, pitch, velocity]) for at, _, pitch in spans]

    marks: Track = []
    words: Track = []
    for index, bar in enumerate(bars):
        if bar.key and (index == 0 or bar.key != bars[index - 1].key):
            marks.append((lines[index], key_signature(bar.key)))
        marks += [Mark(time_of(index, at), "marker", text).timed for at, text in _markers(bar)]
        words += [Mark(time_of(index, at), "lyrics", text).timed for at, text in _words(bar)]
    tracks = [named(song.title, marks)]
    if melody := played((bar.notes for bar in bars), 0, _LOUD):
        tracks.append(named("melody", words + melody))
    others = played((bar.accompaniment for bar in bars), 1, _SOFT)
    chords = others or played((list(_held_chords(bar)) for bar in bars), 1, _SOFT)
    tracks.append(named("accompaniment", chords if melody else words + chords))
    return timeline, tracks


def _timeline(bars: Sequence[Bar], quarters: Sequence[float], bpm: float) -> Timeline:
    tempos: list[tuple[float, float]] = []
    meters: list[tuple[float, Meter]] = []
    for bar, start in zip(bars, quarters, strict=False):
        bpm, meter = bar.tempo or bpm, bar.meter
        if not tempos or tempos[-1][1] != 60 / bpm / meter.beat_quarters:
            tempos.append((start, 60 / bpm / meter.beat_quarters))
        if bar.length:  # a pickup has a time signature of its own
            length = bar.length * meter.beat_quarters
            unit = next((unit for unit in (4, 8, 16) if length * unit % 4 == 0), 32)
            meter = Meter(round(length * unit / 4), unit)
        if not meters or meters[-1][1] != meter:
            meters.append((start, meter))
    return Timeline(tempos, meters)


def _markers(bar: Bar) -> Iterator[tuple[float, str]]:
    """Every bar has its first chord, so that the song's length is known without any notes."""
    if name := bar.section:
        yield 0.0, f"Part {name}" if is_chord(name) or is_no_chord(name) else name
    for at, chord in bar.chords:
        yield at, chord.standardised().symbol(bar.key) if chord else "N.C."


def _words(bar: Bar) -> Iterator[tuple[float, str]]:
    """By custom a space ends a word, and a carriage return a line."""
    for note in bar.notes:
        for word in filter(None, note.words):
            if word.startswith(NEW_LINE):
                yield note.beat, "\r"
                word = word.removeprefix(NEW_LINE)
            yield note.beat, word[:-1] if word.endswith("-") else f"{word} "
    yield from bar.lyrics


def _held_chords(bar: Bar) -> Iterator[Note]:
    ends = [*(at for at, _ in bar.chords[1:]), bar.beats]
    for (start, chord), end in zip(bar.chords, ends, strict=True):
        if chord:
            pitches = [_LOWEST_BASS + chord.bass, *(_LOWEST_VOICE + each for each in chord.notes)]
            yield from (Note(start, end - start, pitch) for pitch in pitches)
