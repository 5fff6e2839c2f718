"""The ABC corpora: folk tunes with chord symbols, and hymns in four voices.

abc2midi plays out the repeats. It keeps neither bar lines nor chord symbols, so both are first
rewritten as MIDI controllers, which come back with their times.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import symusic

from sideman.errors import SidemanError
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman_training.corpora.derive import derive_chords
from sideman_training.corpora.sheet import BarMap, Change, LeadSheet, top_line, tune_name

_ABC2MIDI = Path(symusic.__file__).parent / "bin" / "abc2midi"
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


def _marked(tune: str, chords: list[Chord]) -> str:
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
        if line and not re.match("[wWR]:", line)
    )


def _play(tune: str) -> symusic.types.Score | None:
    with tempfile.TemporaryDirectory() as folder:
        source, midi = Path(folder, "tune.abc"), Path(folder, "tune.mid")
        source.write_text(tune + "\n", "latin-1", "replace")
        options = ["-NFER", "-NGRA", "-NGUI", "-silent"]
        subprocess.run([_ABC2MIDI, source, "-o", midi, *options], capture_output=True, check=False)
        return symusic.Score(midi).to("quarter") if midi.exists() else None


def _on_grid(quarters: np.ndarray) -> np.ndarray:
    """abc2midi starts each note a tick late."""
    return np.round(np.asarray(quarters, float) * 48) / 48


def _voices(score: symusic.types.Score) -> list[np.ndarray]:
    return [
        np.column_stack([_on_grid(n["time"]), _on_grid(n["time"] + n["duration"]), n["pitch"]])
        for n in (track.notes.numpy() for track in score.tracks if track.notes)
    ]


def lead_sheet(tune: str, title: str, bpm: float) -> LeadSheet | None:
    """The top voice with the tune's chord symbols or, lacking any, chords from all its voices."""
    chords: list[Chord] = []
    score = _play(_marked(tune, chords))
    if score is None or not score.note_num() or not score.time_signatures:
        return None
    voices = _voices(score)
    marks = [(float(_on_grid(c.time)), c.number, c.value) for c in score.tracks[0].controls]
    lines = [0, *(at for at, number, _ in marks if number == _BAR_LINE), voices[0][:, 1].max()]
    signatures = [(s.time, Meter(s.numerator, s.denominator)) for s in score.time_signatures]
    bar_map = BarMap(lines, signatures)
    if len(bar_map.bars) < 8:
        return None
    changes: list[Change]
    if chords:
        symbols = {at: chords[value] for at, number, value in marks if number == _CHORD_SYMBOL}
        changes = list(zip(bar_map.beats(np.array([*symbols])), symbols.values(), strict=True))
    else:
        changes = derive_chords(bar_map.notes(np.vstack(voices)), bar_map.bars)
    notes = top_line(bar_map.notes(voices[0]).tolist())
    return LeadSheet(title, tune_name(title), bar_map.bars, notes, changes, bpm)


def read_folk(folder: Path) -> Iterator[LeadSheet]:
    for path in sorted(folder.rglob("*.abc")):
        for tune in re.split(r"(?m)^(?=X:)", path.read_text("latin-1"))[1:]:
            title = re.findall(r"(?m)^T:(.*)", tune)[0].strip()
            if re.search(r'"[A-G]', tune) and (sheet := lead_sheet(tune, title, _FOLK_BPM)):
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
