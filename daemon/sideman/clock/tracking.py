"""The tracker in charge, a rival that listens afresh when it seems lost, and their pending work."""

import math
from collections import deque

from sideman.clock import openings
from sideman.clock.consensus import same_tempo
from sideman.clock.search import BeamSettings
from sideman.clock.tracker import Strike, Tracker, Work
from sideman.jit import is_compiled
from sideman.models.store import Models
from sideman.music.meter import Meter

_TUNE = BeamSettings(rhythm=0.85, accent=0.2, miscount=3e-4, slip=3e-4, dissent=0.85, floor=1e-4)
_TWO_HANDS = BeamSettings(rhythm=0.9, accent=0.35, slip=1e-4, dissent=0.9, floor=1e-5)
_LISTENING = BeamSettings(accent=0.25)
# With no tempo given, the beam narrows from the first size to the last, by a factor at each onset.
_WIDEST, _NARROWEST, _NARROWING = 100, 14, 0.9
_PAUSE_IF_WAITED = 0.3  # the probability that a note for which the band waited ends a pause

_SETTLED = 16.0  # seconds, after which the band keeps to its note value

_JUDGED = 8  # the latest onsets, whose mean log density shows whether the tracker is lost
_LOST, _LOST_AFTER_REST = -0.3, 0.3  # below that; and after a rest, when another song may begin
_LONG_REST = 7  # beats
_WINS, _LOSES = 7.0, -8.0  # the rival's lead in log probability
_RIVAL_ONSETS, _RIVAL_SURE = 32, 0.8  # the most that it hears; the agreement that it needs

# Seconds from one step to the next, so that the band's own notes are played in between.
_STEP, _RIVAL_STEP = 0.0002, 0.002
_COMPILING_STEP = 0.05
_FINISHED = object()


class Tracking:
    """The tracking of one song from an onset at `time`, whose tempo and place may be `told`."""

    def __init__(
        self,
        models: Models,
        meters: tuple[Meter, ...],
        time: float,
        told: openings.Openings | None,
        *,
        two_hands: bool,
    ) -> None:
        self._models = models
        self.keeps_tempo = False  # whether no other tempo is to be tried
        self.tracker = Tracker(models, meters, hinted=told is not None)
        prior = told or openings.at_any_tempo(meters)
        self._work = deque([self.tracker.open(time, prior, two_hands=two_hands)])
        self._rival: Tracker | None = None
        self._rival_work: deque[Work] = deque()
        self._recent: deque[tuple[Strike, float]] = deque(maxlen=_JUDGED + 1)  # with the evidence
        self._evidence_before_rival, self._rested = 0.0, False
        self._settles_at, self._latest = math.inf, time
        self.due = time  # when to take the next step

    def hear(self, strike: Strike, period: float | None, *, waited: bool = False) -> None:
        """Queue an onset. `period` is the band's beat if it plays, and it may have `waited`."""
        self._work.append(self._take_in(strike, period, waited=waited))
        self.due = min(self.due, strike.time)

    def step(self, time: float) -> bool:
        """Do a little of the work. Return whether the tracker in charge has news."""
        if not is_compiled("clock"):  # the onsets wait in the queue
            self.due = time + _COMPILING_STEP
            return False
        work, tracker = self._work or self._rival_work, self.tracker
        finished = next(work[0], _FINISHED) is _FINISHED
        if finished:
            work.popleft()
        if self._rival and not (self._work or self._rival_work):
            self._judge(self._rival, time)
        self.due = time + (_STEP if self._work else _RIVAL_STEP if self._rival_work else math.inf)
        return (finished and work is self._work) or self.tracker is not tracker

    def _take_in(self, strike: Strike, period: float | None, *, waited: bool) -> Work:
        tracker = self.tracker
        beam = _beam(tracker, strike) if period else _LISTENING._replace(size=_size(tracker))
        yield from tracker.hear(strike, beam._replace(pause=_PAUSE_IF_WAITED) if waited else beam)
        if period and not tracker.hinted:
            self._settles_at = min(self._settles_at, strike.time + _SETTLED)
            if strike.time >= self._settles_at:
                tracker.keep_tempo(period)
        yield from tracker.read_bars()
        if period and not self.keeps_tempo:
            self._watch(strike, period)
        self._latest = strike.time

    def _watch(self, strike: Strike, period: float) -> None:
        """Give the onset to the rival, or start one if the tracker explains the latest badly."""
        if strike.time - self._latest > _LONG_REST * period:
            self._dismiss_rival()
            self._rested = True
        if self._rival:
            self._rival_work.append(_catch_up(self._rival, strike))
            return
        self._recent.append((strike, self.tracker.evidence))
        if len(self._recent) <= _JUDGED:
            return
        (first, evidence), *others = self._recent
        lost, self._rested = _LOST_AFTER_REST if self._rested else _LOST, False
        if (self.tracker.evidence - evidence) / _JUDGED < lost:
            rival = self._rival = Tracker(self._models, self.tracker.meters, hinted=False)
            self._evidence_before_rival = evidence
            prior = openings.at_any_tempo(rival.meters)
            self._rival_work.append(rival.open(first.time, prior, two_hands=first.two_hands))
            self._rival_work += (_catch_up(rival, each) for each, _ in others)

    def _judge(self, rival: Tracker, time: float) -> None:
        """Put the rival in charge, dismiss it, or let it hear more."""
        lead = rival.evidence - (self.tracker.evidence - self._evidence_before_rival)
        new, old = rival.next_beat(time), self.tracker.next_beat(time)
        rescaled = same_tempo(new.period, 2 * old.period) or same_tempo(2 * new.period, old.period)
        if lead > _WINS and new.agreement > _RIVAL_SURE and not rescaled:
            self.tracker, self._settles_at = rival, math.inf
            self._dismiss_rival()
        elif lead < _LOSES or rival.onsets > _RIVAL_ONSETS:
            self._dismiss_rival()

    def _dismiss_rival(self) -> None:
        self._rival = None
        self._rival_work.clear()
        self._recent.clear()


def _size(tracker: Tracker) -> int:
    widest = 0 if tracker.hinted else _WIDEST
    return max(int(widest * _NARROWING**tracker.onsets), _NARROWEST)


def _beam(tracker: Tracker, strike: Strike) -> BeamSettings:
    return (_TWO_HANDS if strike.two_hands else _TUNE)._replace(size=_size(tracker))


def _catch_up(rival: Tracker, strike: Strike) -> Work:
    yield from rival.hear(strike, _beam(rival, strike)._replace(dissent=1.0, floor=0.0))
    yield from rival.read_bars()
