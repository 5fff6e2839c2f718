import pytest
from hypothesis import given
from hypothesis import strategies as st

from sideman.listen.keyboard import Keyboard
from sideman.listen.shapes import recognise
from sideman.music.chords import QUALITIES, Chord
from sideman.music.pitch import parse_pitch


@pytest.mark.parametrize(
    ("stream", "sounds_after_each"),
    [
        ("903C64 903C00", "10"),
        ("903C64 803C40", "10"),
        ("B04050 903C64 803C00 B0407F B04040 B0403F B04005", "0111100"),
        ("903C64 B0407F B07B00 B04000", "1110"),
        ("913C64 923C64 823C00 813C00", "1110"),
    ],
)
def test_what_real_keyboards_send(stream, sounds_after_each):
    keyboard = Keyboard()
    for message, sounds in zip(stream.split(), sounds_after_each, strict=True):
        keyboard.receive(bytes.fromhex(message))
        assert keyboard.sounding == ({60} if sounds == "1" else set())


@pytest.mark.parametrize("quality", QUALITIES)
@given(root=st.integers(36, 47))
def test_every_chord_type_in_root_position(quality, root):
    assert recognise([root + step for step in QUALITIES[quality]]) == Chord(
        root % 12, quality, root % 12
    )


@pytest.mark.parametrize(
    ("keys", "symbol"),
    [
        *[
            ("E3 G3 C4", "C/E"),
            ("G3 C4 E4", "C/G"),
            ("G2 A3 C4 E4", "Am7/G"),
            ("B2 D3 F3 G3", "G7/B"),
        ],
        *[
            ("D2 C3 E3 G3", "C/D"),
            ("G2 F3 A3 C4", "F/G"),
            ("C3 E3 Bb3", "C7"),
            ("C2 C3 G3 E4", "C"),
        ],
        *[("F3", "F"), ("F2 F3", "F"), ("Ab2 A2", "Am"), ("F2 G2", "G7"), ("A2 C3", "Am")],
        *[("C3 C#3 D3", None), ("C3 F#3", None)],
    ],
)
def test_shapes(keys, symbol):
    chord = recognise([parse_pitch(name) for name in keys.split()])
    assert (chord and chord.symbol()) == symbol
