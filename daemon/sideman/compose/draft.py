"""A melody as tokens while it is composed, and the network's inputs. Training shares this.

A note is a pitch and then a length. Pitches and chords are counted from the tonic of the key's
major scale, and lengths are in ticks.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from sideman.music.chords import Chord
from sideman.music.meter import Meter

TICKS = 12  # in a beat
LOWEST, HIGHEST = -12, 24
REST = HIGHEST - LOWEST + 1
LONGEST = 4 * TICKS
FIRST_CHORD = REST + LONGEST + 1  # the lengths lie between
CHORD_KINDS = ("", "m", "7", "dim")
NOTHING = FIRST_CHORD + 12 * len(CHORD_KINDS)
TOKENS = NOTHING + 1
PART = 8  # bars
LOOK_BACK = (1, 2, 4, 8)  # bars; tunes repeat themselves at these distances

_SIGN_SIZES = (*[TOKENS] * (3 + len(LOOK_BACK)), 2 * TICKS, 8, 8, PART, 5, 4, 2 ** len(LOOK_BACK))
_SIGN_STARTS = (0, *accumulate(_SIGN_SIZES))
SIGNS, SIGN_COUNT = _SIGN_STARTS[-1], len(_SIGN_SIZES)
SOUNDS = 4 * 12 + 8 + 1


class Note(NamedTuple):
    """A note, or a rest if it has no pitch."""

    tick: int
    length: int
    pitch: int | None


def chord_token(chord: Chord) -> int:
    """The token for a chord of one of the CHORD_KINDS."""
    return FIRST_CHORD + chord.root * len(CHORD_KINDS) + CHORD_KINDS.index(chord.quality)


def backing_sounds(chords: list[Chord | None], piano: np.ndarray | None) -> np.ndarray:
    """Features [tick, SOUNDS] from each beat's chord and a piano's (on, off, pitch) in beats."""
    beats = len(chords)
    tones, heard = np.zeros((2, beats + 2, 12), np.float32)
    for beat, chord in enumerate(chords):
        if chord:
            tones[beat, list(chord.notes)] = 1
            tones[beat, chord.root] = 1.5
    struck = np.zeros(4 * beats + 8, np.float32)
    if piano is not None:
        piano = piano[(piano[:, 0] > -0.12) & (piano[:, 0] < beats - 0.13)]
        steps = np.rint(4 * piano[:, 0]).astype(int)
        heard[steps // 4, piano[:, 2].astype(int) % 12] = struck[steps] = 1
    by_beat = np.hstack([tones[:-2], tones[1:-1], tones[2:], heard[:-2]])
    coming = struck[np.arange(4 * beats)[:, None] + np.arange(8)]
    given = np.full((TICKS * beats, 1), piano is not None, np.float32)
    return np.hstack([by_beat.repeat(TICKS, 0), coming.repeat(TICKS // 4, 0), given])


class Draft:
    """A melody so far. With `backing` it goes over given music; without, it has its own chords."""

    def __init__(
        self, meter: Meter, minor: bool, bars: int, backing: np.ndarray | None = None
    ) -> None:
        self.meter, self.minor, self.bars, self.backing = meter, minor, bars, backing
        self.bar_ticks = TICKS * meter.beats
        self.end, self.tick = bars * self.bar_ticks, 0
        self.notes: list[Note] = []
        self.chords: dict[int, Chord] = {}
        self.last = self.pitch = self.chord = NOTHING
        self._chord_tokens: dict[int, int] = {}
        self._sounding: list[tuple[int, int]] = []  # for each tick, a pitch and its end
        self._matches = 0  # a bit for each of LOOK_BACK whose copy was the last token
        self.copies = [NOTHING] * len(LOOK_BACK)  # the tokens that would repeat those bars

    @property
    def wants_length(self) -> bool:
        """Whether the next token must be a length."""
        return self.last <= REST

    @property
    def sounds(self) -> np.ndarray:
        """The backing's features [SOUNDS] at the present tick."""
        return np.zeros(SOUNDS, np.float32) if self.backing is None else self.backing[self.tick]

    def signs(self) -> list[int]:
        """The network's SIGN_COUNT categorical inputs, as rows of one embedding table."""
        bar, into_bar = divmod(self.tick, self.bar_ticks)
        count, into_beat = divmod(into_bar, TICKS)
        bars_left = self.bars - 1 - bar
        if self.backing is None:
            bars_left = min(bars_left, PART - 1 - bar % PART)
        values = (
            *(self.last, self.pitch, self.chord, *self.copies),
            into_beat + (TICKS if self.meter.compound else 0),
            min(count, 7),
            min(self.meter.beats - 1 - count, 7),
            bar % PART,
            min(bars_left, 4),
            int(self.minor) + (2 if bar >= PART else 0),
            self._matches,
        )
        return [start + value for start, value in zip(_SIGN_STARTS, values, strict=False)]

    def add(self, token: int) -> None:
        """Append a pitch, a length or a chord."""
        self._matches = sum((copy == token) << at for at, copy in enumerate(self.copies))
        if token <= REST:
            self.pitch = token
        elif token < FIRST_CHORD:
            length = token - REST
            pitch = None if self.pitch == REST else self.pitch + LOWEST
            self.notes.append(Note(self.tick, length, pitch))
            self.tick += length
            self._sounding += [(self.pitch, self.tick)] * length
        else:
            root, kind = divmod(token - FIRST_CHORD, len(CHORD_KINDS))
            self.chords[self.tick] = Chord(root, CHORD_KINDS[kind], root)
            self.chord = self._chord_tokens[self.tick] = token
        self.last = token
        self.copies = [self._copy(self.tick - bars * self.bar_ticks) for bars in LOOK_BACK]

    def _copy(self, then: int) -> int:
        """The token that would repeat what happened then."""
        if then < 0:
            return NOTHING
        pitch, end = self._sounding[then]
        if self.wants_length:
            return REST + end - then
        return pitch if self.last >= FIRST_CHORD else self._chord_tokens.get(then, pitch)
