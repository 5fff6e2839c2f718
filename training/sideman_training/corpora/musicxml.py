"""Notes, bar lines, chord symbols and words from MusicXML.

music21 takes minutes over a corpus of songs, and partitura downloads a sound font when it is
imported beside FluidSynth, so the little that is needed is read directly.
"""

import zipfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from sideman.errors import SidemanError
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman.music.pitch import parse_pitch, pitch_class
from sideman_training.corpora.sheet import Change

_LARGEST = 100_000_000  # bytes
_KINDS = {
    "major": "", "minor": "m", "augmented": "aug", "diminished": "dim", "dominant": "7",
    "major-seventh": "maj7", "minor-seventh": "m7", "diminished-seventh": "dim7",
    "augmented-seventh": "7#5", "half-diminished": "m7b5", "major-minor": "mMaj7",
    "major-sixth": "6", "minor-sixth": "m6", "dominant-ninth": "9", "major-ninth": "maj9",
    "minor-ninth": "m9", "dominant-11th": "9sus4", "major-11th": "maj9", "minor-11th": "m11",
    "dominant-13th": "13", "major-13th": "maj13", "minor-13th": "m13",
    "suspended-second": "sus2", "suspended-fourth": "sus4", "power": "5",
}  # fmt: skip


class Part(NamedTuple):
    """Time is in quarter notes. Repeats are not written out."""

    notes: np.ndarray  # rows of (on, off, pitch)
    lines: list[float]
    signatures: list[tuple[float, Meter]]
    verses: dict[str, list[tuple[float, str]]]  # syllables; a space comes before each word
    changes: list[Change]


def _pitch(written: Element) -> int:
    natural = parse_pitch(f"{written.findtext('step')}{written.findtext('octave')}")
    return natural + round(float(written.findtext("alter", "0")))


def _chord(harmony: Element) -> Chord | None:
    def note(name: str) -> int | None:
        step, alter = (harmony.findtext(f"{name}/{name}-{each}") for each in ("step", "alter"))
        return (pitch_class(step) + round(float(alter or 0))) % 12 if step else None

    root, bass, quality = note("root"), note("bass"), _KINDS.get(harmony.findtext("kind", ""))
    return (
        None
        if root is None or quality is None
        else Chord(root, quality, root if bass is None else bass)
    )


def _part(part: Element) -> Part:
    notes: list[list[float]] = []
    lines, signatures, tied = [0.0], [], dict[int, list[float]]()
    divisions, verses = 1.0, dict[str, list[tuple[float, str]]]()
    changes: list[Change] = []
    for measure in part.iter("measure"):
        now = start = end = lines[-1]
        for item in measure:
            divisions = float(item.findtext("divisions", str(divisions)))
            length = float(item.findtext("duration", "0")) / divisions
            if (beats := item.findtext("time/beats", "")).isdigit():
                signatures.append(
                    (now, Meter(int(beats), int(item.findtext("time/beat-type", "4"))))
                )
            if item.find("chord") is None:
                start, now = now, round(now + (-length if item.tag == "backup" else length), 6)
            end = max(end, now)
            if item.tag == "harmony":
                changes.append((now, _chord(item)))
            for lyric in item.iter("lyric"):
                space = " " * (lyric.findtext("syllabic") not in ("middle", "end"))
                syllable = (round(start, 4), space + lyric.findtext("text", ""))
                verses.setdefault(lyric.get("number", "1"), []).append(syllable)
            if (written := item.find("pitch")) is not None and length:
                pitch, ties = _pitch(written), {tie.get("type") for tie in item.iter("tie")}
                if "stop" in ties and pitch in tied and abs(tied[pitch][1] - start) < 0.01:
                    note = tied.pop(pitch)
                    note[1] = start + length
                else:
                    notes.append(note := [round(start, 4), start + length, pitch])
                if "start" in ties:
                    tied[pitch] = note
        lines.append(round(end, 4))
    return Part(np.array(notes).reshape(-1, 3), lines, signatures, verses, changes)


def read(path: Path) -> tuple[str, list[Part]]:
    """The title, and the parts from the top down."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            container = ElementTree.fromstring(archive.read("META-INF/container.xml"))
            inner = archive.getinfo(container.findall(".//rootfile")[0].attrib["full-path"])
            if inner.file_size > _LARGEST:
                raise SidemanError(f"{path} unpacks to over the limit of {_LARGEST // 10**6} MB")
            score = ElementTree.fromstring(archive.read(inner))
    else:
        score = ElementTree.parse(path).getroot()
    return score.findtext("movement-title", ""), [_part(part) for part in score.findall("part")]
