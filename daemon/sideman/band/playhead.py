"""The playhead: which bar of a known song each of the band's bars is."""

from typing import NamedTuple

from sideman.music.bar import Bar
from sideman.music.chorus import Chorus, SongPlace
from sideman.music.song import Changes, Song

_KEPT_ANCHORS = 4
_KEPT_BARS = 32


class SongBar(NamedTuple):
    """One bar of the song as it is played: transposed, and with its place in the form."""

    bar: Bar
    number: int  # in the chorus, from 0; the pickup is -1
    lap: int  # how many choruses, or passes of the loop, came before
    place: SongPlace
    opens_section: bool
    in_last_chorus: bool
    counts_in: bool = False  # it is the bar of clicks before a pass of the loop


class Practice(NamedTuple):
    """How the song goes round."""

    loop: range | None = None  # bars of the chorus, from 0
    counts_in: bool = False
    key_step: int = 0  # semitones higher on each lap
    laps: int = 0  # in all; 0 goes on until the last chorus is asked for


class _Anchor(NamedTuple):
    band_bar: int
    number: int
    lap: int


class Playhead:
    """Goes through a song bar by bar from wherever it was last put, round and round or to its end.

    `transpose` is the semitones from the written key to the player's. `last_bar` is the band's bar
    on which the song ends, if it is to end.
    """

    def __init__(self) -> None:
        self.song: Song | None = None
        self.source: str | None = None  # chosen or recognised; a chart has none
        self.transpose = 0
        self.practice = Practice()
        self.start_number = 0  # the bar of the chorus that `start_at` begins with
        self._anchors = [_Anchor(1, 0, 0)]
        self._last_lap: int | None = None
        self._transposed: dict[tuple[int, int], Bar] = {}
        self.last_bar: int | None = None
        self.moves = 0  # it rises whenever any bar may have changed
        self._found: dict[int, SongBar | None] = {}  # each beat asks for the same few, many times

    def _moved(self) -> None:
        """Work out afresh whatever depends on the song, the place or the practice."""
        self.last_bar = self._find_last_bar()
        self._found.clear()
        self.moves += 1

    def take_up(self, song: Song | None, transpose: int = 0, source: str | None = None) -> None:
        """Play that song, or none. The place stays until `start_at` or `locate` moves it."""
        self.song, self.transpose, self.source = song, transpose, source
        self._transposed.clear()
        self._moved()

    def start_at(self, band_bar: int) -> None:
        """Begin the song, or its loop, afresh on that bar."""
        loop = self.practice.loop
        number = loop.start if loop and self.start_number not in loop else self.start_number
        self._anchors, self._last_lap = [_Anchor(band_bar, number, 0)], None
        self._moved()

    @property
    def pickup(self) -> float:
        """The beats from the melody's first note to the first bar line, if it starts at the top."""
        from_top = self.song and self.song.melody and not (self.start_number or self.practice.loop)
        return max(-self.song.melody[0].beat, 0) if self.song and from_top else 0.0

    def locate(self, band_bar: int, number: int, *, last: bool | None = None) -> None:
        """Make the band's bar that bar of the chorus, from 0. `last` says which chorus it is."""
        before = self.at(band_bar - 1)
        lap = before.lap if before else 0
        if before and self.song and number == 0 and before.number >= len(self.song.bars) // 2:
            lap += 1
        earlier = [anchor for anchor in self._anchors if anchor.band_bar < band_bar]
        self._anchors = [*earlier[1 - _KEPT_ANCHORS :], _Anchor(band_bar, number, lap)]
        if last is not None:
            self._last_lap = lap if last else None
        self._moved()

    def set_practice(self, practice: Practice, band_bar: int) -> None:
        """Go round in another way from that bar on. Outside a new loop, it jumps to its start."""
        if practice.loop != self.practice.loop and (there := self.at(band_bar)):
            inside = practice.loop is None or there.number in practice.loop
            number = there.number if inside or not practice.loop else practice.loop.start
            earlier = self.at(band_bar - 1)
            self._anchors = [_Anchor(band_bar, number, 0)]
            if earlier and earlier.number >= 0:  # the bar in progress stays as it is
                self._anchors.insert(0, _Anchor(band_bar - 1, earlier.number, 0))
        self.practice = practice
        self._moved()

    def take_last_chorus(self, band_bar: int) -> None:
        """End with the chorus that this bar is in or, if it is past the coda sign, the next."""
        if self.song and (there := self.at(band_bar)) and not there.in_last_chorus:
            ordinary, last = self.song.chorus.places, self.song.last_chorus.places
            shared = ordinary[: there.number + 1] == last[: there.number + 1]
            self._last_lap = there.lap if shared or self.practice.loop else there.lap + 1
            self._moved()

    def _find_last_bar(self) -> int | None:
        lap, (band_bar, number, first_lap) = self._final_lap, self._anchors[-1]
        if self.song is None or lap is None:
            return None
        laps = max(lap - first_lap, 0)
        if loop := self.practice.loop:
            return band_bar + loop.stop - 1 - number + laps * self._lap_length(loop)
        return band_bar - 1 - number + laps * len(self.song.bars) + len(self.song.last_chorus.bars)

    @property
    def _final_lap(self) -> int | None:
        if self._last_lap is None and self.practice.laps:
            return max(self.practice.laps - 1, self._anchors[-1].lap)
        return self._last_lap

    def _lap_length(self, loop: range) -> int:
        return len(loop) + 1 if self.practice.counts_in else len(loop)

    def at(self, band_bar: int) -> SongBar | None:
        """That bar of the song. None before its pickup, after its end, or with no song."""
        if band_bar not in self._found:
            if len(self._found) >= _KEPT_BARS:
                self._found.clear()
            self._found[band_bar] = self._find(band_bar)
        return self._found[band_bar]

    def _find(self, band_bar: int) -> SongBar | None:
        song, loop = self.song, self.practice.loop
        if song is None or band_bar > (self.last_bar or band_bar):
            return None
        anchor = next((a for a in self._anchors[::-1] if a.band_bar <= band_bar), self._anchors[0])
        number, lap = anchor.number + band_bar - anchor.band_bar, anchor.lap
        if number < 0 or band_bar < anchor.band_bar:
            if number != -1 or song.pickup is None:
                return None
            return SongBar(self._sounding(song.pickup, 0), -1, 0, song.place(0), False, False)
        final, counts_in = self._final_lap, False
        if loop and anchor.number < loop.stop <= number:
            laps, into = divmod(number - loop.start, self._lap_length(loop))
            counts_in = into == len(loop)
            lap += laps + 1 if counts_in else laps
            number = loop.start + into % len(loop)
        else:
            laps = number // len(song.bars)
            laps = laps if final is None else min(laps, max(final - lap, 0))
            number, lap = number - laps * len(song.bars), lap + laps
        last = final is not None and lap >= final and not loop
        chorus = song.last_chorus if last else song.chorus
        number = min(number, len(chorus.bars) - 1)
        return SongBar(
            self._sounding(chorus.bars[number], lap),
            number,
            lap,
            chorus.places[number],
            _opens_section(chorus, number),
            last,
            counts_in,
        )

    def changes(self, band_bar: int, beats: int) -> Changes | None:
        """The chords of that bar when it has so many beats, or None if they are left to the ear."""
        if self.song is None or not self.song.has_chords:
            return None
        there = self.at(band_bar)
        if there is None or there.counts_in:
            return [(0, None)]
        return there.bar.changes(beats)

    def _sounding(self, bar: Bar, lap: int) -> Bar:
        assert self.song
        semitones = self.transpose + (lap * self.practice.key_step + 5) % 12 - 5
        if semitones == 0 or self.song.key is None:
            return bar
        if (id(bar), semitones) not in self._transposed:
            interval = self.song.key.interval(semitones)
            self._transposed[id(bar), semitones] = bar._replace(accompaniment=()).transposed(
                interval
            )
        return self._transposed[id(bar), semitones]


def _opens_section(chorus: Chorus, number: int) -> bool:
    places = chorus.places
    return (
        not 0 < number < len(places)
        or places[number].section != places[number - 1].section
        or places[number].bar == 1
    )
