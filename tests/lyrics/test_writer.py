from functools import cache

import pytest

from playing import models
from sideman.lyrics import text
from sideman.lyrics.request import LineRequest
from sideman.lyrics.writer import Writer

writer = cache(lambda: Writer(models()))
EVEN = [[0.5 * note, 0.5, 60, 80, 0.4 + 0.4 * (note % 2)] for note in range(8)]


def written(**wanted):
    lines, _ = writer().write(LineRequest(EVEN, temperature=0.65, **wanted))
    assert lines
    assert all(len(line["syllables"]) == len(EVEN) for line in lines)
    return lines


def last_words(**wanted):
    return [text.words(line["text"])[-1] for line in written(**wanted)]


@pytest.mark.parametrize(
    "locked",
    [
        {3: "rain"},
        {0: "Zorblat", 7: "home"},
        {6: "Zorblat"},
        {2: "the", 3: "the"},
        {1: "unbelievability"},
    ],
)
def test_locked_words_stay_on_their_notes(locked):
    for line in written(locked=list(locked.items()), rhyme_with="night"):
        for note, word in locked.items():
            sung = "".join(each["text"] for each in line["syllables"][note:])
            assert sung.lower().startswith(word.lower())


def test_a_title_is_sung_whole_where_there_is_room():
    assert all(line["text"].endswith("paper moon") for line in written(title="paper moon"))
    rhymed = written(title="hold on", rhyme_with="night")
    assert all(line["text"].startswith("Hold on") for line in rhymed)
    assert written(title="a title that is far too long for these few notes")


def test_another_rhyme_avoids_the_words_or_the_sounds_so_far():
    rhyme = writer().lexicon.rhyme
    first = last_words(rhyme_with="night")
    second = last_words(rhyme_with="night", avoid_words=first, avoid_rhymes=first)
    assert set(first).isdisjoint(second)
    assert rhyme(second[0]) == rhyme("night")
    free = last_words()
    assert set(map(rhyme, free)).isdisjoint(map(rhyme, last_words(avoid_rhymes=free)))
