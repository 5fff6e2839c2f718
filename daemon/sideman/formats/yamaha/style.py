"""A style file's track and channel rules, put together as a `Style`."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

from sideman.errors import SidemanError
from sideman.formats import smf
from sideman.formats.yamaha import casm, voices
from sideman.formats.yamaha.balance import balanced
from sideman.formats.yamaha.phrases import BarMaker, Take
from sideman.formats.yamaha.track import Passage, Track, read_track
from sideman.garbage import uncollected
from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.style import (
    BREAK,
    ENDINGS,
    FILLS,
    INTROS,
    MAINS,
    Part,
    Phrase,
    Phrases,
    Section,
    Style,
)
from sideman.music.tempo import playable_bpm
from sideman.music.transposition import Table

_LARGEST = 32_000_000  # bytes, with any audio that the file carries
_LARGEST_TRACK = 1_000_000  # bytes
_HEAD = 512  # bytes that hold the metre and the tempo
_MOST_BARS = 128  # of a section
_OVERHANG = 0.1  # bars by which a last note may ring past a section
_CHANNELS = (2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14)  # two are left for the left hand and guide
_RHYTHM = ("drums", "percussion")
_ORDER = (*_RHYTHM, "bass", "chord1", "chord2", "pad", "phrase1", "phrase2")
_VELOCITIES = {"pad": 58, "chord1": 62, "chord2": 64}  # the softest holds chords before the beat
_USUAL_VELOCITY = 76
_LOWEST_BASS = 28  # a bass guitar's open E

# The markers that may give each section, the best first.
_MARKERS = {
    "main_a": ("maina", "mainb", "mainc", "maind"),
    "main_b": ("mainb", "maina", "mainc", "maind"),
    "main_c": ("mainc", "mainb", "maind", "maina"),
    "main_d": ("maind", "mainc", "mainb", "maina"),
    "fill_a": ("fillinaa", "fillinbb", "fillinab", "fillincc", "fillindd"),
    "fill_b": ("fillinbb", "fillinab", "fillinaa", "fillincc", "fillindd"),
    "fill_c": ("fillincc", "fillinbb", "fillinab", "fillindd", "fillinaa"),
    "fill_d": ("fillindd", "fillincc", "fillinbb", "fillinab", "fillinaa"),
    "intro_1": ("introa", "introb", "introc", "introd"),
    "intro_2": ("introb", "introa", "introc", "introd"),
    "intro_3": ("introc", "introd", "introb", "introa"),
    "ending_1": ("endinga", "endingb", "endingc", "endingd"),
    "ending_2": ("endingb", "endinga", "endingc", "endingd"),
    "ending_3": ("endingc", "endingd", "endingb", "endinga"),
    BREAK: ("fillinba",),
}


class _Player(NamedTuple):
    """One of the eight parts, on one General MIDI program."""

    part: str
    program: int

    @property
    def velocity(self) -> int:
        return _VELOCITIES.get(self.part, _USUAL_VELOCITY)


def _plain(marker: str) -> str:
    return re.sub(r"[^a-z]", "", marker.lower())


def _meter_and_bpm(track: Track) -> tuple[Meter, float]:
    try:
        meter = Meter.parse(str(track.meter or Meter()))
    except SidemanError:
        raise SidemanError("is damaged: its time signature cannot be played") from None
    return meter, round(playable_bpm((track.quarters_a_minute or 120) / meter.beat_quarters))


def glance(path: Path) -> tuple[Meter, float]:
    """A style's metre and tempo, from only the start of its file."""
    with path.open("rb") as file:
        return _meter_and_bpm(_track(file.read(_HEAD))[1])


def _track(data: bytes) -> tuple[int, Track]:
    """The ticks of a quarter note, and the track."""
    if not data.startswith(b"MThd"):
        raise SidemanError("is not a Yamaha style: it does not start as a MIDI file does")
    division, tracks = smf.decode(data)
    if division <= 0 or not tracks:
        raise SidemanError("is damaged: it has no track that is timed in beats")
    messages = tracks[0] if len(tracks) == 1 else sorted(chain(*tracks), key=itemgetter(0))
    return division, read_track(messages)


def _split(data: bytes) -> tuple[bytes, bytes]:
    """The MIDI file at the start, and the body of the CASM chunk if there is one."""
    end = 0
    for tag, body, whole in casm.chunks(data):
        if tag not in (b"MThd", b"MTrk"):
            break
        if not whole:
            raise SidemanError("is damaged: it is cut short")
        end += 8 + len(body)
    if end > _LARGEST_TRACK:
        raise SidemanError("has more than the limit of 1 MB of notes")
    if (start := data.find(b"CASM", end)) < 0:  # some editors pad the track
        return data[:end], b""
    _, body, whole = next(casm.chunks(data[start:]), (b"", b"", False))
    if not whole:
        raise SidemanError("is damaged: its channel rules (CASM) are cut short")
    return data[:end], body


def _takes(passage: Passage, routes: dict[int, casm.Route]) -> Iterator[tuple[str, Take]]:
    """Each channel's notes that have a part, and that part."""
    for (channel, voice), notes in passage.notes.items():
        if route := routes.get(channel):
            part = route.part
            if voice.is_kit and part not in _RHYTHM:
                part = "percussion"
            elif part == "percussion" and not voice.is_kit and route.rules[1].table != Table.BYPASS:
                part = "phrase2"  # some styles borrow it for one more instrument
            if part in _RHYTHM:
                yield part, Take(channel, voice.as_kit(), route, notes)
            elif voices.program_of(voice) is not None:
                yield part, Take(channel, voice, route, notes)


def _kit(takes: Sequence[Take]) -> int:
    """The one kit that suits most of the drum notes, since General MIDI has one drum channel."""
    votes: Counter[int] = Counter()
    for take in takes:
        keys = voices.brush_keys(take.voice)
        brushes = sum(note.key in keys for note in take.notes)
        votes[voices.BRUSH_KIT] += 4 * brushes  # no other kit has them
        votes[voices.kit_of(take.voice)] += len(take.notes) - brushes
    return max(votes, key=votes.__getitem__, default=voices.STANDARD_KIT)


def _players(takes: dict[str, list[tuple[str, Take]]]) -> dict[_Player, dict[str, list[Take]]]:
    """The takes of each player by marker, with each part's usual player first.

    A part changes its voice from section to section. Each voice gets a channel while any is free.
    """
    kit = _kit([take for each in takes.values() for part, take in each if part in _RHYTHM])

    def wanted(part: str, take: Take) -> _Player:
        return _Player(part, kit if part in _RHYTHM else voices.program_of(take.voice) or 0)

    use: Counter[_Player] = Counter()
    for marker, each in takes.items():
        for part, take in each:
            use[wanted(part, take)] += 100 if marker.startswith("main") else 1
    ranked = [player for player, _ in use.most_common()]
    usual = {player.part: player for player in reversed(ranked)}
    spare = len(_CHANNELS) - len(usual.keys() - _RHYTHM)
    seated = [*usual.values(), *[each for each in ranked if each != usual[each.part]][:spare]]
    players: dict[_Player, dict[str, list[Take]]] = {
        player: defaultdict(list) for player in sorted(seated, key=lambda p: _ORDER.index(p.part))
    }
    for marker, each in takes.items():
        for part, take in each:
            players.get(wanted(part, take), players[usual[part]])[marker].append(take)
    return players


def _markers(passages: Collection[str]) -> dict[str, str]:
    """The marker that gives each section, if any does."""
    markers = {
        section: marker
        for section, options in _MARKERS.items()
        if (marker := next((each for each in options if each in passages), None))
    }
    if MAINS[0] not in markers:
        raise SidemanError("is not a Yamaha style: it has no notes under a marker such as Main A")
    if "fillinab" in passages and "mainc" not in passages:  # then BA is a fill, and not the break
        markers.pop(BREAK, None)
    return markers


def _loudest(takes: Iterable[dict[str, list[Take]]]) -> float:
    """The highest gain of these players' notes."""
    notes = (take.notes for player in takes for each in player.values() for take in each)
    return max(map(attrgetter("gain"), chain.from_iterable(notes)))


class _Reader:
    """A file's sections, and the parts that play them."""

    def __init__(self, head: bytes, rules: bytes) -> None:
        division, self._track = _track(head)
        self.meter, self.bpm = _meter_and_bpm(self._track)
        self._beat = division * self.meter.beat_quarters  # ticks
        self._routes = {_plain(name): each for name, each in casm.read_routes(rules).items()}
        passages = {_plain(name): each for name, each in self._track.passages.items() if each.notes}
        self._markers = _markers(passages)
        self._passages = {marker: passages[marker] for marker in self._markers.values()}
        if max(map(self._bars, self._passages)) > _MOST_BARS:
            raise SidemanError(f"has a section that is longer than the limit of {_MOST_BARS} bars")

    def _bars(self, marker: str) -> int:
        passage = self._passages[marker]
        bars = (passage.end - passage.start) / self._beat / self.meter.beats
        return max(math.ceil(bars - _OVERHANG), 1)

    def sections(self) -> dict[str, Section]:
        bars = dict.fromkeys(_MARKERS, 1)
        bars |= {name: self._bars(marker) for name, marker in self._markers.items()}
        sections = dict.fromkeys((*FILLS, BREAK), Section())
        sections |= {name: Section(bars[name]) for name in MAINS}
        return sections | {name: Section.on_tonic(bars[name]) for name in (*INTROS, *ENDINGS)}

    def _phrases(self, player: _Player, takes: dict[str, list[Take]], gain: float) -> Phrases:
        patterns = {}
        for marker, each in takes.items():
            size = (self._passages[marker].start, self._beat, self.meter.beats, self._bars(marker))
            maker = BarMaker(*size, gain, player.velocity)
            for take in each:
                if player.part in _RHYTHM:
                    maker.add_drums(take, player.program)
                else:
                    maker.add_pitched(take, own_harmony=marker.startswith(("intro", "ending")))
            patterns[marker] = maker.pattern()
        return {
            section: (Phrase(patterns[marker]),) if any(patterns.get(marker, ())) else ()
            for section, marker in self._markers.items()
        }

    def parts(self) -> Iterator[Part]:
        """The parts that have anything to play. A part's further voices are named with a letter."""
        players = _players(
            {
                marker: list(_takes(passage, self._routes.get(marker) or casm.usual_routes()))
                for marker, passage in self._passages.items()
            }
        )
        rhythm = [takes for player, takes in players.items() if player.part in _RHYTHM]
        channels, seen = iter(_CHANNELS), Counter[str]()
        for player, takes in players.items():
            drums = player.part in _RHYTHM
            gain = _loudest(rhythm if drums else [takes])
            phrases = self._phrases(player, takes, gain)
            if any(phrases.values()):
                source = next(iter(takes.values()))[0].channel
                yield Part(
                    player.part + ("", *"bcdefghijklm")[seen[player.part]],
                    "recorded " + ("drums" if drums else player.part.rstrip("12")),
                    midi.DRUM_CHANNEL + 1 if drums else next(channels),
                    phrases,
                    program=player.program + 1,
                    volume=round(127 * gain),
                    pan=64 if drums else self._track.pans.get(source, 64),
                    velocity=player.velocity,
                    low=_LOWEST_BASS,
                )
                seen[player.part] += 1


@lru_cache(maxsize=8)  # so that the real-time thread need not compare or free a style's notes
def _style(name: str, source: str, head: bytes, rules: bytes) -> Style:
    reader = _Reader(head, rules)
    parts = balanced(list(reader.parts()), reader.meter, reader.bpm)
    if not any(part.phrases[main] for part in parts for main in MAINS):
        raise SidemanError("has no notes in its main sections that General MIDI can play")
    return Style(name, parts, reader.meter, reader.bpm, 0.5, reader.sections(), source)


@uncollected()  # each collection would stop the real-time thread
def read_yamaha(path: Path, name: str) -> Style:
    """The style in a Yamaha file, under that name."""
    try:
        if path.stat().st_size > _LARGEST:
            raise SidemanError("is over the limit of 32 MB")
        return _style(name, str(path.absolute()), *_split(path.read_bytes()))
    except SidemanError as error:
        raise SidemanError(f"{path} {error}") from None
