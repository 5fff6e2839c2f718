"""Notes and bar lines from compressed MusicXML.

music21 takes minutes over a corpus of songs, and partitura downloads a sound font when it is
imported beside FluidSynth, so the little that is needed is read directly.
"""

import zipfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from sideman.music.meter import Meter
from sideman.music.pitch import parse_pitch


class Part(NamedTuple):
    """Time is in quarter notes. Repeats are not written out."""

    notes: np.ndarray  # rows of (on, off, pitch)
    lines: list[float]
    signatures: list[tuple[float, Meter]]


def _pitch(written: Element) -> int:
    natural = parse_pitch(f"{written.findtext('step')}{written.findtext('octave')}")
    return natural + round(float(written.findtext("alter", "0")))


def _part(part: Element) -> Part:
    notes: list[list[float]] = []
    lines, signatures, tied = [0.0], [], dict[int, list[float]]()
    divisions = 1.0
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
    return Part(np.array(notes).reshape(-1, 3), lines, signatures)


def read(path: Path) -> tuple[str, list[Part]]:
    """The title, and the parts from the top down."""
    with zipfile.ZipFile(path) as archive:
        container = ElementTree.fromstring(archive.read("META-INF/container.xml"))
        score = ElementTree.fromstring(
            archive.read(next(container.iter("rootfile")).attrib["full-path"])
        )
    return score.findtext("movement-title", ""), [_part(part) for part in score.findall("part")]
