"""The ABC corpora: folk tunes with chord symbols, and hymns in four voices.

abc2midi plays out the repeats. It keeps neither bar lines nor chord symbols, so both are first
rewritten as MIDI controllers, which come back with their times.
"""

import contextlib
import io
import re
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np
import symusic

from sideman.errors import SidemanError
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman_training.corpora.derive import derive_chords
from sideman_training.corpora.sheet import BarMap, Change, LeadSheet, top_line, tune_name
from sideman_training.corpora.sung import Sung, on_their_notes

ABC2MIDI = Path(symusic.__file__).parent / "bin" / "abc2midi"
_HUNG = 20  # seconds
_BAR_LINE, _CHORD_SYMBOL = 20, 21  # controller numbers
_TOKEN = re.compile(r'"[^"]*"|![^!]*!|~|\[[A-Za-z]:[^\]]*\]|:*\[?\|[|\]:]*|::')
_FOLK_BPM, _HYMN_BPM = 110.0, 96.0  # the files state no playing tempo worth keeping


def folk_chord(symbol: str) -> Chord | None:
    """A chord in Nottingham's spelling, or None for a remark or a bracketed alternative."""
    symbol = re.sub(r"\(.*\)|\s", "", symbol).replace("+", "#")
    for pattern, quality in (("d$", "dim"), ("a$", "aug"), ("a7$", "7#5")):
        symbol = re.sub(rf"^([A-G][#b]?){pattern}", rf"\g<1>{quality}", symbol)
    try:
        return Chord.parse(symbol)
    except SidemanError:
        return None


def _marked(tune: str, chords: list[Chord], dropped: str = "wWR") -> str:
    def mark(token: re.Match[str]) -> str:
        text = token[0]
        if text[0] == '"' and (chord := folk_chord(text[1:-1])):
            if chord not in chords:
                chords.append(chord)
            return f"[I:MIDI control {_CHORD_SYMBOL} {chords.index(chord)}]"
        if text[0] in '"!~' or text.startswith("[Q:"):
            return ""
        return text if re.match(r"\[[A-Za-z]:", text) else f"[I:MIDI control {_BAR_LINE} 0]{text}"

    lines = [line.split("%")[0].rstrip() for line in tune.splitlines()]
    return "\n".join(
        re.sub("^Y:", "P:", line) if re.match("[A-Za-z]:", line) else _TOKEN.sub(mark, line)
        for line in lines
        if line and not re.match(f"[{dropped}]:", line)
    )


def _midi(tune: str) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        source, midi = Path(folder, "tune.abc"), Path(folder, "tune.mid")
        source.write_text(tune + "\n", "latin-1", "replace")
        options = ["-NFER", "-NGRA", "-NGUI", "-silent"]
        with contextlib.suppress(subprocess.TimeoutExpired):
            command = [str(ABC2MIDI), str(source), "-o", str(midi), *options]
            subprocess.run(command, capture_output=True, check=False, timeout=_HUNG)
        return midi.read_bytes() if midi.exists() and midi.stat().st_size else None


def _play(tune: str) -> symusic.types.Score | None:
    played = _midi(tune)
    return symusic.Score.from_midi(played).to("quarter") if played else None


def _on_grid(quarters: np.ndarray) -> np.ndarray:
    """abc2midi starts each note a tick late."""
    return np.round(np.asarray(quarters, float) * 48) / 48


def _voices(score: symusic.types.Score) -> list[np.ndarray]:
    return [
        np.column_stack([_on_grid(n["time"]), _on_grid(n["time"] + n["duration"]), n["pitch"]])
        for n in (track.notes.numpy() for track in score.tracks if track.notes)
    ]


def _marks(score: symusic.types.Score, controller: int) -> dict[float, int]:
    controls = score.tracks[0].controls
    return {float(_on_grid(c.time)): c.value for c in controls if c.number == controller}


def _bar_map(score: symusic.types.Score) -> BarMap:
    lines = [0, *_marks(score, _BAR_LINE), _voices(score)[0][:, 1].max()]
    return BarMap(
        lines, [(s.time, Meter(s.numerator, s.denominator)) for s in score.time_signatures]
    )


def sung_verses(tune: str) -> Iterator[list[Sung]]:
    """Each verse under the tune. abc2midi aligns them, but only one at a time."""
    pieces = re.split(r"((?:\nw:.*)+)", _marked(tune, [], dropped="WR"))
    blocks = [block.splitlines()[1:] for block in pieces[1::2]]
    for verse in range(max(map(len, blocks), default=0)):
        pieces[1::2] = [f"\n{block[verse]}" if verse < len(block) else "\nw:" for block in blocks]
        played = _midi("".join(pieces))
        score = played and symusic.Score.from_midi(played).to("quarter")
        if not (played and score and score.note_num() and score.time_signatures):
            continue
        file = mido.MidiFile(file=io.BytesIO(played), clip=True)
        track = max(file.tracks, key=lambda each: sum(m.type == "text" for m in each))
        syllables = [
            (float(_on_grid(tick / file.ticks_per_beat)), re.sub(r"[/\\]", " ", message.text))
            for tick, message in zip(accumulate(m.time for m in track), track, strict=True)
            if message.type == "text" and tick and not re.match("[A-Z]:", message.text)
        ]
        yield on_their_notes(syllables, _voices(score)[0], _bar_map(score))


class Played(NamedTuple):
    """With its repeats written out. Time is in quarter notes."""

    voices: list[np.ndarray]
    bar_map: BarMap
    changes: list[Change]


def play(tune: str) -> Played | None:
    chords: list[Chord] = []
    score = _play(_marked(tune, chords))
    if score is None or not score.note_num() or not score.time_signatures:
        return None
    changes: list[Change] = [(at, chords[n]) for at, n in _marks(score, _CHORD_SYMBOL).items()]
    return Played(_voices(score), _bar_map(score), changes)


def lead_sheet(tune: str, title: str, bpm: float) -> LeadSheet | None:
    """The top voice with the tune's chord symbols or, lacking any, chords from all its voices."""
    played = play(tune)
    if played is None or len(played.bar_map.bars) < 8:
        return None
    voices, bar_map, written = played
    changes = [(float(bar_map.beats(np.array(at))), chord) for at, chord in written]
    changes = changes or derive_chords(bar_map.notes(np.vstack(voices)), bar_map.bars)
    notes = top_line(bar_map.notes(voices[0]).tolist())
    return LeadSheet(title, tune_name(title), bar_map.bars, notes, changes, bpm)


def tunes_in(path: Path) -> list[str]:
    """Any byte is a Latin-1 letter, and only titles and words are ever outside ASCII."""
    return re.split(r"(?m)^(?:\xef\xbb\xbf)?(?=X:)", path.read_text("latin-1"))[1:]


def title(tune: str) -> str:
    return next(iter(re.findall(r"(?m)^T:(.*)", tune)), "").strip()


def read_folk(folder: Path) -> Iterator[LeadSheet]:
    for path in sorted(folder.rglob("*.abc")):
        for tune in tunes_in(path):
            if re.search(r'"[A-G]', tune) and (sheet := lead_sheet(tune, title(tune), _FOLK_BPM)):
                yield sheet


def read_hymns(folder: Path) -> Iterator[LeadSheet]:
    for path in sorted(folder.glob("*.abc")):
        tune = re.sub(r'"[^"\n]*"', "", path.read_text("latin-1"))
        if sheet := lead_sheet(tune, path.stem.partition("-")[2], _HYMN_BPM):
            yield sheet


def hymn_voices(folder: Path) -> Iterator[np.ndarray]:
    """Four-voice hymns as [sixteenth, voice] pitches, less Bach's, which may be test data."""
    for path in sorted(folder.glob("*.abc")):
        tune = re.sub(r'"[^"\n]*"', "", path.read_text("latin-1"))
        score = None if re.search(r"\bBach\b", tune) else _play(_marked(tune, []))
        voices = _voices(score) if score else []
        if len(voices) == 4:
            steps = np.full((round(4 * max(voice[:, 1].max() for voice in voices)), 4), -1)
            for number, voice in enumerate(voices):
                for on, off, pitch in voice:
                    steps[round(4 * on) : round(4 * off), number] = pitch
            yield steps
