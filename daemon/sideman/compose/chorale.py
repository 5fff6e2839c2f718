"""Composing a four-part chorale, from nothing or on from an opening."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sideman.band.choir import SIXTEENTHS, SOPRANO_RANGE, Choir
from sideman.band.context import BeatContext
from sideman.compose.composition import CompositionRequest, Note
from sideman.models.store import Models
from sideman.music.chords import Chord
from sideman.music.keys import Key

VOICES = ("soprano", "alto", "tenor", "bass")
_PHRASE = 8  # beats, or the whole bars nearest to that
_STILL = 2  # beats that the soprano may stay on one pitch
_MARGIN = 2  # semitones that the soprano keeps from the ends of its range
_CLOSE_CHANCES = (0.45, 0.25, 0.3)  # half, full and in the relative key
# What is added to the network's log odds for a soprano's pitch
_OUT_OF_SCALE, _OUT_OF_CHORD, _STAYING = -6.0, -50.0, -4.0


def _cadence(request: CompositionRequest, *, is_last: bool) -> tuple[Chord, Chord]:
    """The two chords that end a phrase: a half close, a full one, or one in the relative key."""
    key = request.key
    relative = Key.from_signature(key.signature, minor=not key.minor)
    full = _dominant(key), key.home
    if is_last:
        return full
    closes = [(key.home, _dominant(key)), full, (_dominant(relative), relative.home)]
    return closes[int(request.random.choice(len(closes), p=_CLOSE_CHANCES))]


def _dominant(key: Key) -> Chord:
    return Chord(7, "", 7).transposed(key.tonic)


def _plan(request: CompositionRequest) -> tuple[dict[int, Chord], set[int]]:
    """The beats whose chords are set, and those through which a phrase's last chord is held."""
    size = request.meter.beats
    length = size * max(round(_PHRASE / size), 1)
    pause = 3 if size % 3 == 0 else 2  # beats
    chords, held = {0: request.key.home}, set[int]()
    for end in range(request.beats, pause, -length):
        arrival = end - pause
        chords[arrival - 1], chords[arrival] = _cadence(request, is_last=end == request.beats)
        held.update(range(arrival, end))
    return chords, held


def _soprano(choir: Choir, context: BeatContext, sung: list[list[int]], *, last: bool) -> int:
    """The soprano's next pitch: the tonic if it is the last, or else one of the chord or scale."""
    assert context.key
    if last:
        tones = [context.key.tonic]
    else:
        tones = list(context.chord.notes if context.chord else context.scale)
    outside = _OUT_OF_CHORD if context.chord else _OUT_OF_SCALE
    pitches = range(SOPRANO_RANGE[0] + _MARGIN, SOPRANO_RANGE[1] - _MARGIN + 1)
    biases = {pitch: 0.0 if pitch % 12 in tones else outside for pitch in pitches}
    lately = {step[0] for step in sung[-_STILL * SIXTEENTHS :]}
    if len(lately) == 1 and len(sung) > SIXTEENTHS:
        for pitch in lately & biases.keys():
            biases[pitch] += _STAYING
    return choir.choose(0, biases)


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
        # The voices move in eighths, and no faster than a chord that is set.
        between_eighths = part % 2 == 1
        if given:
            stays = between_eighths and given[0] == sung[-1][0]
        else:
            stays = between_eighths or (part > 0 if beat in chords else beat in held)
        if len(given) >= len(VOICES):
            choir.repeat(pitches := [*given[:3], given[-1]])
        elif stays:
            pitches = sung[-1]
        else:
            last = beat in held and beat >= max(chords)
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
