"""Songs played into the real engine."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sideman.engine import Engine
from sideman.events import Event
from sideman.harmony.choice import Taste
from sideman.model_store import Models
from sideman.music.midi import TimedMessage
from sideman.music.style import load_style
from sideman.music.timeline import Place, Timeline
from sideman.pulse.base import Pulse
from sideman.pulse.file import FilePulse
from sideman.settings import Settings
from sideman_training.corpora.arrangements import note_messages
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.performances import Performance

_POP = Settings(clock="file", silent_bars=0)
# Chords and beats do not depend on who plays them, and a bass alone is quickest.
BASS_ONLY = replace(_POP, style=replace(_POP.style, parts=_POP.style.parts[1:2]))


def in_style(style: str) -> Settings:
    return Settings(clock="file", style=load_style(style))


def click(beats: Sequence[tuple[float, Place]]) -> Pulse:
    """The true beats, as a file's tempo map would give them."""
    return FilePulse(Timeline.through(beats, 100), None)


def play(
    messages: Sequence[TimedMessage],
    pulse: Pulse,
    models: Models,
    settings: Settings = BASS_ONLY,
    taste: Taste | None = None,
) -> list[Event]:
    return list(Engine(settings, models, pulse, taste).play_through(messages))


def play_to_click(
    sheet: LeadSheet,
    performance: Performance,
    models: Models,
    settings: Settings = BASS_ONLY,
    taste: Taste | None = None,
) -> list[Event]:
    pulse = click(list(zip(performance.beats.tolist(), sheet.places(), strict=True)))
    return play(note_messages(performance.notes), pulse, models, settings, taste)


def of_type(events: Sequence[Event], kind: str) -> list[Event]:
    return [event for event in events if event["type"] == kind]


def times_of(events: Sequence[Event]) -> np.ndarray:
    return np.array([event["time"] for event in events])
