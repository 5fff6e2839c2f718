"""The conductor: takes the harmony and the band through each beat.

A beat has three steps. It is made ready an eighth of a beat early, it is played, and its chord is
settled, either at once or when the note that was worth waiting for has come.
"""

import math
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from sideman.band.active_notes import ActiveNotes
from sideman.band.band import Band
from sideman.band.form import Form
from sideman.band.guide import Guide
from sideman.band.loop import Loop
from sideman.band.mixer import Mixer
from sideman.band.playhead import Playhead
from sideman.clock.base import Clock
from sideman.clock.clock_out import ClockOut
from sideman.clock.scheduler import BEAT, STRIKE, Scheduler
from sideman.engine.beat import CurrentBeat
from sideman.engine.ending_by_ear import final_bar, is_left_alone
from sideman.engine.entry import Entry
from sideman.engine.planner import Planner
from sideman.engine.responder import Responder
from sideman.engine.song_reader import RECOGNISED, SongReader
from sideman.harmony.harmonizer import Harmonizer
from sideman.harmony.listener import Listener
from sideman.models.store import Models
from sideman.music.chords import MINOR, TRIAD_KINDS
from sideman.music.estimate import Estimate, Source, most_trusted
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.song import Song
from sideman.music.tape import EARLY
from sideman.music.timeline import Place
from sideman.protocol.events import BeatEvent, EventLog
from sideman.protocol.settings import Settings

_USUAL_FREEZE = 4  # bars


class Conductor:
    """Runs the beats while its clock does. The transport tells it when to start, rest and stop."""

    def __init__(
        self,
        settings: Settings,
        models: Models,
        clock: Clock,
        notes: ActiveNotes,
        log: EventLog,
        harmonizer: Harmonizer,
    ) -> None:
        self.settings, self.clock, self._notes, self._log = settings, clock, notes, log
        self.scheduler = Scheduler()
        self.harmonizer = harmonizer
        self.listener = Listener(settings, models, self.harmonizer)
        self.band = Band(settings, models, notes, self.scheduler)
        self.playhead = Playhead()
        self.songs = SongReader(self.playhead, log)
        self.songs.take_up_given(settings)
        self.songs.practise(settings, clock.first_bar)
        self.form, self.loop = Form(settings, clock.first_bar, self.playhead), Loop()
        self.clock_out = ClockOut(self.scheduler, notes.send)
        self.on_beat: Callable[[Place], None] = lambda place: None
        self.on_end: Callable[[], None] = lambda: None
        self._beat = CurrentBeat(clock, log)
        self.responder = Responder(
            settings, self._beat, self.listener, self.harmonizer, self.band, log
        )
        self._mixer = Mixer(notes)
        self._guide = Guide(notes, self.scheduler)
        self._guide.set_up(settings)
        self._pending: Settings | None = None  # takes effect on the next beat
        self._meter_is_new = False  # the clock takes the settings' metre on the next bar line
        self._entry = Entry(self._beat, notes)
        self._planner = Planner(
            beat=self._beat, form=self.form, playhead=self.playhead, loop=self.loop,
            harmonizer=self.harmonizer, responder=self.responder, band=self.band,
            guide=self._guide, entry=self._entry, scheduler=self.scheduler, log=log,
        )  # fmt: skip
        self._apply(settings)

    # Where the band is

    @property
    def latest_settings(self) -> Settings:
        return self._pending or self.settings

    @property
    def position(self) -> float:
        return self._beat.position

    @property
    def place(self) -> Place:
        return self._beat.place

    @property
    def next_beat(self) -> int:
        """The first beat that has not been played."""
        return self._beat.next_number

    @property
    def ready_beat(self) -> int:
        """The latest beat that has been made ready, whose place is `place`."""
        return self._beat.number

    @property
    def next_bar(self) -> int | None:
        """The first bar that has not been made ready, if the clock runs."""
        return self.place.bar + 1 if self.clock.running else None

    @property
    def counting_in(self) -> bool:
        """Whether the clock runs towards the bar line on which the band will come in."""
        return self._entry.is_awaited

    @property
    def clicks(self) -> bool:
        """Whether the band is counting in aloud."""
        return self._entry.has_clicks and self.counting_in

    def is_over(self, bar: int) -> bool:
        """Whether the song ended before that bar, and the player has let go of its last chord."""
        rings_on = self.form.ends_unasked and bool(self.listener.keyboard.sounding)
        return self.form.is_over(bar) and not rings_on

    @property
    def meter(self) -> Meter:
        return self.place.meter if self.clock.running else self.clock.meter

    @property
    def home_key(self) -> Key:
        """The key for an intro or an ending."""
        chord, song = self.harmonizer.chord, self.playhead.song
        there = self.playhead.at(self.place.bar) if self.clock.running else None
        opening = song.key.transposed(self.playhead.transpose) if song and song.key else None
        home = most_trusted(
            Estimate(self.latest_settings.key, Source.CHOSEN),
            Estimate(there.bar.key if there else opening, Source.SONG),
            self.harmonizer.key_estimate,
        )
        key = home.value if home else None
        if key is None and chord:
            return Key(chord.root, chord.triad % TRIAD_KINDS == MINOR)
        return key or Key(0, False)

    # What the transport asks for

    def rest(self, resting: bool) -> None:
        """Keep the band silent, or let it play. A clock that runs is still counted."""
        self.band.resting = self._guide.resting = resting
        beatless = not self.clock.running or (self.counting_in and not self._entry.has_clicks)
        held = beatless or self.form.is_over(self.place.bar)  # a last chord may be ringing on
        self.band.support(held and not resting and self.latest_settings.style.needs_beat)

    def new_song(self) -> None:
        """Forget the last song's chords, key and form."""
        self.harmonizer.begin()
        self.responder.new_song()
        self.band.hear(chord=None)
        self.band.guard.new_song()
        self.songs.announce(again=True)
        self.set_up_synths()
        self.begin_form()

    def begin_form(self) -> None:
        """Start the form at the clock's first whole bar."""
        self.form.restart(self.clock.first_bar)
        if not self.clock.external:
            self.loop.forget(self.clock.first_bar)

    def end_song(self, *, release_all: bool = False) -> None:
        """Fall silent. The band's own clock stops, and someone else's runs on."""
        self.form.call_off_ending(asked_too=True)
        self.responder.end_song()
        self.loop.frozen = False
        self._entry.call_off()
        self.band.support(False)
        if self.clock.external:
            self.band.silence(self.position)
            self._guide.silence()
        else:
            self.halt()
            self.clock.stop()
        self.on_end()
        self.playhead.start_number = 0
        if self.playhead.source == RECOGNISED:
            self.let_go()
        if self.playhead.last_bar is not None:  # or the next song would be over before it began
            self.form.begin_at(self.next_bar or self.clock.first_bar)
        self.apply_pending()
        if release_all:
            self._notes.release_all()

    def set_up_synths(self) -> None:
        """Send every part's sound and mix, for a synth that may have just arrived."""
        self._mixer.set_up(self.settings, again=True)

    def reset_synths(self) -> None:
        """Forget every key that is down, and end what a synth holds without our knowing."""
        self.listener.let_go(self._log.now)
        self._mixer.reset(self.settings)

    def use_clock(self, clock: Clock) -> None:
        self.clock = self._beat.clock = clock
        self._tune_clock()

    def launch(self, position: float, *, count_in: bool = False) -> None:
        """Go on from `position`. Until bar 1 a count-in has only clicks."""
        self.halt(keep_clock=True)
        self._entry.plan(position, clicks=count_in)
        self._planner.replan()
        self.responder.last_heard = self._log.now
        for _ in self._preparing(math.floor(position + EARLY)):
            pass

    def halt(self, *, keep_clock: bool = False) -> None:
        """Drop all that is scheduled, and end the band's notes."""
        self.scheduler.clear()
        self.band.silence(self.position)
        self._guide.silence()
        self.responder.stop_waiting()
        if not keep_clock:
            self.clock_out.stop()

    def recover(self) -> None:
        """Drop whatever was under way when a fault came, and go on from the next beat."""
        self.halt(keep_clock=True)
        self.responder.recover()
        self._planner.replan()
        if self.clock.running:
            beat = max(self._beat.number + 1, math.ceil(self.position + EARLY))
            self.scheduler.add(beat - EARLY, BEAT, self._prepare, beat)

    def restart_chart(self, bar: int) -> None:
        """Make that bar the chart's first."""
        self.form.begin_at(bar)
        self._planner.replan()
        if self.clock.running:
            self._beat.place = self.clock.place(self._beat.number)
            self._planner.read_chart(self.place)

    def take_up(self, song: Song, transpose: int, source: str) -> None:
        """Play from a song that has been recognised, or in the key that has been found."""
        self.songs.take_up(song, transpose, source)
        self._pending = self.latest_settings  # for the song's style
        self._planner.replan()

    def locate(self, bar: int, number: int, *, last: bool | None) -> None:
        """Make the band's bar that bar of the song, as `Playhead.locate` does."""
        self.playhead.locate(bar, number, last=last)
        self._planner.replan()

    def correct(self, song: Song, corrected: Song) -> None:
        """Play other chords for the song from this moment on, and keep the place."""
        self.songs.correct(song, corrected)
        self._planner.replan()
        if self.clock.running:
            self._planner.read_chart(self.place)
            if self.next_beat > self.ready_beat and not self.counting_in:
                self.responder.settle_chord()

    def let_go(self) -> None:
        """Go back to playing by ear, or from the settings' own song."""
        self.songs.take_up_given(self.settings)
        self._pending = replace(self.latest_settings, loop=None)
        self._planner.replan()

    def fill(self) -> None:
        self.form.fill(self.clock.place(self._beat.number + 1).bar)

    def take_break(self) -> None:
        self.form.take_break(self.place.bar + 1)

    def ending(self, number: int = 1, *, brief_if_home: bool = False) -> None:
        """A cadence from the next bar line, or only its last chord if the tune has come home."""
        chord, key = self.harmonizer.chord, self.home_key
        at_home = brief_if_home and chord is not None and chord.root == key.tonic
        self.form.ending(self.place.bar + 1, key, number, at_home=at_home)

    def freeze(self, bars: int | None, *, on: bool) -> None:
        """Repeat so many bars; by default the chart, or a DAW's loop."""
        chart = self.playhead.song
        usual = None if self.clock.external else len(chart.bars) if chart else _USUAL_FREEZE
        self.loop.freeze(bars or usual, self.place.bar if self.clock.running else 1)
        self.loop.frozen = on

    # Settings

    def change(self, settings: Settings, *, at_once: bool) -> None:
        """Take on settings now or on the next beat. A new metre waits for a bar line."""
        self._meter_is_new |= settings.meter != self.latest_settings.meter or (
            at_once and settings.starting_meter != self.latest_settings.starting_meter
        )
        self._pending = settings
        if at_once:
            self.apply_pending()

    def apply_pending(self) -> None:
        """Take on any settings that were waiting. A clock that stands takes their metre too."""
        if self._pending:
            self._apply(self._pending)
        if not self.clock.running:
            self.clock.set_meter(self._clock_meter)
            self._meter_is_new = False

    @property
    def _clock_meter(self) -> Meter | None:
        """The metre that the clock should keep, or None if it should hear one."""
        settings = self.latest_settings
        heard = settings.given_meter is None and settings.clock in ("follow", "file")
        return None if heard else settings.starting_meter

    def _tune_clock(self) -> None:
        self.clock.give, self.clock.lead = self.settings.give, self.settings.offset / 1000
        self.clock.two_hands = self.listener.mode != "melody"

    def _apply(self, settings: Settings) -> None:
        old = self.settings
        new_song = settings.written_song is not old.written_song and (
            settings.written_song != old.written_song
        )
        if new_song or (settings.key != old.key and settings.written_song):
            self.songs.take_up_given(settings)
        settings = replace(settings, style=settings.style_for(self.playhead.song))
        self.settings, self._pending = settings, None
        self.form.settings = self.harmonizer.settings = settings
        self.responder.change(settings, new_song=new_song)
        self._tune_clock()
        self.band.seat(settings)
        self._mixer.set_up(settings)
        next_bar = self.place.bar + 1 if self.place.beat > 1 else self.place.bar
        bar = next_bar if self.clock.running else self.clock.first_bar
        self.songs.practise(settings, bar)
        if new_song:
            self.form.begin_at(bar)
            self._planner.replan()
        if (settings.guide, settings.transpose, settings.style) != (
            old.guide,
            old.transpose,
            old.style,
        ):
            self._guide.set_up(settings)
        if settings.key != old.key:
            self.harmonizer.pin_key()
        if settings.song is not old.song:
            self.harmonizer.expect_song()
        if settings.transpose != old.transpose or settings.style != old.style:
            self.loop.forget()
        if not self.clock.running:
            self.band.silence(self.position, only_departed=True)

    # Each beat

    def _prepare(self, beat: int) -> None:
        self.scheduler.in_steps(beat - EARLY, self._preparing(beat))

    def _preparing(self, beat: int) -> Iterator[None]:
        """An eighth of a beat early: step the network, and hand out the beat's hits.

        It pauses between the long parts, so that a note can be answered.
        """
        clock, planner = self.clock, self._planner
        if self._meter_is_new and clock.place(beat).beat == 1:
            clock.change_meter(beat, self._clock_meter)
            self._meter_is_new = False
        place = clock.place(beat)
        if (meter := planner.meter_at(place)) != place.meter:
            clock.put_bar_line(beat, meter)
            place = clock.place(beat)
        self._beat.number, self._beat.played, self._beat.place = beat, False, place
        if self._pending and not self._meter_is_new:
            self._apply(self._pending)
        self.scheduler.add(beat + 1 - EARLY, BEAT, self._prepare, beat + 1)
        there, song = self.playhead.at(place.bar), self.playhead.song
        if there or not song:
            stated = bool(song and song.key_stated)
            self.harmonizer.read_key(there.bar.key if there else None, stated=stated)
        self.harmonizer.prepare(self.listener.melody, clock.time_of(beat), place, 60 / clock.bpm)
        changes, binding = planner.read_chart(place)
        if beat < self._entry.first_beat:
            if self._entry.has_clicks:
                self.scheduler.add(beat, STRIKE, self._count_in, beat, place)
                if self.settings.guide and there and self.playhead.pickup:
                    self._guide.schedule(beat, place.beat, place.meter.beats, there.bar)
            return
        if changes:
            planner.schedule_changes(beat, place, changes, binding)
        self.scheduler.add(beat, BEAT, self._play_beat, beat, place)
        self._end_by_ear(place)
        yield
        yield from planner.hand_out(beat, place)

    def _end_by_ear(self, place: Place) -> None:
        now, responder = self._log.now, self.responder
        if self.form.is_ending:
            return
        if self.form.script(place.bar):  # an intro is no silence of the player's
            responder.last_heard = now
        if is_left_alone(responder, self._beat, now):
            self.form.ending(place.bar, self.home_key, unasked=True)
        elif bar := final_bar(responder, self.harmonizer, self._beat, now):
            self.form.ending(bar, self.home_key, at_home=True, unasked=True)
        else:
            return
        self._planner.replan()
        self._planner.read_chart(place)

    def _play_beat(self, beat: int, place: Place) -> None:
        clock, now = self.clock, self._log.now
        self._beat.played = True
        self.band.silence(beat, only_departed=True)
        if self.form.is_over(place.bar):
            self.on_beat(place)
            if not clock.running:
                return
        # A last chord rings for as long as the player holds theirs.
        if (rings_on := self.form.is_over(place.bar)) or self.band.supporting:
            self.band.support(rings_on and not self.band.resting)
            self.band.answer(None, strike=False)
        self.listener.pass_beat(now, clock.time_of(beat - EARLY), 60 / clock.bpm, place.meter.beats)
        clock.pass_beat(beat, now + clock.lead)
        self.harmonizer.beat_fell(now + clock.lead)
        self._log.add(BeatEvent(now, place.bar, place.beat, round(clock.bpm, 2), str(place.meter)))
        if self.settings.send_clock:
            self.clock_out.play_beat(beat, place)
        self.responder.on_beat()
        self.on_beat(place)

    def _count_in(self, beat: int, place: Place) -> None:
        self._beat.played = True
        self.clock.count_beat(beat, self._log.now + self.clock.lead)
        self._entry.click(place)
