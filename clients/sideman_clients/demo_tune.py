"""Auld Lang Syne (traditional, public domain): verse and chorus."""

from sideman.formats.take import Take
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.midi import TimedMessage
from sideman.music.pitch import parse_pitch
from sideman.music.timeline import Timeline

_BPM = 96
_MIRROR = 158  # less a pitch in F major, this gives another in that scale
# Each note is a pitch and its length in beats.
_VERSE = """
    C4 1  F4 1.5 E4 .5 F4 1 A4 1  G4 1.5 F4 .5 G4 1 A4 1  F4 1.5 F4 .5 A4 1 C5 1  D5 3
    D5 1  C5 1.5 A4 .5 A4 1 F4 1  G4 1.5 F4 .5 G4 1 A4 .5 G4 .5  F4 1.5 D4 .5 D4 1 C4 1  F4 3
"""
_CHORUS = """
    D5 1  C5 1.5 A4 .5 A4 1 F4 1  G4 1.5 F4 .5 G4 1 D5 1  C5 1.5 A4 .5 A4 1 C5 1  D5 3
    F5 1  C5 1.5 A4 .5 A4 1 F4 1  G4 1.5 F4 .5 G4 1 A4 .5 G4 .5  F4 1.5 D4 .5 D4 1 C4 1  F4 3
"""


def demo_take(times: int = 1) -> Take:
    """The tune played that many times, with a gentle verse and a strong chorus."""
    messages: list[TimedMessage] = []
    beat, seconds = 0.0, 60 / _BPM
    for section, velocity in [(_VERSE, 84), (_CHORUS, 104)] * times:
        words = section.split()
        for name, length in zip(words[::2], map(float, words[1::2]), strict=True):
            pitch = parse_pitch(name) + 12
            messages.append((beat * seconds, [midi.NOTE_ON, pitch, velocity + 6 * (length > 1)]))
            beat += length
            messages.append(((beat - 0.05) * seconds, [midi.NOTE_OFF, pitch, 0]))
    return Take(messages, Timeline([(0, seconds)], [(0, Meter(1, 4)), (1, Meter())]))


def upside_down(notes: list[TimedMessage]) -> list[TimedMessage]:
    """The demo tune's messages with every interval inverted: a tune that no songbook has."""
    return [(at, [status, _MIRROR - pitch, velocity]) for at, (status, pitch, velocity) in notes]
