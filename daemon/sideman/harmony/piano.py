"""Chords from two hands anywhere on the keyboard."""

import numpy as np

from sideman.harmony.choice import Choice, chord_numbered
from sideman.harmony.vocabulary import IN_KIND, KIND_OF, VOCABULARY
from sideman.listen.keyboard import Keyboard
from sideman.listen.piano_features import BASS_BELOW, PianoFeatures
from sideman.listen.shapes import full_chord
from sideman.music.chords import TRIAD_KINDS, Chord
from sideman.runtime import Session, Step

_STAY = 0.1
_HAND_SPAN = 16  # semitones


class PianoReader:
    """The network names the triad, even in an arpeggio. A chord held whole is taken as it is."""

    def __init__(self, session: Session) -> None:
        self.features = PianoFeatures()
        self._step = Step(session, pitches=self.features.pitches, context=self.features.context)
        self._grip: set[int] = set()  # the keys of the last chord that was struck whole

    def read(self, keyboard: Keyboard, before: Chord | None) -> Choice | None:
        """The chord after the latest group of keys, or None to keep the last one."""
        struck = set(self.features.struck)
        self.features.read(keyboard)
        self._step.run()
        held = keyboard.held | struck
        lowest = min(held)
        left = {pitch for pitch in held if pitch - lowest <= _HAND_SPAN}
        if self._grip and self._grip <= held and len(struck) < 3 and min(struck) > max(self._grip):
            return None  # a tune over a held chord
        odds = self._step.arrays["chord"]
        triads = (odds @ IN_KIND).flatten()
        worth = triads.copy()
        if before:
            worth[before.triad] += _STAY
        triad = int(worth.argmax())
        root, kind = divmod(triad, TRIAD_KINDS)
        chord = chord_numbered(
            root * len(VOCABULARY) + int((odds[root] * (kind == KIND_OF)).argmax())
        )
        low_hand = {pitch for pitch in left if pitch < BASS_BELOW}
        self._grip = set()
        if len(struck) >= 3:
            for keys in (held, left, low_hand):
                shape = full_chord(keys)
                if shape and shape.triad == triad:
                    chord, self._grip = shape, low_hand if full_chord(low_hand) else set()
                    break
        elif before and before.triad == triad:
            chord = before
        return Choice(
            chord._replace(bass=self._bass(chord, struck, keyboard, before)), float(triads[triad])
        )

    def _bass(
        self, chord: Chord, struck: set[int], keyboard: Keyboard, before: Chord | None
    ) -> int:
        """Only the left hand moves the bass, and within a chord only where the network agrees."""
        lowest = min(struck)
        from_left = lowest <= min(keyboard.sounding, default=lowest) and (
            lowest < BASS_BELOW or len(struck) >= 3
        )
        if before and not from_left and (before.triad == chord.triad or keyboard.held - struck):
            return (
                before.bass
                if before.bass in chord.notes or before.triad == chord.triad
                else chord.root
            )
        if from_left and len(struck) >= 3:
            return lowest % 12
        likeliest = (chord.root + int(np.argmax(self._step.arrays["bass"][chord.root]))) % 12
        if from_left and likeliest == lowest % 12:
            return likeliest
        return before.bass if before and before.triad == chord.triad else chord.root
