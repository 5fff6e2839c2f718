"""The transport: the one owner of whether the band plays.

Commands, notes and outside clocks all move it from state to state, and every move goes through
`_enter`, which tells the conductor and the clients.
"""

import math
from collections import deque
from collections.abc import Callable
from typing import Any

from sideman.clock.base import Clock, Onset
from sideman.clock.choose import clock_for
from sideman.clock.link import LinkClock, LinkReading
from sideman.engine.conductor import Conductor
from sideman.errors import SidemanError
from sideman.models.store import Models
from sideman.music.midi import Message
from sideman.music.tempo import FASTEST_BPM, SLOWEST_BPM, playable_bpm
from sideman.music.timeline import Place
from sideman.protocol.events import EventLog
from sideman.protocol.events import TransportState as State
from sideman.protocol.settings import Settings

_PAUSE = 2.0  # seconds without a note after `stop`, before playing starts the band again
_OVERDUE = 1.6  # beats since the last
_JUST_PASSED = 0.3  # beats
_TAP_GAPS = (0.15, 2.0)  # seconds


def _not_our_beat(settings: Settings) -> SidemanError:
    return SidemanError(f"with --clock {settings.clock} the beat is not the band's to change")


class Transport:
    """Starts, stops and steers the band. `publish` is called when the state has changed."""

    def __init__(
        self, conductor: Conductor, models: Models, log: EventLog, publish: Callable[[], None]
    ) -> None:
        self.conductor, self._models, self._log, self._publish = conductor, models, log, publish
        conductor.on_beat = self._pass_beat
        self.on_beat: Callable[[], None] = lambda: None
        self._state = State.LISTENING
        self._listens_at = math.inf  # while stopped: when the player will have paused enough
        self._overdue_at = math.inf  # when the next beat will be plainly late
        self.waits_for_player = False  # the clock is holding a beat back for them
        self._taps: deque[float] = deque(maxlen=5)
        self._link_playing = False
        self._song_bpm: float | None = None  # where the song has moved the tempo that was set
        self._written_pace = 1.0

    @property
    def state(self) -> State:
        return self._state

    @property
    def is_playing(self) -> bool:
        return self._state not in (State.STOPPED, State.LISTENING)

    @property
    def _clock(self) -> Clock:
        return self.conductor.clock

    @property
    def _settings(self) -> Settings:
        return self.conductor.latest_settings

    def _enter(self, state: State, *, publish: bool = True) -> None:
        if state is State.LISTENING and not self._settings.sync_start:
            state = State.STOPPED
        self._state, self.waits_for_player = state, self.waits_for_player and state is self._state
        self._listen_after_pause()
        # While it listens for its own beat the band supports the player, but not in a DAW's pause.
        waits = self._clock.running or (self._clock.external and self._settings.style.needs_beat)
        self.conductor.rest(state is State.STOPPED or (state is State.LISTENING and waits))
        if publish:
            self._publish()

    def _listen_after_pause(self) -> None:
        waits = self._state is State.STOPPED and self._settings.sync_start
        self._listens_at = self._log.now + _PAUSE if waits else math.inf

    def _in_motion(self) -> State:
        """The state of a band that is in, and not holding."""
        if self.conductor.counting_in:
            return State.COUNTING_IN
        return State.ENDING if self.conductor.form.is_ending else State.PLAYING

    def _keep_state_true(self) -> None:
        moving = self.is_playing and self._state is not State.HOLDING
        if moving and self._state is not self._in_motion():
            self._enter(self._in_motion())

    # Time

    @property
    def due(self) -> float:
        """When `run_due` should be called."""
        clock, position = self.conductor.clock, self.conductor.scheduler.next_position
        stands = position == math.inf or self._state is State.HOLDING
        scheduled = math.inf if stands else clock.due(position)
        return min(self._listens_at, self._overdue_at, clock.update_at, clock.lost_at, scheduled)

    def run_due(self, until: float) -> None:
        """Do the one thing that is due first. If that is a note, play all those before `until`."""
        clock, now = self.conductor.clock, self._log.now
        if clock.update_at <= now:
            self._come_in(clock.update(now))
        elif clock.lost_at <= now:
            clock.stop()
            self._wait_for_clock()
        elif self._listens_at <= now:
            self._enter(State.LISTENING)
        elif self._overdue_at <= now:
            self._overdue_at = math.inf
            if self.is_playing and clock.is_waiting(now):
                self.waits_for_player = True
                self._publish()
        elif self.conductor.scheduler.next_is_note:
            self._play_notes(min(until, self._listens_at, self._overdue_at, clock.lost_at))
        else:
            self.conductor.scheduler.run_next()

    def _play_notes(self, until: float) -> None:
        """Most steps are notes, and they change nobody else's deadline, so they go in one run."""
        clock, scheduler, log = self.conductor.clock, self.conductor.scheduler, self._log
        scheduler.run_next()
        while scheduler.next_is_note:
            due = clock.due(scheduler.next_position)
            if due >= clock.update_at or (due >= until and due > log.now):
                return
            log.move_to(due)
            scheduler.run_next()

    def _pass_beat(self, place: Place) -> None:
        """The conductor has reached a beat of the song, or the one after its end."""
        self.on_beat()
        self._overdue_at = self._log.now + _OVERDUE * 60 / self._clock.bpm
        if self.waits_for_player:
            self.waits_for_player = False
            self._publish()
        if self.conductor.is_over(place.bar):
            self._rest(State.LISTENING)
        elif place.beat == 1 and self.is_playing:
            self._keep_song_tempo(place.bar)
            self._enter(self._in_motion())
        elif place.beat == 1:
            self._publish()
        else:
            self._keep_state_true()
            if self.conductor.form.fill_began(place):
                self._publish()

    def _keep_song_tempo(self, bar: int) -> None:
        """A tempo that was set rises with each pass, and changes in proportion to the song's."""
        settings, playhead = self._settings, self.conductor.playhead
        there, song = playhead.at(bar), playhead.song
        if there and song and settings.bpm and not self._clock.external:
            if there.number == 0 or there.bar.tempo:
                written = there.bar.tempo
                self._written_pace = written / song.tempo if written and song.tempo else 1.0
            bpm = (settings.bpm + there.lap * settings.speed_up) * self._written_pace
            if bpm != (self._song_bpm or settings.bpm):
                self._song_bpm = bpm
                self._clock.set_bpm(playable_bpm(bpm), self._log.now)

    # Notes and outside clocks

    def begin(self) -> None:
        """A file's clock runs from the start, and a chart needs no note to bring the band in."""
        settings = self._settings
        has_chords = settings.chart is not None and not settings.pickup
        playing = self._clock.running and has_chords
        self._enter(State.PLAYING if playing else State.LISTENING, publish=False)
        if self._clock.running:
            self.conductor.launch(0)

    def hear_note(self, onset: Onset) -> None:
        """A note may start the band, bring it back in, or end a fermata."""
        conductor, clock, settings = self.conductor, self._clock, self.conductor.settings
        if self._state is State.STOPPED:
            self._listen_after_pause()
        elif self._state is State.HOLDING:
            self._go_on()
        if self._state is State.ENDING:
            conductor.form.call_off_ending()
            self._keep_state_true()
        listening, first_bar = self._state is State.LISTENING, clock.first_bar
        if listening and not clock.external and conductor.responder.is_between_songs:
            conductor.new_song()
        if conductor.clicks and conductor.position < -_JUST_PASSED:
            return  # in a count-in it is the player who follows
        pickup = settings.pickup or conductor.playhead.pickup
        position = clock.hear(onset, pickup, may_start=listening and bool(settings.clock))
        if position is not None:
            self._come_in(position)
        elif listening and settings.clock is None:
            self._enter(State.PLAYING)
        elif listening and clock.running:
            if clock.first_bar != first_bar:  # the note was a pickup
                conductor.restart_chart(clock.first_bar)
            self._enter(self._in_motion())

    def _come_in(self, position: float | None) -> None:
        """Start a song, if the band's own clock has just found a position to start from."""
        if position is not None:
            self.conductor.begin_form()
            self._launch(position)

    def _launch(self, position: float, *, count_in: bool = False) -> None:
        self.conductor.launch(position, count_in=count_in)
        self.waits_for_player = False
        self._enter(self._in_motion())

    def hear_clock(self, message: Message, source: object) -> None:
        """Take in a MIDI clock or transport message."""
        was_running = self._clock.running
        self._follow_clock(self._clock.receive(message, self._log.now, source), was_running)

    def hear_link(self, reading: LinkReading) -> None:
        """Take in a Link session's beat, and its Play and Stop."""
        clock = self._clock
        if isinstance(clock, LinkClock):
            was_running = clock.running
            self._follow_clock(clock.sync(reading, self._log.now), was_running)
            if reading.playing != self._link_playing:
                self._link_playing = reading.playing
                (self.start if reading.playing else self.stop)()

    def _follow_clock(self, position: float | None, was_running: bool) -> None:
        """An outside clock has started from `position`, jumped there, stopped, or just gone on."""
        conductor, clock = self.conductor, self._clock
        if position is not None:
            if clock.starts_band and position == 0 and not conductor.listener.keyboard.held:
                conductor.new_song()
            conductor.form.locate(clock.place(math.floor(position)).bar)
            conductor.launch(position)
            self._enter(self._in_motion() if clock.starts_band or self.is_playing else self._state)
        elif was_running and not clock.running:
            self._wait_for_clock()

    def _wait_for_clock(self) -> None:
        self.conductor.halt()
        self.conductor.apply_pending()
        self._enter(State.LISTENING)

    # Commands

    def require(self, *, playing: bool = False, own_clock: bool = False) -> None:
        """Refuse a command that needs a beat, and perhaps a band that plays or its own clock."""
        settings = self._settings
        if settings.clock is None:
            raise SidemanError(f"{settings.style.name} is playing without a beat: set bpm first")
        if own_clock and self._clock.external:
            raise _not_our_beat(settings)
        if playing and not self.is_playing:
            raise SidemanError("the band is not playing")

    def start(self, *, intro: int = 0, count_in_bars: int = 1) -> None:
        """A count-in and then the band, or at once the style's intro of that number."""
        conductor, clock = self.conductor, self._clock
        if intro:
            self.require()
            if clock.external and not clock.running:
                raise SidemanError("start the outside clock first, and then the intro")
        if self._state is State.HOLDING:
            self._go_on()
        if clock.running or self._settings.clock is None:
            if intro:
                conductor.form.intro(conductor.place.bar + 1, conductor.home_key, intro)
            self._enter(self._in_motion())
        elif clock.external:
            self._enter(State.LISTENING)
        else:
            key, position = conductor.home_key, 0 if intro else -count_in_bars * clock.meter.beats
            clock.start(self._log.now, position)
            conductor.new_song()
            if intro:
                conductor.form.intro(1, key, intro)
            self._launch(position, count_in=not intro)

    def stop(self) -> None:
        """Silence, until the player has paused."""
        self._rest(State.STOPPED)

    def listen(self) -> None:
        """Silence, until the next note."""
        self._rest(State.LISTENING)

    def panic(self) -> None:
        """Silence, even of notes that a synth holds without our knowing."""
        self._rest(State.LISTENING, release_all=True)
        self.conductor.reset_synths()

    def _rest(self, state: State, *, release_all: bool = False) -> None:
        """End the song. The band's own clock stops with it, and someone else's runs on."""
        self.conductor.end_song(release_all=release_all or state is State.STOPPED)
        if self._song_bpm:
            self._clock.set_bpm(self._settings.bpm, self._log.now)
        self._song_bpm, self._written_pace = None, 1.0
        self._enter(state)

    def ending(self, number: int = 1, *, brief_if_home: bool = False) -> None:
        """A cadence from the next bar line, unless one has been asked for already."""
        self.require(playing=True)
        if self._state is State.HOLDING:
            self._go_on()
        self.conductor.ending(number, brief_if_home=brief_if_home)
        self._keep_state_true()

    def hold(self, *, on: bool = True) -> None:
        """A fermata: what sounds rings on, and the next note is the next beat."""
        self.require(playing=True, own_clock=True)
        if on:
            self._enter(State.HOLDING)
        elif self._state is State.HOLDING:
            self._go_on()

    def _go_on(self) -> None:
        """Make this moment the next beat."""
        beat = self.conductor.next_beat
        self._clock.move(self._log.now, beat)
        self._launch(beat, count_in=self.conductor.clicks)

    def downbeat(self) -> None:
        """This moment is the first beat of a bar."""
        conductor, clock = self.conductor, self._clock
        self.require(own_clock=not clock.running)
        if not clock.running:
            clock.start(self._log.now, 0)
            if conductor.responder.is_between_songs:
                conductor.new_song()
            self._come_in(0)
        elif clock.external or 0 <= conductor.position - conductor.next_beat + 1 < _JUST_PASSED:
            clock.put_bar_line(round(conductor.position))
        else:
            clock.put_bar_line(conductor.next_beat)
            self._go_on()

    def tap(self) -> None:
        """Two or more taps set the tempo."""
        now = self._log.now
        if self._clock.external:
            self.require(own_clock=True)
        if self._taps and not _TAP_GAPS[0] <= now - self._taps[-1] <= _TAP_GAPS[1]:
            self._taps.clear()
        self._taps.append(now)
        if len(self._taps) > 1:
            self.change({"bpm": 60 * (len(self._taps) - 1) / (now - self._taps[0])})

    def scale_tempo(self, factor: float) -> None:
        """Go to half or double time."""
        settings = self._settings
        self.require(own_clock=True, playing=settings.bpm is None)
        if not SLOWEST_BPM <= (bpm := self._clock.bpm * factor) <= FASTEST_BPM:
            raise SidemanError(f"{bpm:.0f} BPM is outside {SLOWEST_BPM} to {FASTEST_BPM}")
        if settings.bpm is None:
            self._clock.scale_tempo(factor, self._log.now)
            self._publish()
        else:
            self.change({"bpm": bpm})

    def change(self, changes: dict[str, Any]) -> None:
        """Take on checked settings: on the next beat, or at once if there is none."""
        old, conductor = self._settings, self.conductor
        settings = old.changed(self._with_clock(changes))
        if (settings.clock == "file") != (old.clock == "file"):
            raise SidemanError("only `sideman accompany` has the clock `file`, and it keeps it")
        if changes.get("loop") and not settings.written_song:
            conductor.songs.check_passage(changes["loop"])  # of a song that was recognised
        if old.clock is None and settings.clock and "clock" not in changes:
            settings = settings.changed({"clock": "follow"})  # its bpm is then a hint
        if changes.get("bpm") and settings.clock in ("midi", "link", "file"):
            raise _not_our_beat(settings)
        if (settings.clock, settings.waits_for_notes) != (old.clock, old.waits_for_notes):
            self._change_clock(settings, keeps_time=old.clock is not None)
        if "bpm" in changes and not self._clock.external:
            self._clock.set_bpm(settings.bpm, self._log.now)
        at_once = not self._clock.running or self._state is State.HOLDING
        conductor.change(settings, at_once=at_once)
        self._enter(self._state)

    def _with_clock(self, changes: dict[str, Any]) -> dict[str, Any]:
        """The changes with what they imply: a fixed clock has a tempo, and no other can hear."""
        bpm, clock = changes.get("bpm", self._settings.bpm), self._settings.clock
        if changes.get("clock") == "fixed" and "bpm" not in changes:
            known = self._clock.running or bpm is None
            return {
                **changes,
                "bpm": playable_bpm(self._clock.bpm) if known else bpm,
            }
        if changes.get("clock") == "follow" and clock != "follow":
            return {"bpm": None, **changes}
        if clock == "fixed" and bpm is None:
            return {"clock": "follow", **changes}
        return changes

    def _change_clock(self, settings: Settings, *, keeps_time: bool) -> None:
        """Between the band's own clocks the beat goes on. Otherwise the song ends."""
        old = self._clock
        new = clock_for(settings, self._models, usual_bpm=old.bpm if old.running else None)
        if keeps_time and old.running and not (old.external or new.external):
            new.take_over(old, self._log.now)
            self.conductor.use_clock(new)
        else:
            self.conductor.end_song()
            self.conductor.halt()
            self.conductor.use_clock(new)
            self._link_playing = False
            self._enter(State.LISTENING, publish=False)

    def load(self, settings: Settings) -> None:
        """Rest, and be ready for another song. An outside clock stays."""
        conductor = self.conductor
        if self._clock.external:
            settings = settings.changed({"clock": self._settings.clock})
        clock = self._clock if self._clock.external else clock_for(settings, self._models)
        conductor.end_song()
        conductor.use_clock(clock)
        conductor.change(settings, at_once=True)
        conductor.new_song()
        self._enter(State.LISTENING)

    def recover(self) -> None:
        """Drop whatever was under way when a fault came, and go on from the next beat."""
        clock = self._clock
        if clock.update_at < math.inf and clock.running:
            clock.move(self._log.now, self.conductor.position)
        elif clock.update_at < math.inf:
            clock.stop()
        self.conductor.recover()
