"""Names the chord in two-handed playing, anywhere on the keyboard, with the `hands` network."""

import math
from collections import deque
from collections.abc import Set
from itertools import pairwise

import numpy as np

from sideman.harmony.choice import chord_numbered
from sideman.harmony.harmonizer import Choice
from sideman.harmony.hindsight import Hindsight
from sideman.harmony.vocabulary import IN_KIND, KIND_OF, TONES, VOCABULARY
from sideman.listen.keyboard import Keyboard, Moment
from sideman.listen.parting import REACH
from sideman.listen.piano_features import PianoFeatures
from sideman.listen.shapes import full_chord, is_rooted, is_whole, plain_chord
from sideman.models.runtime import InferenceSession, Step
from sideman.music.chords import TRIAD_KINDS, Chord

_SURE = 0.15  # the probability of a new chord from which one or two keys announce it
_SURE_OF_TUNE = 0.5  # the same, if none of them is the left hand's
_RECENT_KEYS = 5
# [root, quality, pitch class]: the notes that make a chord more than a major or minor triad.
_COLOUR_NOTES = TONES * (
    1 - TONES[:, [VOCABULARY.index(name) for name in ("", "m", "dim")]].max(1, keepdims=True)
)
_ROLL_GAPS = (0.012, 0.06)  # seconds between the keys of a rolled chord
_LONGEST_ROLL = 0.25
_STRAGGLER = 0.025  # seconds to wait for the last key of a chord struck at once
_BLOCKS_APART = 1.3  # seconds; after a chord held this long, a lone key may well begin a roll
_BASS_LASTS = 2.0  # seconds for which a bass note still lies under the chords that follow it
_NOW, _NEXT_BEAT = 0, 1  # the network's two answers


class PianoReader:
    """The network names the triad, even in an arpeggio. A chord held whole is taken as it is."""

    def __init__(self, session: InferenceSession) -> None:
        self._features = features = PianoFeatures()
        self._step = Step(session, pitches=features.pitches, context=features.context)
        self._hindsight = Hindsight()
        self._triads = np.zeros((2, 12 * TRIAD_KINDS), np.float32)  # [answer, triad]
        self._grip = False  # the left hand's latest keys were a whole chord
        self._gesture: list[tuple[float, int]] = []  # keys struck close together, with their times
        self._left: Set[int] = set()  # those of them that are the left hand's
        self._left_sizes = deque([3, 3], maxlen=2)  # keys in its last gestures
        self._bass_note = (-math.inf, 0)  # its latest that was no chord: time, lowest key
        self._recent: deque[int] = deque(maxlen=_RECENT_KEYS)
        self._unheard = np.ones((12, 12, 1), np.float32)  # [root, pitch class]
        self._after_block, self._beat_is_new = True, False
        self._waiting: tuple[float, Choice | None] = (math.inf, None)
        self._asked_at = math.inf  # when the network heard keys whose chord is yet to be named

    @property
    def due(self) -> float:
        """When to call `ask_network` or, if that has nothing to do, `read`."""
        if self._asked_at < math.inf:
            return self._asked_at
        return self._features.due if self._features.struck else self._waiting[0]

    def press(self, pitch: int, moment: Moment, left: Set[int]) -> None:
        """Take in a key. `left` is the left hand's keys that are down."""
        gesture, time = self._gesture, moment.time
        if gesture and (
            time - gesture[-1][0] > _ROLL_GAPS[1] or time - gesture[0][0] > _LONGEST_ROLL
        ):
            self._after_block = len(gesture) >= 3 and time - gesture[-1][0] > _BLOCKS_APART
            if self._left:
                self._left_sizes.append(len(self._left))
                if len({key % 12 for key in self._left}) < 3 and not self._is_over_bass():
                    self._bass_note = (gesture[0][0], min(self._left))
            gesture.clear()
        gesture.append((time, pitch))
        self._left = {key for _, key in gesture if key in left}
        self._recent.append(pitch)
        self._features.press(pitch, moment)

    def drop_unread(self) -> None:
        """Forget the keys that have not been read: another reader has taken them over."""
        self._features.struck, self._waiting, self._grip = [], (math.inf, None), False
        self._asked_at = math.inf

    def is_changing(self, chord: Chord | None) -> bool:
        """Whether the left hand has struck keys, not yet read, that may well change the chord."""
        if self.due == math.inf or not self._left:
            return False
        if chord is None or any(key % 12 not in chord.notes for key in self._left):
            return True
        moment = self._features.moment
        opens_half_bar = moment.sixteenth % (2 * moment.beats or 1) == 0
        new_bass = min(self._left) % 12 != chord.bass and len(self._left) < 3
        return self._lacks_keys() or (opens_half_bar and new_bass)

    def read(self, keyboard: Keyboard, before: Chord | None) -> Choice | None:
        """The chord after the latest keys, or None to keep the last one for now."""
        choice, self._waiting = self._waiting[1], (math.inf, None)
        if self._asked_at == math.inf:
            return choice
        self._asked_at, self._beat_is_new = math.inf, True
        self._weigh_triads()
        self._unheard[:] = 1
        self._unheard[:, [pitch % 12 for pitch in keyboard.sounding]] = 0
        if before:  # keys that have died away still count towards the chord they were part of
            self._unheard[before.root, [pitch % 12 for pitch in self._recent]] = 0
        struck = {pitch for _, pitch in self._gesture}
        is_tune = not self._left and len(struck) < 3
        if is_tune and self._grip:
            return choice
        choice = self._name(struck, keyboard, before)
        if is_tune and before and choice.confidence < _SURE_OF_TUNE:
            return None
        wait = 0.0 if choice.chord == before else self._wait_for_more(choice, before)
        if not wait:
            return choice
        self._waiting = (self._gesture[-1][0] + wait, choice)
        return None

    def _lacks_keys(self) -> bool:
        """Whether a left hand that plays block chords has struck only part of one."""
        return len(self._left) < 3 <= min(self._left_sizes)

    def _wait_for_more(self, choice: Choice, before: Chord | None) -> float:
        """Seconds after the last key for which more of a new chord may follow."""
        times, keys = zip(*self._gesture, strict=True)
        if times[-1] - times[0] > _LONGEST_ROLL / 1.5:
            return 0.0
        own = [(time, key) for time, key in self._gesture if key in self._left] or self._gesture
        is_rolled = len(own) > 1 and all(
            key > lower and time - earlier > _ROLL_GAPS[0]
            for (earlier, lower), (time, key) in pairwise(own)
        )
        if is_rolled or (self._lacks_keys() and (self._left or len(keys) < 3)):
            return _ROLL_GAPS[1]
        if len(keys) >= 3:
            return _STRAGGLER if 3 <= len(self._left) < self._left_sizes[-1] else 0.0
        is_new = before is None or before.triad != choice.chord.triad
        is_clear = is_new and choice.confidence > _SURE and not self._after_block
        return 0.0 if is_clear else _ROLL_GAPS[1]

    def pass_beat(self, opened: float, before: Chord | None) -> Choice | None:
        """The chord for a beat with no key since it `opened`, if keys ahead of it changed that."""
        if (
            not (self._beat_is_new and before and self._gesture[-1][0] < opened)
            or self.due < math.inf
        ):
            return None
        self._beat_is_new = False
        choice = self._likeliest(_NEXT_BEAT)
        return (
            choice
            if choice.chord.triad != before.triad and choice.confidence > _SURE and not self._grip
            else None
        )

    def ask_network(self, keyboard: Keyboard) -> bool:
        """Have it hear the latest keys, unless it has, and say whether it did.

        This is a step of its own, so that a key does not wait for both it and `read`.
        """
        if self._asked_at < math.inf or not self._features.struck:
            return False
        self._asked_at = self._features.due
        self._features.read(keyboard)
        self._step.run()
        return True

    def _weigh_triads(self) -> None:
        features, moment = self._features, self._features.moment
        self._triads = triads = (self._step.arrays["chord"] @ IN_KIND).reshape(2, -1)
        if moment.beats:
            triads[_NOW] = self._hindsight.revise(
                moment.time, moment.sixteenth, features.outline, triads[_NOW].copy()
            )

    def _likeliest(self, answer: int) -> Choice:
        """The network's best triad, with only such added notes as have been played."""
        odds, triads = self._step.arrays["chord"][answer], self._triads[answer]
        triad = int(triads.argmax())
        root, kind = divmod(triad, TRIAD_KINDS)
        # The network's labels came from whole arrangements, so it expects notes that nobody played.
        heard = (_COLOUR_NOTES[root] @ self._unheard[root])[:, 0] == 0
        quality = int((odds[root] * (kind == KIND_OF) * (heard + 1e-6)).argmax())
        return Choice(chord_numbered(root * len(VOCABULARY) + quality), float(triads[triad]))

    def _is_over_bass(self) -> bool:
        """Whether the left hand's keys come after a lower one, as in a waltz or an arpeggio."""
        time, bass = self._bass_note
        is_recent = self._gesture[0][0] - time < _BASS_LASTS
        return is_recent and bool(self._left) and min(self._left) > bass + 2

    def _name(self, struck: set[int], keyboard: Keyboard, before: Chord | None) -> Choice:
        chord, confidence = self._likeliest(_NOW)
        if before and before.root != chord.root:
            self._recent = deque(struck, _RECENT_KEYS)
        self._grip = False
        left, over_bass = self._left, self._is_over_bass()
        # A block chord in the left hand is the player's word, unless it only completes a bass.
        played = plain_chord(left) if len(left) >= 3 else None
        if played and not over_bass and self._outweighs(played, chord, left):
            self._grip = True
            return Choice(played, 1.0)
        if len(struck) >= 3:
            held = keyboard.held | struck
            in_reach = {pitch for pitch in held if pitch - min(held) <= REACH}
            shapes = (full_chord(keys) for keys in (left, held, in_reach))
            if shape := next((each for each in shapes if each and each.triad == chord.triad), None):
                chord, self._grip = shape, full_chord(left) is not None
        elif before and before.triad == chord.triad:
            chord = before
        if over_bass and before and before.triad == chord.triad:
            return Choice(chord._replace(bass=before.bass), confidence)
        return Choice(chord._replace(bass=self._bass(chord, struck, keyboard, before)), confidence)

    @staticmethod
    def _outweighs(played: Chord, heard: Chord, keys: Set[int]) -> bool:
        """Whether a chord as fingered wins over the network's. The same notes may be C6 or Am7."""
        if played.triad == heard.triad or not is_whole(heard, keys):
            return True
        return is_rooted(played) and "7" in played.quality and played.quality != "dim7"

    def _bass(
        self, chord: Chord, struck: set[int], keyboard: Keyboard, before: Chord | None
    ) -> int:
        """Only the left hand moves the bass: with a whole chord, or where the network agrees."""
        lowest = min(struck)
        is_left = lowest in self._left
        beneath_all = lowest <= min(keyboard.sounding, default=lowest)
        is_new = not before or before.triad != chord.triad
        if beneath_all and len(struck) >= 3 and (is_left or is_new) and not self._is_over_bass():
            return lowest % 12
        likeliest = (chord.root + int(self._step.arrays["bass"][_NOW, chord.root].argmax())) % 12
        # A bass that alternates with the fifth within a bar does not invert the chord.
        alternates = not is_new and lowest % 12 == (chord.root + 7) % 12
        if (
            is_left
            and likeliest == lowest % 12
            and not (alternates and self._features.moment.sixteenth)
        ):
            return likeliest
        if before and (not is_new or not (is_left or beneath_all)):
            return before.bass if before.bass in chord.notes or not is_new else chord.root
        return chord.root
