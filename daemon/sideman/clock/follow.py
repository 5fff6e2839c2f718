"""The clock that follows the player: when it comes in, and when it changes its mind.

The tracker says where the beat and the bar line are, and `SteeredClock` bends the band to them.
"""

import math

from sideman.clock import count_in, openings
from sideman.clock.accents import Accents
from sideman.clock.base import Onset
from sideman.clock.consensus import Consensus
from sideman.clock.grid import COMMON_METERS, bar_beats
from sideman.clock.steering import Prediction, SteeredClock
from sideman.clock.tracker import Strike, Tracker
from sideman.clock.tracking import Tracking
from sideman.models.store import Models
from sideman.music.meter import Meter

_SURE = 0.7  # the confidence in beat and bar line that the band needs to come in
# What goes by before it does. The beats are to hear the metre in, if that is not given.
_FEWEST_ONSETS, _FEWEST_BARS, _FEWEST_BEATS = 3, 1.8, 8.5
# Between so many bars the confidence that it needs falls to none: sooner if it is told the metre.
_PATIENCE, _PATIENCE_IN_GIVEN_METER = (2.5, 4.2), (1.5, 3.2)
_FORGET_AFTER = 6.0  # seconds of silence, while still listening
_NOTICE = 0.04  # the fewest seconds before its first beat that the band starts

_SURE_OF_BAR = 0.55  # the confidence that moves the bar line or changes the metre
_SURE_AFTER_WAIT = 0.4  # and that does so after a wait, when the band's own count means nothing
_TRUSTED = 16  # beats for which a bar line stands when the band goes on from a known place
_LATE = 0.2  # seconds of waiting, before which a note is merely on the beat
_NO_LINE = (0, -math.inf)


class FollowingClock(SteeredClock):
    """`hint` is the user's tempo and `meter` their metre; what is None is found by listening.

    `usual_bpm` is for starting on command, before any tempo has been given or heard.
    """

    def __init__(
        self, hint: float | None, meter: Meter | None, models: Models, usual_bpm: float = 100
    ) -> None:
        super().__init__(hint or usual_bpm, meter or Meter())
        self._hint, self._given_meter, self._models = hint, meter, models
        self.stop()

    def stop(self) -> None:
        super().stop()
        self.meter = self._given_meter or Meter()
        self._tracking: Tracking | None = None
        self._accents = Accents()
        self._first_onsets: list[Onset] = []
        self._heard_at = self._enter_at = self.update_at = math.inf
        self._known_line = _NO_LINE  # a beat that opens a bar, and until which beat that holds
        self._scale, self._scaled = 1.0, False  # half or double time: to come; and asked for
        self._may_wait = self._has_news = False  # of the player, since the place was last told
        self.tempo_confidence = self.meter_confidence = 0.0

    # The user's word

    def start(self, time: float, position: float, *, pickup: bool = False) -> None:
        super().start(time, position, pickup=pickup)
        if self._hint:
            self._period = 60 / self._hint
        if pickup:  # the first note may not be where it is said to be
            self._track_from(time, position, position)
        else:
            self.move(time, position)

    def move(self, time: float, position: float) -> None:
        """The player is said to be here, so the tracking starts afresh."""
        beat = math.floor(position)
        line = beat - (self.place(beat).beat - 1)
        self._track_from(time, position, position - line)
        self._known_line = (line, max(beat + _TRUSTED, self._known_line[1]))

    def set_bpm(self, bpm: float | None, time: float) -> None:
        position, self._hint, self._scaled = self.position_at(time), bpm, False
        if bpm:
            self._period = 60 / bpm
        if bpm and self.running:
            self.move(time, position)
        elif self._tracking:
            self._tracking.keeps_tempo = False

    def scale_tempo(self, factor: float, time: float) -> None:
        """While playing, it takes effect on the next beat that both tempos have."""
        if self._hint:
            self._hint *= factor
        if self.running:
            self._scale, self._scaled = self._scale * factor, True
        else:
            self._period /= factor

    def set_meter(self, meter: Meter | None) -> None:
        if meter != self._given_meter:
            self._given_meter = meter
            self.stop()

    def change_meter(self, beat: int, meter: Meter | None) -> None:
        self._given_meter = meter
        self.put_bar_line(beat, meter)
        self._known_line = (beat, beat + _TRUSTED) if meter else _NO_LINE

    def put_bar_line(self, beat: int, meter: Meter | None = None) -> None:
        """The user's bar line stands until the player hesitates."""
        super().put_bar_line(beat, meter)
        if meter and self._given_meter:  # a song's own change of metre
            self._given_meter = meter
        if self.running:
            self.move(*self._anchor)
            self._known_line = (beat, math.inf)

    def _change_note_value(self, beat: int, time: float, count: int) -> None:
        """Go to half or double time from this beat, which has that count in the new tempo."""
        self._period, self._scale = self._period / self._scale, 1.0
        self.recount(beat + 1, (count + 1) % self.meter.beats, self.meter)
        self._track_from(time, beat, count)
        self._known_line = _NO_LINE

    # Listening

    def hear(self, onset: Onset, pickup: float, *, may_start: bool) -> float | None:
        if not (self.running or may_start):
            if self._heard_at < math.inf:
                self.stop()
            return None
        if not self.running and onset.time - self._heard_at > _FORGET_AFTER:
            self.stop()
        if self._accents.joins(onset):
            return None
        strike = Strike(onset.time, onset.pitch, *self._accents.close(onset), self.two_hands)
        self._heard_at, self._may_wait, self._has_news = onset.time, True, True
        if self._hint and not self.running:
            return super().hear(onset, pickup, may_start=True)
        if not self.running and len(self._first_onsets) < count_in.TAPS:
            self._first_onsets.append(onset)
            if period := count_in.counted_period(self._first_onsets, two_hands=self.two_hands):
                self._period, self.meter = period, self._given_meter or Meter()
                super().start(onset.time, -1.0)
                self._track_from(onset.time, -1.0, -1.0)
                return -1.0
        if self._tracking:
            period = self._period if self.running else None
            self._tracking.hear(strike, period, waited=self.is_waiting(onset.time - _LATE))
            self.update_at = min(self._tracking.due, self._enter_at)
        else:
            self._track(onset.time, None)
        return None

    def update(self, time: float) -> float | None:
        tracking = self._tracking
        if tracking is None:
            return None
        if tracking.due == math.inf and time >= self._enter_at:
            return self._enter(tracking.tracker, time)
        # Until the player is heard, the band keeps strict time and waits for no note.
        if tracking.due < math.inf and tracking.step(time) and self._has_news:
            (self._keep_up if self.running else self._plan_entry)(tracking.tracker, time)
        self.update_at = tracking.due if tracking.due < math.inf else self._enter_at
        return None

    @property
    def _meters(self) -> tuple[Meter, ...]:
        return (self._given_meter,) if self._given_meter else COMMON_METERS

    def _track(self, time: float, told: openings.Openings | None) -> None:
        self._tracking = Tracking(self._models, self._meters, time, told, two_hands=self.two_hands)
        self._tracking.keeps_tempo = bool(self._hint) or self._scaled
        self._enter_at, self.update_at, self._may_wait = math.inf, time, False
        self._has_news = False

    def _track_from(self, time: float, position: float, past_line: float) -> None:
        """Start afresh at the present tempo, so many beats past a bar line."""
        self._track(time, openings.as_told(self._meters, self._period, past_line, self.meter))
        self.run_from(time, position)

    # Coming in

    def _plan_entry(self, tracker: Tracker, time: float) -> None:
        """Take the best guesses, and once they are sure enough, plan to start before a bar line."""
        coming = tracker.next_beat(time + _NOTICE)
        places = tracker.places(coming)
        meter, count = divmod(int(places.argmax()), places.shape[1])
        self._period, self.meter = coming.period, tracker.meters[meter]
        self.tempo_confidence, self.meter_confidence = coming.agreement, float(places[meter].sum())
        beats, self._enter_at = bar_beats(self.meter), math.inf
        line = coming.time + (-count % beats) * coming.period
        bar = beats * coming.period
        for start in (line, line + bar):  # there may be no other note before the second
            bars = (start - self._first_onsets[0].time) / bar
            if self._is_ready(bars, coming.agreement * places.max(), tracker.onsets):
                self._enter_at = max(start - coming.period / 2, time)
                break

    def _is_ready(self, bars: float, confidence: float, onsets: int) -> bool:
        """Whether to come in so many bars after the first note."""
        patient, most = _PATIENCE_IN_GIVEN_METER if self._given_meter else _PATIENCE
        enough = self._given_meter or bars * bar_beats(self.meter) >= _FEWEST_BEATS
        needed = _SURE * min((most - bars) / (most - patient), 1)
        return bool(
            enough and bars >= _FEWEST_BARS and onsets >= _FEWEST_ONSETS and confidence >= needed
        )

    def _enter(self, tracker: Tracker, time: float) -> float:
        """Start within the beat before bar 1."""
        self._enter_at = self.update_at = math.inf
        position = -min((tracker.next_beat(time).time - time) / self._period, 1.0)
        super().start(time, position)
        self.run_from(time, position)
        self._follow(tracker, time)
        return position

    # Playing

    def pass_beat(self, beat: int, time: float) -> None:
        super().pass_beat(beat, time)
        count = self.place(beat).beat - 1
        if self._scale != 1 and (count * self._scale).is_integer():
            self._change_note_value(beat, time, round(count * self._scale))
        elif self._tracking and self._has_news and (tracker := self._tracking.tracker).onsets:
            coming = self._follow(tracker, time)
            self._mend_bar(tracker, coming, _SURE_OF_BAR)
            if self._may_wait and self.update_at == math.inf and tracker.is_hesitating(coming):
                # For one bar, so that the count is still right if the silence was a rest.
                self._may_wait = False
                self.wait(bar_beats(self.meter) * self._period)

    def _keep_up(self, tracker: Tracker, time: float) -> None:
        """The tracker has taken in an onset."""
        waited = self.is_waiting(time - _LATE)
        if tracker.paused:
            self._known_line = _NO_LINE
        coming = self._follow(tracker, time)
        if waited:
            self._mend_bar(tracker, coming, _SURE_AFTER_WAIT)

    def _follow(self, tracker: Tracker, time: float) -> Consensus:
        """Steer for the next beat."""
        steadiness = 100.0 ** (1 - 2 * self.give)
        coming = tracker.next_beat(self.earliest_beat(time), steadiness)
        self.steer(time, Prediction(coming.time, coming.period, coming.spread, coming.note_chance))
        self.tempo_confidence = coming.agreement
        return coming

    def _mend_bar(self, tracker: Tracker, coming: Consensus, needed: float) -> None:
        """Give the next beat the tracker's place for it, if that has the `needed` confidence."""
        beat, meters = self._played[0] + 1, tracker.meters
        places, (line, until) = tracker.places(coming).tolist(), self._known_line
        for counts, meter in zip(places, meters, strict=True) if beat < until else ():
            known = (beat - line) % bar_beats(meter)
            counts[:] = [chance * (count == known) for count, chance in enumerate(counts)]
        by_meter = dict(zip(meters, places, strict=True))
        self.meter_confidence = sum(by_meter.get(self.meter, [0.0]))
        meter = max(meters, key=lambda each: max(by_meter[each]))
        if (most := max(by_meter[meter])) * coming.agreement < needed:
            return
        count = by_meter[meter].index(most)
        if meter == self.meter:
            if count != (self.place(beat).beat - 1) % bar_beats(meter):
                self.recount(beat, count, meter)
        elif count == 0:  # a new metre waits for its bar line, since this bar has been written
            self.recount(beat, count, meter)
