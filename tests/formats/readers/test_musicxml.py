import io
import zipfile

import pytest

from sideman.errors import SidemanError
from sideman.formats.readers import xml_file
from sideman.formats.readers.musicxml import read_musicxml
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.meter import Meter
from song_files import MUSICXML, bars_text, direction, harmony, note, part, score, tune_of

OPEN, CLOSE = (f'<barline><repeat direction="{way}"/></barline>' for way in ("forward", "backward"))


def read(*parts):
    return read_musicxml(score(*parts).encode()).song()


def bar(root, before="", after=""):
    return before + harmony(root) + note("C4", 16) + after


def ending(number, kind="start"):
    return f'<barline><ending number="{number}" type="{kind}"/></barline>'


def words(text):
    return direction(f"<words>{text}</words>")


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def test_a_lead_sheet_has_its_pickup_ties_words_and_tempo():
    sung = '<lyric number="2"><syllabic>begin</syllabic><text>ri</text></lyric>'
    song = read(
        part(
            direction("<words>Jazz waltz</words>", '<sound tempo="132"/>') + note("D4", 4, sung),
            harmony("G") + "<note><grace/></note>" + note("G4", 12, '<tie type="start"/>'),
            note("G4", 4) + harmony("D", "dominant") + note("F#4", 8),
            attributes="<key><fifths>1</fifths></key>"
            "<time><beats>3</beats><beat-type>4</beat-type></time>",
        )
    )
    assert tune_of(song) == [(-1, 1, 62), (0, 4, 67), (4, 2, 66)]
    assert (bars_text(song), song.melody[0].words) == ("G | G D7@2", ("", "ri-"))
    assert (song.meter, song.key, song.tempo) == (Meter(3, 4), Key.parse("G"), 132)
    assert (song.title, song.style) == ("Café Waltz", "jazz-waltz")


CODA, SEGNO = direction("<coda/>"), direction("<segno/>")


@pytest.mark.parametrize(
    ("measures", "played"),
    [
        (
            [bar("C"), bar("D", OPEN), bar("E", ending("1, 2"), CLOSE), bar("F", ending(3))],
            "C | D | E | D | E | D | F",
        ),
        ([bar("C", after=words("Fine")), bar("G", after=words("D.C. al Fine"))], "C | G | C"),
        (
            [
                bar("C"),
                bar("D", SEGNO, CODA),
                bar("E", after=words("D.S. al Coda")),
                bar("F", CODA),
            ],
            "C | D | E | D | F",
        ),
        (
            [
                bar("C", after='<sound tocoda="x"/>'),
                bar("D", after='<sound dacapo="yes"/>'),
                bar("E", '<sound coda="x"/>'),
            ],
            "C | D | C | E",
        ),
        ([bar("C", words("No repeat on D.S.")), bar("G", after=words("D.C."))], "C | G"),
    ],
)
def test_the_form_is_played_out(measures, played):
    assert bars_text(read(part(*measures))) == played


def degree(value, alter, kind):
    return (
        f"<degree><degree-value>{value}</degree-value><degree-alter>{alter}</degree-alter>"
        f"<degree-type>{kind}</degree-type></degree>"
    )


@pytest.mark.parametrize(
    ("kind", "more", "symbol"),
    [
        ("dominant", degree(9, -1, "add"), "C7b9"),
        ("minor-seventh", degree(5, -1, "alter"), "Cm7b5"),
        ("suspended-fourth", degree(7, 0, "add"), "C7sus4"),
        ("dominant", degree(4, 0, "add") + degree(3, 0, "subtract"), "C7sus4"),
        ("major-sixth", degree(9, 0, "add"), "C69"),
        ("minor", "<bass><bass-step>E</bass-step><bass-alter>-1</bass-alter></bass>", "Cm/Eb"),
        ("major", "<inversion>2</inversion>", "C/G"),
    ],
)
def test_a_harmony_is_the_chord_that_it_spells(kind, more, symbol):
    song = read(part(harmony("C", kind, more) + note("C4", 16)))
    assert song.bars[0].chords == ((0, Chord.parse(symbol)),)


def test_chords_over_one_note_take_their_offsets_or_share_it():
    offset = harmony("C") + harmony("G", more="<offset>12</offset>") + note("C4", 16)
    shared = harmony("F") + harmony("C", "none") + note("C4", 16)
    assert bars_text(read(part(offset, shared))) == "C G@4 | F N.C.@3"


def test_a_piano_score_has_its_top_line_as_the_melody():
    right = note("E4", 16) + note("G4", 16, "<chord/>")
    left = "<backup><duration>16</duration></backup>" + note("C3", 16, "<staff>2</staff>")
    song = read(part(right + left))
    assert tune_of(song) == [(0, 4, 67)]
    assert [each.pitch for each in song.chorus.accompaniment] == [48, 64]


def test_the_sung_part_is_the_melody():
    song = read(part(note("C6", 16)), part(note("A3", 16, "<lyric><text>oh</text></lyric>")))
    assert tune_of(song) == [(0, 4, 57)]


def test_a_transposing_part_is_read_as_it_sounds():
    in_b_flat = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    song = read(part(bar("C"), attributes="<key><fifths>0</fifths></key>" + in_b_flat))
    assert (bars_text(song), song.key, song.melody[0].pitch) == ("Bb", Key.parse("Bb"), 58)


def test_a_bare_signature_is_minor_when_the_music_is():
    measures = [harmony(r, k) + note("E4", 16) for r, k in [("E", "dominant"), ("A", "minor")]]
    assert read(part(*measures, attributes="<key><fifths>0</fifths></key>")).key == Key.parse("Am")


def test_compressed_and_timewise_files_give_the_same_song():
    container = '<container><rootfiles><rootfile full-path="a.xml"/></rootfiles></container>'
    timewise = MUSICXML.replace("partwise", "timewise").replace("<part>", "").replace("</part>", "")
    timewise = timewise.replace("<measure>", "<measure><part>").replace(
        "</measure>", "</part></measure>"
    )
    for data in (
        zipped({"META-INF/container.xml": container, "a.xml": MUSICXML, "b.xml": " " * 9999}),
        zipped(
            {"META-INF/container.xml": "<rootfile full-path='It's.xml'/>", "It's.xml": MUSICXML}
        ),
        timewise.encode(),
        ('<?xml version="1.0" encoding="UTF-16"?>' + MUSICXML).encode("utf-16"),
    ):
        assert read_musicxml(data).song() == read_musicxml(MUSICXML.encode()).song()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "x">]>' + MUSICXML, "declares entities"),
        (score("<a>" * 50 + "</a>" * 50), "nested over the limit"),
        (MUSICXML[:-20], "damaged: .* line 1"),
        ("<html/>", "not a MusicXML score"),
        (score(part(bar("C"), note("H4"))), "bar 2: 'H' is not a note"),
        (score(part(note("C4", 10**9))), "bar 1: it is over the limit"),
        (
            score(part(bar("C", after=CLOSE.replace("/>", ' times="99999999"/>')))),
            "with its repeats",
        ),
    ],
)
def test_a_bad_score_is_refused_with_its_cause(text, cause):
    with pytest.raises(SidemanError, match=cause):
        read_musicxml(text.encode()).song()


def test_the_limit_holds_for_what_a_file_unpacks_to(monkeypatch):
    monkeypatch.setattr(xml_file, "LARGEST_XML", 1000)
    with pytest.raises(SidemanError, match="unpacks to over the limit"):
        read_musicxml(zipped({"a.xml": MUSICXML + " " * 1000}))


def test_a_dtd_is_not_opened(tmp_path):
    (tmp_path / "own.dtd").write_text("this would not parse <")
    doctype = f'<!DOCTYPE score-partwise SYSTEM "{(tmp_path / "own.dtd").as_uri()}">'
    assert bars_text(read_musicxml((doctype + MUSICXML).encode()).song()) == "C | G7"


def test_a_programs_placeholders_are_no_title_or_composer():
    score = b"""<score-partwise><work><work-title>Untitled score</work-title></work>
    <identification><creator type="composer">Composer / arranger</creator></identification>
    <credit><credit-type>title</credit-type><credit-words>The Kite</credit-words></credit>
    <part id="a"><measure/></part></score-partwise>"""
    song = read_musicxml(score).song()
    assert (song.title, song.composer) == ("The Kite", "")
