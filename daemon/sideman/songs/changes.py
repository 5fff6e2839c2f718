"""The place and the key in a chord chart, from the harmony of what is played on each beat.

It is a hidden Markov model. A state is a key and a beat of the song, which the band may be
counting at its written length, or at half or twice that. In one more state for each key, the
player keeps to the key but not to the chords.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sideman.jit import jit
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.song import Song

MOST_BEATS = 2000  # a longer song is not followed by its chords
_MOST_SCALED_BEATS = 400  # nor tried at other tempos

# The odds of a pitch class, and of one in the bass
_CHORD_TONE, _SCALE_TONE, _CHROMATIC = 1.0, 0.36, 0.025
_BASS, _BASS_CHORD_TONE, _BASS_OTHER = 1.0, 0.25, 0.06
_TRUST = 0.7  # the power on a beat's likelihood, since its notes are not independent
_MOST_KEYS = 3.0  # the weight of all of a beat's notes
_HIGHEST_BASS = 55
_ACCENTS = (0.6, 0.35, -0.3)  # of a change of chord, another bar line, and half way between beats
_HABIT = 0.1  # how quickly the share of struck beats is learnt

# Chances at each beat
_JUMP = 0.01  # that the player goes to another bar, keeping the count
_NEW_KEY = 1e-5  # or to any key and place
_STRAY = 1e-3  # that they leave the chords
_COME_BACK = 5.0  # beside the chance of a slip: that they come back to the chords, anywhere
_LOST = 0.05  # and that they go from one place in them to any other
_SECTION, _WRITTEN_KEY = 10.0, 5.0  # the odds of a section's first bar, and of the band's key

# The odds of beginning: on the first bar line; on each beat just before it, and after it; elsewhere
_TOP, _UPBEAT, _FIRST_BAR, _ANYWHERE = 0.25, 0.1, 0.05, 0.03

_STATE = np.dtype(
    [
        ("beat", "f8"),  # of the song
        ("scale", "f8"),  # the song's beats in one of the band's
        ("chord", "i8"),
        ("before", "i8"),  # the state that leads here
        ("count", "i8"),  # a number for its scale and its place in the bar
        ("accent", "f8"),  # how much likelier it is, if its beat is struck where few are
        ("entry", "f8"),  # its share of the jumps to that count
    ]
)


class Counting(NamedTuple):
    """How far the band's own count may be wrong."""

    slip: float = 3e-5  # the chance at each beat of one too many, or too few
    same_place: float = 0.5  # the odds at first that the player is where the band is
    other_count: float = 1.0  # that the bar line is elsewhere
    other_tempo: float = 0.0  # and that the tempo is half, or twice, the song's


class Struck(NamedTuple):
    """A key that sounded in a beat."""

    pitch: int
    weight: float


class ChartPlace(NamedTuple):
    """The likeliest state at the latest beat."""

    beat: float
    scale: float
    scale_chance: float
    transpose: int  # semitones, from -5 to 6
    key_chance: float
    fit: float  # the chance that the player is keeping to the chords at all


class Chart(NamedTuple):
    """A song's chords as the model reads them."""

    states: np.ndarray
    tones: np.ndarray  # [chord, 24]: the log chance of each pitch class, then of each in the bass
    lines: tuple[int, ...]  # the beat on which each bar starts, and then the end

    @property
    def beats(self) -> int:
        return self.lines[-1]


@lru_cache(maxsize=512)
def _tones(chord: Chord | None, key: Key) -> np.ndarray:
    tones, basses = np.full(12, _CHROMATIC), np.full(12, _BASS_OTHER)
    tones[list(key.scale)] = _SCALE_TONE
    if chord:
        tones[[*chord.notes, chord.bass]], basses[list(chord.notes)] = _CHORD_TONE, _BASS_CHORD_TONE
        basses[chord.bass] = _BASS
    return np.append(tones / tones.sum(), basses / basses.sum())


def chart_of(song: Song, beats: int | None = None) -> Chart | None:
    """The song's chords, if it has any, in its own metre or with so many beats in every bar.

    The result is kept with the song, so any thread can make it early.
    """
    charts: dict[int | None, Chart | None] = vars(song).setdefault("_charts", {})
    if beats not in charts:
        lengths = [beats or bar.meter.beats for bar in song.bars]
        followed = song.has_chords and sum(lengths) <= MOST_BEATS
        charts[beats] = _chart(song, lengths) if followed else None
    return charts[beats]


def _chart(song: Song, lengths: list[int]) -> Chart:
    harmonies: dict[tuple[Chord | None, Key], int] = {}
    numbers = []
    for bar, beats_in_bar in zip(song.bars, lengths, strict=True):
        changes, key = bar.changes(beats_in_bar), bar.key or Key(0, False)
        for beat in range(beats_in_bar):
            chord = next(chord for at, chord in reversed(changes) if at < beat + 0.4)
            numbers.append(harmonies.setdefault((chord, key), len(harmonies)))
    chords = np.array(numbers)
    chances = np.array([_tones(*harmony) for harmony in harmonies])
    lines, length = np.cumsum([0, *lengths]), len(chords)
    sections = [section.start for section in song.sections]
    parts, first, counts = [], 0, 0
    for scale in (1.0, 0.5, 2.0) if length <= _MOST_SCALED_BEATS else (1.0,):
        states = np.zeros(int(np.ceil(length / scale)), _STATE)
        beats = np.arange(len(states)) * scale
        bars = np.searchsorted(lines, beats, "right") - 1
        count = (2 * (beats - lines[bars])).astype(int)
        entry = np.where(np.isin(bars, sections), _SECTION, 1.0)
        states["beat"], states["scale"], states["chord"] = beats, scale, chords[beats.astype(int)]
        states["before"] = first + np.arange(-1, len(states) - 1) % len(states)
        states["count"], states["entry"] = counts + count, entry / np.bincount(count, entry)[count]
        changes = states["chord"] != np.roll(states["chord"], 1)
        accents = np.select([changes, count == 0, count % 2 == 1], _ACCENTS)
        states["accent"] = accents - accents.mean()
        parts.append(states)
        first, counts = first + len(states), counts + count.max() + 1
    tones = np.log(np.vstack([chances, chances[chords].mean(0)]))
    return Chart(np.concatenate(parts), tones, tuple(lines.tolist()))


@jit
def _step(
    chances: np.ndarray,
    strays: np.ndarray,
    states: np.ndarray,
    tones: np.ndarray,
    heard: np.ndarray,
    slip: float,
    stress: float,
) -> tuple[int, int, float, float]:
    """Go on by a beat. `chances` is [key, state], and `heard` has a weight for each of `tones`."""
    size, total = len(states), 0.0
    moved, likelihoods = np.empty(size), np.empty(len(tones))
    counts = 0
    for at in range(size):
        counts = max(counts, states[at].count + 1)
    jumps = np.empty(counts)
    for key in range(12):
        for chord in range(len(tones)):
            score = 0.0
            for tone in range(24):
                score += heard[tone] * tones[chord, (tone - key) % 12 + tone // 12 * 12]
            likelihoods[chord] = np.exp(score)
        now, in_key = chances[key], 0.0
        for count in range(len(jumps)):
            jumps[count] = 0.0
        for at in range(size):
            before = states[at].before
            moved[at] = now[before] + slip * (now[at] + now[states[before].before])
            jumps[states[at].count] += _JUMP * now[before]
            in_key += now[at]
        anywhere = (_NEW_KEY / 12 + slip * (_COME_BACK * strays[key] + _LOST * in_key)) / size
        for at in range(size):
            state = states[at]
            now[at] = moved[at] + jumps[state.count] * state.entry + anywhere
            now[at] *= likelihoods[state.chord] * (1 + stress * state.accent)
            total += now[at]
        strays[key] = (strays[key] + _STRAY * in_key + _NEW_KEY) * likelihoods[-1]
        total += strays[key]
    best_key, best_state, key_chance, fit = 0, 0, 0.0, 1.0
    for key in range(12):
        strays[key] /= total
        in_key, best = strays[key], 0
        for at in range(size):
            chances[key, at] /= total
            in_key += chances[key, at]
            best = at if chances[key, at] > chances[key, best] else best
        fit -= strays[key]
        if in_key > key_chance:
            best_key, best_state, key_chance = key, best, in_key
    return best_key, best_state, key_chance, fit


class ChordFollower:
    """Follows a song's chords from the first beat on which anything is played.

    `expected` is the beat of the song that the band takes that one for, and `transpose` its key.
    `trust` is the chance that the player is keeping to the chords.
    """

    def __init__(
        self, chart: Chart, expected: int | None, transpose: int, trust: float, counting: Counting
    ) -> None:
        self._chart, self._slip, self._best = chart, counting.slip, (0, 0)
        self._usual = 0.6  # the share of beats that are struck
        if not counting.other_tempo:
            self._chart = chart._replace(states=chart.states[: chart.beats])
        states = self._chart.states
        beats, lines = states["beat"], np.array(chart.lines)
        odds = _ANYWHERE * states["entry"] + _TOP * (beats == 0) + _FIRST_BAR * (beats < lines[1])
        odds += _UPBEAT * (beats >= (lines[-2] + lines[-1]) // 2)
        if expected is not None:
            counts = beats - lines[np.searchsorted(lines, beats, "right") - 1]
            odds *= np.where(counts == counts[expected % chart.beats], 1, counting.other_count)
            odds[expected % chart.beats] += counting.same_place
        odds[chart.beats :] *= counting.other_tempo
        before = np.zeros(len(states))  # each step begins by moving on a beat
        before[states["before"]] = odds / odds.sum()
        keys = np.where(np.arange(12) == transpose % 12, _WRITTEN_KEY, 1.0)
        self._chances = np.outer(keys / keys.sum(), trust * before)
        self._strays = (1 - trust) * keys / keys.sum()

    def hear_beat(self, keys: Iterable[Struck]) -> ChartPlace:
        """Take in one beat's keys, and say where that beat was."""
        heard, lowest = np.zeros(24), Struck(_HIGHEST_BASS + 1, 0.0)
        for each in keys:
            heard[each.pitch % 12] = max(heard[each.pitch % 12], each.weight)
            lowest = min(lowest, each)
        # Where every beat is struck, that says nothing of the bar line.
        struck = float(heard.max() == 1)
        stress, self._usual = struck - self._usual, self._usual + _HABIT * (struck - self._usual)
        heard *= _TRUST * _MOST_KEYS / max(heard.sum(), _MOST_KEYS)
        heard[12 + lowest.pitch % 12] = _TRUST * lowest.weight
        states = self._chart.states
        key, at, key_chance, fit = _step(
            self._chances, self._strays, states, self._chart.tones, heard, self._slip, stress
        )
        self._best = key, at
        beat, scale = states[at].item()[:2]
        scale_chance = 1.0 if scale == 1 else self._chances[key] @ (states["scale"] == scale)
        return ChartPlace(beat, scale, float(scale_chance), (key + 5) % 12 - 5, key_chance, fit)

    def odds_against(self, beat: int) -> float:
        """How much likelier the latest place is than that beat of the song, in its key."""
        key, _ = self._best
        return float(self._chances[self._best] / self._chances[key, beat % self._chart.beats])

    def rescale(self) -> None:
        """The band has gone over to the song's tempo, at about the latest place."""
        key, at = self._best
        beat = round(self._chart.states[at]["beat"])
        self._chances *= 1e-3
        self._chances[key, np.arange(beat - 2, beat + 3) % self._chart.beats] += 0.2

    def move(self, beat: int, transpose: int) -> None:
        """The latest beat is known to have been that one."""
        self._chances *= 0.01
        self._strays *= 0.01
        self._chances[transpose % 12, beat % self._chart.beats] += 0.99
