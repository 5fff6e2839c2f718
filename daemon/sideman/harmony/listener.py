"""Sorts the player's keys into the tune and the chords, in the way of each `--mode`."""

import math
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from sideman.harmony.harmonizer import Choice, Harmonizer
from sideman.listen.hands import ChordHand, StrikeForecast, straddling
from sideman.listen.keyboard import Keyboard, Moment
from sideman.listen.melody import Melody
from sideman.listen.texture import CHORDS, MELODY, TWO_HANDS, Texture
from sideman.models.store import Models
from sideman.music.estimate import Estimate, Source
from sideman.music.midi import Message
from sideman.protocol.settings import Settings

if TYPE_CHECKING:
    from sideman.harmony.piano import PianoReader

GRACE = 0.03  # seconds that chord instruments wait for a key on the beat
_ROLL = 0.12  # seconds within which an apparent tune note may prove to be a chord's
_LONGEST_CHANGE = 0.25  # seconds that the band waits for the rest of a chord
_STILL_PLAYING = 3.0  # seconds after its last key for which a hand counts as playing
_USUAL_BEAT = 0.5  # seconds
_SPLIT, _AUTO = "split", "auto"


class Press(NamedTuple):
    """A note-on, and when it came."""

    message: Message
    moment: Moment


class Listener:
    """Gives the hands' chords to the harmonizer, and says which notes belong in `melody`.

    `mode` is how the keys are being read. Under `auto` it follows the texture that is heard.
    """

    def __init__(self, settings: Settings, models: Models, harmonizer: Harmonizer) -> None:
        self.keyboard, self.melody = Keyboard(), Melody()
        self._models, self._harmonizer = models, harmonizer
        self._choice: Choice | None = None
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self._is_auto, self._split = settings.mode == _AUTO, settings.split
        self._has_song = settings.written_song is not None
        self._texture = Texture(settings.split, always_two_hands=not self._is_auto)
        self._hears_texture = settings.mode in (_AUTO, TWO_HANDS)
        self._piano = self._new_piano_reader() if self._hears_texture else None
        self._presses: deque[Press] = deque(maxlen=12)
        self._forecast, self._expected_until = StrikeForecast(), math.inf
        self._straddling: set[int] = set()  # the chord hand's keys above the split
        self._read_as(MELODY if self._is_auto else settings.mode)
        if self._lets_go:
            self._hold(None)

    def _new_piano_reader(self) -> "PianoReader":
        from sideman.harmony.piano import PianoReader  # a backing track does without NumPy

        return PianoReader(self._models.session("hands"))

    def _read_as(self, mode: str) -> None:
        self.mode, self._hand = mode, ChordHand(one_finger=mode != MELODY)

    # What is heard

    @property
    def estimate(self) -> Estimate[str]:
        """The mode in use, and on whose word."""
        if not self._is_auto:
            return Estimate(self.mode, Source.CHOSEN)
        source = Source.HANDS if self._presses else Source.GUESS
        return Estimate(self.mode, source, self._texture.confidence)

    @property
    def top_note(self) -> int | None:
        """What the band plays beneath: the tune or, with only chords, their highest key."""
        if self.mode == CHORDS:
            return max(self.keyboard.sounding, default=None)
        return self.melody.pitch if self.melody.sounding else None

    @property
    def left_register(self) -> tuple[int, int] | None:
        """The lowest and highest of the left hand's latest notes, if both hands are playing."""
        return self._texture.parting.left_register if self.mode == TWO_HANDS else None

    @property
    def due(self) -> float:
        """When `settle` should be called."""
        reader = self._reader_due
        return reader if reader < self._expected_until else self._expected_until

    @property
    def _reader_due(self) -> float:
        return self._piano.due if self._piano and self.mode == TWO_HANDS else self._hand.due

    def is_changing(self, time: float) -> bool:
        """Whether the hands may be about to give a new chord, so that the old one is stale."""
        if self._expected_until < math.inf:
            return True
        if time - self._forecast.last_strike > _LONGEST_CHANGE:
            return False
        if self._piano and self.mode == TWO_HANDS:
            return self._piano.is_changing(self._harmonizer.chord)
        return self._hand.is_changing(self._chord_keys())

    @property
    def _lets_go(self) -> bool:
        """Whether the hands rule only while they are down, since something else has chords."""
        return self.mode == MELODY or (self._has_song and not self._is_auto)

    def _chord_keys(self) -> set[int]:
        """The chord hand's keys that are down."""
        held = self.keyboard.held
        if self.mode == CHORDS:
            return held
        if self.mode == TWO_HANDS:
            return self._texture.parting.left
        return {pitch for pitch in held if pitch < self._split or pitch in self._straddling}

    # Keys

    def press(self, message: Message, moment: Moment) -> bool:
        """Take in a note-on, and say whether it is the tune's. The caller adds it to `melody`."""
        self.keyboard.receive(message)
        pitch, time = message[1], moment.time
        self._presses.append(Press(message, moment))
        was_two_hands = self.mode == TWO_HANDS
        if self._hears_texture:
            self._texture.press(pitch, time)
            self._follow_texture(time, but=pitch)
        keys = self._chord_keys()
        if self._piano and self.mode == TWO_HANDS:
            self._piano.press(pitch, moment, keys)
        if self.mode == MELODY and len(keys) < 3:
            keys = set()
        if pitch in keys or self.mode == TWO_HANDS:
            self._take_back_from_tune(keys - self._straddling, time)
        if pitch in keys:
            self._forecast.press(pitch, time)
            self._expected_until = math.inf
            if self.mode != TWO_HANDS:
                self._hand.press(pitch, time, keys)
        if self.mode == _SPLIT and self._hand.due < math.inf:
            self._reach_over_split(time)
        if pitch in keys:
            return False
        if self.mode == _SPLIT or was_two_hands:
            self._expect_chord_with_tune(moment)
        split = 0 if self.mode == TWO_HANDS else self._split
        return self.melody.accepts(pitch, time, self.keyboard.held, split)

    def release(self, message: Message, time: float) -> None:
        """Take in any other channel message."""
        self.keyboard.receive(message)
        held = self.keyboard.held
        if self.melody.sounding and self.melody.pitch not in self.keyboard.sounding:
            self.melody.end(time)
        self._straddling &= held
        self._forecast.release(held, time)
        if self._hears_texture:
            self._texture.release(held, time)
            self._follow_texture(time)
        fewest = 2 if self.mode == MELODY else 1
        if self._choice and self._lets_go and len(self._chord_keys()) < fewest:
            self._hold(None)
        if self.mode in (CHORDS, _SPLIT):
            self._hand.release(time, self._chord_keys())

    def let_go(self, time: float) -> None:
        """Forget every key, as when the keyboard has gone."""
        self.keyboard = Keyboard()
        self.melody.end(time)
        self._straddling.clear()
        self._texture.release(set(), time)
        self._read_as(self.mode)
        self.end_song(time)
        if self._lets_go:
            self._hold(None)

    def _take_back_from_tune(self, keys: set[int], time: float) -> None:
        while self.melody.pitch in keys and time - self.melody.onset < _ROLL:
            self.melody.retract()

    def _struck_with(self, time: float) -> set[int]:
        """The keys that are down, and were struck so lately that they may be one chord."""
        latest = {message[1] for message, moment in self._presses if time - moment.time < _ROLL}
        return latest & self.keyboard.held

    def _reach_over_split(self, time: float) -> None:
        """Let the chord hand have the keys above the split that complete what it has struck."""
        struck = self._struck_with(time)
        if min(struck, default=self._split) >= self._split:
            return
        low = {key for key in self.keyboard.held if key < self._split}
        low = low & struck if len(low - struck) >= 2 else low  # the last chord's, on their way up
        high = {key for key in self.keyboard.held if key >= self._split}
        has_tune = any(time - _STILL_PLAYING < on < time - _ROLL for on in self.melody.onsets)
        taken = straddling(low, high & (struck | self._straddling), has_tune=has_tune)
        self._straddling = self._straddling - struck | taken
        self._hand.borrow(taken & struck, time, low | taken)

    def _follow_texture(self, time: float, but: int | None = None) -> None:
        """Change to the reader for the texture, and play it the keys that are down, `but` one."""
        mode = self._texture.mode
        if mode == self.mode:
            return
        self._read_as(mode)
        if self._piano:
            self._piano.drop_unread()
        if mode == MELODY:
            self._expected_until = math.inf
            self._hold(None)
            return
        keys = self._chord_keys()
        self._take_back_from_tune(keys, time)
        latest = {message[1]: moment for message, moment in self._presses}
        for key in sorted(latest.keys() & self.keyboard.held - {but}, key=latest.__getitem__):
            moment = latest[key]._replace(time=max(latest[key].time, time - GRACE / 2))
            if key in keys:
                self._forecast.press(key, moment.time)
            if self._piano and mode == TWO_HANDS:
                self._piano.press(key, moment, keys)
            elif key in self._texture.gesture:
                self._hand.press(key, latest[key].time, keys)

    # Time

    def get_ready(self) -> bool:
        """Do the slow part of what is due, and say whether there was one. Then `settle` is due."""
        reads = self.mode == TWO_HANDS and self._reader_due < self._expected_until
        return bool(reads and self._piano and self._piano.ask_network(self.keyboard))

    def settle(self, time: float) -> Press | None:
        """Name the chord of the keys gathered. Return a note of the tune that was among them."""
        if self._expected_until <= self._reader_due:
            self._expected_until = math.inf
            return None
        if self._piano and self.mode == TWO_HANDS:
            choice = self._piano.read(self.keyboard, self._harmonizer.chord)
        else:
            if self._is_auto and self.mode == CHORDS:
                self._texture.finish_gesture(time)
                if self._texture.mode != CHORDS:
                    return self._leave_chords(time)
            self._take_back_from_tune(self._straddling, self.melody.onset)
            chord = self._hand.settle(self._chord_keys())
            choice = Choice(chord, 1.0) if chord else None
        if choice:
            self._hold(choice)
        return None

    def _leave_chords(self, time: float) -> Press | None:
        self._follow_texture(time)
        top = max(self._texture.gesture)
        is_left = self.mode == TWO_HANDS and top in self._chord_keys()
        if is_left or top not in self.keyboard.sounding:
            return None
        return next((each for each in reversed(self._presses) if each.message[1] == top), None)

    def pass_beat(self, time: float, opened: float, period: float, beats: int) -> None:
        """A beat falls, in a bar of so many. Keys since it `opened` were struck on it."""
        if self._is_auto:
            self._texture.pass_time(time)
            self._follow_texture(time)
        piano = self._piano if self.mode == TWO_HANDS else None
        if piano and (choice := piano.pass_beat(opened, self._harmonizer.chord)):
            self._hold(choice)
        if self.mode != MELODY and self._forecast.expects(time, period, beats):
            self._expected_until = time + GRACE

    def _expect_chord_with_tune(self, moment: Moment) -> None:
        """A hand that has just left its chord will strike with a tune note on the beat."""
        if moment.sixteenth % 4 == 0 and self._forecast.just_left_chord(moment.time, _USUAL_BEAT):
            self._expected_until = min(self._expected_until, moment.time + GRACE)

    def begin_song(self, time: float) -> None:
        """The harmonizer has started afresh. Hands that are playing still give it their chord."""
        if time - self._forecast.last_strike > _STILL_PLAYING:
            self.end_song(time)
        self._hold(self._choice)

    def end_song(self, time: float) -> None:
        """The next song may have any texture."""
        self._choice = self._choice if self.keyboard.held else None
        if self._is_auto and not self.keyboard.held:
            self._texture.forget()
            self._follow_texture(time)

    def _hold(self, choice: Choice | None) -> None:
        self._choice = choice
        self._harmonizer.hold(choice)
