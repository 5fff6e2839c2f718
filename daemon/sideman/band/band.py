"""The players together: their bars go on the agenda beat by beat, and follow the chord."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from sideman.agenda import RELEASE, STRIKE, Agenda
from sideman.band.bass import BassPlayer
from sideman.band.chords import BlockPlayer, ChordPlayer
from sideman.band.drums import DrumPlayer
from sideman.band.form import Cue
from sideman.band.loop import PlayedBeat, PlayedNote
from sideman.band.piano import PianoPlayer
from sideman.band.player import Player
from sideman.band.scene import Scene
from sideman.band.sounding import Sounding
from sideman.band.voices import VoicesPlayer
from sideman.listen.tape import EARLY
from sideman.model_store import Models
from sideman.music.pattern import Hit
from sideman.settings import Settings

PLAYERS: dict[str, type[Player]] = {
    "drums": DrumPlayer,
    "bass": BassPlayer,
    "chords": ChordPlayer,
    "piano": PianoPlayer,
    "block": BlockPlayer,
    "voices": VoicesPlayer,
}
_SHORTEST = 0.2  # beats left in a hit for it to be worth striking anew
_LIFT = 0.02  # beats by which a note ends early, so that a synth hears the next one
_TICK_DELAY = 0.05  # beats; the tune's own note on that sixteenth comes first


@dataclass(slots=True, eq=False)
class _Ring:
    """A hit while it lasts, and the notes that sound for it."""

    player: Player
    hit: Hit | None
    start: float
    end: float
    notes: dict[int, PlayedNote] = field(default_factory=dict)


class Band:
    def __init__(
        self, settings: Settings, models: Models, sounding: Sounding, agenda: Agenda
    ) -> None:
        self.scene = Scene()
        self.lift = 0.0  # velocity added to every part
        self.resting = True
        self._models, self._sounding, self._agenda = models, sounding, agenda
        self._random = Random(settings.seed)
        self._rings: list[_Ring] = []
        self._held_back: list[_Ring] = []
        self._waiting = False
        self._record = PlayedBeat()
        self.players: list[Player] = []
        self.answers = False
        self._bars: dict[Player, tuple[Cue, Sequence[Hit]]] = {}

    def seat(self, settings: Settings) -> None:
        """Take up a style and its mixer settings. Drums come first, for the bass to follow."""
        parts = sorted(settings.band, key=lambda part: part.plays != "drums")
        kept = {id(player.part.patterns): player for player in self.players}
        self.players = []
        for part in parts:
            player = kept.get(id(part.patterns))
            if player is None or player.part != part:
                player = PLAYERS[part.plays](part, settings.style, self._models, self._random)
            self.players.append(player)
        self.answers = any(player.answers for player in self.players)
        self._bars.clear()

    def compose(self, player: Player, cue: Cue, bar_line: float) -> Sequence[Hit]:
        if player not in self._bars or self._bars[player][0] != cue:
            self.scene.bar_line = bar_line
            self._bars[player] = (cue, player.compose(cue, self.scene))
        return self._bars[player][1]

    def schedule(self, beat: int, count: int, cue: Cue, record: PlayedBeat) -> None:
        """Put a beat's hits on the agenda. A player with nothing ringing picks up long notes."""
        self._record, line = record, beat - count + 1
        self._held_back = [ring for ring in self._held_back if ring.end > beat - 1]
        ringing = {ring.player for ring in (*self._rings, *self._held_back) if ring.end > beat}
        for player in self.players:
            for hit in self.compose(player, cue, line):
                start, end = line + hit.at, line + hit.at + hit.length
                if beat <= start < beat + 1 or (start < beat <= end - 1 and player not in ringing):
                    ring = _Ring(player, hit, max(start, beat), end)
                    self._agenda.add(ring.start, STRIKE, self._strike, ring)
            for tick in range(player.ticks):
                position = beat + tick / player.ticks
                self._agenda.add(position + _TICK_DELAY, STRIKE, self._tick, player, position)

    def replay(self, beat: int, played: PlayedBeat) -> None:
        self._record, later = PlayedBeat(), beat - played.position
        players = {player.part.name: player for player in self.players if not player.answers}
        for note in played.notes:
            if note.part in players:
                ring = _Ring(players[note.part], None, note.start + later, note.end + later + _LIFT)
                self._agenda.add(ring.start, STRIKE, self._strike_again, ring, note)

    def wait(self) -> None:
        """Keep pitched hits back until `go`, while the chord is still open."""
        self._waiting = True

    def go(self, position: float) -> None:
        """Play what was kept back, unless its moment has passed."""
        self._waiting = False
        if self.resting:
            return
        held_back, self._held_back = self._held_back, []
        for ring in held_back:
            if ring.start > position - EARLY or ring.end > position + _SHORTEST:
                self._strike(ring, position)

    def follow_chord(self, position: float) -> None:
        for ring in self._rings:
            if ring.hit and ring.player.pitched:
                self._voice(ring, ring.hit, position, strikes=ring.end > position + _SHORTEST)

    def answer(self, position: float | None, *, strike: bool) -> None:
        """Let the players that follow the tune respond to it, or to a new chord under it."""
        for player in self.players:
            if player.answers and not self.resting:
                self._sound(
                    player, player.answer(self.scene, position), position or 0, strike=strike
                )

    def silence(self, position: float, *, only_departed: bool = False) -> None:
        """End every note, or just those of players who have left the band."""
        for ring in list(self._rings):
            if not only_departed or ring.player not in self.players:
                self._release(ring, position)
        self._held_back = [
            ring for ring in self._held_back if only_departed and ring.player in self.players
        ]

    def _strike(self, ring: _Ring, position: float = -math.inf) -> None:
        player, position = ring.player, max(ring.start, position)
        if self.resting or (self._waiting and player.pitched):
            self._held_back.append(ring)
        elif ring.hit and player in self.players:
            if player.one_at_a_time:
                for earlier in [each for each in self._rings if each.player is player]:
                    self._release(earlier, position)
            self._begin(ring, position)
            self._voice(ring, ring.hit, position, strikes=True)

    def _strike_again(self, ring: _Ring, note: PlayedNote) -> None:
        if not self.resting:
            self._begin(ring, ring.start)
            self._on(ring, note.pitch, note.velocity, ring.start)

    def _begin(self, ring: _Ring, position: float) -> None:
        self._rings.append(ring)
        end = max(ring.end - _LIFT, position + _LIFT)
        self._agenda.add(end, RELEASE, self._release, ring, end)

    def _voice(self, ring: _Ring, hit: Hit, position: float, *, strikes: bool) -> None:
        player = ring.player
        wanted = player.pitches(hit, self.scene) if self.scene.chord or not player.pitched else ()
        for pitch in [pitch for pitch in ring.notes if pitch not in wanted]:
            self._off(ring, pitch, position)
        velocity = player.part.velocity + hit.accent + self.lift
        for pitch in wanted if strikes else ():
            if pitch not in ring.notes:
                self._on(ring, pitch, velocity + 6 * (self._random.random() - 0.5), position)

    def _tick(self, player: Player, position: float) -> None:
        if not self.resting and (notes := player.tick(self.scene, round(4 * position))):
            self._sound(player, notes, position, strike=False)

    def _sound(
        self, player: Player, notes: Sequence[tuple[int, float]], position: float, *, strike: bool
    ) -> None:
        ring = next((each for each in self._rings if each.player is player), None)
        if ring is None:
            self._rings.append(ring := _Ring(player, None, position, math.inf))
        wanted = dict(notes)
        for pitch in [pitch for pitch in ring.notes if strike or pitch not in wanted]:
            self._off(ring, pitch, position)
        for pitch, velocity in wanted.items():
            if pitch not in ring.notes:
                self._on(ring, pitch, velocity, position)

    def _on(self, ring: _Ring, pitch: int, velocity: float, position: float) -> None:
        part = ring.player.part
        if not part.mute:
            end = ring.end - _LIFT
            ring.notes[pitch] = note = PlayedNote(part.name, pitch, velocity, position, end)
            if not ring.player.answers:
                self._record.notes.append(note)
            self._sounding.on(part.name, part.channel - 1, pitch, velocity, ring)

    def _off(self, ring: _Ring, pitch: int, position: float) -> None:
        ring.notes.pop(pitch).end = position
        self._sounding.off(ring.player.part.channel - 1, pitch, ring)

    def _release(self, ring: _Ring, position: float) -> None:
        for pitch in list(ring.notes):
            self._off(ring, pitch, position)
        if ring in self._rings:
            self._rings.remove(ring)
