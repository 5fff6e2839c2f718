"""Chords for a song that has only notes, found by playing it to a session."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import replace

from sideman.engine.session import Session
from sideman.errors import SidemanError
from sideman.formats.readers.words import READING
from sideman.models.store import Models
from sideman.music import midi
from sideman.music.bar import TINY, Bar, Change
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.midi import TimedMessage
from sideman.music.song import Song
from sideman.music.timeline import Timeline
from sideman.protocol.events import ChordEvent
from sideman.protocol.settings import Settings

MOST_BARS, MOST_NOTES = 2000, 50_000  # as written
_USUAL_BPM = 100.0
_VELOCITY = 80
_HELD = 0.98  # of a note's length
_LOOKS = (0.45, 0.9)  # places in each beat at which the chord is taken


def with_chords(song: Song, models: Models | None = None) -> Song:
    """The song with analysed chords, and a `Reading` that says so, if it has notes but no chords.

    A score is heard as two hands at a piano, and a bare melody is harmonised. Any other song is
    returned as it is.
    """
    tune = sum(len(bar.notes) for bar in song.written)
    others = sum(len(bar.accompaniment) for bar in song.written)
    if song.has_chords or not tune + others:
        return song
    check_size(song)
    is_score = others > tune / 4
    # A melody is played twice, since the second time the harmony knows where it goes.
    played = song.written if is_score else song.written * 2
    starts, timeline = _laid_out(played, song.tempo or _USUAL_BPM)
    quarter = timeline.tempos[0][1]
    keys = {bar.key for bar in song.written}
    settings = Settings(
        mode="piano" if is_score else "melody",
        clock="file",
        key=song.key if song.key_stated and len(keys) == 1 else None,
        silent_bars=0,
    )
    session = Session(settings, models=models, timeline=timeline, library=None)
    messages = _messages(played, starts, quarter, is_score=is_score)
    heard = [event for event in session.play_through(messages) if isinstance(event, ChordEvent)]
    if not heard:
        return song
    times = [event.time for event in heard]
    chords = [Chord.parse(event.symbol) for event in heard]

    def chord_at(place: float) -> Chord:
        time = min(place * quarter, messages[-1][0])  # after that comes the band's own ending
        return chords[max(bisect(times, time) - 1, 0)]

    bars = []
    for bar, start in zip(song.written, starts[-len(song.written) :], strict=True):
        looks = (beat + look for beat in range(max(round(bar.beats), 1)) for look in _LOOKS)
        sounding = [chord_at(start + look * bar.meter.beat_quarters) for look in looks]
        step = 1 if is_score or bar.beats % 2 else 2
        bars.append(bar._replace(chords=_changes(sounding, step, bar.key)))
    how = "analysed from its notes" if is_score else "guessed from its melody"
    reading = (READING, f"The file has no chords, so these were {how}.")
    return replace(song, written=tuple(bars), about=(*song.about, reading))


def check_size(song: Song) -> None:
    """Refuse a song that is too long for the band to find its chords."""
    notes = sum(len(bar.notes) + len(bar.accompaniment) for bar in song.written)
    if len(song.written) > MOST_BARS or notes > MOST_NOTES:
        raise SidemanError(
            f"{song.title} has no chords, and is over the limit for finding them: "
            f"{MOST_BARS:,} bars or {MOST_NOTES:,} notes"
        )


def _laid_out(bars: tuple[Bar, ...], bpm: float) -> tuple[list[float], Timeline]:
    """The quarter note on which each bar starts, with an upbeat at the end of a bar of its own."""
    starts, meters = [], []
    now = room = 0.0  # what the last bar lacks of a whole one
    for bar, following in zip(bars, [*bars[1:], None], strict=True):
        length, whole = bar.beats * bar.meter.beat_quarters, bar.meter.bar_quarters
        if length > room + TINY:
            now += room
            meters.append((now, bar.meter))
            room = max(whole - length, 0.0)
            if room and length <= whole / 2 and following and following.length is None:
                now, room = now + room, 0.0
        else:
            room -= length
        starts.append(now)
        now += length
    seconds = 60 / min(max(bpm, 50), 200) / bars[0].meter.beat_quarters
    return starts, Timeline([(0.0, seconds)], meters)


def _messages(
    bars: tuple[Bar, ...], starts: list[float], quarter: float, *, is_score: bool
) -> list[TimedMessage]:
    """The notes as a player's messages, with ties joined. `quarter` is in seconds."""
    spans: dict[int, list[tuple[float, float]]] = defaultdict(list)  # by pitch
    tied: set[int] = set()
    for bar, start in zip(bars, starts, strict=True):
        beat, notes = bar.meter.beat_quarters, bar.notes + (bar.accompaniment if is_score else ())
        for note in sorted(notes, key=lambda note: note.beat):
            on, earlier = start + note.beat * beat, spans[note.pitch]
            off = on + note.length * beat
            if earlier:
                last_on, last_off = earlier.pop()
                if on < last_on + TINY or (note.pitch in tied and on < last_off + TINY):
                    on, off = last_on, max(off, last_off)
                else:
                    earlier.append((last_on, min(last_off, on)))
            earlier.append((on, off))
            (tied.add if note.tied else tied.discard)(note.pitch)
    messages: list[TimedMessage] = []
    for pitch, each in spans.items():
        for on, off in each:
            messages.append((on * quarter, [midi.NOTE_ON, pitch, _VELOCITY]))
            messages.append(((on + _HELD * (off - on)) * quarter, [midi.NOTE_OFF, pitch, 0]))
    return sorted(messages)


def _changes(sounding: list[Chord], step: int, key: Key | None) -> tuple[Change, ...]:
    """A bar's chords, one for each `step` beats at most, from those heard at each look in it."""
    changes: list[Change] = []
    for at in range(0, len(sounding), step * len(_LOOKS)):
        # On a tie the later chord wins, since it was named with more of the notes heard.
        span = sounding[at : at + step * len(_LOOKS)][::-1]
        triad = Counter(chord.triad for chord in span).most_common(1)[0][0]
        chord = next(chord for chord in span if chord.triad == triad)
        before = changes[-1][1] if changes else None
        if before is None or before.triad != triad:
            changes.append((at / len(_LOOKS), Chord(*chord).spelt(key)))
    return tuple(changes)
