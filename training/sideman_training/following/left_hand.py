"""Left-hand parts for lead sheets, in many figures, for the beat tracker to learn from."""

from dataclasses import replace

import numpy as np

from sideman.music.meter import Meter
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.following.rebarring import main_meter
from sideman_training.performances import in_order

# A figure has a letter for each equal part of a bar: a digit for a chord tone counted up from the
# bass, `b` the bass an octave down, `f` the fifth there, `c` the chord, `a` all of it over the
# bass, and `.` for nothing new.
_FIGURES = {
    (4, False): """a... a... a... a.a. b... b.f. 0.2. bcfc bcbc bccc b.c. bcc. bc.c cccc aaaa accc
        0212 0121 0232 0123 012. 023. 02120212 02120212 01210121 02320232 02343232 01230123 023.....
        0234.... 02324232 bcfcbcfc b..c.... a..a.... b..c..c. 0..2..3. b..fb..f b.cc.cc. a..a..a.
        acccaccc 0212021202120212 0234023402340234 012012012012 0123432101234321""",
    (3, False): """a.. a.. a.. b.. bcc bcc bcc bcc 0cc bc. b.c a.a ccc 012 012 023 021 021212 023432
        012321 02324. 023... b..c.. bccccc 021202120212""",
    (2, True): "a. a. aa bf bc b.cf.c bccfcc bccbcc 012012 012321 023432 021021 023... a.aa.a",
}
_PLAIN = "a"
_TUNE_PITCH, _CHORD_PITCH = 72, 52


def with_left_hand(
    sheet: LeadSheet, random: np.random.Generator, *, held_alone: bool = False
) -> LeadSheet:
    """The sheet with a left hand among its notes, and now and then without its tune.

    With `held_alone`, it is only the chords, each struck once a bar.
    """
    meter = main_meter(sheet)
    figures = _FIGURES.get(
        (4 if meter == Meter(2, 4) else meter.beats, meter.compound), _PLAIN
    ).split()
    figures = [_PLAIN] if held_alone else figures
    figure, lowest = random.choice(figures), int(random.integers(41, 53))
    every_bar, inverted, fickle = random.random(3) < (0.8, 0.25, 0.4)
    first = sheet.first_bar if random.random() < 0.8 else 0
    times, letters = list[float](), list[str]()
    changes = {start for start, _ in sheet.changes}
    for line, bar in zip(sheet.bar_lines[first:], sheet.bars[first:], strict=False):
        if fickle and random.random() < 0.15:
            figure = random.choice(figures)
        parts = figure if len(figure) % bar.beats == 0 else _PLAIN
        struck = {
            line + at * bar.beats / len(parts): each for at, each in enumerate(parts) if each != "."
        }
        if len(struck) == 1 and not every_bar and line not in changes:
            struck = {}
        # A new chord begins with its bass, or is struck whole where the figure is silent.
        struck |= {at: parts[0] for at in range(line, line + bar.beats) if at in changes}
        times += struck.keys()
        letters += struck.values()
    notes = []
    for time, letter, chord in zip(times, letters, sheet.chords_at(np.array(times)), strict=True):
        if chord:
            bass = lowest + (chord.bass - lowest) % 12
            triad = sorted(bass + (tone - bass) % 12 for tone in chord.notes[:3])
            tones = [*triad, *(pitch + 12 for pitch in triad), bass + 24]
            close = [_CHORD_PITCH + (tone - _CHORD_PITCH) % 12 for tone in chord.notes[:4]]
            whole = close if inverted else [bass + (tone - bass) % 12 for tone in chord.notes[:4]]
            named = {"a": whole, "b": [bass - 12], "f": [triad[-1] - 12], "c": close}
            notes += [(time, time + 0.5, key) for key in named.get(letter) or [tones[int(letter)]]]
    tune = sheet.notes + np.array([0, 0, 12 * round((_TUNE_PITCH - sheet.notes[:, 2].mean()) / 12)])
    if (held_alone and notes) or (len(notes) > len(tune) and random.random() < 0.12):
        tune = tune[:0]
    return replace(sheet, notes=in_order(np.vstack([np.reshape(notes, (-1, 3)), tune])))
