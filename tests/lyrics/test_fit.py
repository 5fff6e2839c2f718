"""Typed lines on notes, and words that go into a song and come out again."""

from functools import cache
from pathlib import Path

import mido
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from playing import Rehearsal, models, tune
from sideman.errors import SidemanError
from sideman.formats.chart import chart_text, parse_chart
from sideman.formats.songs import read_song
from sideman.formats.writers import write_song
from sideman.library.songs import SongLibrary
from sideman.lyrics.fit import fitted
from sideman.lyrics.lexicon import Lexicon
from sideman.lyrics.song import played_sheet
from sideman.lyrics.view import sheet_text
from sideman.lyrics.words import spread, typed_line
from sideman.lyrics.written import sheet_of, with_sheet
from sideman.protocol.settings import Settings
from sideman_clients.lyric_song import lyric_song

lexicon = cache(lambda: Lexicon(*models().tables("lexicon", Lexicon.TABLES)))
SONG = """Title: Two
Time: 4/4
Unit: 1/4
[Verse]
C | F C
m: C C G G | A A G2
[Chorus]
F C | G C
m: F F E E | D D C2
"""


def fit(line, song=SONG):
    return fitted(line, sheet_of(parse_chart(song), Settings())[1].tune, lexicon())


def faults(words):
    return [words.syllables[at]["text"] for each in words.problems for at in each["syllables"]]


@pytest.mark.parametrize(
    "line",
    [
        "Twinkle, twinkle, little star",
        "Every night I miss the train",
        "Memories of our old town",
        "Zorblat\u2019s crazy, isn\u2019t Joe?",
        "Я иду домой один",
    ],
)
def test_a_line_that_can_be_sung_has_no_problem(line):
    words = fit(line)
    assert words.problems == []
    assert [each["note"] for each in words.syllables] == [*range(7)]


@pytest.mark.parametrize(
    ("line", "syllables", "why"),
    [
        ("Take me home tomorrow, love", None, ""),
        ("Tonight I am on my own", ["night"], "but the tune stresses “To”"),
        ("I am waiting here for the", ["the"], "weak word, and falls on a long note"),
        ("Twinkle, twinkle, the little star", ["the"], "1 syllable too many for 7 notes"),
        ("Twinkle, bright little star", ["bright"], "1 syllable too few for 7 notes"),
    ],
)
def test_a_misfit_names_the_syllable_and_the_reason(line, syllables, why):
    words = fit(line)
    assert faults(words) == (syllables or [])
    assert why in "".join(each["text"] for each in words.problems)


def test_a_guessed_word_is_named_when_the_count_is_wrong():
    assert "“Zorblat” is not in the dictionary" in fit("Zorblat sings").problems[1]["text"]


def test_new_words_take_the_old_ones_notes_and_then_the_slurred_ones():
    grace = SongLibrary().files.path(SongLibrary().find("Amazing Grace").id).read_text()
    assert [each["note"] for each in fit("I walk alone along the shore", grace).syllables] == [
        *(0, 1, 2, 4, 5, 6, 7, 8)
    ]
    longer = fit("I wander along the lonely shore", grace)
    assert [each["note"] for each in longer.syllables] == [*range(9)]


@pytest.mark.parametrize("typed", ["", " ... ", "la " * 101, "a" * 10**6])
def test_a_line_with_no_word_or_too_many_is_refused(typed):
    with pytest.raises(SidemanError, match=r"a line"):
        typed_line(typed)


@given(
    st.text("ab eéo\u0301'\u2019-_|~=*\\\"<>[]{}#,.1ß\n\t\x07夜", max_size=40)
    | st.text(max_size=9),
    st.booleans(),
)
def test_any_typed_line_comes_back_from_the_saved_song(typed, in_second_verse):
    try:
        line = typed_line(typed)
    except SidemanError:
        assume(False)
    song = parse_chart(SONG)
    sheet = sheet_of(song, Settings())
    sheet.accept(sheet[1], fit("Twinkle, twinkle, little star"))
    sheet.add_verse()
    entry = sheet.verse(2 if in_second_verse else 1)[0]
    sheet.accept(entry, fitted(line, entry.tune, lexicon()))
    reopened = sheet_of(parse_chart(chart_text(with_sheet(song, sheet, {}))), Settings())
    assert reopened.verse(entry.verse)[0].lines[0].text.replace("\u2013", "-") == line.replace(
        "\u2013", "-"
    )


def test_a_songs_lines_are_found_from_its_words_or_its_long_notes():
    library = SongLibrary()
    assert sheet_text(sheet_of(library.song("Amazing Grace"), Settings())).splitlines() == [
        "Amazing grace, how sweet the sound,",
        "That saved a wretch like me!",
        "I once was lost, but now am found,",
        "Was blind, but now I see.",
    ]
    ode = sheet_of(library.song("Bridal Chorus"), Settings())
    assert [len(entry.tune.notes) for entry in ode.entries] == [8, 10, 8, 10]


def test_each_verse_is_exported_and_sings_the_chorus(in_tmp):
    song = parse_chart(SONG)
    sheet = sheet_of(song, Settings())
    sheet.add_verse()
    lines = ["Twinkle, twinkle, little star", "How I wonder what you are", "Café, bright as day"]
    for entry, line in zip(sheet.in_order(), lines, strict=True):
        sheet.accept(entry, fitted(line, entry.tune, lexicon()))
    song, sung = parse_chart(chart_text(with_sheet(song, sheet, {}))), [*lines, lines[1]]
    for name in ("a.kar", "a.cho", "a.musicxml", "a.pdf"):
        write_song(song, Path(name))
    _, _, *texts = (m.text for m in mido.MidiFile("a.kar", charset="utf-8") if m.type == "text")
    assert "".join(texts) == "\\" + "/".join(sung)
    chordpro = "".join(text for bar in read_song("a.cho").written for _, text in bar.lyrics)
    assert [line.strip() for line in chordpro.splitlines()] == sung
    assert (
        sheet_text(sheet_of(read_song("a.musicxml"), Settings())).split() == " ".join(sung).split()
    )


@settings(max_examples=12)
@given(
    st.lists(st.sampled_from(["C5:.25", "D5:.5", "E5", "G4:3", "-:.7", "-:9"]), max_size=25),
    st.booleans(),
)
def test_any_playing_is_written_down_with_every_word(notes, has_beat):
    options = {"bpm": 120} if has_beat else {"style": "block"}
    events = Rehearsal(**options).finish(tune(" ".join(["C5", *notes]))).typed
    sheet = played_sheet(events, Settings(chorus=False))
    for entry in sheet.entries:
        line = " ".join(f"la{entry.number}" for _ in entry.tune.notes)
        sheet.accept(entry, spread(line, entry.tune.notes))
    song = parse_chart(chart_text(lyric_song(sheet, None, {})))
    assert sheet_text(sheet_of(song, Settings())).split() == sheet_text(sheet).split()


def test_a_second_ending_keeps_words_that_are_written_as_the_second_verse(in_tmp):
    chart = "Unit: 1/2\n|: C | 1. G :| 2. C\nm: C D | E F | G A\nw: One two three four _ _\n"
    write_song(parse_chart(chart + "w: Five six _ _ sev-en"), Path("a.mid"))
    sung = "".join(m.text for m in mido.MidiFile("a.mid") if m.type == "lyrics")
    assert sung == "One two three four Five six seven "
