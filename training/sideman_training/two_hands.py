"""Simulated two-handed playing: a lead sheet's tune over a left hand made from its chords."""

from bisect import bisect
from collections.abc import Iterator
from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np

from sideman.music import midi
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman_training.corpora.arrangements import note_messages
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.performances import TIMING_ERROR, Performance, simulated

# A figure has one letter for each equal part of a bar:
#   a  the chord, voiced by one hand       c  the same, to go above a low bass
#   b  the low bass    f  its fifth        o  the bass in octaves
#   p  root and fifth  P  and the octave   s  root and seventh, or root and third
#   0 to 4  the voicing's keys, upwards    R F O T  root, fifth, octave and tenth, spread out
#   u  the voicing without its lowest key  .  nothing new
# Each family has figures for bars of two or four beats, of three, and of two dotted beats.
FIGURES = {
    "held": ("a... a... a... a.a. a..a....", "a..", "a. a. aa"),
    "repeated": ("aaaa aaaa a.aa a..a..a. aaaaaaaa .a.a", "aaa a.a .aa", "aa a.aa.a aaaaaa"),
    "broken": (
        "0121 012. 0123 01210121 01230123 01232121 RFOF RFTF RFO."
        " RFOFRFOF RFOFTFOF RFOT.... RFT.....",
        "012 012 021 RFO RFT 012121 012321 RFOTOF RFOFOF RFT...",
        "012012 012321 012121 RFOTOF RFORFO RFT... 0.12.1",
    ),
    "alberti": ("02120212 02120212 0212 0212021202120212", "021212 021", "021021 021212"),
    "bass and chord": (
        "bcfc bcfc bcbc bccc b.c. bcc. ocfc bcfcbcfc b.cc b..c..c. 0uuu 0u0u",
        "bcc bcc bcc bc. b.c occ 0uu 0uu",
        "bc b.cf.c bccfcc b.cb.c 0uu0uu",
    ),
    "root and fifth": (
        "p... p... p.p. pppp P... s... R.F. RFRF b.f. b..fb..f",
        "p.. p.. P.. s.. RFF R.F",
        "p. pp RF P. s.",
    ),
    "octaves": ("o... o... o.o. oooo b... b.b. bRbR", "o.. o.. b.. bRR", "o. oo b. bb"),
}
_SHARES = (0.24, 0.08, 0.2, 0.1, 0.2, 0.11, 0.07)  # of songs, for each family in turn


class Habits(NamedTuple):
    """How one player's left hand goes, for a whole song."""

    lowest: int  # the bottom of the octave that holds a voicing's lowest key
    inverts: bool  # takes whichever inversion lies lowest from there
    most_keys: int  # in a voicing: 3 leaves out sevenths, or the fifth
    ties: bool  # does not strike a held chord again at the bar line
    touch: float  # a key's length, as a share of the time to the next; above 1 they overlap
    roll: float  # seconds between the keys of a chord
    raggedness: float  # the share of the timing error's variance that each key has to itself
    restarts: bool  # begins the figure again at a chord change within the bar
    lag: float  # seconds after the right hand
    velocity: float


class TwoHanded(NamedTuple):
    """A performance by both hands, with the truth about it."""

    performance: Performance
    left: np.ndarray  # whether the left hand played each of its notes
    pedal: list[TimedMessage]
    family: str

    def messages(self) -> list[TimedMessage]:
        return note_messages(self.performance.notes, self.pedal)


def two_handed(
    sheet: LeadSheet,
    random: np.random.Generator,
    wander: float = 0.0,
    error: float = TIMING_ERROR,
    family: str | None = None,
) -> TwoHanded:
    """The sheet as an amateur pianist might play it, with a left hand of one of the `FIGURES`.

    `wander` and `error` are as for `simulated`. Registers, inversions, touch, rolls and pedal are
    drawn afresh for each call. A low tune may dip below middle C, and among the left hand's keys.
    """
    family = family or str(random.choice(list(FIGURES), p=_SHARES))
    habits = _habits(random)
    tune = simulated(sheet, random, wander, error)
    right = tune.notes.copy()
    centre = habits.lowest + random.uniform(19, 29)
    right[:, 2] += 12 * round((max(centre, 66) - right[:, 2].mean()) / 12)
    times = np.append(tune.beats, 2 * tune.beats[-1] - tune.beats[-2])

    left = []
    for start, end, keys in _strikes(sheet, family, habits, random):
        on, off = np.interp([start, end], range(len(times)), times)
        off = max(on + habits.touch * (off - on), off - 0.25) if habits.touch < 1 else off + 0.03
        on += habits.lag + random.normal(0, error * (1 - habits.raggedness) ** 0.5)
        for finger, key in enumerate(keys):
            at = on + finger * habits.roll + random.normal(0, error * habits.raggedness**0.5)
            left.append([at, max(off, at + 0.04), key, round(random.normal(habits.velocity, 6))])

    notes = np.vstack([right, np.reshape(left, (-1, 4))])
    order = notes[:, 0].argsort(kind="stable")
    notes, playable = _one_finger_a_key(notes[order])
    pedal = _pedal(sheet, times, random) if random.random() < 0.35 else []
    is_left = order >= len(right)
    return TwoHanded(tune._replace(notes=notes[playable]), is_left[playable], pedal, family)


def _habits(random: np.random.Generator) -> Habits:
    return Habits(
        lowest=int(random.integers(40, 52)),
        inverts=random.random() < 0.35,
        most_keys=int(random.choice([3, 4], p=[0.4, 0.6])),
        ties=random.random() < 0.3,
        touch=float(random.choice([0.55, 0.8, 0.9, 0.97, 1.1], p=[0.1, 0.2, 0.3, 0.25, 0.15])),
        roll=random.uniform(0.012, 0.04) if random.random() < 0.12 else 0.0,
        raggedness=float(random.choice([0.15, 1.0])),
        restarts=random.random() < 0.7,
        lag=random.normal(0, 0.005),
        velocity=random.uniform(58, 82),
    )


def _figure(family: str, meter: Meter, random: np.random.Generator) -> str:
    duple, triple, compound = FIGURES[family]
    figures = compound if meter.compound else triple if meter.beats % 3 == 0 else duple
    return str(random.choice(figures.split()))


def _strikes(
    sheet: LeadSheet, family: str, habits: Habits, random: np.random.Generator
) -> Iterator[tuple[float, float, list[int]]]:
    """The left hand's (start, end, keys), in beats."""
    main = sheet.bars[min(sheet.first_bar + 1, len(sheet.bars) - 1)]
    figure = _figure(family, main, random)
    step = (4 if main.beats == 2 and not main.compound else main.beats) / len(figure)
    first = sheet.bar_lines[sheet.first_bar]
    end = next(line for line in sheet.bar_lines if line >= sheet.notes[-1, 1] - 1e-3)
    is_one_strike = len(figure.rstrip(".")) == 1
    lines = sheet.bar_lines[:: 2 if habits.ties and is_one_strike else 1]
    marks = {first, end, *lines, *(start for start, _ in sheet.changes)}
    edges = sorted(mark for mark in marks if first <= mark <= end)
    chords = sheet.chords_at(np.array(edges))
    for (start, stop), chord in zip(pairwise(edges), chords, strict=False):
        if chord is None:
            continue
        times = np.arange(start, stop - 1e-3, step)[: 1 if is_one_strike else None]
        into_bar = start - sheet.bar_lines[bisect(sheet.bar_lines, start) - 1]
        skipped = round(into_bar / step) % len(figure)
        skipped = 0 if habits.restarts or figure[skipped] == "." else skipped
        letters = zip(times.tolist(), cycle(figure[skipped:] + figure[:skipped]))
        struck = [(at, letter) for at, letter in letters if letter != "."]
        for (at, letter), (until, _) in pairwise([*struck, (stop, ".")]):
            yield at, until, _keys(letter, chord, habits)


def _keys(letter: str, chord: Chord, habits: Habits) -> list[int]:
    """The keys that a figure's letter stands for, from the lowest."""

    def above(floor: int, pitch_class: int) -> int:
        return floor + (pitch_class - floor) % 12

    tones = list(chord.notes[: habits.most_keys])
    third, fifth = tones[1], tones[min(2, len(tones) - 1)]
    if habits.most_keys == 3 and len(chord.notes) > 3 and habits.inverts:
        tones = [chord.root, third, chord.notes[3]]
    bass = above(habits.lowest, chord.bass)
    low = above(habits.lowest - 8, chord.bass)
    spread = above(habits.lowest - 4, chord.bass)
    floor = habits.lowest + 2 if habits.inverts else bass
    voicing = sorted({above(floor, tone) for tone in tones} | (set() if habits.inverts else {bass}))
    if letter.isdigit():
        return [[*voicing, *(key + 12 for key in voicing)][int(letter)]]
    partner = fifth if fifth != chord.bass else chord.root
    colour = third if third != chord.bass else chord.root
    return {
        "a": voicing,
        "u": voicing[1:],
        "c": sorted({above(habits.lowest + 6, tone) for tone in tones}),
        "b": [low],
        "f": [above(habits.lowest - 8, partner)],
        "o": [low, low + 12],
        "p": [spread, above(spread + 1, partner)],
        "P": [low, above(low + 1, partner), low + 12],
        "s": [bass, above(bass + 1, chord.notes[3] if len(chord.notes) > 3 else colour)],
        "R": [spread],
        "F": [above(spread + 1, partner)],
        "O": [spread + 12],
        "T": [above(spread + 12, colour)],
    }[letter]


def _one_finger_a_key(notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Notes cut short where their key is struck again, and which are then long enough to play."""
    for pitch in np.unique(notes[:, 2]):
        rows = np.flatnonzero(notes[:, 2] == pitch)
        notes[rows[:-1], 1] = np.minimum(notes[rows[:-1], 1], notes[rows[1:], 0] - 0.01)
    return notes, notes[:, 1] - notes[:, 0] > 0.025


def _pedal(sheet: LeadSheet, times: np.ndarray, random: np.random.Generator) -> list[TimedMessage]:
    """Legato pedalling: up as each chord or bar begins, and down again just after."""
    marks = sorted({*sheet.bar_lines[:-1], *(start for start, _ in sheet.changes)})
    moves: list[TimedMessage] = []
    for time in np.unique(np.interp(marks, range(len(times)), times)).tolist():
        moves.append((time + random.uniform(-0.02, 0.06), [midi.CONTROL, midi.SUSTAIN, 0]))
        moves.append((time + random.uniform(0.1, 0.2), [midi.CONTROL, midi.SUSTAIN, 127]))
    return sorted(moves[:-1], key=lambda move: move[0])
