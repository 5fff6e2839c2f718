"""Composing folk tunes with chords, as ABC and as notes."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import groupby

from sideman.compose import sampling
from sideman.compose.composition import Composition, CompositionRequest, held_chords
from sideman.compose.draft import PART, TICKS, Draft, Note
from sideman.formats.abc_signs import SIGN_OF, natural_text
from sideman.formats.ensemble import of_parts
from sideman.models.store import Models
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.pitch import note_name, pitch_class, sharps_in_signature

TEMPERATURE = 0.95
_STRUMMED = ("2/2", "2/4", "3/4", "4/4", "6/8", "9/8", "12/8")  # abc2midi must be told for others
_LETTERS = "CDEFGAB"
# The letter of each semitone above the major tonic: #1, b3, #4, #5 and b7 are the usual ones.
_STEPS = (0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6)


def _spelling(pitch: int, key: Key) -> tuple[str, int, int]:
    """A letter, its sharps (or flats, below zero), and its octave from middle C."""
    tonic = _LETTERS.index(note_name(key.signature)[0])
    letter = _LETTERS[(tonic + _STEPS[(pitch - key.major_tonic) % 12]) % 7]
    sharps = (pitch - pitch_class(letter) + 6) % 12 - 6
    return letter, sharps, (pitch - sharps - 60) // 12


def _bar(notes: list[Note], draft: Draft, key: Key, centre: int) -> str:
    """One bar as ABC. `centre` is the MIDI pitch from which the draft's pitches count."""
    altered: set[str] = set()
    written = ""
    for tick, length, step in notes:
        is_triplet = length == sampling.TRIPLET and not draft.meter.compound
        if tick % TICKS == 0:
            written += " (3" if is_triplet else " "
        if chord := draft.chords.get(tick):
            written += f'"{chord.transposed(centre).symbol(key)}"'
        letter, sharps, octave = _spelling(centre + (step or 0), key)
        # Programs disagree on whether an accidental holds in other octaves, so each is repeated.
        if letter in altered or sharps != sharps_in_signature(letter, key.signature):
            altered.add(letter)
            written += SIGN_OF[sharps]
        beats = Fraction(1, 2) if is_triplet else Fraction(length, TICKS)
        eighths = beats * Fraction(2 * draft.meter.beat_quarters)
        written += natural_text(letter, octave) + ("" if eighths == 1 else str(eighths))
    return written


def _abc(draft: Draft, request: CompositionRequest, centre: int, number: int) -> str:
    key, beat = request.key, Fraction(request.meter.beat_quarters / 4)
    by_bar = groupby(draft.notes, lambda note: note.tick // draft.bar_ticks)
    bars = [_bar(list(notes), draft, key, centre) for _, notes in by_bar]
    text = f"X:{number}\nT:Tune {number}\nC:Sideman\nM:{request.meter}\nL:1/8\n"
    text += f"Q:{beat}={request.bpm:.0f}\nK:{key.symbol}\n"
    if str(request.meter) not in _STRUMMED:
        text += "%%MIDI gchord b\n"
    for first in range(0, len(bars), PART):
        halves = (bars[at : at + PART // 2] for at in (first, first + PART // 2))
        text += "|:" + " |\n".join(" |".join(half) for half in halves if half) + " :|\n"
    return text


def _played(draft: Draft, request: CompositionRequest, centre: int, text: str) -> Composition:
    """The tune with its notes: each part twice, as its repeat signs ask."""
    notes, chords, size = [], list[Chord](), PART * draft.bar_ticks
    chord = draft.chords[0]
    for first in range(0, draft.end, size):
        part = range(first, min(first + size, draft.end))
        for _ in range(2):
            shift = len(chords) - first / TICKS
            notes += [
                (shift + at / TICKS, shift + (at + length) / TICKS, centre + (step or 0), 88)
                for at, length, step in draft.notes
                if at in part
            ]
            for tick in part[::TICKS]:
                chord = draft.chords.get(tick, chord)
                chords.append(chord.transposed(centre))
    parts = {"melody": request.played(notes, 0), "chords": held_chords(chords, request)}
    return Composition(of_parts(parts, request.timeline), text)


def tunes(
    request: CompositionRequest, count: int, models: Models, *, played: bool
) -> Iterator[Composition]:
    """That many tunes as ABC, and also as notes if they are to be `played`."""
    key = request.key
    centre = 60 + key.major_tonic
    for first in range(0, count, sampling.BATCH):
        drafts = [
            Draft(request.meter, key.minor, request.bars)
            for _ in range(min(count - first, sampling.BATCH))
        ]
        sampling.finish(models.session("tunes"), drafts, key.home.transposed(-centre), request)
        for number, draft in enumerate(drafts, first + 1):
            text = _abc(draft, request, centre, number)
            yield (_played(draft, request, centre, text) if played else Composition(None, text))
