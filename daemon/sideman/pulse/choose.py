"""The clock that the settings ask for."""

from sideman.errors import SidemanError
from sideman.model_store import Models
from sideman.music.timeline import Timeline
from sideman.pulse.base import Pulse
from sideman.pulse.file import FilePulse
from sideman.pulse.follow import FollowPulse
from sideman.pulse.link import LinkPulse
from sideman.pulse.midi_clock import MidiClockPulse
from sideman.settings import Settings


def pulse_for(settings: Settings, models: Models, timeline: Timeline | None = None) -> Pulse:
    """`timeline` is the file's, where the engine is to hear one."""
    clock, bpm = settings.clock, settings.bpm
    meter = settings.starting_meter
    if clock == "file":
        if timeline is None:
            raise SidemanError("--clock file is for `sideman accompany`")
        return FilePulse(timeline, settings.meter)
    if clock in ("midi", "link") and timeline:
        raise SidemanError(f"--clock {clock} is for `sideman run`")
    if clock == "fixed":
        if bpm is None:
            raise SidemanError("--clock fixed needs --bpm")
        return Pulse(bpm, meter)
    if clock == "link":
        return LinkPulse(bpm or 120, meter)
    if clock == "midi":
        return MidiClockPulse(bpm or 120, meter)
    return FollowPulse(bpm, meter, models, usual_bpm=settings.style.bpm)
