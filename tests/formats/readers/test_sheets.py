import pytest

from sideman.formats.readers.chordpro import read_sheets
from sideman.formats.songs import read_song
from sideman.music.keys import Key
from sideman.music.meter import Meter
from song_files import CHORDPRO, SHEET, bars_text, reading_of


def read(text):
    (song,) = read_sheets(text)
    return song


def words_of(song):
    return "".join(text for bar in song.bars for _, text in bar.lyrics)


def test_chordpro_has_a_bar_for_each_chord_and_says_so():
    song = read(CHORDPRO)
    assert (song.title, song.key, song.meter) == ("Café Song", Key.parse("G"), Meter(3, 4))
    assert bars_text(song) == "G | C | G | Em | D7 | G | C | G"
    assert [each.name for each in song.sections] == ["Chorus", "Verse", "Chorus"]
    assert words_of(song) == "Row on, my little boat\nWe sail at dawn\nRow on, my little boat\n"
    assert "each of its chords lasts one bar" in reading_of(song)


def test_chords_over_words_keep_their_columns():
    song = read(SHEET)
    assert (song.title, song.meter) == ("Café Song", None)
    assert bars_text(song) == "G | D/F# C@3 | G | D/F# C@3 | G | Em | C | D7"
    assert [bar.lyrics[0].text for bar in song.bars[4:6]] == ["Down by ", "the café\n"]


@pytest.mark.parametrize(
    ("text", "played"),
    [
        ("{capo: 3}\n[G]la [Em]la [D/F#]la", "Bb | Gm | F/A"),
        ("[C]la\n{transpose: 2}\n[C]la\n{transpose}\n[C]la", "C | D | C"),
        ("[H7]la [e]la [B]la [Fis]la", "B7 | Em | Bb | F#"),
        ("[Do]la [Lam]la [Sol7]la", "C | Am | G7"),
        ("[C]la [*Riff] [N.C.]la [G]la (x2)", "C | N.C. | G | C | N.C. | G"),
        ("| [C]la [G]la | [F]la . . [G] |", "C G@3 | F G@4"),
        ("{sog}\nA |: C . | % . :|\n| F~G . . . |\n{eog}", "C | C | C | C | F G@1.5"),
        ("{sog}\n| C . | G . | %% . | . . | F . |\n{eog}", "C | G | C | G | F"),
        ("{sot}\n[E] e|--0--|\n{eot}\n# [A]\n{c-bass: Chorus}\n[C]la", "C"),
        ("[Verse 1]\nC  G\nA day goes by\n\n[Verse 2]\nAm I to stay", "C | G | C | G"),
        ("[Chorus] x2\nC  G\nA day goes by\n[Verse]\nF\nAnd so on", "C | G | C | G | F"),
        (
            "Chorus:\nC\nA day\nVerse:\nF\nAnd so\n(Repeat chorus twice)\n\nG\nOn",
            "C | F | C | C | G",
        ),
        ("{c: Chorus (2x)}\n{soc}\n[C]la\n{eoc}\n[F]la", "C | C | F"),
        ("{soc}\n[C]la [G]la\n{eoc}\n{transpose: 2}\n{chorus}", "C | G | D | A"),
        ("C   G   let ring\nA day goes by\nA  long time\nD7  Riff", "C | G | D7"),
        ("C.......G___Am\nA day goes by", "C | G | Am"),
        ("Intro  C G\nVerse 1 - F\nA day goes by", "C | G | F"),
        ("(C)A day (G)goes by (oh yes)\n(F) (G)\nAnd (C)so on", "C | G | F | G | C"),
        ("Intro: C G\nA [F]day goes [C]by", "C | G | F | C"),
        ("[ch]C[/ch]   [ch]G[/ch]\nA day goes by\ne|--0--2--3--|", "C | G"),
    ],
)
def test_a_sheet_is_played_as_written(text, played):
    assert bars_text(read(text)) == played


@pytest.mark.parametrize(
    ("heading", "key", "tempo", "meter"),
    [
        ("Key: G   Capo: 2   Tempo: 96", "A", 96, None),
        ("Key - G | Tempo - 72 | Time - 3/4", "G", 72, Meter(3, 4)),
        ("Key of E minor, 120 BPM", "Em", 120, None),
        ("(Capo on 3rd fret)", "Bb", None, None),
        ("Tuning: standard, capo III", "Bb", None, None),
        ("No capo\nTime: C", "G", None, Meter(4, 4)),
    ],
)
def test_facts_are_read_as_people_type_them(heading, key, tempo, meter):
    song = read(f"{heading}\nTime After Time\n\nG     D\nA day goes by")
    assert (song.title, song.key.symbol) == ("Time After Time", key)
    assert (song.tempo, song.meter) == (tempo, meter)


def test_a_transposition_moves_the_stated_key():
    song = read("{key: G}\n{transpose: 2}\n[G]la\n{transpose: 1}\n[G]la")
    assert [bar.key.symbol for bar in song.bars] == ["A", "Bb"]


@pytest.mark.parametrize("text", ["[G] A day [D] goes by", "(G)A day (D)goes by"])
def test_a_text_file_may_have_its_chords_among_the_words(text, tmp_path):
    (path := tmp_path / "song.txt").write_text(f"My Song\n\n{text}")
    assert bars_text(read_song(path)) == "G | D"


def test_a_sheet_with_bar_lines_needs_no_reading():
    assert not reading_of(read("| C | G |\nA day goes by"))


def test_a_symbol_that_is_only_partly_a_chord_is_reported():
    assert "G7xyz as G7" in reading_of(read("[C]la [G7xyz]la"))


@pytest.mark.parametrize("key", ["G", "A"])
def test_a_plain_sheets_key_may_be_that_of_the_shapes_or_the_sound(key):
    song = read(f"Key: {key}\nCapo: 2nd fret\nG   C   D7   G\nA day goes by and by")
    assert (song.key, song.capo, bars_text(song)) == (Key.parse("A"), 2, "A | D | E7 | A")


def test_a_bad_song_is_named_and_the_rest_are_read():
    one, two, three = read_sheets(
        "{t:One}\n[C]a\n{ns}\n{t:Two}\nwords\n{new_song}\n{t:Three}\n[G]a"
    )
    assert (one.title, three.title) == ("One", "Three")
    assert str(two) == "song 2 (Two): the sheet has no chords"


def test_recalled_choruses_have_a_limit():
    error = read("{soc}\n" + "[C]a " * 300 + "\n{eoc}\n" + "{chorus}\n" * 50)
    assert "line 36: the song is over the limit" in str(error)
