from itertools import cycle, pairwise, product

import numpy as np
import pytest

from part_writing import parallels
from playing import TWINKLE, Rehearsal, tune
from sideman.band.choir import RANGES, parallel_perfect
from sideman.formats.style_file import bundled_names, load_style

METERS = ["4/4", "3/4", "2/4", "5/4", "6/8", "7/8", "12/8"]
# One style of each family of patterns plays in every metre, and the rest in one each.
PAIRS = {
    *product(["pop", "swing", "bossa", "country"], METERS),
    *zip(bundled_names(), cycle(METERS)),
}


@pytest.mark.parametrize(("style", "meter"), sorted(PAIRS))
def test_styles_play_in_other_metres(style, meter):
    session = Rehearsal(bpm=120, style=style, meter=meter, intensity=4).finish(tune(TWINKLE))
    lines = [time for time, _, count in session.beats() if count == 1 and time < 22]
    # Horns may play in every other written bar, and in 2/4 a written bar lasts two.
    lines = lines[:: 4 if meter == "2/4" else 1]
    for part in load_style(style).parts:
        filled = [
            bool(session.notes(part.name, start - 0.01, end)) for start, end in pairwise(lines)
        ]
        assert np.mean(filled) >= 0.8, part.name
    pitched = [
        event
        for event in session.of("midi")
        if event["bytes"][0] >> 4 == 9 and event["part"] != "drums"
    ]
    assert (
        np.mean(
            [e["bytes"][1] % 12 in session.chord_at(e["time"] - 0.04)["notes"] for e in pitched]
        )
        > 0.7
    )
    assert session.sounding() == set()


@pytest.mark.parametrize("style", [name for name in bundled_names() if load_style(name).needs_beat])
def test_each_level_of_intensity_differs_and_the_top_is_busiest(style):
    levels = [
        Rehearsal(bpm=120, style=style, intensity=level).play(tune(TWINKLE)).notes()
        for level in (1, 2, 3, 4)
    ]
    assert all(lower != higher for lower, higher in pairwise(levels))
    assert len(levels[3]) > 1.4 * len(levels[0])


def test_loud_playing_lifts_the_band_and_soft_playing_thins_it():
    soft, loud = (
        np.array(Rehearsal(bpm=120).play(tune(TWINKLE, velocity=each)).notes())
        for each in (45, 105)
    )
    assert loud[:, 2].mean() - soft[:, 2].mean() >= 15
    assert len(loud) > 1.3 * len(soft)


def test_busy_playing_lifts_the_band():
    sessions = [Rehearsal(bpm=120).play(tune(TWINKLE * times, 60 * times)) for times in (1, 8)]
    assert sessions[0].of("state")[-1]["level"] < sessions[1].of("state")[-1]["level"]


@pytest.mark.parametrize("shift", [0, -7])
def test_keys_stay_beneath_the_tune_and_never_rub_against_it(shift):
    messages = tune(TWINKLE, shift=shift)
    session = Rehearsal(bpm=120, colour="rich").play(messages)
    assert len(session.notes("keys")) > 60
    for (start, (_, melody, _)), (end, _) in zip(messages[::2], messages[1::2], strict=True):
        for _, pitch, _ in session.notes("keys", start, end):
            assert pitch < melody - 1
            assert melody - pitch != 13


def test_keys_move_smoothly():
    session = (
        Rehearsal(bpm=120, chart="C | F | Bb | Eb | Ab | Db | G | C", intensity=1)
        .command(0, "start")
        .until(18)
    )
    voicings = [sorted(session.sounding(2.1 + 2 * bar, "keys")) for bar in range(8)]
    assert {len(voicing) for voicing in voicings} == {3}
    assert max(np.abs(np.diff(voicings, axis=0)).mean(1)) <= 3


def test_the_bass_plays_with_every_kick_and_leads_into_new_chords():
    session = Rehearsal(bpm=120, chart="C | F | Dm | G", intensity=2).play(tune(TWINKLE))
    bass = {round(time, 3): pitch for time, pitch, _ in session.notes("bass")}
    kicks = {
        round(time, 3)
        for time, pitch, velocity in session.notes("drums")
        if pitch == 36 and velocity > 66
    }
    assert len(kicks) > 24
    assert kicks <= bass.keys()
    steps = [
        min((bass[line] - bass[before]) % 12, (bass[before] - bass[line]) % 12)
        for before, line in pairwise(bass)
        if line and line % 2 == 0
    ]
    assert np.mean(np.isin(steps, (1, 2))) > 0.7


def test_a_crash_opens_each_eight_bars_and_not_each_gap():
    def crashes(text):
        return [
            time
            for time, pitch, _ in Rehearsal(bpm=120).play(tune(text)).notes("drums")
            if pitch == 49 and time % 2 == 0
        ]

    assert crashes(("C5 D5 E5 F5 " * 3 + "G5 -:3 ") * 4 + "G5 F5") == [16, 32]
    assert crashes("C5 D5 E5 F5 " * 5) == []


def test_the_learned_piano_varies_and_follows_a_corrected_chord():
    session = Rehearsal(bpm=120, style="piano", chart="C").play(tune(TWINKLE * 2))
    bars = {
        tuple((round(t % 2, 2), p) for t, p, _ in session.notes("piano", 2 * bar, 2 * bar + 2))
        for bar in range(24)
    }
    assert len(bars) >= 6
    session.play(tune("F#2+A#2+C#3:4", start=48.3))
    session.until(50)
    after = {pitch % 12 for _, pitch, _ in session.notes("piano", 48.4, 50)}
    assert {pitch % 12 for pitch in session.sounding(48.5)} | after <= {6, 10, 1, 8}
    assert len(after) >= 2


@pytest.mark.parametrize("clock", [{}, {"bpm": 120}])
def test_three_voices_sing_in_range_without_parallels(clock):
    messages = tune(TWINKLE, shift=-5)
    session = Rehearsal(style="chorale", **clock).play(messages)
    chords = [
        (note[1], *sorted(session.sounding(time + 0.01), reverse=True))
        for time, note in messages[::2]
    ]
    for chord in chords:
        assert len(chord) == 4
        assert chord[0] > chord[1]
        assert all(low <= chord[voice] <= high for voice, (low, high) in RANGES.items())
    if not clock:  # with a clock, passing notes lie between these chords
        assert parallels(chords) == []


@pytest.mark.parametrize(
    ("old", "new", "is_parallel"),
    [
        ((67, 60), (69, 62), True),
        ((72, 48), (71, 47), True),
        ((67, 48), (69, 62), True),
        ((64, 60), (66, 62), False),
        ((67, 60), (67, 60), False),
        ((67, 60), (74, 55), False),
        ((67, 60), (74, 62), False),
    ],
    ids=["fifths", "octaves", "twelfth to fifth", "thirds", "held", "contrary", "fifth to octave"],
)
def test_what_counts_as_parallel(old, new, is_parallel):
    assert parallel_perfect(old, new) == bool(parallels([old, new])) == is_parallel


def bass_line(tmp_path, pattern, chart):
    style = tmp_path / "bass.toml"
    style.write_text(f'format = 1\n[parts.low]\nplays = "bass"\nlevel1 = "{pattern}"')
    session = Rehearsal(bpm=120, style=str(style), chart=chart, key="C").play(tune("C6 C6 C6 C6"))
    return [pitch % 12 for _, pitch, _ in session.notes("low")]


@pytest.mark.parametrize(
    ("chart", "line"), [("Am7", [9, 0, 4, 7]), ("Cmaj7", [0, 4, 7, 11]), ("C/E", [4, 4, 4, 4])]
)
def test_the_bass_plays_the_written_tones_and_stays_on_a_slash_note(tmp_path, chart, line):
    assert bass_line(tmp_path, "1 3 5 7", chart) == line


def test_a_block_slash_chord_has_its_bass_at_the_bottom():
    session = Rehearsal(bpm=120, style="block", chart="C/E", intensity=2).play(tune("C6 " * 16))
    assert min(pitch for _, pitch, _ in session.notes()) % 12 == 4


def test_each_part_has_its_own_channel_program_volume_and_mute():
    parts = {"bass": {"channel": 7, "program": 39, "volume": 64}, "keys": {"mute": True}}
    session = Rehearsal(bpm=120, parts=parts).play(tune(TWINKLE))
    bass = [event["bytes"] for event in session.of("midi") if event["part"] == "bass"]
    assert bass[2:4] == [[0xC6, 38], [0xB6, 7, 64]]
    assert {message[0] & 15 for message in bass} == {6}
    assert session.notes("keys") == [] != session.notes("bass")


def test_a_daw_user_can_turn_program_changes_off():
    session = Rehearsal(bpm=120, program_changes="off").play(tune(TWINKLE))
    assert {event["bytes"][0] >> 4 for event in session.of("midi")} == {8, 9}


def test_the_learned_drummer_keeps_finding_new_bars_in_a_long_song():
    band = Rehearsal(bpm=240, style="pop", chart="C", intensity=2, silent_bars=0)
    band.play([(0, [0x90, 72, 80])]).until(400)
    bars = [[] for _ in range(401)]
    for time, drum, _ in band.notes("drums"):
        bars[int(time + 0.02)].append((round(time % 1, 4), drum))
    early, late = ({*map(tuple, stretch)} for stretch in (bars[:200], bars[360:400]))
    assert len(late) >= 16
    assert 5 <= len(late - early) < len(late)
