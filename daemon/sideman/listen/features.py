"""The harmony network's inputs, one set a beat. Training and playing both call `step`.

`pitches` [12, CHANNELS] has a row for each pitch class, and `context` [CONTEXT] holds what is the
same for all of them. New inputs go at the end of `context`, so that an older model reads the
ones it knows. Without a clock, each melody note is a beat of its own and `beats` is 0.
"""

from typing import NamedTuple

import numpy as np

from sideman.jit import jit
from sideman.listen.habits import HABIT_COUNTS, HABITS, count_habits, describe_habits
from sideman.listen.song_memory import (
    FORECAST_CHANNELS,
    MATCH_DECAYS,
    NO_MATCH_SCORE,
    forecast,
    update_matches,
)
from sideman.music.tape import COUNT, SILENT, SLOTS, STRUCK, TAPE_BEATS, TAPE_COLUMNS

NO_ONSET = 12  # beside the 12 pitch classes: no note starts on the beat
NO_KEY = -1

HISTORY_DECAYS = (0.75, 0.93, 0.985)  # a beat, of the three pitch-class histograms
IDIOMS = ("pop", "rock", "folk", "hymn", "art song", "standard", "jazz solo")

# Where each group of channels begins. The first are each slot's pitch, and whether it is struck.
_LAST_NOTE = 2 * SLOTS
_HISTORY = _LAST_NOTE + 1
_PINNED_KEY = _HISTORY + len(HISTORY_DECAYS)
FORECAST = _PINNED_KEY + 2
CHANNELS = FORECAST + FORECAST_CHANNELS * len(MATCH_DECAYS)

# Where each group of the context begins. Version 1 of the features ends before _BAR_OF_EIGHT.
_COUNT, _METER, _BAR_OF_FOUR, _SECOND_FOUR = 0, 6, 12, 16
_STRETCH, _REGISTER, _COMPOUND, _JUST_BEGUN, _LATELY_BEGUN, _REST_LENGTH, _LAST_BEAT = range(17, 24)
_MATCH_STRENGTH = 24
_BAR_OF_EIGHT = _MATCH_STRENGTH + len(MATCH_DECAYS)
_EIGHT_OF_CHORUS = _BAR_OF_EIGHT + 8  # which quarter of 32 bars
_ENTRY_COUNT = _EIGHT_OF_CHORUS + 4  # the beat on which the tune came in
_HABITS = _ENTRY_COUNT + 4
_IDIOM = _HABITS + HABITS
_FOLLOWED = _IDIOM + len(IDIOMS)
CONTEXT = _FOLLOWED + 1

# Slots of the running totals.
TAPE_LENGTH, AGE, _BAR, _REST, _PITCH, _MEAN_PITCH, _MEAN_SPAN, _NOTES, _ENTRY = range(9)

_EXPECTED_SONG_SCORE = 7.0


class Hearing(NamedTuple):
    """Everything that is remembered between beats."""

    tape: np.ndarray
    matches: np.ndarray  # [lag, decay, transposition]: how well the present repeats the past
    history: np.ndarray  # [decay, pitch class]
    totals: np.ndarray
    habits: np.ndarray


def new_hearing(song: np.ndarray | None = None, *, expected: bool = True) -> Hearing:
    """A memory that holds only `song`, an earlier tape, which may be `expected` to begin now."""
    hearing = Hearing(
        np.zeros((TAPE_BEATS, TAPE_COLUMNS), np.int8),
        np.zeros((TAPE_BEATS + 1, len(MATCH_DECAYS), 12), np.float32),
        np.zeros((len(HISTORY_DECAYS), 12), np.float32),
        np.zeros(_ENTRY + 1),
        np.zeros(HABIT_COUNTS),
    )
    if song is not None:
        song = song[: TAPE_BEATS - 1]
        hearing.tape[: len(song)] = song
        hearing.totals[TAPE_LENGTH] = len(song)
        if expected:
            hearing.matches[len(song)] = _EXPECTED_SONG_SCORE
    return hearing


def in_use(hearing: Hearing) -> Hearing:
    """Views of as much of the memory as the next `step` may change."""
    rows = int(hearing.totals[TAPE_LENGTH]) + 1
    return hearing._replace(tape=hearing.tape[:rows], matches=hearing.matches[: rows + 1])


def add_hints(context: np.ndarray, idiom: str | None, *, followed: bool) -> None:
    """Add what does not come from the notes to `context` [..., CONTEXT], after `step`.

    With no `idiom`, the network infers one. A beat that is `followed` may be wrong.
    """
    if idiom:
        context[..., _IDIOM + IDIOMS.index(idiom)] = 1
    context[..., _FOLLOWED] = followed


@jit
def fill_slots(notes: np.ndarray, start: float, end: float, row: np.ndarray) -> None:
    """Write the beat from `start` to `end` into a tape row. `notes` rows are (on, off, pitch)."""
    slot = (end - start) / SLOTS
    latest = -1
    for index in range(SLOTS):
        centre = start + index * slot
        while latest + 1 < len(notes) and notes[latest + 1, 0] < centre + slot / 2:
            latest += 1
        struck = latest >= 0 and notes[latest, 0] >= centre - slot / 2
        held = latest >= 0 and notes[latest, 1] > centre + slot / 4
        row[index] = int(notes[latest, 2]) if struck or held else SILENT
        row[STRUCK + index] = struck


@jit
def _record(hearing: Hearing, notes: np.ndarray, start: float, end: float, count: int) -> int:
    """Put the beat just gone on the tape, and return its row."""
    tape, totals = hearing.tape, hearing.totals
    now = int(totals[TAPE_LENGTH])
    if now == TAPE_BEATS:
        now = TAPE_BEATS * 3 // 4
        for row in range(now):  # assigning a slice would take Numba four seconds to compile
            for column in range(TAPE_COLUMNS):
                tape[row, column] = tape[TAPE_BEATS - now + row, column]
        hearing.matches[now + 1 :] = 0
    fill_slots(notes, start, end, tape[now])
    tape[now, COUNT] = count
    totals[TAPE_LENGTH] = now + 1
    update_matches(tape, now, hearing.matches)
    return now


@jit
def _describe(hearing: Hearing, now: int, beats: int, weight: float, pitches: np.ndarray) -> None:
    """Write tape row `now` into `pitches`, and add it to the histograms and running totals."""
    row, totals = hearing.tape[now], hearing.totals
    count_habits(hearing.habits, row)
    for scale in range(len(HISTORY_DECAYS)):
        for pitch_class in range(12):
            hearing.history[scale, pitch_class] *= HISTORY_DECAYS[scale]
    totals[_REST] += 1
    for slot in range(SLOTS):
        pitch, struck = row[slot], row[STRUCK + slot]
        if pitch == SILENT:
            continue
        if beats and (totals[_NOTES] == 0 or totals[_REST] > 2 * beats):
            # Phrases are counted from each entry; one late in the bar is a pickup.
            totals[_BAR] = -1 if 2 * (row[COUNT] - 1) >= beats else 0
            totals[_ENTRY] = row[COUNT] - 1
        pitches[pitch % 12, slot] = 1
        pitches[pitch % 12, STRUCK + slot] = struck
        for scale in range(len(HISTORY_DECAYS)):
            hearing.history[scale, pitch % 12] += weight * (0.25 + 0.25 * struck)
        totals[_NOTES] += struck
        totals[_MEAN_PITCH] += (pitch - totals[_MEAN_PITCH]) / min(max(totals[_NOTES], 1), 100)
        totals[_PITCH], totals[_REST] = pitch, 0


@jit
def _describe_phrase(totals: np.ndarray, context: np.ndarray) -> None:
    """Write the bar's place in the phrase and in a chorus of 32 bars into `context`."""
    bar = int(totals[_BAR])
    context[_BAR_OF_FOUR + bar % 4] = 1
    context[_SECOND_FOUR] = bar % 8 >= 4
    context[_BAR_OF_EIGHT + bar % 8] = 1
    context[_EIGHT_OF_CHORUS + max(bar, 0) // 8 % 4] = 1
    context[_ENTRY_COUNT + min(int(totals[_ENTRY]), 3)] = 1


@jit
def step(
    hearing: Hearing,
    notes: np.ndarray,
    start: float,
    end: float,
    last_count: int,
    count: int,
    beats: int,
    compound: bool,
    key: int,
    pitches: np.ndarray,
    context: np.ndarray,
) -> None:
    """Fill `pitches` [12, CHANNELS] and `context` for the beat that begins at `end`.

    The beat before it began at `start` and had `last_count`, which is 0 if there was none.
    """
    totals = hearing.totals
    pitches[:] = 0
    context[:] = 0
    if last_count:
        span = max(end - start, 1e-3)
        totals[AGE] += 1
        totals[_MEAN_SPAN] += (min(span, 4.0) - totals[_MEAN_SPAN]) / min(totals[AGE], 16)
        stretch = 1.0 if beats else min(span / totals[_MEAN_SPAN], 4.0)
        _describe(hearing, _record(hearing, notes, start, end, last_count), beats, stretch, pitches)
        totals[_BAR] += count == 1
        context[_STRETCH] = np.log(max(stretch, 0.1))
    if totals[_NOTES]:
        pitches[int(totals[_PITCH]) % 12, _LAST_NOTE] = 1
        context[_REGISTER] = min(max((totals[_PITCH] - totals[_MEAN_PITCH]) / 6, -3), 3)
        if beats:
            _describe_phrase(totals, context)
    describe_habits(hearing.habits, hearing.history[-1], context[_HABITS:_IDIOM])
    for scale in range(len(HISTORY_DECAYS)):
        total = hearing.history[scale].sum() + 0.5
        for pitch_class in range(12):
            share = hearing.history[scale, pitch_class] / total
            pitches[pitch_class, _HISTORY + scale] = 2 * np.sqrt(share)
    if key != NO_KEY:
        pitches[key % 12, _PINNED_KEY + key // 12] = 1
    if beats:
        context[_COUNT + min(count - 1, 5)] = 1
    context[_METER + min(beats, 5)] = 1
    context[_COMPOUND] = compound
    context[_JUST_BEGUN] = np.exp(-totals[AGE] / 8)
    context[_LATELY_BEGUN] = np.exp(-totals[AGE] / 64)
    context[_REST_LENGTH] = min(totals[_REST], 8) / 4
    context[_LAST_BEAT] = count == beats
    for scale in range(len(MATCH_DECAYS)):
        first = FORECAST + scale * FORECAST_CHANNELS
        best = forecast(
            hearing.tape,
            int(totals[TAPE_LENGTH]),
            count,
            hearing.matches,
            scale,
            pitches[:, first : first + FORECAST_CHANNELS],
        )
        context[_MATCH_STRENGTH + scale] = np.log(best / NO_MATCH_SCORE)


def closing_note(hearing: Hearing, count: int) -> int | None:
    """The pitch class of a long note that has lasted into a phrase's eighth bar, if there is one.

    Call it after `step`, with the same `count`.
    """
    totals = hearing.totals
    if int(totals[_BAR]) % 8 != 7 or totals[AGE] < 8 or totals[_REST] > count:
        return None
    end = int(totals[TAPE_LENGTH])
    struck = hearing.tape[end - count : end, STRUCK:COUNT].any()
    return None if struck else int(totals[_PITCH]) % 12
