"""The chord network's input, one row a beat. Training and playing both call `step`.

A beat is four slots. Its window opens half a slot early, so a note that is slightly ahead
counts as on the beat, and the row for a beat can be made before that beat arrives.
Without a clock, each melody note is a beat of its own and `beats` is 0.
"""

from typing import NamedTuple

import numpy as np

from sideman.jit import jit

FEATURES_VERSION = 1
SLOTS = 4
EARLY = 0.5 / SLOTS  # in beats
NO_ONSET = 12  # beside the 12 pitch classes: no note starts on the beat
SILENT = -1
NO_KEY = -1

# A row of the tape is a beat: the pitch in each slot, whether it starts there, and the count.
TAPE_BEATS = 2048
STRUCK = SLOTS
COUNT = 2 * SLOTS
TAPE_COLUMNS = COUNT + 1

HISTORY_DECAYS = (0.75, 0.93, 0.985)
MATCH_DECAYS = (0.8, 0.96)
FORECAST_SPANS = (1, 2, 3, 3, 4, 4, 4, 4)  # the channel for each coming beat; 0 is the next onset
FORECAST_CHANNELS = 5

# Channels, each with a value for every pitch class.
_LAST_NOTE = 2 * SLOTS
_HISTORY = _LAST_NOTE + 1
_PINNED_KEY = _HISTORY + len(HISTORY_DECAYS)
FORECAST = _PINNED_KEY + 2
CHANNELS = FORECAST + FORECAST_CHANNELS * len(MATCH_DECAYS)

# Context, the same for every pitch class.
_PLACE, _METER, _PHRASE, _SCALARS = 0, 6, 12, 17
MATCH_STRENGTH = _SCALARS + 7
CONTEXT = MATCH_STRENGTH + len(MATCH_DECAYS)

# Running totals.
TAPE_LENGTH, AGE, _BAR, _REST, _PITCH, _MEAN_PITCH, _MEAN_SPAN, _NOTES = range(8)

_TRANSPOSED_COST = 1.5
_NO_MATCH_SCORE = 2.0
_EXPECTED_SONG_SCORE = 7.0


class Hearing(NamedTuple):
    """Everything remembered between beats."""

    tape: np.ndarray
    matches: np.ndarray  # [lag, decay, transposition]: how well the present repeats the past
    history: np.ndarray
    totals: np.ndarray


def new_hearing(song: np.ndarray | None = None) -> Hearing:
    """A blank memory, or one that expects `song` (an earlier tape) from its first beat."""
    hearing = Hearing(
        np.zeros((TAPE_BEATS, TAPE_COLUMNS), np.int8),
        np.zeros((TAPE_BEATS + 1, len(MATCH_DECAYS), 12), np.float32),
        np.zeros((len(HISTORY_DECAYS), 12), np.float32),
        np.zeros(8),
    )
    if song is not None:
        song = song[: TAPE_BEATS - 1]
        hearing.tape[: len(song)] = song
        hearing.totals[TAPE_LENGTH] = len(song)
        hearing.matches[len(song)] = _EXPECTED_SONG_SCORE
    return hearing


@jit
def fill_slots(notes: np.ndarray, start: float, end: float, row: np.ndarray) -> None:
    """Write the beat from `start` to `end` into a tape row. `notes` rows are (on, off, pitch)."""
    slot = (end - start) / SLOTS
    for index in range(SLOTS):
        centre = start + index * slot
        latest = np.searchsorted(notes[:, 0], centre + slot / 2) - 1
        struck = latest >= 0 and notes[latest, 0] >= centre - slot / 2
        held = latest >= 0 and notes[latest, 1] > centre + slot / 4
        row[index] = int(notes[latest, 2]) if struck or held else SILENT
        row[STRUCK + index] = struck


@jit
def _update_matches(tape: np.ndarray, now: int, matches: np.ndarray) -> None:
    """Local alignment of the newest beat with every earlier one in the same place in the bar."""
    gain = np.empty(12, np.float32)
    for lag in range(1, now + 1):
        then = now - lag
        if tape[then, COUNT] != tape[now, COUNT]:
            continue
        gain[:] = 0
        cost = 0.0
        for slot in range(SLOTS):
            new, old = tape[now, slot], tape[then, slot]
            onsets = tape[now, STRUCK + slot] + tape[then, STRUCK + slot]
            if new != SILENT and old != SILENT:
                weight = 1.0 if onsets == 2 else 0.15
                gain[(new - old) % 12] += 1.7 * weight
                cost += 0.7 * weight
            if onsets == 1:
                cost += 0.4
        for scale in range(len(MATCH_DECAYS)):
            decay = np.float32(MATCH_DECAYS[scale])
            for shift in range(12):
                score = matches[lag, scale, shift] * decay + gain[shift] - np.float32(cost)
                matches[lag, scale, shift] = max(score, np.float32(0))


@jit
def _forecast(
    tape: np.ndarray, length: int, count: int, matches: np.ndarray, scale: int, out: np.ndarray
) -> float:
    """Blend what followed the best matches into `out`, and return the best score."""
    best = _NO_MATCH_SCORE
    for lag in range(2, length + 1):
        if tape[length - lag, COUNT] == count:
            for shift in range(12):
                best = max(best, matches[lag, scale, shift] - _TRANSPOSED_COST * (shift > 0))
    floor = max(best - 3, 1.0)
    total = np.exp(_NO_MATCH_SCORE - best)
    for lag in range(2, length + 1):
        if tape[length - lag, COUNT] != count:
            continue
        for shift in range(12):
            score = matches[lag, scale, shift] - _TRANSPOSED_COST * (shift > 0)
            if score < floor:
                continue
            weight = np.exp(score - best)
            total += weight
            if tape[length - lag, STRUCK]:
                out[(tape[length - lag, 0] + shift) % 12, 0] += weight
            for ahead in range(len(FORECAST_SPANS)):
                beat, span = length - lag + ahead % lag, FORECAST_SPANS[ahead]
                for slot in range(SLOTS):
                    if tape[beat, slot] != SILENT:
                        out[(tape[beat, slot] + shift) % 12, span] += weight / (2 * span)
    out /= total
    return best


@jit
def _record(hearing: Hearing, notes: np.ndarray, start: float, end: float, count: int) -> int:
    """Put the beat just gone on the tape, and return its row."""
    tape, totals = hearing.tape, hearing.totals
    now = int(totals[TAPE_LENGTH])
    if now == TAPE_BEATS:
        now = TAPE_BEATS * 3 // 4
        tape[:now] = tape[-now:].copy()
        hearing.matches[now + 1 :] = 0
    fill_slots(notes, start, end, tape[now])
    tape[now, COUNT] = count
    totals[TAPE_LENGTH] = now + 1
    _update_matches(tape, now, hearing.matches)
    return now


@jit
def _describe(hearing: Hearing, now: int, beats: int, weight: float, pitches: np.ndarray) -> None:
    """The slots of the beat just gone, and the running totals that they feed."""
    row, totals = hearing.tape[now], hearing.totals
    for scale in range(len(HISTORY_DECAYS)):
        hearing.history[scale] *= HISTORY_DECAYS[scale]
    totals[_REST] += 1
    for slot in range(SLOTS):
        pitch, struck = row[slot], row[STRUCK + slot]
        if pitch == SILENT:
            continue
        if beats and (totals[_NOTES] == 0 or totals[_REST] > 2 * beats):
            # Phrases are counted from each entry; one late in the bar is a pickup.
            totals[_BAR] = -1 if 2 * (row[COUNT] - 1) >= beats else 0
        pitches[pitch % 12, slot] = 1
        pitches[pitch % 12, STRUCK + slot] = struck
        for scale in range(len(HISTORY_DECAYS)):
            hearing.history[scale, pitch % 12] += weight * (0.25 + 0.25 * struck)
        totals[_NOTES] += struck
        totals[_MEAN_PITCH] += (pitch - totals[_MEAN_PITCH]) / min(max(totals[_NOTES], 1), 100)
        totals[_PITCH], totals[_REST] = pitch, 0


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
        context[_SCALARS] = np.log(max(stretch, 0.1))
    if totals[_NOTES]:
        pitches[int(totals[_PITCH]) % 12, _LAST_NOTE] = 1
        context[_SCALARS + 1] = min(max((totals[_PITCH] - totals[_MEAN_PITCH]) / 6, -3), 3)
        if beats:
            context[_PHRASE + int(totals[_BAR]) % 4] = 1
            context[_PHRASE + 4] = int(totals[_BAR]) % 8 >= 4
    for scale in range(len(HISTORY_DECAYS)):
        total = hearing.history[scale].sum() + 0.5
        for pitch_class in range(12):
            share = hearing.history[scale, pitch_class] / total
            pitches[pitch_class, _HISTORY + scale] = 2 * np.sqrt(share)
    if key != NO_KEY:
        pitches[key % 12, _PINNED_KEY + key // 12] = 1
    if beats:
        context[_PLACE + min(count - 1, 5)] = 1
    context[_METER + min(beats, 5)] = 1
    context[_SCALARS + 2] = compound
    context[_SCALARS + 3] = np.exp(-totals[AGE] / 8)
    context[_SCALARS + 4] = np.exp(-totals[AGE] / 64)
    context[_SCALARS + 5] = min(totals[_REST], 8) / 4
    context[_SCALARS + 6] = count == beats
    for scale in range(len(MATCH_DECAYS)):
        first = FORECAST + scale * FORECAST_CHANNELS
        best = _forecast(
            hearing.tape,
            int(totals[TAPE_LENGTH]),
            count,
            hearing.matches,
            scale,
            pitches[:, first : first + FORECAST_CHANNELS],
        )
        context[MATCH_STRENGTH + scale] = np.log(best / _NO_MATCH_SCORE)
