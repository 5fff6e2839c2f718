"""The band's answer to each of the player's notes. This is the path that must be quickest."""

import math

from sideman.band.band import Band
from sideman.band.loop import PlayedBeat
from sideman.engine.beat import CurrentBeat
from sideman.harmony.harmonizer import Harmonizer, Written
from sideman.harmony.listener import GRACE, Listener, Press
from sideman.harmony.unclocked import Unclocked
from sideman.listen.energy import Energy
from sideman.listen.keyboard import Moment
from sideman.listen.phrases import Phraser, Stress, stress_at
from sideman.listen.ritardando import Ritardando
from sideman.music.midi import Message
from sideman.music.tape import EARLY
from sideman.protocol.events import EventLog
from sideman.protocol.settings import Settings

_SUPPORT_RINGS = 1.5  # seconds of silence through which the band holds its chord, with no beat
_NEW_SONG_AFTER = 6.0  # seconds of that silence
_LIFT = 0.45  # the band's velocity for each step of the player's


class Responder:
    """Hands notes to the listener, settles the chord, and lets the band sound it."""

    def __init__(
        self,
        settings: Settings,
        beat: CurrentBeat,
        listener: Listener,
        harmonizer: Harmonizer,
        band: Band,
        log: EventLog,
    ) -> None:
        self.settings, self.listener = settings, listener
        self._beat, self._harmonizer, self._band, self._log = beat, harmonizer, band, log
        self.phraser = Phraser(listener.melody, log)
        self.energy, self.ritardando = Energy(), Ritardando()
        self.record = PlayedBeat()  # of the present beat, for `freeze`
        self.last_heard = -math.inf
        self._unclocked = Unclocked(harmonizer, listener.melody)
        self._grace_ends = self._support_ends = math.inf
        self._is_bound = False  # the written chord overrules the hands
        self._waits_for_hands = self._owes_strike = False
        self._restate = False  # announce the chord though it has not changed

    @property
    def is_between_songs(self) -> bool:
        """Whether the next note begins a song, and does not go on with one."""
        silent = self._log.now - self.last_heard
        return silent == math.inf or (silent > _NEW_SONG_AFTER and not self.listener.keyboard.held)

    def change(self, settings: Settings, *, new_song: bool) -> None:
        """Take on new settings."""
        old, self.settings = self.settings, settings
        if settings.mode != old.mode or settings.song is not old.song:
            self._unclocked.forget()
        if (settings.mode, settings.split) != (old.mode, old.split) or new_song:
            self.listener.configure(settings)
        self._restate |= settings.transpose != old.transpose

    def new_song(self) -> None:
        self.listener.begin_song(self._log.now)
        self._unclocked.forget()
        self.ritardando = Ritardando()

    def end_song(self) -> None:
        self.listener.end_song(self._log.now)
        self.last_heard = -math.inf

    def stop_waiting(self) -> None:
        """Drop the work that was put off for a note to come."""
        self._grace_ends = math.inf
        self._unclocked.forget()

    def recover(self) -> None:
        """After a fault, forget the keys: the message that failed may have been a release."""
        self.listener.let_go(self._log.now)
        self.listener.configure(self.settings)
        self.phraser = Phraser(self.listener.melody, self._log)

    def read(self, written: Written | None) -> None:
        """Take the chord that is written for this beat."""
        self._is_bound = written is not None and written.binding
        self._harmonizer.read(written)

    def on_beat(self) -> None:
        """Settle the beat's chord, or wait a moment for a note that would change it."""
        if self._harmonizer.worth_waiting():
            self._band.wait()
            self._grace_ends = self._log.now + GRACE
        else:
            self.settle_chord()

    @property
    def due(self) -> float:
        """When `run_due` should be called."""
        grace, support = self._grace_ends, self._support_ends
        return min(self.listener.due, grace, support, self._unclocked.due, self.phraser.due)

    def run_due(self) -> None:
        """Do the one thing that has waited longest for the player."""
        due = self.due
        if due == self.listener.due:
            if self.listener.get_ready():
                return
            if overlooked := self.listener.settle(self._log.now):
                self._take_as_tune(overlooked)
            self.settle_chord(strike=self.listener.mode == "chords")
        elif due == self._grace_ends:
            self.settle_chord()
        elif due == self._support_ends:
            self._support_ends = math.inf
            self._band.end_support()
        elif due == self._unclocked.due:
            self._unclocked.get_ready()
            self._band.get_ready()
        else:
            self.phraser.close()

    def hear_press(self, message: Message) -> bool:
        """Take in a note-on, let the band answer it, and say whether it is the tune's."""
        now, velocity = self._log.now, message[2]
        self.energy.hear(velocity, now)
        self.ritardando.hear(now)
        self.last_heard, self._support_ends = now, math.inf
        self._band.hear(melody_velocity=velocity, lift=_LIFT * (self.energy.velocity - 80))
        moment = Moment(now)
        if self._beat.clock.running:
            moment = Moment(now, self._beat.into_bar, self._beat.place.meter.beats)
        if is_tune := self.listener.press(message, moment):
            self._take_as_tune(Press(message, moment))
        elif self._waits_for_hands or self._hands_are_changing:
            self.settle_chord()
        self._beat.clock.two_hands = self.listener.mode != "melody"
        return is_tune

    def _take_as_tune(self, press: Press) -> None:
        (_, pitch, velocity), moment = press
        stress = Stress(velocity)
        if moment.beats:
            stress = stress_at(velocity, moment.beats_into_bar, self._beat.place.meter)
        self._hear_tune(pitch)
        self.phraser.hear(stress)

    @property
    def _hands_are_changing(self) -> bool:
        return not self._is_bound and self.listener.is_changing(self._log.now)

    def _hear_tune(self, pitch: int) -> None:
        now, melody, clocked = self._log.now, self.listener.melody, self._beat.clock.running
        if not (clocked or self._band.answers or self._band.supporting):
            melody.add(pitch, now)  # the band is stopped, or waiting for an outside clock
            return
        if not clocked and melody.is_new(now):
            self._unclocked.hear_note(now)
        melody.add(pitch, now)
        position = self._beat.position
        self._band.hear_tune(position, pitch + self.settings.transpose)
        on_beat = not clocked or position < self._beat.number + EARLY
        if on_beat or self._harmonizer.chord is None:
            self._harmonizer.hear_onset(pitch)
        if self._band.resting:
            return
        if clocked and on_beat and not self._beat.played and not self._band.answers:
            self._show_band()  # a little early: the chord waits for its beat
        else:
            self.settle_chord(strike=True)

    def hear_release(self, message: Message) -> None:
        """Take in a note-off, a pedal or any other channel message."""
        self.listener.release(message, self._log.now)
        self.phraser.release()
        if self._band.supporting and not self.listener.keyboard.sounding:
            self._support_ends = min(self._support_ends, self._log.now + _SUPPORT_RINGS)
        if self._band.context.melody is not None and self.listener.top_note is None:
            self._show_band()
            self._band.answer(None, strike=False)

    def settle_chord(self, *, strike: bool = False) -> None:
        """Decide now, and let the band play what it kept back or re-voice what it holds."""
        self._grace_ends = math.inf
        strike = strike or self._owes_strike
        self._waits_for_hands = self._hands_are_changing
        self._owes_strike = strike and self._waits_for_hands
        if self._waits_for_hands:  # the listener is due again within moments
            self._band.wait()
            return
        position = self._beat.position
        changed = not self._band.resting and self._harmonizer.decide(restate=self._restate)
        self.record.chord, self._restate = self._harmonizer.chord, False
        self._show_band()
        if changed:
            self._band.follow_chord(position)
        self._band.go(position)
        if changed or strike:
            self._band.answer(position if self._beat.clock.running else None, strike=strike)

    def _show_band(self) -> None:
        """Tell the band the chord, the key and the held note, as they sound when transposed."""
        chord, key, top = self._harmonizer.chord, self._harmonizer.key, self.listener.top_note
        shift, left = self.settings.transpose, self.listener.left_register
        self._band.hear(
            left_hand=left and (left[0] + shift, left[1] + shift),
            chord=chord and chord.transposed(shift),
            key=key and key.transposed(shift),
            melody=None if top is None else top + shift,
        )
