import re
from pathlib import Path

import pytest

from sideman.errors import SidemanError
from sideman.formats.chart import parse_chart
from sideman.protocol.settings import Settings
from song_files import bars_text


def test_the_released_chart_reads_as_it_did():
    text = (Path(__file__).parents[1] / "released" / "chart.txt").read_text()
    played = "C | Am Em@4 | F G/B@3 | C | Am Em@4 | F G/B@3 | F | F | N.C. | G7"
    assert bars_text(parse_chart(text)) == played


def test_with_no_metre_chords_share_whatever_bar_is_played():
    song = parse_chart("C F G | C D E F")
    assert song.meter is None
    assert [at for at, _ in song.changes(0, 4)] == [0, 2, 3]
    assert [at for at, _ in song.changes(0, 3)] == [0, 1, 2]
    assert [at for at, _ in song.changes(1, 2)] == [0, 0.5, 1, 1.5]


@pytest.mark.parametrize(
    ("text", "bars"),
    [
        # A progression as people say it
        ("C - G - Am - F", "C | G | Am | F"),
        ("Verse: C-G-Am x2", "C | G | Am | C | G | Am"),
        ("C → G -> A- > F", "C | G | A- | F"),
        ("C, G7(#5,#9), F  # slowly", "C | G7(#5,#9) | F"),
        ("ii-V-I", "Dm | G | C"),
        ("1-5-6m-4", "C | G | Am | F"),
        ("A- D- G", "A- D-@3 G@4"),
        ("2-7\n5", "D-7 | G"),
        ("C - G -", "C G@3"),
        # Slashes and comments
        ("C /// | G /// | Am /// | F ///", "C | G | Am | F"),
        ("C // G //", "C G@3"),
        ("C/// G///", "C | G"),
        ("C /// G / | F", "C G@4 | F"),
        ("C / / / G / / /", "C G@3"),
        ("Time: 3/4\nC // G //", "C | G"),
        ("C /// | G ///  // the end", "C | G"),
        ("C | G // A little slower", "C | G"),
        ("C | G // or try Em | A7", "C | G"),
        ("C | G // 2 times as loud", "C | G"),
        ("C | G | // G7", "C | G"),
        *[(f"C | F G {c}", "C | F G@3") for c in ("// x2", "// Coda", "// 4/4", "// ?", " // A")],
        ("C // G // x2", "C G@3 | C G@3"),
        ("Key: G\n1 // 5 //", "G D@3"),
        ("// F | F\nC | G #1 take", "C | G"),
        ("C F@2.5 G@4 | Am@3", "C F@2.5 G@4 | G Am@3"),
        # Headers and labels
        ("Key: G\nG | D", "G | D"),
        ("Groove: Am\nNote: D | G\nFeel: A slow shuffle", "Am | D | G"),
        ("Tom: G\nG | D", "G | D"),
        ("Key of G\nTempo 90\nG | D", "G | D"),
        ("Autumn Leaves\n-----\nAm | D", "Am | D"),
        ("Pre-Chorus: C\nПрипев: F\nVerse 1\nG\nChorus:| C |\nサビ\nAm", "C | F | G | C | Am"),  # noqa: RUF001
        ("C\nZwrotka 2\nF\n**Bridge**\nG\nIntro Am | E", "C | F | G | Am | E"),
        ("C\u2013 | F\u20137 | B♭Δ7 \uff5c C7(b9, #11)", "C- | F-7 | BbΔ7 | C7(b9,#11)"),
        ("Capo: 2\nG | Em | C/E", "A | F#m | D/F#"),
        ("G | H7 | e | B | Fis", "G | B7 | Em | Bb | F#"),
        # Repeats
        ("C | G x2\nF", "C | G | C | G | F"),
        ("C | G | (\u00d72)\nF\n3x", "C | G | C | G | F | F | F"),
        ("C x2 | G", "C | C | G"),
        ("|: C :| x3 G", "C | C | C | G"),
        ("C :| G :|", "C | C | G | G"),
        ("C:| G", "C | C | G"),
        ("|: C |: F :| G :|", "C | F | F | G | C | F | F | G"),
        ("C | F G | %% | %", "C | F G@3 | C | F G@3 | F G@3"),
        ("[A] x2\nC\n|: F :|\n[B]\nG", "C | F | F | C | F | F | G"),
        ("Verse\nC\nChorus\nF\nVerse\nChorus x2", "C | F | C | F | F"),
        ("Title: T\n[Verse]\nC\n[Chorus]\nF\n[Verse]", "C | F | C"),
        ("[Verse]\nC\n[Chorus]\nF\n[Verse]", "C | F"),
        ("Form: AABA\n[A] C\n[B] F | G", "C | C | F | G | C"),
        ("Form: Verse 1, Chorus x2\nE\nChorus: F\nVerse 1: C", "E | C | F | F"),
        # Endings
        *[
            (f"|: C{one} F | G :|{two} Am | E", "C | F | G | C | Am | E")
            for one, two in [
                (" | 1.", " 2."),
                (" |1", "2"),
                (" |[1", " [2"),
                ("\n[1]", "\n[2]"),
                ("\n[1.]", "\n[2.]"),
                ("\n1:", "\n2:"),
                ("\n1)", "\n2)"),
                ("\n[1st ending]", "\n[2nd ending]"),
                ("\nFirst ending:", "\nSecond ending:"),
            ]
        ],
        ("[1] C\n[2] F", "C | F"),
        ("|: C | 1-3. F :| 4. G", "C | F | C | F | C | F | C | G"),
        ("|: C | 1. F :| 2. % | G", "C | F | C | C | G"),
        ("|: C | 1. F :| 2. G |: D | 1. E :| 2. A", "C | F | C | G | D | E | D | A"),
        # Jumps
        ("D C | D", "D C@3 | D"),
        ("C | F Fine | G D.C. al Fine", "C | F | G | C | F"),
        ("C | Segno D | E To Coda | F | D.S. al Coda\nCoda G", "C | D | E | F | D | E | G"),
        ("C | 𝄋 D | 𝄌 E | F (D.S. al Coda)\n𝄌 G", "C | D | E | F | D | G"),
        ("C To Coda | F D.C. al Coda\n[Coda] G", "C | F | C | G"),
        ("C | F\nCoda: G", "C | F | G"),
        ("|: C | 1. D :| 2. E Fine | F D.C. al Fine", "C | D | C | E | F | C | E"),
        ("|: C | 1. D :| 2. E | F D.C. al 3rd ending | 3. G", "C | D | C | E | F | C | G"),
        # Numbers and numerals
        ("Key: Eb\n1 | 6m | 4 5/7 | b7 | #4dim | 57", "Eb | Cm | Ab Bb/D@3 | Db | Adim | Bb7"),
        ("Key: G\n1 4 (2- 5) 1_4", "G | C | A- D@3 | G C@3"),
        ("Key: D\nI | vi7 | V7/V | V65 | bVII | viiø7", "D | Bm7 | E7 | A7/C# | C | C#ø7"),
        ("Key: Am\ni VII VI V7", "Am | G | F | E7"),
        ("i | iv | VI", "Cm | Fm | Ab"),
    ],
)
def test_charts_as_people_type_them(text, bars):
    assert bars_text(parse_chart(text)) == bars


def test_headers():
    song = parse_chart(
        "Title: Étude #3\nBy: Anon\nKey: Gb, Time: 6/8, Tempo: 72 bpm  # gently\nStyle: jig\n"
        "Year: 1899\nGb | [2/4] Db | [Key: D] [Tempo: 90] D"
    )
    assert (song.title, song.composer, song.tempo, song.style) == ("Étude #3", "Anon", 72, "jig")
    assert song.about == (("Year", "1899"),)
    assert [(str(bar.meter), str(bar.key), bar.tempo) for bar in song.bars] == [
        ("6/8", "Gb major", None),
        ("2/4", "Gb major", None),
        ("2/4", "D major", 90),
    ]


@pytest.mark.parametrize("key", ["G", "A"])
def test_with_a_capo_the_key_may_be_the_shapes_or_the_sound(key):
    song = parse_chart(f"Key: {key}\nCapo 2\nG | C | D7 | G")
    assert (str(song.key), bars_text(song)) == ("A major", "A | D | E7 | A")


def test_numbers_take_the_key_that_is_given():
    assert bars_text(Settings.of({"chart": "1 | 4", "key": "E"}).chart) == "E | A"
    assert bars_text(Settings.of({"chart": "C | F", "key": "E"}).chart) == "C | F"


def test_a_coda_with_no_jump_waits_for_the_last_chorus():
    song = parse_chart("C | F To Coda | G\nCoda Db | C")
    assert bars_text(song) == "C | F | G"
    assert bars_text(song, last=True) == "C | F | Db | C"


def test_a_melody_with_a_pickup_and_two_verses():
    song = parse_chart(
        "Key: G\nTime: 3/4\nUnit: 1/4\n"
        "|: N.C. | G | D7 :|\n"
        "m: D | ^G>A (3F/=F/F/- | F B\n"
        "w: Hap-py _ _ to you~all now\n"
        "w: one two |"
    )
    assert [(round(n.beat, 2), round(n.length, 2), n.pitch) for n in song.melody[:8]] == [
        *[(-1, 1, 62), (0, 1.5, 68), (1.5, 0.5, 69), (2, 0.33, 66), (2.33, 0.33, 65)],
        *[(2.67, 1.33, 65), (4, 1, 71), (5, 1, 62)],
    ]
    assert [note.words for note in song.melody[:7]] == [
        *[("Hap-", "one"), ("py", "two"), (), (), ("to",), ("you all",), ("now",)]
    ]
    assert bars_text(song) == "G | D7 | G | D7"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C | F\nG | J7", "line 2, column 5: 'J7' is not a chord"),
        ("C // Xm //", "line 1, column 6: 'Xm'"),
        ("Cmajj", "line 1, column 1: 'Cmajj'"),
        ("C\nHello darkness my old friend", "line 2, column 1: 'Hello'"),
        ("C\nRepeat\nG", "line 2, column 1: 'Repeat'"),
        ("C\nChorus", "line 2, column 1: 'Chorus' is no chord, and no section"),
        ("C | F 4", "line 1, column 7: '4'"),
        ("1 | 8", "line 1, column 5: '8'"),
        ("Key: X\nC", "line 1, column 6: 'X' is not a key"),
        ("C\nKey: G", "line 2, column 6: this key needs a bar after it"),
        ("Sideman: 2\nC", "newer Sideman"),
        ("C | G D.S.", "line 1, column 5: D.S. has no Segno"),
        ("C | G D.C. al Fine", "has no Fine"),
        ("C To Coda | G", "no Coda"),
        ("C | 2. G", "ending 2 has no ending 1"),
        ("x2\nC", "line 1, column 1: x2 has no bars"),
        ("C | %%", "line 1, column 5: %% needs two bars"),
        ("Form: A C\n[A] C", "line 1, column 9: there is no section 'C'"),
        ("Time: 4/4\nC // G / | F", "line 2, column 1: these chords and slashes do not make 4"),
        ("C G@5", "only 4 beats"),
        ("C | G\nm: C8", "has 1 bars, and its chords have 2"),
        ("C | G\nm: C8 | D9", "line 2, column 9: these notes last 4.5 beats, in a bar of 4"),
        ("C | G | C\nm: C8 | D7 | C8", "line 2, column 9: these notes last 3.5 beats"),
        ("C\nm: C4 H4", "line 2, column 7: 'H' is not a note"),
        ("C\nm: C4 D4\nw: a b c", "line 3, column 8: there is no note left for 'c'"),
        ("C\nm: C4 D4\nw: a", "1 short"),
        (" | ", "no chords"),
        ("|: |: C :| x999 G :|\n|: |: C |: D :| x999 E :| x999", "limit of 10,000 bars"),
        pytest.param("C |" * 10_001, "limit of 10,000 bars", id="long"),
    ],
)
def test_what_is_not_understood_is_an_error_with_its_place(text, message):
    with pytest.raises(SidemanError) as raised:
        parse_chart(text)
    assert message in str(raised.value)


def test_the_charts_in_the_docs_are_read():
    page = (Path(__file__).parents[2] / "docs" / "charts.md").read_text(encoding="utf-8")
    songs = [parse_chart(text) for text in re.findall(r"(?s)```chart\n(.*?)```", page)]
    assert [len(song.bars) for song in songs] == [4, 16, 2]


def test_an_inversion_that_the_chord_lacks_is_refused():
    with pytest.raises(SidemanError, match="'I542' is not a chord"):
        parse_chart("V | I542")
