"""Carrying out requests, whether they come from the control socket or from a pedal."""

import logging
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import msgspec

from sideman.engine.correcting import correction_for
from sideman.engine.session import Session
from sideman.errors import SidemanError, explain
from sideman.formats.song_file import save_song
from sideman.library.chart_view import chart_view
from sideman.library.song_names import check_unlisted
from sideman.lyrics.written import FACTS
from sideman.music.song import Song
from sideman.protocol import commands
from sideman.protocol.commands import Command, parse_request
from sideman.protocol.events import Event, to_dict
from sideman.protocol.settings import Settings, parse_options
from sideman.service.inputs import Source
from sideman.service.jobs import JobRunner
from sideman.service.link import LinkSession
from sideman.service.lyricist import Lyricist
from sideman.service.midi_map import Control
from sideman.service.realtime import Action, RealTimeLoop
from sideman.service.recorder import Recorder
from sideman.service.registrations import Registrations
from sideman.service.reporter import cause_of
from sideman.service.setlist import SetList
from sideman.service.setup import SetUp

Reply = dict[str, Any]

log = logging.getLogger(__name__)

_PATIENCE = 5.0  # seconds for the real-time loop to answer
# After these, a client that shows the chart, the lyrics, the takes or the set-up must ask again.
_REVISING = (
    commands.Keep, commands.Correct, commands.Remember, commands.Map, commands.Unmap,
    commands.Connect, commands.Arrange, commands.Unlist, commands.ChooseSong, commands.Next,
    commands.Previous, commands.Free,
)  # fmt: skip


@dataclass
class CommandDispatcher:
    """The daemon's own commands, on the control thread. It hands the rest to the session.

    Files are read and written here, never in the real-time loop.
    """

    session: Session
    loop: RealTimeLoop
    setlist: SetList
    lyricist: Lyricist | None
    recorder: Recorder | None
    set_up: SetUp
    jobs: JobRunner
    registrations: Registrations = field(default_factory=Registrations)
    _link: LinkSession | None = None
    _source: Source = field(default_factory=Source)

    def __post_init__(self) -> None:
        if self.lyricist:
            self.lyricist.revise = self.revise
            self.lyricist.new_song(self.setlist.summary()["song"])

    def reply_to(self, frames: list[bytes]) -> Reply | Future[bytes]:
        """Carry out a request, given as ZeroMQ frames. Whatever goes wrong is in the reply.

        The reply to a job or a lyric command comes later, as JSON.
        """
        try:
            (frame,) = frames
            request = msgspec.json.decode(frame)
        except (ValueError, RecursionError):
            request = None
        log.debug("request %.200r", frames[:1])
        try:
            command = parse_request(request)
            if isinstance(command, commands.Job):
                return self._start(command, request)
            if isinstance(command, commands.LyricCommand):
                return self._lyrics().obey(command)
            reply = self._obey(command) or {}
            if isinstance(command, _REVISING):
                self.revise()
            return {"ok": True, **reply}
        except TimeoutError:
            problem = "the engine did not answer"
        except (SidemanError, OSError) as error:
            problem = explain(error)
        except Exception as error:
            self.loop.reporter.fault("a request failed", error)
            problem = cause_of(error)
        log.debug("refused: %s", problem)
        return {"ok": False, "error": problem}

    def _start(self, job: commands.Job, request: Any) -> Future[bytes]:
        if isinstance(job, commands.Remove):
            check_unlisted(job.name, self.setlist.lists)
        if isinstance(job, commands.SaveLyric | commands.ExportLyric) and not job.draft:
            reply = self._lyrics().with_draft(
                lambda draft: self.jobs.start({**request, "draft": draft}, is_slow=job.is_slow),
                saves=job.changes_files,
            )
        else:
            reply = self.jobs.start(request, is_slow=job.is_slow)
        if job.changes_files:
            reply.add_done_callback(lambda _: self.revise())
        return reply

    def revise(self) -> None:
        """Tell clients to ask again for what they show. No number returns, even after a restart."""
        self.loop.report(revision=time.time_ns() // 1000)

    def _obey(self, command: Command) -> Reply | None:
        match command:
            case commands.Status():
                return self._status()
            case commands.Keep(None):
                return self._keep()
            case commands.Keep(str(take)):
                return {"take": self.jobs.takes.keep(str(self.jobs.takes.inside(take))).stem}
            case commands.Midi(message):
                self.loop.play(self._source, message).result(_PATIENCE)
            case commands.Save(path):
                tape = self._perform(lambda session: session.harmonizer.predictor.song)
                save_song(tape, path)
            case commands.Chart():
                return self._chart()
            case commands.Free():
                self._load(self.setlist.put_away())
            case commands.Prefer(changes, written):
                self._perform(lambda session: session.obey(commands.Set(changes)))
                self.set_up.prefer(changes, written)
            case commands.Unmix():
                self._perform(lambda session: session.recall({"parts": {}}))
                self.set_up.unmix()
            case commands.Setup():
                return self.set_up.summary()
            case commands.Connect(inputs, outputs):
                self.set_up.connect(inputs, outputs)
            case commands.Unmap(control):
                self.set_up.unmap(Control.parse(control))
            case commands.Arrange(name, songs):
                self.set_up.arrange(name, songs)
                self._report_place()
            case commands.Unlist(name):
                self.set_up.unlist(name)
                self._report_place()
            case commands.ChooseSong(number, name):
                self._load(self.setlist.choose(name, number))
            case commands.Next():
                self._load(self.setlist.step(1))
            case commands.Previous():
                self._load(self.setlist.step(-1))
            case commands.ChooseSetList(name):
                self.setlist.choose_list(name)
                self._report_place()
            case commands.Correct():
                self._correct(command)
            case commands.Remember(title):
                versions = self._perform(lambda session: session.conductor.songs.corrections)
                self.loop.reporter.tell(
                    f"saved {self.setlist.library.keep_corrected(versions, title)}"
                )
            case commands.Register(name):
                settings = self._perform(lambda session: session.settings)
                self.report_registrations(self.registrations.store(name, settings))
            case commands.Recall(name):
                name, stored = self.registrations.find(name)
                options = parse_options(stored, live=True)
                self._perform(lambda session: session.recall(options))
                self.report_registrations(name)
            case commands.Unregister(name):
                self.registrations.remove(name)
                self.report_registrations(None)
            case commands.Learn(line):
                self.set_up.learn(line)
                self.loop.report(learning=line)
            case commands.Map(control, line):
                self._map(Control.parse(control), line)
            case commands.Set(changes):
                self._set(self.setlist.library.resolve(changes))
            case _:
                self._perform(lambda session: session.obey(command))
        return None

    def report_registrations(self, latest: str | None) -> None:
        """Tell clients the registrations, and the one that was last stored or recalled."""
        self.loop.report(registrations=self.registrations.names(), registration=latest)

    def match_link_to_clock(self) -> None:
        """Be in the Ableton Link session if that is the band's clock, and else not."""
        self._use_link(wanted=self.session.settings.clock == "link")

    def _use_link(self, *, wanted: bool) -> None:
        if wanted and self._link is None:
            self._link = LinkSession(self.session, self.loop)
        elif self._link and not wanted:
            self._link.close()
            self._link = None

    def close(self) -> None:
        self._use_link(wanted=False)

    def _perform(self, action: Action) -> Any:
        return self.loop.submit(action).result(_PATIENCE)

    def _set(self, changes: dict[str, Any]) -> None:
        if changes.get("clock") == "link":  # first, since it may not be installed
            self._use_link(wanted=True)
        try:
            self._perform(lambda session: session.obey(commands.Set(changes)))
        finally:
            self.match_link_to_clock()
        if self.lyricist and FACTS.keys() & changes:
            self.lyricist.follow_settings()
        if "song" in changes or "chart" in changes:
            self.revise()

    def _status(self) -> Reply:
        lyrics = self.lyricist.latest if self.lyricist else []
        return _fields(self._perform(lambda session: session.state)) | {
            "lyrics": [*map(_fields, lyrics)],
            "most_waiting": self.loop.most_waiting,
        }

    def _chart(self) -> Reply:
        song, semitones = self._perform(_sounding_song)
        # Sleeping for no time lets the real-time thread have the interpreter.
        return {"chart": song and chart_view(song, semitones, between_bars=lambda: time.sleep(0))}

    def _lyrics(self) -> Lyricist:
        if self.lyricist is None:
            raise SidemanError("lyrics are off")
        return self.lyricist

    def _keep(self) -> Reply:
        if self.recorder is None:
            raise SidemanError("recording is off")
        name, seconds = self.recorder.keep()
        self.loop.reporter.tell(f"Kept {name}, which lasts {seconds // 60}:{seconds % 60:02}")
        return {"take": name, "seconds": seconds}

    def _correct(self, command: commands.Correct) -> None:
        correction = self._perform(lambda session: correction_for(command, session.conductor))
        corrected = correction.corrected()
        self._perform(lambda session: session.conductor.correct(correction.song, corrected))
        self.loop.reporter.tell(f"{correction.summary}; `remember` keeps that for next time")

    def _load(self, settings: Settings) -> None:
        """Fall silent, and take up a song's settings."""
        self._perform(lambda session: session.load(settings))
        self.match_link_to_clock()
        if self.lyricist:
            self.lyricist.new_song(self.setlist.summary()["song"])
        if self.recorder:
            self.recorder.new_song()
        self._report_place()

    def _report_place(self) -> None:
        """Tell clients the place in the set list, and keep it for a restart."""
        summary = self.setlist.summary()
        log.info("song: %s; set list: %s", summary["song"] or "none", summary["setlist"] or "none")
        self.loop.report(**summary)
        try:
            self.setlist.save_place()
        except (SidemanError, OSError) as error:
            self.loop.reporter.fault("a restart will not find this song", error)

    def _map(self, control: Control, line: str) -> None:
        try:
            self.set_up.map(control, line)
        finally:
            self.loop.report(learning=self.set_up.midi_map.learning)
        self.loop.reporter.tell(f"{control} is now {line}")


def _sounding_song(session: Session) -> tuple[Song | None, int]:
    """The band's song, and how many semitones higher than written it sounds."""
    playhead, place = session.conductor.playhead, session.state.place
    steps = (place.chorus - 1) * playhead.practice.key_step if place else 0
    return playhead.song, playhead.transpose + steps + session.settings.transpose


def _fields(event: Event) -> Reply:
    return {name: value for name, value in to_dict(event).items() if name not in ("type", "time")}
