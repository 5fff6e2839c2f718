"""Composing a four-part chorale, from nothing or on from an opening."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sideman.band.choir import SIXTEENTHS, SOPRANO_RANGE, Choir, token_pitches
from sideman.band.context import BeatContext
from sideman.compose.composition import CompositionRequest, Note
from sideman.models.store import Models
from sideman.music.chords import Chord

VOICES = ("soprano", "alto", "tenor", "bass")
_PHRASE = 8  # beats, or the whole bars nearest to that
_STILL = 2  # beats that the soprano may stay on one pitch


def _cadence(request: CompositionRequest, phrases_left: int) -> tuple[Chord, Chord]:
    """The two chords that end a phrase: a full close for the last, and else perhaps a half close
    or one in the relative key."""
    key = request.key
    dominant = Chord(7, "", 7).transposed(key.tonic)
    relative = Chord(0, "m" * (not key.minor), 0).transposed(key.tonic + (3 if key.minor else 9))
    towards = Chord(7, "", 7).transposed(relative.root)
    options = [(key.home, dominant), (dominant, key.home), (towards, relative)]
    return options[1 if phrases_left == 0 else int(request.random.choice(3, p=[0.45, 0.25, 0.3]))]


def _plan(request: CompositionRequest) -> tuple[dict[int, Chord], set[int]]:
    """The beats whose chords are set, and those through which a phrase's last chord is held."""
    size = request.meter.beats
    length, pause = size * max(round(_PHRASE / size), 1), 3 if size % 3 == 0 and size > 2 else 2
    chords, held = {0: request.key.home}, set[int]()
    for left, end in enumerate(range(request.beats, pause, -length)):
        chords[end - pause - 1], chords[end - pause] = _cadence(request, left)
        held |= set(range(end - pause, end))
    return chords, held


def _soprano(choir: Choir, context: BeatContext, sung: list[list[int]], *, last: bool) -> int:
    assert context.key
    tones = (
        [context.key.tonic]
        if last
        else context.chord.notes
        if context.chord
        else list(context.scale)
    )
    pitches = token_pitches()
    costs = -np.where(np.isin(pitches % 12, tones), 0.0, 50.0 if context.chord else 6.0)
    costs[(SOPRANO_RANGE[0] + 2 > pitches) | (SOPRANO_RANGE[1] - 2 < pitches)] = -1e4
    if (
        len(lately := {step[0] for step in sung[-_STILL * SIXTEENTHS :]}) == 1
        and len(sung) > SIXTEENTHS
    ):
        costs[lately.pop() == pitches] -= 4
    return choir.choose(0, costs)


def chorale(
    request: CompositionRequest, opening: Sequence[Sequence[int]], models: Models
) -> dict[str, list[Note]]:
    """The notes of each voice. `opening` has the pitches on each sixteenth, the highest first."""
    choir = Choir(models.session("voices"), request.random, request.temperature)
    chords, held = _plan(request)
    sung: list[list[int]] = []
    for step in range(SIXTEENTHS * request.beats):
        choir.move_to(step)
        beat, part = divmod(step, SIXTEENTHS)
        given = opening[step] if step < len(opening) else ()
        context = BeatContext(key=request.key, chord=None if given else chords.get(beat))
        choir.on_root = beat > 0
        rests = beat in held and (part or beat not in chords)
        if len(given) >= len(VOICES):
            choir.repeat(pitches := [*given[:3], given[-1]])
        elif sung and (
            given[0] == sung[-1][0] and part % 2
            if given
            else part % 2 or rests or (part and context.chord)
        ):
            pitches = sung[-1]
        else:
            last = beat in held and beat + 1 > max(chords)
            soprano = given[0] if given else _soprano(choir, context, sung, last=last)
            pitches = [soprano, *choir.sing(context, soprano, in_chord=True)]
        sung.append(pitches)
    return dict(zip(VOICES, _notes(np.array(sung), request), strict=True))


def _notes(steps: np.ndarray, request: CompositionRequest) -> list[list[Note]]:
    """Each voice's notes, from pitches [sixteenth, voice].

    A voice that stays on its pitch sings it again when two others move on a beat.
    """
    moves = np.diff(steps, axis=0, prepend=-1) != 0
    moves[::SIXTEENTHS] |= moves[::SIXTEENTHS].sum(1, keepdims=True) >= 2
    places = (0, 1 / 3, 2 / 3, 5 / 6) if request.meter.compound else (0, 0.25, 0.5, 0.75)
    beats = [step // SIXTEENTHS + places[step % SIXTEENTHS] for step in range(len(steps) + 1)]
    return [
        [
            (beats[on], beats[off], int(pitches[on]), 76)
            for on, off in pairwise([*np.flatnonzero(starts), len(steps)])
        ]
        for pitches, starts in zip(steps.T, moves.T, strict=True)
    ]
