import numpy as np
import pytest

from sideman.music import midi
from sideman.service import synth as synths

pytest.importorskip("tinysoundfont")
STRINGS = 48


@pytest.fixture(scope="module")
def loaded():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(synths, "load_fluidsynth", lambda: None)
        return synths.Synth()


@pytest.fixture
def level(loaded):
    """The loudness, in decibels, of the last tenth of a second after some messages in hex."""

    def level(*messages, seconds=0.5):
        timed = [(0.0, bytes.fromhex(each)) for each in messages]
        sound = np.frombuffer(b"".join(loaded.render(timed, seconds)), np.int16)
        return 20 * np.log10(sound[-9600:].std() + 1e-3)

    level("B1 79 00", "B1 7B 00", "B1 78 00", "B1 07 7F", f"C1 {STRINGS:02X}")
    return level


def test_without_fluidsynth_the_pedal_holds_a_note_until_it_lifts(level):
    assert level("B1 40 7F", "91 3C 64", "81 3C 00", seconds=4) > 50
    assert level("B1 40 00", seconds=4) < 0


def test_a_key_struck_twice_under_the_pedal_does_not_hang(level):
    assert level("B1 40 7F", "91 3C 64", "81 3C 00", "91 3C 64", "81 3C 00") > 50
    assert level("B1 40 00", seconds=4) < 0


def test_silence_ends_held_keys_and_pedals(level):
    assert level("B1 40 7F", "91 3C 64") > 50
    assert level(*(bytes(each).hex() for each in midi.SILENCE), seconds=4) < 0


def test_half_the_volume_is_12_decibels_less(level):
    full = level("91 3C 64")
    level("B1 78 00")
    assert full - level("B1 07 40", "91 3C 64") == pytest.approx(12, abs=0.5)


def test_channel_10_has_drums(level):
    assert level("99 4C 64", seconds=0.1) > level(seconds=0.5) + 40  # a wood block; a piano rings
