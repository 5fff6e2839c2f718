import re

import numpy as np
import pytest

from playing import TWINKLE, Rehearsal, models, together, tune
from sideman.errors import SidemanError
from sideman.formats.song_file import load_song, save_song
from sideman.harmony.choice import with_bass
from sideman.harmony.markov import CERTAINLY, ChainFilter, live_chain
from sideman.listen import features
from sideman.music.chords import Chord
from sideman.music.tape import TAPE_COLUMNS

GREENSLEEVES = """A4:.5 C5 D5:.5 E5:.75 F5:.25 E5:.5 D5 B4:.5 G4:.75 A4:.25 B4:.5 C5 A4:.5 A4:.75
    G#4:.25 A4:.5 B4 G#4:.5 E4 A4:.5 C5 D5:.5 E5:.75 F5:.25 E5:.5 D5 B4:.5 G4:.75 A4:.25 B4:.5
    C5:.75 B4:.25 A4:.5 G#4:.75 F#4:.25 G#4:.5 A4:3"""


def on_strong_beats(session, start=0.0, count=24):
    return [session.chord_at(start + second)["root"] for second in range(count)]


def test_a_nursery_tune_gets_its_usual_chords():
    usual = [0, 0, 5, 0, 5, 0, 7, 0] + [0, 5, 0, 7] * 2 + [0, 0, 5, 0, 5, 0, 7, 0]
    session = Rehearsal(bpm=120).play(tune(TWINKLE))
    assert np.mean(np.equal(on_strong_beats(session), usual)) >= 0.7
    assert session.of("key")[-1].items() >= {"tonic": 0, "mode": "major"}.items()


@pytest.mark.parametrize("shift", [1, 6, -4])
def test_a_transposed_tune_gets_transposed_chords(shift):
    plain, moved = (
        on_strong_beats(Rehearsal(bpm=120).play(tune(TWINKLE, shift=each))) for each in (0, shift)
    )
    assert moved == [(root + shift) % 12 for root in plain]


def test_a_minor_tune_in_six_eight_with_a_pickup():
    session = (
        Rehearsal(bpm=60, meter="6/8", pickup=1 / 3).play(tune(GREENSLEEVES, bpm=90)).until(16)
    )
    assert session.of("key")[-1].items() >= {"tonic": 9, "mode": "minor"}.items()
    assert session.symbols()[-1] == "Am"
    assert session.chord_at(7.4)["root"] == 4


def test_key_and_chords_follow_a_modulation():
    session = Rehearsal(bpm=120).play(tune(TWINKLE) + tune(TWINKLE, start=24, shift=6))
    assert session.of("key")[-1]["tonic"] == 6
    assert session.of("key")[-1]["time"] < 34
    assert set(on_strong_beats(session, 28, 20)) <= {6, 11, 1, 3, 8}


def test_a_pinned_key_is_the_only_key_and_steers_the_first_chord():
    first = {key: Rehearsal(bpm=120, key=key).play(tune("E5:4 E5:4")) for key in ("C", "E")}
    assert [first[key].of("chord")[0]["root"] for key in first] == [0, 4]
    assert [event["tonic"] for event in first["E"].play(tune(TWINKLE, start=4)).of("key")][-1] == 4


@pytest.mark.parametrize(("overlap", "pedal"), [(0.08, 0), (-0.05, 127), (0.08, 127)])
def test_legato_and_pedal_do_not_blur_the_tune(overlap, pedal):
    # One key cannot overlap itself, so repeated notes are tied.
    clean = tune(re.sub(r"(\w5) \1\b(?!:)", r"\1:2", TWINKLE))
    onsets = [(time, message) for time, message in clean if message[0] == 0x90]
    ends = [time + overlap for time, _ in onsets[1:]] + [clean[-1][0]]
    releases = [(end, [0x80, on[1], 0]) for end, (_, on) in zip(ends, onsets, strict=True)]
    blurred = together([(0, [0xB0, 64, pedal])], onsets, releases)
    results = [on_strong_beats(Rehearsal(bpm=120).play(each)) for each in (clean, blurred)]
    assert np.mean(np.equal(*results)) >= 0.85


def test_colour_runs_from_triads_to_sevenths_and_ninths():
    sizes = [
        [
            len(chord["notes"])
            for chord in Rehearsal(bpm=120, colour=colour).play(tune(TWINKLE)).of("chord")
        ]
        for colour in ("plain", 0.5, "rich")
    ]
    assert set(sizes[0][1:]) == {3}  # after the opening's bare fifth
    assert np.mean(sizes[1]) < 3.5 < np.mean(sizes[2])


def test_a_chart_is_played_as_written_and_goes_round():
    session = Rehearsal(bpm=120, chart="C | Am | F G/B", pickup=1).play(tune("G4 " + TWINKLE)[:26])
    assert [(round(c["time"], 2), c["symbol"]) for c in session.of("chord")] == [
        (0.5, "C"), (2.5, "Am"), (4.5, "F"), (5.5, "G/B"), (6.5, "C"),
    ]  # fmt: skip
    assert session.notes("bass", 5.5)[0][1] % 12 == 11


def test_a_left_hand_chord_overrules_the_guess_while_it_is_held():
    both = together(tune(TWINKLE), tune("Ab2+C3+Eb3:4", start=4))
    session = Rehearsal(bpm=120).play(both)
    assert {session.chord_at(time)["symbol"] for time in (4.05, 5, 5.7)} == {"Ab"}
    assert session.chord_at(10)["root"] in (0, 5, 7)


def forecast(tape_so_far, song=None):
    """The pitch class that the song memory expects on the next beat."""
    hearing = features.new_hearing(song)
    notes = np.array([(beat, beat + 0.9, pitch) for beat, pitch in enumerate(tape_so_far)], float)
    pitches, context = (
        np.zeros((12, features.CHANNELS), np.float32),
        np.zeros(features.CONTEXT, np.float32),
    )
    for beat in range(1, len(notes) + 1):
        features.step(
            hearing,
            notes,
            beat - 1.0,
            float(beat),
            (beat - 1) % 4 + 1,
            beat % 4 + 1,
            4,
            False,
            -1,
            pitches,
            context,
        )
    expected = pitches[:, features.FORECAST]
    return int(expected.argmax()) if expected.max() > 0.5 else None


def test_the_memory_knows_what_comes_next_even_transposed_and_varied():
    phrase, other = [60, 62, 64, 67, 69, 67, 64, 62, 70, 65, 61, 60], [72, 71, 66, 59]
    assert forecast(phrase[:8]) is None
    assert forecast(phrase + other + phrase[:8]) == 10
    assert forecast(phrase + other + [pitch + 3 for pitch in [60, 62, 65, *phrase[3:8]]]) == 1


def test_the_memory_goes_on_past_its_capacity():
    phrase = np.random.default_rng(0).integers(60, 72, 64).tolist()
    assert forecast(phrase * 40 + phrase[:9]) == phrase[9] % 12


def test_a_saved_song_is_known_from_its_first_bars(tmp_path):
    learnt = Rehearsal(bpm=120).play(tune(TWINKLE))
    save_song(learnt.session.conductor.harmonizer.predictor.song, tmp_path / "twinkle.song")
    assert forecast([72, 72, 79, 79], load_song(tmp_path / "twinkle.song")) == 9
    second_bars = [
        next(
            plan
            for plan in Rehearsal(bpm=120, **options).play(tune(TWINKLE)).of("plan")
            if plan["bar"] == 2
        )
        for options in ({}, {"song": str(tmp_path / "twinkle.song")})
    ]
    assert second_bars[1]["chords"][0]["root"] == 5
    assert second_bars[0]["chords"] != second_bars[1]["chords"]


def test_saving_a_song_never_replaces_another_kind_of_file(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SidemanError, match="not a saved song"):
        save_song(np.ones((4, TAPE_COLUMNS), np.int8), tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_chain_finds_the_key_and_expects_the_tonic_after_the_dominant():
    heard = ChainFilter(live_chain(models()))
    for symbol in ["Eb", "Cm", "Fm", "Bb", "Eb", "Ab", "Bb"]:
        for _ in range(4):
            heard.observe(CERTAINLY[Chord.parse(symbol).triad])
    assert heard.keys.argmax() == 3
    assert heard.prediction.sum() == pytest.approx(1, abs=0.01)
    assert heard.prediction.argmax() == Chord.parse("Eb").triad


def test_only_the_latest_song_is_saved():
    session = (
        Rehearsal(bpm=120)
        .play(tune(TWINKLE))
        .command(24, "panic")
        .play(tune("D5 E5 F#5 G5 A5", start=30))
    )
    assert session.session.conductor.harmonizer.predictor.song[:, 0].tolist() == [
        74,
        76,
        78,
        79,
        81,
    ]


def test_the_bass_walks_through_an_inversion():
    usual = [0.0, -9, -9, -9, -2.5, -9, -9, -3, -9, -9, -9, -9]  # logits, by interval from the root
    c_major, g_major = Chord.parse("C"), Chord.parse("G")
    assert with_bass(g_major, usual, c_major, after=9, colour=0.5).symbol() == "G/B"
    assert with_bass(g_major, usual, c_major, after=5, colour=0.5).symbol() == "G"
    assert with_bass(g_major, usual, c_major, after=9, colour=0).symbol() == "G"
