"""Composing a whole song: form, chords, melody, band and words."""

from typing import NamedTuple

from msgspec.structs import replace

from sideman.compose.composition import Composition, CompositionRequest, Note, song_of
from sideman.compose.melody import TEMPERATURE, melody_over
from sideman.compose.progression import Progressions
from sideman.engine import offline
from sideman.formats.chart import chart_text
from sideman.formats.take import Take
from sideman.lyrics.marks import lyric_marks
from sideman.lyrics.song import lyrics_for
from sideman.lyrics.writer import Writer
from sideman.models.store import Models
from sideman.music import bar
from sideman.music.chords import Chord
from sideman.protocol.events import Event, LyricEvent
from sideman.protocol.settings import Settings

_SECTION = 8  # bars
_LOUDNESS = {"Verse": 74, "Chorus": 104, "Bridge": 88}


def _form(bars: int) -> list[tuple[str, int]]:
    """The (name, bars) of each section. What is left over is the intro."""
    size = min(_SECTION, bars // 2)
    names = ["Verse", "Chorus"] * (bars // size // 2)
    if bars // size % 2:
        names[-2:] = (
            ["Verse", "Chorus", "Chorus"] if len(names) == 2 else ["Verse", "Bridge", "Chorus"]
        )
    intro = [("Intro", bars % size)] if bars % size else []
    return intro + [(name, size) for name in names]


class _Section(NamedTuple):
    chords: list[Chord | None]  # one for each beat
    tune: list[Note]
    heard: list[Event]  # the engine's events for the tune alone, which give its phrases


def _section(
    name: str,
    request: CompositionRequest,
    progressions: Progressions,
    settings: Settings,
    models: Models,
) -> _Section:
    chords: list[Chord | None] = [*progressions.draw(request, resolves=name == "Chorus")]
    if name == "Intro":
        return _Section(chords, [], [])
    tune = [(*note[:3], _LOUDNESS[name]) for note in melody_over(chords, None, request, models)]
    take = Take(request.played(tune, 0), request.timeline)
    return _Section(chords, tune, offline.events_for(take, settings.without_band(), models))


def _sung(notes: list[Note], lyrics: list[LyricEvent], bpm: float) -> list[bar.Note]:
    """The tune's notes, each with the syllable that starts on it."""
    words = {
        round(time * bpm / 60, 2): (text.strip() if text.endswith(" ") else text.rstrip("-") + "-",)
        for time, _, text in lyric_marks(lyrics)
        if text.strip()
    }
    return [
        bar.Note(on, off - on, pitch, words.get(round(on, 2), ())) for on, off, pitch, _ in notes
    ]


def song(
    request: CompositionRequest,
    settings: Settings,
    progressions: Progressions,
    writer: Writer,
    models: Models,
) -> Composition:
    """A song whose verses share a tune, and whose choruses share their words too."""
    # Words need a lower temperature than notes do.
    cooler = max(settings.temperature * Settings().temperature / TEMPERATURE, 0.2)
    settings = replace(settings, clock="file", key=request.key, temperature=cooler)
    sections, words = dict[str, _Section](), dict[str, list[LyricEvent]]()
    chords, notes, lyrics = list[Chord | None](), list[Note](), list[LyricEvent]()
    labels: dict[int, str] = {}
    for name, bars in _form(request.bars):
        settings = replace(settings, seed=int(request.random.integers(2**32)))
        if name not in sections:
            sections[name] = _section(
                name, request._replace(bars=bars), progressions, settings, models
            )
        changes, tune, heard = sections[name]
        beat = len(chords)
        if name != "Chorus" or name not in words:
            opening = replace(settings, start="" if lyrics else settings.start)
            words[name] = list(lyrics_for(heard, opening, writer))
        labels[beat // request.meter.beats] = name
        chords += changes
        for lyric in words[name]:
            onsets = [onset + beat * 60 / request.bpm for onset in lyric.onsets]
            lyrics.append(replace(lyric, number=len(lyrics) + 1, onsets=onsets))
        notes += [(beat + on, beat + off, pitch, velocity) for on, off, pitch, velocity in tune]
    sheet = song_of(chords, request, _sung(notes, lyrics, request.bpm), labels)
    text = chart_text(sheet) + "\n" + "".join(f"# {each.lines[0]['text']}\n" for each in lyrics)
    take = Take(request.played(notes, 0), request.timeline)
    events = offline.events_for(take, replace(settings, chart=sheet), models)
    return Composition(offline.recording_of(take, [*events, *lyrics], settings), text, lyrics)
