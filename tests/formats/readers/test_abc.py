import pytest

from sideman.formats.readers.abc import read_abc
from sideman.music.keys import Key
from sideman.music.meter import Meter
from song_files import ABC, bars_text, tune_of


def read(body, header="M:4/4\nL:1/4\nK:C"):
    return next(read_abc(f"X:1\n{header}\n{body}\n")).song()


def pitches(song):
    return [note.pitch for note in song.melody]


def test_a_tune_has_its_facts_form_and_words():
    song = next(read_abc(ABC)).song()
    assert (song.title, song.key, song.tempo) == ("Café Reel", Key.parse("G"), 120)
    assert (bars_text(song), song.style) == ("G | D7 | G | G", "country")
    assert tune_of(song)[:4] == [(-1, 1, 62), (0, 2, 67), (2, 1, 69), (3, 1, 66)]
    assert [note.words for note in song.melody[:3]] == [("a",), ("ca-",), ("fé",)]


@pytest.mark.parametrize(
    ("body", "lengths"),
    [
        ("C>D C<D|", [1.5, 0.5, 0.5, 1.5]),
        ("(3CDE C/D//E3/4 z/|", [0.667, 0.667, 0.667, 0.5, 0.25, 0.75]),
        ("(3:2:2C2D {ab}!trill!~E2-|E4|", [1.333, 0.667, 6]),
        ("[CEG]2 [C/E/]2 D|Z2|C4|", [2, 1, 1, 4]),
    ],
)
def test_lengths(body, lengths):
    assert [length for _, length, _ in tune_of(read(body))] == lengths


@pytest.mark.parametrize(
    ("key", "body", "expected"),
    [
        ("C", "^F f =F F|^c2-c ^c-|c c C, c'|", [66, 78, 65, 65, 73, 73, 72, 48, 84]),
        ("A Dorian", "FCGB|", [66, 60, 67, 71]),
        ("D =c", "FcGB|", [66, 72, 67, 71]),
        ("D exp _b", "FcGB|", [65, 72, 67, 70]),
        ("F clef=bass octave=-1", "B4|[K:G]F4|", [58, 54]),
    ],
)
def test_pitches(key, body, expected):
    assert pitches(read(body, f"L:1/4\nM:C\nK:{key}")) == expected


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ('"C"C4::"F"C4|[1"G"C4:|[2"A"C4||', "C | C | F | G | F | A"),
        ('"C"C4|"D"C4||"F"C4|"G"C4:|', "C | D | F | G | F | G"),
        ('|:"C"C4|1,2"G"C4:|3"F"C4|]', "C | G | C | G | C | F"),
        ('"C"C4!fine!|"G"C4!D.C.!|]', "C | G | C"),
        ('"C"C4|S"D"C4O|"E"C4"^D.S. al Coda"||O"F"C4|]', "C | D | E | D | F"),
        ('"C""Am"C2 "(G)"C2|"Cd"C2"D/f+"C2|"N.C."C4|', "C | Cdim D/F#@3 | N.C."),
    ],
)
def test_chords_and_form(body, played):
    assert bars_text(read(body)) == played


def test_parts_are_played_in_the_headers_order():
    song = read('P:A\n"C"C4|\nP:B\n"G"G4|', "M:4/4\nL:1/4\nP:(AB)2A\nK:C")
    assert bars_text(song) == "C | G | C | G | C"


def test_voices_run_side_by_side_and_verses_stack():
    body = "[V:S] c d e2|\nw:1.~One_ star\nw:2.~Two moons-\n+:beam\n[V:B] C,4 & G,4|\n[V:S] g4|"
    song = read(body)
    assert [note.words for note in song.melody] == [
        ("One", "Two"),
        ("", "moons-"),
        ("star", "beam"),
        (),
    ]
    assert [note.pitch for note in song.chorus.accompaniment] == [48, 55]


def test_changes_of_metre_and_key_hold_from_their_bar():
    song = read("C4|\nM:6/8\nK:Em\nL:1/8\nF3 F3|")
    assert [(bar.meter, bar.key.symbol) for bar in song.bars] == [
        (Meter(), "C"),
        (Meter(6, 8), "Em"),
    ]
    assert tune_of(song)[1:] == [(4, 1, 66), (5, 1, 66)]


def test_a_bad_tune_is_named_and_the_rest_are_read():
    text = f"{ABC}\nSome remarks.\n\nX:2\nT:High\nK:C\nc''''''''|\n\nX:3\nT:Caf\\'e\nK:C\nC8|"
    first, bad, last = read_abc(text)
    assert first == next(read_abc(ABC)) and last.song().title == "Café"
    assert "tune 2 (High): line 16: the note" in str(bad)


@pytest.mark.parametrize("header", ["P:((((((((((A))))))))))", "P:((A99)99)99"])
def test_parts_have_limits(header):
    assert "over the limit" in str(next(read_abc(f"X:1\n{header}\nK:C\nP:A\nC8|")))


@pytest.mark.parametrize(
    ("field", "music", "key", "third"),
    [
        ("d", "DEFA|", "D", 66),
        ("gm clef=treble", "GABd|", "Gm", 70),
        ("D =f", "DEFA|", "D", 65),
        ("G", '"Em"EFGA|"B7"BAGF|"Em"E4|', "Em", 67),
        ("C", '"Dm"DEFA|"C"GECE|"Dm"D4|', "Dm", 65),
    ],
)
def test_a_key_is_read_as_it_was_meant(field, music, key, third):
    song = next(read_abc(f"X:1\nM:4/4\nL:1/4\nK:{field}\n{music}")).song()
    assert (song.key.symbol, song.melody[2].pitch) == (key, third)
