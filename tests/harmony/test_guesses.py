"""Guesses at the start of a song, at cadences, and in a chosen idiom."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from playing import TWINKLE, Rehearsal, models, tune
from sideman.harmony.choice import ChoiceWeights
from sideman.harmony.idiom import idiom_of
from sideman.harmony.opening import earlier_beats
from sideman.harmony.predictor import ChordPredictor, Hints
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.timeline import Place

MARY = "B4 A4 G4 A4 B4 B4 B4:2 A4 A4 A4:2 B4 D5 D5:2"
JINGLE_BELLS = "B4 B4 B4:2 B4 B4 B4:2 B4 D5 G4:1.5 A4:.5 B4:4"
AMAZING_GRACE = """D4 G4:2 B4:.5 G4:.5 B4:2 A4 G4:2 E4 D4:2 D4 G4:2 B4:.5 G4:.5 B4:2 A4 D5:5
    B4 D5:2 B4:.5 G4:.5 B4:2 A4 G4:2 E4 D4:2 D4 G4:2 B4:.5 G4:.5 B4:2 A4 G4:6"""
ODE_TO_JOY = """E5 E5 F5 G5 G5 F5 E5 D5 C5 C5 D5 E5 E5:1.5 D5:.5 D5:2
    E5 E5 F5 G5 G5 F5 E5 D5 C5 C5 D5 E5 D5:1.5 C5:.5 C5:2
    D5 D5 E5 C5 D5 E5:.5 F5:.5 E5 C5 D5 E5:.5 F5:.5 E5 D5 C5 D5 G4:2
    E5 E5 F5 G5 G5 F5 E5 D5 C5 C5 D5 E5 D5:1.5 C5:.5 C5:2"""
G_MAJOR = Key(7, False).scale


@pytest.mark.parametrize("melody", [MARY, JINGLE_BELLS, "B4:3 A4 G4:2 A4:2 B4:4"])
@pytest.mark.parametrize("options", [{"bpm": 120}, {"style": "block"}])
def test_a_tune_that_starts_on_its_third_gets_no_note_outside_its_key(melody, options):
    chords = Rehearsal(**options).play(tune(melody)).of("chord")
    assert {note for chord in chords for note in chord["notes"]} <= G_MAJOR
    assert (chords[0]["time"], len(chords[0]["notes"])) == (0, 2)


def test_the_chord_is_thin_only_while_the_key_is_open():
    chords = Rehearsal(bpm=120).play(tune(MARY)).of("chord")
    assert all(len(chord["notes"]) >= 3 for chord in chords if chord["time"] > 0.9)
    assert Rehearsal(bpm=120).play(tune(MARY)).chord_at(1.0)["root"] == 7
    assert Rehearsal(bpm=120, key="G").play(tune(MARY)).symbols()[0] == "G"


@pytest.mark.parametrize("shift", [0, 3])
def test_amazing_grace_rests_on_the_dominant_halfway_and_on_the_tonic_at_the_end(shift):
    band = Rehearsal(bpm=90, meter="3/4", pickup=1).play(tune(AMAZING_GRACE, 90, shift=shift))
    roots = {bar: band.chord_at(time)["root"] for time, bar, count in band.beats() if count == 1}
    first = min(roots)
    assert [(roots[first + bar - 1] - shift) % 12 for bar in (4, 8, 16)] == [7, 2, 7]


@pytest.mark.parametrize("bpm", [104, 132])
def test_ode_to_joy_changes_chord_at_the_pace_of_a_lead_sheet(bpm):
    band = Rehearsal(bpm=bpm).play(tune(ODE_TO_JOY, bpm))
    assert 0.8 <= len(band.of("chord")) / 16 <= 1.8
    assert [band.chord_at(beat * 60 / bpm)["root"] for beat in (14, 30, 62)] == [7, 0, 0]


def test_a_chosen_style_leans_the_chords_towards_its_idiom():
    def sevenths(style):
        chords = Rehearsal(bpm=120, style=style).play(tune(TWINKLE + MARY)).of("chord")
        return np.mean([len(chord["notes"]) > 3 for chord in chords])

    assert sevenths("swing") > sevenths("rock")


@pytest.mark.parametrize(
    ("style", "idiom"),
    [("pop", None), ("waltz", None), ("JazzWaltz", "standard"), ("Bluegrass", "folk")],
)
def test_a_style_names_its_idiom(style, idiom):
    assert idiom_of(style) == idiom


@given(st.floats(0.3, 1.0), st.floats(-0.015, 0.015), st.integers(1, 24))
@settings(max_examples=30, derandomize=True, deadline=None)
def test_beats_are_traced_back_through_a_drifting_tempo(period, drift, count):
    lengths = period * (1 + drift) ** np.arange(count)
    beats = np.append(0, lengths.cumsum())
    onsets = np.sort(np.append(beats[:-1], (beats[:-1] + lengths / 2)[::3]))
    traced = earlier_beats(onsets, beats[-1], lengths[-1], 64)
    np.testing.assert_allclose(traced, beats[:-1], atol=1e-9)


def test_an_opening_that_was_misheard_is_heard_again_as_if_to_a_click():
    messages = tune(TWINKLE, 60)[:28]
    pairs = zip(messages[::2], messages[1::2], strict=True)
    notes = np.array([(on, off, note[1]) for (on, note), (off, _) in pairs])
    right, wrong = (ChordPredictor(models().session("harmony"), ChoiceWeights()) for _ in range(2))

    def prepare(predictor, beat, meter):
        place = Place(beat // meter.beats + 1, beat % meter.beats + 1, meter)
        if not predictor.leads_to(float(beat), place, 1.0):
            predictor.hear_again(notes[notes[:, 0] < beat], float(beat), place, 1.0, Hints())
        predictor.prepare(notes, float(beat), place, Hints(), np.ones(48), None)

    for beat in range(17):
        prepare(right, beat, Meter())
        prepare(wrong, beat, Meter(3, 4) if beat < 16 else Meter())
    assert np.array_equal(wrong.song, right.song)
    assert np.array_equal(wrong._context, right._context)
