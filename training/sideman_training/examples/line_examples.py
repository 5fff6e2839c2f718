"""Lead sheets as drafts: folk tunes in two parts, and stretches of melody over their backing."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from sideman.compose import draft as tokens
from sideman.compose.draft import LONGEST, LOWEST, PART, REST, TICKS, Draft
from sideman.music.chords import QUALITIES, nearest_quality
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.pitch import folded
from sideman_training.corpora.derive import main_key
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.loop import Example

_LONGEST_STRETCH = 16  # bars


def _centre(pitches: np.ndarray, key: Key) -> int:
    """The tonic of the major scale that lies just beneath most of the notes."""
    middle = int(np.median(pitches))
    return middle - (middle - key.major_tonic) % 12


def _pitch_token(pitch: float, centre: int) -> int:
    return folded(int(pitch) - centre, LOWEST, tokens.HIGHEST) - LOWEST


def _on_grid(beats: np.ndarray, meter: Meter, *, triplets: bool) -> np.ndarray:
    grid, ticks = 2 if meter.compound else 3, TICKS * beats
    plain = grid * np.rint(ticks / grid).astype(int)
    whole = np.floor(beats + 0.02)
    thirds = [whole[abs(beats - whole - part) < 0.03] for part in (1 / 3, 2 / 3)]
    in_triplet = np.isin(whole, np.intersect1d(*thirds)) & triplets
    return np.where(in_triplet, 4 * np.rint(ticks / 4).astype(int), plain)


def example(draft: Draft, written: Sequence[int]) -> Example:
    """The network's inputs and target at each token, as they are added to the draft."""
    rows = []
    for token in written:
        rows.append((draft.signs(), draft.copies, draft.sounds))
        draft.add(token)
    signs, copies, sounds = zip(*rows, strict=True)
    return {
        "signs": np.array(signs, np.int16),
        "copies": np.array(copies, np.int16),
        "sounds": np.array(sounds, np.float16),
        "next": np.array(written, np.int16),
        "notes": np.array([token < REST for token in written], np.float32),
        "weight": np.ones(len(written), np.float32),
    }


def _part(sheet: LeadSheet, first: int, key: Key, centre: int, pickup: float) -> list[int]:
    """The tokens of eight bars, less the pickup to what follows. Rests and ties become notes."""
    meter, start = sheet.bars[first], sheet.bar_lines[first]
    length, bar = PART * meter.beats, TICKS * meter.beats
    inside = (sheet.notes[:, 0] > start - 0.1) & (sheet.notes[:, 0] < start + length - pickup - 0.1)
    ticks = _on_grid(sheet.notes[inside, 0] - start, meter, triplets=True).tolist()
    pitches = dict(zip(ticks, sheet.notes[inside, 2], strict=True))
    if len(pitches) < PART:
        return []
    starts = {
        *range(0, PART * bar, bar),
        *range(0, PART * bar * (bar > LONGEST), LONGEST),
        *pitches,
    }
    written, pitch, sounding = [], float(pitches[ticks[0]]), None
    for tick, following in pairwise([*sorted(starts - {PART * bar}), PART * bar]):
        chord = sheet.beat_chords[start + tick // TICKS] or sounding or key.home
        if tick % bar == 0 or (tick % TICKS == 0 and sounding and chord[:2] != sounding[:2]):
            kind = nearest_quality(QUALITIES[chord.quality], tokens.CHORD_KINDS)
            written.append(tokens.chord_token(chord._replace(quality=kind).transposed(-centre)))
            sounding = chord
        pitch = float(pitches.get(tick, pitch))
        written += [_pitch_token(pitch, centre), REST + following - tick]
    return written


def tune_examples(sheet: LeadSheet) -> Iterator[Example]:
    """An example for each pair of different eight-bar parts. A repeated part counts once."""
    key = main_key(sheet.beat_chords)
    centre, meter = _centre(sheet.notes[:, 2], key), sheet.bars[sheet.first_bar]
    pickup = max(sheet.bar_lines[sheet.first_bar] - sheet.notes[0, 0], 0)
    parts: list[list[int]] = []
    for first in range(sheet.first_bar, len(sheet.bars) - PART + 1, PART):
        if set(sheet.bars[first : first + PART]) == {meter}:
            part = _part(sheet, first, key, centre, pickup)
            opening = slice(len(part) * 3 // 4)
            if part and all(part[opening] != earlier[opening] for earlier in parts):
                parts.append(part)
    for at in range(0, len(parts), 2):
        pair = parts[max(min(at, len(parts) - 2), 0) :][:2]
        yield example(Draft(meter, key.minor, PART * len(pair)), [t for part in pair for t in part])


def stretches(sheet: LeadSheet) -> Iterator[tuple[int, int]]:
    """The first bar, and the one past the last, of runs of sung bars in one metre."""
    sung = set(np.searchsorted(sheet.bar_lines, sheet.notes[:, 0] + 0.1, "right") - 1)
    bars = range(len(sheet.bars))
    for (has_notes, _), run in groupby(bars, lambda bar: (bar in sung, sheet.bars[bar])):
        numbers = list(run)
        late = sheet.notes[np.searchsorted(sheet.notes[:, 0], sheet.bar_lines[numbers[0]] - 0.1) :]
        if has_notes:
            is_pickup = late[0, 0] - sheet.bar_lines[numbers[0]] > sheet.bars[numbers[0]].beats / 2
            for first in numbers[int(is_pickup) : -3 : _LONGEST_STRETCH]:
                yield first, min(first + _LONGEST_STRETCH, numbers[-1] + 1)


def _melody_tokens(notes: np.ndarray, meter: Meter, centre: int, end: int) -> list[int]:
    """The tokens for rows of (on, off, pitch) in beats. A gap under an eighth is no rest."""
    ons, offs = (_on_grid(notes[:, column], meter, triplets=False).tolist() for column in (0, 1))
    starts = {0: REST}
    for on, off, following, pitch in zip(ons, offs, [*ons[1:], end], notes[:, 2], strict=True):
        if on < end:
            starts[on] = _pitch_token(pitch, centre)
            if on < off <= min(following, end) - TICKS // 2:
                starts[off] = REST
    written = []
    for tick, following in pairwise([*sorted(starts), end]):
        for piece in range(tick, following, LONGEST):
            written += [starts.get(piece, REST), REST + min(following - piece, LONGEST)]
    return written


def melody_examples(sheet: LeadSheet, piano: np.ndarray | None) -> Iterator[Example]:
    """An example of each stretch over its chords, and another over the piano part if given."""
    for first, past in stretches(sheet):
        start, end, meter = sheet.bar_lines[first], sheet.bar_lines[past], sheet.bars[first]
        notes = sheet.notes[(sheet.notes[:, 0] > start - 0.08) & (sheet.notes[:, 0] < end)]
        chords = sheet.beat_chords[start:end]
        key = main_key(chords)
        centre = _centre(notes[:, 2], key)
        moved = [chord and chord.transposed(-centre) for chord in chords]
        written = _melody_tokens(notes - [start, start, 0], meter, centre, TICKS * (end - start))
        for backing in [None] if piano is None else [None, piano[:, :3] - [start, start, centre]]:
            sounds = tokens.backing_sounds(moved, backing)
            yield example(Draft(meter, key.minor, past - first, sounds), written)
