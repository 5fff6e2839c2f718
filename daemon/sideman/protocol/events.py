"""What the band says. Each event is declared here once, and docs/protocol.md describes it."""

import operator
from enum import StrEnum
from functools import reduce
from typing import Any, ClassVar, TypedDict

import msgspec
from msgspec import UNSET, Struct, UnsetType

from sideman.music import midi
from sideman.protocol.settings import STATE_SETTINGS


def _type_name(class_name: str) -> str:
    return class_name.removesuffix("Event").lower()


class Event(Struct, frozen=True, gc=False, tag_field="type", tag=_type_name):
    """Something that happened at `time`, in seconds.

    Takes store events, so a field that a later release adds must have a default.
    """

    type: ClassVar[str]
    time: float

    def __init_subclass__(cls) -> None:
        cls.type = _type_name(cls.__name__)


class BeatEvent(Event, frozen=True):
    """The band has played a beat. `bar` and `count` are from 1."""

    bar: int
    count: int
    bpm: float
    meter: str | None = None


class ChordEvent(Event, frozen=True):
    """The sounding chord has changed. Its notes are pitch classes."""

    symbol: str
    root: int
    bass: int
    notes: list[int]
    confidence: float


class PlannedChord(Struct, frozen=True):
    """A chord that is expected on `count` of its bar."""

    symbol: str
    root: int
    bass: int
    notes: list[int]
    confidence: float
    count: float


class PlanEvent(Event, frozen=True):
    """The chords that are expected in a bar."""

    bar: int
    chords: list[PlannedChord]


class KeyEvent(Event, frozen=True):
    """The key has changed."""

    tonic: int
    mode: str
    name: str


class SongEvent(Event, frozen=True):
    """The band has taken up a song or found its key, or with no `title` has let it go."""

    title: str | None
    transpose: int  # semitones from the written key to the player's
    source: str  # chosen or recognised


class MidiEvent(Event, frozen=True):
    """A MIDI message to send."""

    part: str
    bytes: list[int]


class InputEvent(Event, frozen=True):
    """A channel message that the daemon let through to the band."""

    bytes: list[int]


class PhraseEvent(Event, frozen=True):
    """A phrase of the tune has ended. Each list has an item for each note."""

    onsets: list[float]
    end: float
    pitches: list[int]
    velocities: list[int]
    strengths: list[float | None]


class Syllable(TypedDict):
    """A syllable, and the index of the note that it starts on."""

    text: str
    note: int


class Line(TypedDict):
    """A line of lyrics."""

    text: str
    syllables: list[Syllable]


class Problem(TypedDict):
    """How a line does not fit its notes. `syllables` are the indices of those at fault."""

    syllables: list[int]
    text: str


class LyricEvent(Event, frozen=True):
    """The lines that are offered for a phrase, best first. `problems` are the first line's."""

    number: int
    onsets: list[float]
    lines: list[Line]
    rhymes_with: str | None
    chorus: bool
    accepted: bool
    verse: int = 1
    played: bool = True  # if not, `onsets` are a written song's, or from an earlier run
    problems: list[Problem] = []


class NoticeEvent(Event, frozen=True):
    """Something needs the user's attention."""

    text: str


class TransportState(StrEnum):
    """What the band is doing."""

    STOPPED = "stopped"  # told to stop, and deaf until the player pauses
    LISTENING = "listening"  # waiting for a note, the beat or an outside clock
    COUNTING_IN = "counting in"
    PLAYING = "playing"
    HOLDING = "holding"
    ENDING = "ending"


class ShownEstimate(Struct, frozen=True):
    """An estimate as JSON values."""

    value: float | str | None
    source: str
    confidence: float


class ShownPlace(Struct, frozen=True):
    """Where the band is in a song. The numbers are from 1, and a pickup is bar 0."""

    title: str
    section: str
    bar: int  # of the chorus, in playing order
    written_bar: int
    chorus: int  # or pass of the loop
    last: bool  # whether the song ends with this chorus
    transpose: int


_WithSettings: Any = msgspec.defstruct(
    "_WithSettings", [(name, Any, None) for name in STATE_SETTINGS], bases=(Event,), kw_only=True
)


class StateEvent(_WithSettings, frozen=True, kw_only=True):  # type: ignore[call-arg]
    """Where the band is and what it is doing, with the settings that are declared `in_state`."""

    playing: bool
    holding: bool
    frozen: bool
    bar: int
    count: int
    bpm: float
    meter: str
    chord: str | None
    key: str | None
    level: int
    sounding: int
    parts: dict[str, dict[str, int | bool]]
    transport: TransportState | None = None
    hint: str = ""  # what the band is waiting for, in words
    estimates: dict[str, ShownEstimate] = msgspec.field(default_factory=dict)
    place: ShownPlace | None = None
    main: str = "B"  # the variation that is chosen, or else the one that is playing
    section: str | None = None  # of the style, such as main_b or fill_c
    next_section: str | None = None  # in the next bar, as things stand
    fade: str | None = None  # in or out
    ritardando: bool = False
    # Only the daemon knows the rest.
    registrations: list[str] | UnsetType = UNSET
    registration: str | UnsetType | None = UNSET
    inputs: list[str] | UnsetType = UNSET
    outputs: list[str] | UnsetType = UNSET
    sound: bool | UnsetType = UNSET
    recording: bool | UnsetType = UNSET
    learning: str | UnsetType | None = UNSET
    song: str | UnsetType | None = UNSET
    songs: list[str] | UnsetType = UNSET
    setlist: str | UnsetType | None = UNSET
    song_number: int | UnsetType = UNSET  # in `songs`, from 1
    revision: int | UnsetType = UNSET  # it changes when a command's answer may have


EVENTS: dict[str, type[Event]] = {
    _type_name(event.__name__): event
    for event in (*Event.__subclasses__(), StateEvent)
    if event is not _WithSettings
}
_AnyEvent: Any = reduce(operator.or_, EVENTS.values())

# Times that came from a NumPy array are a subclass of float, which msgspec does not know.
to_json = msgspec.json.Encoder(enc_hook=float).encode


def from_json(written: bytes) -> Event:
    """The event that `to_json` wrote. It raises msgspec's DecodeError."""
    event: Event = msgspec.json.decode(written, type=_AnyEvent)
    return event


def to_dict(event: Event) -> dict[str, Any]:
    """The event as a client gets it from the daemon."""
    fields: dict[str, Any] = msgspec.json.decode(to_json(event))
    return fields


def is_note(event: Event) -> bool:
    """Whether the event starts a note, the player's or the band's."""
    return isinstance(event, InputEvent | MidiEvent) and midi.is_note_on(event.bytes)


class EventLog:
    """The events that are waiting to be taken, and a time that never runs backwards."""

    def __init__(self) -> None:
        self.now = 0.0
        self._events: list[Event] = []
        self.add = self._events.append

    def move_to(self, time: float) -> None:
        if time > self.now:
            self.now = time

    def take(self) -> list[Event]:
        events = self._events.copy()
        self._events.clear()
        return events
