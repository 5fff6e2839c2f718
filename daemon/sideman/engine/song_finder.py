"""Follows the player through a known song, and recognises those of the library.

While the melody is heard, the score follower gives the key and the place, and a following band
its beat. At other times the beat is the ordinary follower's, and the place comes from the chords.
"""

import math
from collections import deque
from collections.abc import Callable

from sideman.engine.chord_finder import ChordFinder
from sideman.engine.note_waiter import NoteWaiter
from sideman.engine.song_leader import SongLeader
from sideman.engine.song_locator import SongLocator
from sideman.engine.song_reader import RECOGNISED
from sideman.engine.transport import Transport
from sideman.jit import is_compiled
from sideman.listen.texture import CHORDS
from sideman.models.store import Models
from sideman.music.meter import Meter
from sideman.music.song import Song
from sideman.protocol.events import EventLog
from sideman.protocol.events import TransportState as State
from sideman.songs.follower import SURE, ScoreFollower
from sideman.songs.index import Library, index_of
from sideman.songs.reading import Reading

_MOST_KEYS = 32  # that wait for the follower's code to be loaded
_AGREED = 0.85  # the share of the beam that must agree on a song, or on its key and beat
_VERSIONS = 6  # onsets for which like songs may share the beam, before the best is named
_LOST, _LET_GO = 5, 10  # onsets in a row that do not fit the melody
_MAY_BE_A_SOLO = 0.5  # the chance, when the melody is lost, that its chords go on
_STILL_FITS = 0.9  # the chance of keeping to its chords, at which a song is not let go


class SongFinder:
    """`hear` only notes a key, so that its answer is not delayed. `run_due` does the work."""

    def __init__(
        self, transport: Transport, models: Models, log: EventLog, library: Library | None
    ) -> None:
        self._transport, self._log, self.library = transport, log, library
        self._conductor, self._playhead = transport.conductor, transport.conductor.playhead
        self._conductor.on_end, transport.on_beat = self.forget, self._pass_beat
        self._locator = SongLocator(self._conductor)
        self._leader = SongLeader(self._conductor, self._locator, models, log)
        self._chords = ChordFinder(self._conductor, self._locator, log)
        self._waiter = NoteWaiter(self._conductor, log)
        # Those not yet taken in: the time, the pitch, and whether it is the tune's
        self._keys: deque[tuple[float, int, bool]] = deque(maxlen=_MOST_KEYS)
        self._steps: deque[Callable[[], None]] = deque()
        self._given: Song | None = None
        self._heard_at = -math.inf
        self.forget()

    def forget(self) -> None:
        """Be ready for another song, or for this one in another key and tempo."""
        self._keys.clear()
        self._steps.clear()
        self._follower: ScoreFollower | None = None
        self._is_leading = False
        self._misfits = self._undecided = self._new_onsets = 0
        self._waiter.forget()
        self._locator.forget()
        self._chords.restart()
        self._leader.step_down()

    def recover(self) -> None:
        """After a fault: find the song afresh."""
        self._let_go()
        self.forget()

    @property
    def due(self) -> float:
        """When `run_due` should be called."""
        return self._log.now if self._steps or self._waiter.is_behind else self._chords.due

    def run_due(self) -> None:
        """Do one short step."""
        if self._steps:
            self._steps.popleft()()
        elif self._waiter.is_behind:
            self._waiter.update()
        else:
            self._chords.run_due()

    def hear(self, pitch: int, *, is_tune: bool) -> None:
        """Take in a key that has been answered."""
        self._heard_at = self._log.now
        if self._update not in self._steps:
            self._steps.append(self._update)
        # The tune may be the top of a run of chords, as in a hymn.
        self._keys.append(
            (self._log.now, pitch, is_tune or self._conductor.listener.mode == CHORDS)
        )

    def _pass_beat(self) -> None:
        if self._follower and self._follower.held >= 0:
            self._steps.append(self._keep_up)
            if not self._is_leading:
                self._chords.pass_beat(self._conductor.ready_beat)

    # Which song

    def _ready_follower(self) -> ScoreFollower | None:
        """The follower for the chosen song, or for the library if there may be any."""
        settings, follower = self._conductor.settings, self._follower
        given = settings.song if isinstance(settings.song, Song) and not settings.chart else None
        listens = settings.clock and self._transport.state is not State.STOPPED
        recognises = settings.recognise and not (settings.song or settings.chart)
        index = self.library.index if recognises and self.library else None
        index = index_of(given) if given else index
        if follower and (given is not self._given or index is None):
            keys = [*self._keys]
            self._let_go()
            self.forget()
            self._keys += keys
        self._given = given
        if index is None or not listens or self._conductor.latest_settings.waits_for_notes:
            return None
        if not is_compiled("songs"):
            return None
        if self._follower is None or (
            self._follower.held < 0 and self._follower.index is not index
        ):
            self._follower = ScoreFollower(index, 0 if given else -1)
        return self._follower

    def _update(self) -> None:
        follower, onsets = self._ready_follower(), 0
        if not (is_compiled("songs") or self._conductor.latest_settings.waits_for_notes):
            return
        keys = [*self._keys]
        self._keys.clear()
        if follower is None:
            for _, pitch, _ in keys:
                self._waiter.update(pitch)
            return
        self._heed_playhead(follower)
        for time, pitch, is_tune in keys:
            onsets += follower.hear(time, pitch, is_tune=is_tune)
            if follower.held >= 0 and not self._is_leading:
                self._chords.hear(time, pitch)
        self._new_onsets = onsets
        if follower.update():
            self._steps += follower.search, self._decide
        else:
            self._decide()

    def _decide(self) -> None:
        follower = self._follower
        if follower is None or (reading := follower.reading) is None:
            return
        if reading.song != follower.held:
            self._recognise(follower, reading)
        if follower.held < 0:
            return
        fits = reading.song == follower.held and reading.evidence > 0
        self._misfits = 0 if fits else self._misfits + self._new_onsets
        if fits and reading.evidence > SURE and reading.beat_share > _AGREED:
            self._locator.set_key(reading.transpose)
            if not self._is_leading:
                self._is_leading = True
                self._chords.restart()
        elif self._is_leading and self._misfits >= _LOST:
            self._is_leading = False
            self._chords.restart(trust=_MAY_BE_A_SOLO)
            self._leader.step_down()
        elif not self._given and self._misfits >= _LET_GO and self._chords.fit < _STILL_FITS:
            self._let_go()
        self._lead()

    def _recognise(self, follower: ScoreFollower, reading: Reading) -> None:
        """Take up the library's song that leads, once it is sure and its file has been read."""
        assert self.library
        self._undecided = self._undecided + self._new_onsets if reading.evidence > SURE else 0
        if reading.evidence < -SURE:
            return
        song = self.library.fetch(follower.index.ids[reading.song])  # early, since it takes time
        clear = reading.song_share > _AGREED or (follower.held < 0 and self._undecided > _VERSIONS)
        if song and clear and reading.evidence > SURE and self._suits_meter(song):
            follower.held, self._is_leading = reading.song, True
            self._locator.forget()
            self._chords.restart()
            self._conductor.take_up(song, reading.transpose, RECOGNISED)
            self._conductor.restart_chart(self._conductor.place.bar)

    def _let_go(self) -> None:
        if self._playhead.source == RECOGNISED:
            self._conductor.let_go()
        if self._follower and not self._given:
            self._follower.held = -1
        self._is_leading = False
        self._chords.restart()
        self._leader.step_down()

    def _suits_meter(self, song: Song) -> bool:
        """Whether the song's bars can be counted in the metre that the user chose, if any."""
        chosen = self._conductor.settings.meter
        return not isinstance(chosen, Meter) or chosen.beats == song.bars[0].meter.beats

    # Where in it

    def _keep_up(self) -> None:
        """The band has played a beat."""
        if follower := self._ready_follower():
            self._heed_playhead(follower)
            self._lead()
            self._end_with_the_song()

    def _heed_playhead(self, follower: ScoreFollower) -> None:
        """The player is expected to go wherever the band has been sent."""
        conductor, song = self._conductor, self._playhead.song
        if song and self._is_leading and conductor.clock.running and self._locator.was_moved():
            beat = self._locator.song_beat(song.chorus.bar_lines)
            if beat is not None:
                time = conductor.clock.time_of(conductor.ready_beat)
                follower.move(beat, time, self._playhead.transpose + self._locator.key_step)

    def _lead(self) -> None:
        follower, song = self._follower, self._playhead.song
        fits = self._is_leading and self._misfits == 0
        holds = self._transport.state is State.HOLDING
        if follower and song and fits and not holds and self._suits_meter(song):
            self._leader.lead(follower, self._heard_at)

    def _end_with_the_song(self) -> None:
        """A player who has reached the end, and lets the first bar go by, has finished."""
        conductor, there = self._conductor, self._locator.there
        settings, place = conductor.settings, conductor.place
        if not (there and self._is_leading and there.number == 0 < there.lap and there.bar.notes):
            return
        silent_beats = (self._log.now - self._heard_at) * conductor.clock.bpm / 60
        beats_gone = place.beat - 1
        missed_note = there.bar.notes[0].beat + 1 <= beats_gone < silent_beats
        waits = settings.guide or settings.choruses or settings.loop or conductor.clock.external
        if missed_note and settings.silent_bars and not waits and place.beat == place.meter.beats:
            conductor.form.ending(place.bar + 1, conductor.home_key, unasked=True)
