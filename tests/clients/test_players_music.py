"""The player's own music comes out of every command as it went in. mido is the judge."""

import json
import shutil
import wave
from itertools import accumulate
from pathlib import Path

import mido
import numpy as np
import pytest

from playing import TWINKLE, Rehearsal, left_sounding, tune
from sideman.formats.smf import encode
from sideman.library.takes import read_events
from sideman.protocol.events import InputEvent, to_json
from sideman_clients.cli import main

pytestmark = pytest.mark.usefixtures("in_tmp")
RELEASED = Path(__file__).parents[1] / "released"
TICKS = 100  # a quarter note; it does not divide Sideman's own
GS_RESET = "F0 41104212 40007F00 41F7"


def track(name, *events):
    timed = [(0, b"\xff\3" + name.encode("latin-1"))]
    return timed + sorted(((at, bytes.fromhex(data)) for at, data in events), key=lambda e: e[0])


def notes(channel, pitches, length=100, start=100):
    return [
        (start + length * (at + off), f"{8 if off else 9}{channel:X}{p:02X}50")
        for at, p in enumerate(pitches)
        for off in (0, 1)
    ]


def write(*tracks):
    Path("in.mid").write_bytes(encode(TICKS, tracks))


TITLE = track(
    "Été", (0, "FF58 0302 1808"), (0, "FF51 0927C0"), (0, "FF59 FD00"), (400, "FF06 C9"),
    (450, "FF51 07A120"), (50, GS_RESET),
)  # fmt: skip
RIGHT = track(
    "Mélodie", (60, "B2 0008"), (60, "B2 2001"), (60, "C2 04"), (100, "FF05 E974"),
    (150, "E2 0050"), (160, "D2 30"), (170, "A2 4830"), (500, "C2 0B"),
    *notes(2, [72, 74, 75, 77, 79, 75] * 2),
)  # fmt: skip
LEFT = track("Left", (300, "B3 0700"), *notes(3, [72, 48, 51, 55], 300))
PEDAL = track("Pedal", (120, "B2 407F"), (700, "B2 4000"))


def tracks_of(path):
    """Each track's messages by its name, as (quarter note, bytes)."""
    file = mido.MidiFile(path)
    return {
        each.name: [
            (tick / file.ticks_per_beat, bytes(message.bytes()))
            for tick, message in zip(accumulate(m.time for m in each), each, strict=True)
            if message.type not in ("track_name", "instrument_name", "end_of_track")
        ]
        for each in file.tracks
    }


def channels(*tracks):
    return {message[0] & 15 for each in tracks for _, message in each if message[0] < 0xF0}


@pytest.mark.parametrize(
    ("command", "lead"),
    [("accompany in.mid --mode piano", "player"), ("compose melody --piano in.mid", "piano")],
)
def test_every_track_comes_out_whole_and_the_rest_keeps_clear(command, lead):
    write(TITLE, RIGHT, LEFT, PEDAL)
    assert main([*command.split(), "-o", "out.mid"]) == 0
    before, after = tracks_of("in.mid"), tracks_of("out.mid")
    assert sorted(after.pop("Été")) == sorted(before["Été"])
    assert [after.pop(name) for name in (lead, "Left", "Pedal")] == list(before.values())[1:]
    assert "Mélodie".encode("latin-1") in Path("out.mid").read_bytes()
    assert len(channels(*after.values()) - {2, 3}) == len(after) > 0


def test_the_band_is_set_up_again_after_the_players_reset_and_its_events_agree():
    write(TITLE, RIGHT)
    assert main(["accompany", "in.mid", "-o", "out.mid", "--events"]) == 0
    bass = tracks_of("out.mid")["bass"]
    assert [at for at, message in bass if message[0] >> 4 == 0xC] == [0, 0.5]
    events = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert {e["bytes"][0] & 15 for e in events if e.get("part") == "bass"} == channels(bass)


def test_a_melody_keeps_its_pedal_and_the_words_of_tracks_that_are_left_out():
    write(TITLE, RIGHT, track("Left", (200, "FF05 6C61"), (120, "B2 407F"), *notes(3, [40, 47])))
    assert main(["accompany", "in.mid", "-o", "out.mid", "--mode", "melody"]) == 0
    after = tracks_of("out.mid")
    assert after["player"] == tracks_of("in.mid")["Mélodie"]
    assert "Left" not in after
    assert {(2, b"\xff\5\2la"), (1.2, b"\xb2\x40\x7f")} <= set(after["Été"])


def test_new_words_leave_the_old_as_cue_points():
    write(TITLE, RIGHT)
    assert main(["lyrics", "in.mid", "-o", "out.mid"]) == 0
    before, after = tracks_of("in.mid")["Mélodie"], tracks_of("out.mid")["player"]
    assert [each for each in after if not each[1].startswith(b"\xff\5")] == [
        (at, message.replace(b"\xff\5", b"\xff\7")) for at, message in before
    ]
    assert len(after) >= len(before) + 12


def test_transposing_moves_notes_and_key_but_not_drums():
    write(TITLE, RIGHT, track("Kit", (60, "B9 0750"), *notes(9, [36, 38])))
    assert main(["accompany", "in.mid", "-o", "out.mid", "--transpose", "2"]) == 0
    after = tracks_of("out.mid")
    assert {(1, b"\x92\x4a\x50"), (1.7, b"\xa2\x4a\x30")} <= set(after["player"])
    assert (0, b"\xff\x59\2\xff\0") in after["Été"]  # from three flats to one
    assert after["Kit"] == tracks_of("in.mid")["Kit"]
    assert b"\xb9\7" not in [message[:2] for _, message in after["drums"]]


def test_channels_that_are_only_set_up_are_given_up_and_with_none_left_the_band_takes_a_port():
    muted = track("Mixer", *((0, f"B{channel:X} 0B00") for channel in range(3, 16)))
    write(RIGHT, muted)
    assert main(["accompany", "in.mid", "-o", "out.mid"]) == 0
    after = tracks_of("out.mid")
    assert not channels(after["Mixer"]) & channels(after["bass"], after["keys"], after["drums"])
    write(*(track(f"{at}", *notes(at, [60 + at % 2 * 7] * 4)) for at in range(16)))
    assert main(["accompany", "in.mid", "-o", "out.mid", "--mode", "piano"]) == 0
    assert tracks_of("out.mid")["bass"][0] == (0, b"\xff\x21\1\1")


def loudness(start, end):
    with wave.open("out.wav") as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        return np.abs(samples[int(2 * 48000 * start) : int(2 * 48000 * end)]).mean()


def test_in_a_sound_file_one_channel_neither_cuts_nor_mutes_another():
    short = track("Short", *notes(1, [60], 20, 20), (50, "B1 0700"))
    write(track("Long", (0, "C0 13"), *notes(0, [60], 400, 0)), short)
    options = ["--mode", "piano", "--style", "block", "--part", "keys.mute"]
    assert main(["accompany", "in.mid", "-o", "out.wav", *options]) == 0
    assert loudness(1.5, 1.9) > 0.5 * loudness(0.3, 0.7) > 100


def test_a_sound_file_obeys_the_players_sysex():
    drums_on_1 = (0, "F0 41104212 40111502 18F7")
    options = ["--style", "block", "--part", "keys.mute"]
    ringing = []
    for sysex in ([], [drums_on_1]):
        write(track("", *sysex, (0, "C0 00"), *notes(0, [76], 400, 0), *notes(1, [60], 1, 500)))
        assert main(["accompany", "in.mid", "-o", "out.wav", *options]) == 0
        ringing.append(loudness(0.4, 0.9) / loudness(0, 0.1))
    assert ringing[1] < ringing[0] / 2  # a wood block, where a piano rings on


def record(messages, **options):
    """Write a take as the daemon would, and return the rehearsal."""
    session = Rehearsal(**options)
    events = [session.session.state]
    for time, message in messages:
        start = len(session.typed)
        events += [*session.play([(time, message)]).typed[start:], InputEvent(time, message)]
    Path("a.take").write_bytes(b"\n".join([b'{"format": 1}', *map(to_json, events)]))
    return session


@pytest.mark.parametrize(("options", "shift"), [({}, 0), ({"thru": True, "transpose": 2}, 2)])
def test_a_take_keeps_the_players_channels(options, shift):
    set_up = [(0, [0xB2, 0, 8]), (0, [0xC2, 4]), (0, [0xBA, 0, 127]), (0, [0xCA, 0])]
    played = [(0, [0x92, 60, 90]), (0.2, [0x93, 60, 90]), (0.3, [0x83, 60, 0]), (0.4, [0xD2, 9])]
    pads = [(0.5, [0x9A, 36, 90]), (0.6, [0x8A, 36, 0])]
    record([*set_up, *played, *pads, (2, [0x82, 60, 0])], bpm=120, **options)
    assert main(["takes", "export", "a.take", "-o", "out.mid"]) == 0
    after = tracks_of("out.mid")
    assert [list(message) for _, message in after["player"]][-7:] == [
        *([0xB2, 0, 8], [0xC2, 4], [0x92, 60 + shift, 90], [0x93, 60 + shift, 90]),
        *([0x83, 60 + shift, 0], [0xD2, 9], [0x82, 60 + shift, 0]),
    ]
    assert [list(message) for _, message in after["pads"]] == [m for _, m in set_up[2:] + pads]
    assert not channels(after["bass"], after["keys"]) & {2, 3, 10}


@pytest.mark.parametrize(
    "options",
    [
        {"bpm": 120},
        {"bpm": 120, "pickup": 1},
        {"bpm": 120, "pickup": 0.5},
        {"bpm": 120, "pickup": 3.5},
        {"bpm": 120, "pickup": 1, "meter": "3/4"},
        {"bpm": 120, "pickup": 1, "clock": "follow", "meter": "4/4"},
    ],
)
def test_a_takes_sheet_plays_the_chords_where_they_were(options):
    def changes(session):
        return [(round(e["time"], 1), e["symbol"]) for e in session.of("chord") if e["time"] < 15]

    played = tune(f"G4:{options['pickup']} {TWINKLE}" if "pickup" in options else TWINKLE)
    first = record(played, chart="C | F G | Am | Dm | E7", **options)
    assert main(["takes", "export", "a.take", "-o", "sheet.txt"]) == 0
    options.pop("meter", None)  # the sheet gives it
    assert changes(Rehearsal(chart="sheet.txt", **options).play(played)) == changes(first)
    assert len(changes(first)) > 7


def test_a_released_take_opens_whole_and_exports():
    shutil.copy(RELEASED / "take.take", ".")
    lines = [json.loads(line) for line in Path("take.take").read_text().splitlines()[1:]]
    for event, line in zip(read_events(Path("take.take")), lines, strict=True):
        assert line.items() <= json.loads(to_json(event)).items()
    assert main(["takes", "export", "take.take"]) == 0
    assert main(["takes", "export", "take.take", "-o", "song.cho"]) == 0
    assert Path("song.cho").read_text().startswith("{title: take}")
    played = [bytes(line["bytes"]) for line in lines if line["type"] == "input"]
    assert [m for _, m in tracks_of("take.mid")["player"] if m[0] < 0xF0] == played
    assert not left_sounding(m.bytes() for m in mido.MidiFile("take.mid") if not m.is_meta)
    assert "# As the wind began to blow" in Path("take.txt").read_text()
    assert Rehearsal(bpm=120, chart="take.txt").play(tune(TWINKLE)).symbols()[0] == next(
        line["symbol"] for line in lines if line["type"] == "chord"
    )
