"""The clock that the settings ask for."""

from sideman.clock.base import Clock
from sideman.clock.file import FileClock
from sideman.clock.link import LinkClock
from sideman.clock.midi_clock import MidiClock
from sideman.clock.waiting import WaitingClock
from sideman.errors import SidemanError
from sideman.models.store import Models
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman.protocol.settings import Settings


def clock_for(
    settings: Settings,
    models: Models,
    timeline: Timeline | None = None,
    usual_bpm: float | None = None,
) -> Clock:
    """A new clock. `timeline` is that of a file, and `usual_bpm` a tempo to start at if asked."""
    clock, bpm, meter = settings.clock, settings.bpm, settings.starting_meter
    if clock == "file":
        if timeline is None:
            raise SidemanError("--clock file is for `sideman accompany`")
        return FileClock(timeline, settings.meter if isinstance(settings.meter, Meter) else None)
    if clock in ("midi", "link") and timeline:
        raise SidemanError(f"--clock {clock} is for `sideman run`")
    song = settings.written_song
    usual_bpm = usual_bpm or (song and song.tempo) or settings.style.bpm
    if settings.waits_for_notes:
        return WaitingClock(bpm or usual_bpm, meter)
    if clock == "fixed" and bpm:
        return Clock(bpm, meter)
    if clock == "link":
        return LinkClock(bpm or 120, meter)
    if clock == "midi":
        return MidiClock(bpm or 120, meter)
    from sideman.clock.follow import FollowingClock  # a steady beat does without NumPy

    return FollowingClock(bpm, meter if settings.given_meter else None, models, usual_bpm)
