"""The planner: what each bar's chords are to be, and what the musicians play on each beat."""

from collections.abc import Iterator

from sideman.band.band import Band
from sideman.band.context import outlook
from sideman.band.form import Cue, Form
from sideman.band.guide import Guide
from sideman.band.loop import Loop, PlayedBeat
from sideman.band.playhead import Playhead
from sideman.clock.scheduler import BEAT, STRIKE, Scheduler
from sideman.engine.beat import CurrentBeat
from sideman.engine.entry import Entry
from sideman.engine.responder import Responder
from sideman.harmony.harmonizer import Harmonizer, Written
from sideman.music.meter import Meter
from sideman.music.song import Changes
from sideman.music.timeline import Place
from sideman.protocol.events import EventLog

# Beats into a bar's last beat at which the first musician writes the next bar, and from each to
# the next: after any note on the offbeat, and one at a time so that no step is long.
_COMPOSES_AT, _COMPOSES_EVERY = 0.55, 0.02


class Planner:
    """Reads the form, the song and any frozen loop, and puts their beats on the scheduler."""

    def __init__(
        self,
        *,
        beat: CurrentBeat,
        form: Form,
        playhead: Playhead,
        loop: Loop,
        harmonizer: Harmonizer,
        responder: Responder,
        band: Band,
        guide: Guide,
        entry: Entry,
        scheduler: Scheduler,
        log: EventLog,
    ) -> None:
        self._beat, self._form, self._playhead, self._loop = beat, form, playhead, loop
        self._harmonizer, self._responder, self._band = harmonizer, responder, band
        self._guide, self._entry, self._scheduler, self._log = guide, entry, scheduler, log
        self._planned_bar: int | None = None

    def replan(self) -> None:
        """Have the next beat plan its bar afresh."""
        self._planned_bar = None

    def meter_at(self, place: Place) -> Meter:
        """The clock's metre at a coming place, or the song's if it has another there."""
        settings, song = self._form.settings, self._playhead.song
        if not (place.beat == 1 and song and song.meter_stated):
            return place.meter
        obeys_song = settings.meter in (None, "auto") and settings.clock != "file"
        there = self._playhead.at(place.bar) if obeys_song else None
        return there.bar.meter if there else place.meter

    def _place_of(self, beat: int) -> Place:
        place = self._beat.clock.place(beat)
        meter = self.meter_at(place)
        return place if meter == place.meter else Place(place.bar, place.beat, meter)

    # Chords

    def read_chart(self, place: Place) -> tuple[Changes | None, bool]:
        """Tell the harmonizer the chord that is written for this beat, and return the bar's."""
        changes, binding = self._changes(place)
        sounding = [chord for at, chord in changes or () if at <= place.beat - 1]
        self._responder.read(Written(sounding[-1], binding) if sounding else None)
        return changes, binding

    def schedule_changes(self, beat: int, place: Place, changes: Changes, binding: bool) -> None:
        """Schedule those of a bar's written chords that fall inside this beat."""
        for at, chord in changes:
            if place.beat - 1 < at < place.beat:
                self._scheduler.add(beat + at % 1, BEAT, self._change, Written(chord, binding))

    def _change(self, written: Written) -> None:
        self._responder.read(written)
        self._responder.settle_chord()

    def _changes(self, place: Place) -> tuple[Changes | None, bool]:
        """A bar's chords if they are not to be guessed, and whether they overrule the hands."""
        form = self._form
        is_scripted = form.script(place.bar) is not None
        if not is_scripted and (frozen := self._loop.changes(place)):
            return frozen, True
        # Hands that only play along say less than the song does. Those that finger chords say more.
        outranks_hands = bool(self._playhead.source) and form.settings.mode in ("auto", "piano")
        return form.changes(place), outranks_hands or is_scripted

    def _plan(self, place: Place, first: int) -> None:
        """Plan the bar whose line is `first` beats after the beat that has been made ready."""
        self._planned_bar = place.bar
        written, shift = self._changes(place)[0], self._form.settings.transpose
        self._harmonizer.plan_bar(place.bar, place.meter.beats, first, written)
        plan = tuple(each and each.chord.transposed(shift) for each in self._harmonizer.plan)
        self._band.hear(plan=plan)
        line, after = self._beat.number + first, Place(place.bar + 1, place.beat, place.meter)
        self._band.expect(line, outlook(line, plan, written, self._changes(after)[0], shift))

    # Hits

    def hand_out(self, beat: int, place: Place) -> Iterator[None]:
        """Schedule a beat's hits. It pauses after each bar that has to be written at once."""
        band, form, loop = self._band, self._form, self._loop
        new_meter = len(band.context.plan) != place.meter.beats and place.beat == 1
        if self._planned_bar is None or self._planned_bar < place.bar or new_meter:
            self._plan(place, 1 - place.beat)
        played = None if form.script(place.bar) else loop.recall(place.bar, place.beat)
        record = self._responder.record = PlayedBeat() if played else loop.record(place, beat)
        there = self._playhead.at(place.bar)
        if there and there.counts_in:
            self._scheduler.add(beat, STRIKE, self._entry.click, place)
        elif played:
            band.replay(beat, played)
        elif not form.is_over(place.bar):
            cue = self._cue(place)
            for musician in band.unwritten(cue):
                band.compose(musician, cue, beat - place.beat + 1)
                yield
            band.schedule(beat, place.beat, cue, record)
        if form.settings.guide:
            bar = there.bar if there and not there.counts_in else None
            self._guide.schedule(beat, place.beat, place.meter.beats, bar)
        following = self._place_of(beat + 1)
        if following.bar != place.bar and self._harmonizer.chord:
            self._plan(following, 1)
            self._scheduler.add(beat + _COMPOSES_AT, BEAT, self._compose, beat + 1)

    def _compose(self, line: int) -> None:
        """Have the musicians write, in turn, the bar that begins on that beat."""
        place = self._place_of(line)
        if not self._loop.recall(place.bar, place.beat):
            cue = self._cue(place)
            for turn, musician in enumerate(self._band.musicians):
                position = line - 1 + _COMPOSES_AT + _COMPOSES_EVERY * turn
                self._scheduler.add(position, BEAT, self._band.compose, musician, cue, line)

    def _cue(self, place: Place) -> Cue:
        energy, form = self._responder.energy, self._form
        quiet = (self._log.now - energy.last_onset) * self._beat.clock.bpm / 60
        return form.cue(place, energy.level(form.heard_level), quiet)
