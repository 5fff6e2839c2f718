import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sideman.errors import SidemanError
from sideman.formats.chart import parse_chart
from sideman.formats.songs import read_song
from sideman.formats.writers import write_song
from sideman.formats.writers.lead_sheet import engraved_pages
from sideman.formats.writers.musicxml import musicxml_of
from sideman.music.chords import QUALITIES
from song_charts import TWINKLE_CHART, WALTZ_CHART

SUFFIXES = [".chart", ".musicxml", ".mxl", ".cho", ".mid"]
FORMS = [
    "{} | {} | {} | {} | {}",
    "[A] |: {} | 1. {} :| 2. {} |\n[Bridge] {} | {}",
    "[Verse] Segno {} | {} To Coda | {} | {} D.S. al Coda |\nCoda {}",
    "{} | {} Fine | {} | {} | {} D.C. al Fine",
    "{} | {} | {} | {} | {} D.C.",
    "|: {} | {} :| x3 {} To Coda | {} |\nCoda {}",
    "Form: A A B A\n[A] {} | {} | {}\n[B] {} | {}",
    "{} | {} | {} | [5/4] {} | [Key: A] {}",
]
chords = st.builds(
    "{}{}{}".format,
    st.sampled_from(["C", "F#", "Bb", "A", "Eb"]),
    st.sampled_from([*QUALITIES, "7(b9,b13)", "m7(11)", "7sus4(b9)"]),
    st.sampled_from(["", "", "/E", "/Ab"]),
)
bars = st.lists(chords | st.just("N.C."), max_size=3).map(" ".join)
charts = st.builds(
    lambda meter, form, first, rest: f"Title: T\nTime: {meter}\n" + form.format(first, *rest),
    st.sampled_from(["4/4", "3/4", "6/8", "2/2", "7/8"]),
    st.sampled_from(FORMS),
    chords,
    st.lists(bars.map(lambda bar: bar or "G7"), min_size=4, max_size=4),
)


def read_back(song, suffix):
    with tempfile.TemporaryDirectory() as folder:
        write_song(song, path := Path(folder, f"song{suffix}"))
        return read_song(path)


def changes(song):
    return [(bar.meter, [(round(at, 2), chord) for at, chord in bar.chords]) for bar in song.bars]


def tune(song):
    return [(round(n.beat, 2), round(n.length, 2), n.pitch, n.words) for n in song.melody]


@settings(max_examples=40)
@given(charts)
def test_every_export_reads_back_to_the_same_bars_and_chords(chart):
    song = parse_chart(chart)
    for suffix in SUFFIXES:
        assert changes(read_back(song, suffix)) == changes(song), suffix


@settings(max_examples=30)
@given(
    st.lists(
        st.sampled_from(["C2", "z ^F", "_B3/2 =B/", "(3cde", "G2-", "z/ A,/ G"]),
        min_size=8,
        max_size=8,
    )
)
def test_rhythms_are_printed_in_values_that_add_up(beats):
    song = parse_chart(f"Key: F\nF | C\nm: {' '.join(beats[:4])} | {' '.join(beats[4:])}")
    assert tune(read_back(song, ".musicxml")) == tune(song)
    lengths = {"whole": 192, "half": 96, "quarter": 48, "eighth": 24, "16th": 12}
    for note in ElementTree.fromstring(musicxml_of(song)).iter("note"):
        printed = lengths[note.findtext("type")] * (1.5 if note.find("dot") is not None else 1)
        scale = 2 / 3 if note.find("time-modification") is not None else 1
        assert int(note.findtext("duration")) == pytest.approx(printed * scale)


@pytest.mark.parametrize("chart", [TWINKLE_CHART, WALTZ_CHART], ids=["words", "pickup"])
def test_the_tune_and_its_facts_are_kept(chart):
    song = parse_chart(chart)
    for suffix in SUFFIXES:
        back = read_back(song, suffix)
        assert (back.title, back.tempo, back.key) == (song.title, song.tempo, song.key), suffix
        assert changes(back) == changes(song), suffix
        assert suffix == ".cho" or tune(back) == tune(song), suffix


def test_chordpro_has_the_chords_among_the_words(sideman):
    sideman("songs", "export", "twinkle twinkle", "-o", "out.cho")
    assert "[|][C]Twinkle twinkle [|][F]little [C]star, [|]" in Path("out.cho").read_text()


def test_musicxml_keeps_the_signs_and_names_chords_in_its_own_terms():
    score = ElementTree.fromstring(musicxml_of(parse_chart("|: C7b9 | 1. Dm7/G :| 2. N.C.")))
    assert [each.text for each in score.iter("kind")] == ["dominant", "minor-seventh", "none"]
    assert [each.text for each in score.find(".//degree")] == ["9", "-1", "add"]
    assert [each.get("direction") for each in score.iter("repeat")] == ["forward", "backward"]
    assert [each.text for each in score.iter("notehead")] == ["slash"] * 12


def test_a_lead_sheet_is_engraved_with_its_words_chords_and_endings(sideman):
    (page,) = engraved_pages(parse_chart(WALTZ_CHART.replace("Em", "Ebm") + "w: la-di-da |"))
    text = "".join(ElementTree.fromstring(page).itertext())
    assert [part for part in ("E♭m", "D7", "di", "♩", "120") if part not in text] == []
    assert page.count('class="voltaBracket"') == 2
    Path("odd.chart").write_text('Title: #panic("markup") $x$ <b>\nC | G')
    sideman("songs", "export", "odd.chart", "-o", "out.pdf")
    assert Path("out.pdf").read_bytes().startswith(b"%PDF")


def test_an_export_replaces_no_source_and_gives_each_song_a_file(sideman):
    Path("two.cho").write_text("{title: One}\n[C]la\n{new_song}\n{title: Two}\n[G]la")
    assert "is an input" in sideman("songs", "export", "two.cho", "-o", "two.cho", fails=True)
    assert "name the output" in sideman("songs", "export", "two.cho", "-o", "x.doc", fails=True)
    sideman("songs", "export", "two.cho", "-o", "set.chart")
    assert [read_song(f"set-{name}.chart").title for name in ("one", "two")] == ["One", "Two"]


def test_an_unusual_metre_is_written_or_plainly_refused(tmp_path):
    write_song(parse_chart("Time: 5/32\nTempo: 100\nC | G"), tmp_path / "quick.musicxml")
    assert "<beat-unit>32nd</beat-unit>" in (tmp_path / "quick.musicxml").read_text()
    with pytest.raises(SidemanError, match="40/4 is over ChordPro's limit"):
        write_song(parse_chart("Time: 40/4\nC | G"), tmp_path / "long.cho")
