"""Timed messages to a MIDI file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import mido
import numpy as np

from sideman.music.midi import TimedMessage
from sideman.music.timeline import Timeline

_TICKS = 1920  # a quarter note
_SLOWEST = 0xFFFFFF  # microseconds a quarter note


def _track(name: str, ticks: Sequence[int], messages: Sequence[mido.Message]) -> mido.MidiTrack:
    for message, delta in zip(messages, np.diff(ticks, prepend=0).tolist(), strict=True):
        vars(message)["time"] = delta  # the checked setter costs more than the rest together
    return mido.MidiTrack([mido.MetaMessage("track_name", name=name), *messages])


def write_midi(path: Path, timeline: Timeline, parts: Mapping[str, Sequence[TimedMessage]]) -> None:
    """One named track for each part, after a track with the tempo map."""
    tempos = [(at, min(max(round(length * 1e6), 1), _SLOWEST)) for at, length in timeline.tempos]
    marks = [(at, mido.MetaMessage("set_tempo", tempo=tempo)) for at, tempo in tempos]
    marks += [
        (at, mido.MetaMessage("time_signature", numerator=meter[0], denominator=meter[1]))
        for at, meter in timeline.meters
    ]
    marks.sort(key=lambda mark: mark[0])
    file = mido.MidiFile(ticks_per_beat=_TICKS)
    file.tracks.append(
        _track("tempo", [round(at * _TICKS) for at, _ in marks], [m for _, m in marks])
    )
    # Notes are placed by the tempos as rounded for the file, so that no error builds up.
    quarters, seconds = Timeline([(at, tempo / 1e6) for at, tempo in tempos], []).knots()
    for name, timed in parts.items():
        ticks = np.rint(np.interp([time for time, _ in timed], seconds, quarters) * _TICKS)
        messages = [mido.Message.from_bytes(message) for _, message in timed]
        file.tracks.append(_track(name, ticks.astype(int).tolist(), messages))
    file.save(path)
