"""Sampling melodies from a network under rules: bars add up, and the last note is the tonic."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sideman.compose.composition import CompositionRequest
from sideman.compose.draft import (
    FIRST_CHORD,
    LONGEST,
    LOWEST,
    NOTHING,
    REST,
    TICKS,
    TOKENS,
    Draft,
    chord_token,
)
from sideman.models.runtime import InferenceSession
from sideman.music.chords import Chord

TRIPLET = 4  # ticks
BATCH = 256  # drafts that are best written at once


@cache
def _mask(*spans: range) -> np.ndarray:
    mask = np.full(TOKENS, -np.inf, np.float32)
    for span in spans:
        mask[span] = 0
    return mask


def _only(token: int) -> np.ndarray:
    return _mask(range(token, token + 1))


def _lengths(draft: Draft, closing: int, at_home: bool) -> np.ndarray:
    """The mask of lengths that may come next.

    A note that sounds past the tick `closing` is the last, and so must be `at_home`, on the tonic.
    """
    tick, grid = draft.tick, 2 if draft.meter.compound else 3
    in_triplet = tick % grid > 0
    if in_triplet:
        return _only(REST + TRIPLET)
    room = min(closing - tick, LONGEST)
    if draft.backing is None or draft.pitch == REST:
        room = min(room, draft.bar_ticks - tick % draft.bar_ticks)
    spans = [range(REST + grid, REST + room + 1, grid)]
    if tick % TICKS == 0 and room >= TICKS and draft.backing is None:
        spans.append(range(REST + TRIPLET, REST + TRIPLET + 1))
    left = draft.end - tick
    if at_home and left <= min(LONGEST, draft.bar_ticks):
        spans.append(range(REST + left, REST + left + 1))
    return _mask(*spans)


def allowed(draft: Draft, home: Chord) -> np.ndarray:
    """A mask [TOKENS]: 0 for each token that may come next, and minus infinity for the rest."""
    tune = draft.backing is None
    closing = draft.end - TICKS * (1 if tune else min(draft.meter.beats, 2))
    roots = range((home.root - LOWEST) % 12, REST, 12)
    chord_is_home = not tune or draft.chord == chord_token(home)
    if draft.wants_length:
        return _lengths(draft, closing, chord_is_home and draft.pitch in roots)
    has_chord = not tune or FIRST_CHORD <= draft.last < NOTHING
    opens_bar = draft.tick % draft.bar_ticks == 0
    if draft.tick >= closing:
        stays = has_chord or (chord_is_home and not opens_bar)
        return _mask(roots) if stays else _only(chord_token(home))
    if not has_chord and opens_bar:
        return _mask(range(FIRST_CHORD, NOTHING))
    if not has_chord and draft.tick % TICKS == 0:
        return _mask(range(REST), range(FIRST_CHORD, draft.chord), range(draft.chord + 1, NOTHING))
    may_rest = not tune and draft.pitch != REST
    return _mask(range(REST + 1 if may_rest else REST))


def finish(
    session: InferenceSession, drafts: Sequence[Draft], home: Chord, request: CompositionRequest
) -> None:
    """Write the drafts to their ends, all at once."""
    active = list(drafts)
    state = np.zeros((len(active), session.get_inputs()[-1].shape[1]), np.float32)
    while active:
        inputs = {
            "signs": np.array([draft.signs() for draft in active], np.int64),
            "copies": np.array([draft.copies for draft in active], np.int64),
            "sounds": np.array([draft.sounds for draft in active]),
            "state": state,
        }
        logits, state = session.run(None, inputs)
        logits = logits / request.temperature + np.array([allowed(draft, home) for draft in active])
        tokens = (logits + request.random.gumbel(size=logits.shape)).argmax(1)
        for draft, token in zip(active, tokens.tolist(), strict=True):
            draft.add(token)
        unfinished = [at for at, draft in enumerate(active) if draft.tick < draft.end]
        active, state = [active[at] for at in unfinished], state[unfinished]
