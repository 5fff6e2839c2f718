"""Songs played into the real engine."""

import dataclasses
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from sideman.engine.session import Session
from sideman.harmony.choice import ChoiceWeights
from sideman.models.store import Models
from sideman.music.midi import TimedMessage
from sideman.music.timeline import Place, Timeline
from sideman.protocol.events import Event
from sideman.protocol.settings import Settings
from sideman_training.corpora.arrangements import note_messages
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.performances import Performance

Kind = TypeVar("Kind", bound=Event)

_POP = Settings(clock="file", silent_bars=0)
# Chords and beats do not depend on who plays them, and a bass alone is quickest.
BASS_ONLY = replace(_POP, style=dataclasses.replace(_POP.style, parts=_POP.style.parts[1:2]))


def in_style(style: str) -> Settings:
    return Settings.of({"clock": "file", "style": style})


def click(beats: Sequence[tuple[float, Place]]) -> Timeline:
    """The true beats, as a file's tempo map would give them."""
    return Timeline.through(beats, 100)


def play(
    messages: Sequence[TimedMessage],
    timeline: Timeline | None,
    models: Models,
    settings: Settings = BASS_ONLY,
    weights: ChoiceWeights | None = None,
) -> list[Event]:
    """Every event for the messages. `timeline` is for settings whose clock is `file`."""
    session = Session(
        settings, models=models, timeline=timeline, library=None, choice_weights=weights
    )
    return list(session.play_through(messages))


def play_to_click(
    sheet: LeadSheet,
    performance: Performance,
    models: Models,
    settings: Settings = BASS_ONLY,
    weights: ChoiceWeights | None = None,
) -> list[Event]:
    """Every event for a performance of the sheet, with the band told its true beats."""
    timeline = click(list(zip(performance.beats.tolist(), sheet.places(), strict=True)))
    return play(note_messages(performance.notes), timeline, models, settings, weights)


def of_type(events: Sequence[Event], kind: type[Kind]) -> list[Kind]:
    return [event for event in events if isinstance(event, kind)]


def times_of(events: Sequence[Event]) -> np.ndarray:
    return np.array([event.time for event in events])
