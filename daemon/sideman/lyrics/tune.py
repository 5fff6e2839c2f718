"""The music for one line of a lyric: a phrase that was played, or a line of a written melody."""

from itertools import pairwise
from statistics import fmean

import numpy as np
from msgspec import Struct

from sideman.listen.phrases import stress_at
from sideman.lyrics.request import sung_notes
from sideman.music.song import Song
from sideman.music.sung_lines import SungLine
from sideman.protocol.events import BeatEvent, ChordEvent, PhraseEvent

_USUAL_BPM, _USUAL_VELOCITY = 100.0, 80
_LONGEST_BAR = 6.0  # seconds


class Tune(Struct, frozen=True, omit_defaults=True):
    """A phrase, and what is needed to write it down."""

    phrase: PhraseEvent
    notes: list[int]  # the indices of those that start a syllable
    minor: bool | None = None
    is_live: bool = False  # its times are this run's
    # Of a played phrase: what the band did around it
    beats: list[BeatEvent] = []
    chords: list[ChordEvent] = []
    # Of a written one: its first note's index among the song's `sung_notes`
    first_note: int | None = None
    opens_section: bool = False

    @property
    def intervals(self) -> list[int]:
        """The semitones from each note to the next, which are the same in any key."""
        return [later - earlier for earlier, later in pairwise(self.phrase.pitches)]

    @property
    def height(self) -> float:
        """How high and loud the phrase is, in semitones: 8 of velocity count as one."""
        return fmean(self.phrase.pitches) + fmean(self.phrase.velocities) / 8

    def sung(self, syllables: int = 0) -> tuple[list[int], list[list[float]]]:
        """The notes that start a syllable, and their rows for a `LineRequest`.

        For more `syllables` than usual, the longest of the slurred notes are added.
        """
        lengths = np.diff(self.phrase.onsets, append=self.phrase.end)
        slurred = [at for at in np.argsort(-lengths).tolist() if at not in self.notes]
        notes = sorted([*self.notes, *slurred[: max(syllables - len(self.notes), 0)]])
        kept, rows = sung_notes(_only(self.phrase, notes))
        return [notes[at] for at in kept], rows


def _only(phrase: PhraseEvent, notes: list[int]) -> PhraseEvent:
    onsets, pitches, velocities, strengths = (
        [column[at] for at in notes]
        for column in (phrase.onsets, phrase.pitches, phrase.velocities, phrase.strengths)
    )
    return PhraseEvent(phrase.time, onsets, phrase.end, pitches, velocities, strengths)  # type: ignore[arg-type]


def played_tune(
    phrase: PhraseEvent, minor: bool | None, beats: list[BeatEvent], chords: list[ChordEvent]
) -> Tune:
    """The tune of a phrase that has just ended. `beats` and `chords` are the band's latest."""
    start = phrase.onsets[0]
    bar_lines = (beat.time for beat in beats if beat.count == 1 and beat.time <= start)
    since = max([*bar_lines, start - _LONGEST_BAR])
    opening = [chord for chord in chords if chord.time <= since][-1:]
    return Tune(
        phrase,
        sung_notes(phrase)[0],
        minor,
        is_live=True,
        beats=[beat for beat in beats if beat.time >= since],
        chords=[*opening, *(chord for chord in chords if chord.time > since)],
    )


def written_tune(line: SungLine, song: Song, *, opens_section: bool) -> Tune:
    """The tune of a song's line. If it has words, new ones go on the notes that those have."""
    seconds, last = 60 / (song.tempo or _USUAL_BPM), line.notes[-1]
    strengths = []
    for each in line.notes:
        bar = song.written[each.bar]
        is_upbeat = each.bar == 0 or song.written[each.bar - 1].length is not None
        early = bar.meter.beats - bar.beats if is_upbeat else 0
        strengths.append(stress_at(_USUAL_VELOCITY, each.note.beat + early, bar.meter).strength)
    end = (last.start + last.length) * seconds
    phrase = PhraseEvent(
        end,
        onsets=[each.start * seconds for each in line.notes],
        end=end,
        pitches=[each.note.pitch for each in line.notes],
        velocities=[_USUAL_VELOCITY] * len(line.notes),
        strengths=strengths,
    )
    notes = [at for at, each in enumerate(line.notes) if any(each.note.words)]
    notes = notes or list(range(len(line.notes)))
    return Tune(
        phrase,
        [notes[at] for at in sung_notes(_only(phrase, notes))[0]],
        song.key and song.key.minor,
        first_note=line.first,
        opens_section=opens_section,
    )
