"""A whole song: form, chords, melody, band and words."""

from dataclasses import replace

from sideman import offline
from sideman.compose.melody import melody_over
from sideman.compose.progression import Progressions
from sideman.compose.work import Note, Wish, Work, chart_text
from sideman.events import Event
from sideman.lyrics.song import lyrics_for
from sideman.lyrics.writer import Writer
from sideman.model_store import Models
from sideman.music.chart import Chart
from sideman.music.chords import Chord
from sideman.music.read_midi import Take
from sideman.settings import Settings

_SECTION = 8  # bars
_LOUDNESS = {"Verse": 74, "Chorus": 104, "Bridge": 88}


def _form(bars: int) -> list[tuple[str, int]]:
    """Sections whose lengths add up. What is left over is the intro."""
    size = _SECTION if bars >= 2 * _SECTION else bars // 2
    names = ["Verse", "Chorus"] * (bars // size // 2)
    if bars // size % 2:
        names[-2:] = (
            ["Verse", "Chorus", "Chorus"] if len(names) == 2 else ["Verse", "Bridge", "Chorus"]
        )
    return [("Intro", bars % size)] * (bars % size > 0) + [(name, size) for name in names]


def song(
    wish: Wish, settings: Settings, chains: Progressions, writer: Writer, models: Models
) -> Work:
    written: dict[str, tuple[list[Chord], list[Note]]] = {}
    chart, notes, beat = "", list[Note](), 0
    for name, bars in _form(wish.bars):
        section = wish._replace(bars=bars)
        if name not in written:
            chords = chains.draw(section, resolves=name == "Chorus")
            tune = [] if name == "Intro" else melody_over(chords, None, section, models)
            written[name] = chords, tune
        chords, tune = written[name]
        chart += f"[{name}]\n{chart_text(chords, wish)}"
        notes += [(beat + on, beat + off, pitch, _LOUDNESS[name]) for on, off, pitch, _ in tune]
        beat += section.beats
    take = Take(wish.played(notes, 0), wish.timeline)
    seed = int(wish.random.integers(2**32))
    settings = replace(settings, clock="file", chart=Chart.parse(chart), key=wish.key, seed=seed)
    events = offline.accompany(take, settings, models)
    lyrics: list[Event] = list(lyrics_for(events, settings, writer))
    words = "".join(f"# {lyric['lines'][0]['text']}\n" for lyric in lyrics)
    return Work(wish.timeline, offline.parts_of(take, events), f"{chart}\n{words}", lyrics)
