from pathlib import Path

import numpy as np
import pytest
import soundfile

from sideman import SidemanError, accompany
from sideman.formats.read_midi import read_midi
from sideman.protocol.events import BeatEvent, ChordEvent, MidiEvent, is_note
from song_charts import WALTZ_CHART


def of_type(events, kind):
    return [event for event in events if isinstance(event, kind)]


def notes(events, part):
    struck = (e for e in of_type(events, MidiEvent) if e.part == part and is_note(e))
    return [(round(event.time, 3), event.bytes[1]) for event in struck]


def symbols(events):
    return " ".join(event.symbol for event in of_type(events, ChordEvent))


def test_the_song_gives_the_tempo_the_choruses_and_the_coda():
    chart = "Title: T\nKey: C\nTempo: 120\nChoruses: 2\nC | F To Coda | G7 |\nCoda Dm | C"
    events = accompany(chart=chart)
    assert [time for time, _ in notes(events, "count-in")] == [0, 0.5, 1, 1.5]
    assert symbols(events) == "C F G7 C F Dm C"
    assert notes(events, "bass")[0][0] == pytest.approx(2, abs=0.03)
    struck = [e.bytes[:2] for e in of_type(events, MidiEvent) if is_note(e)]
    assert len(struck) == sum(e.bytes[0] >> 4 == 8 for e in of_type(events, MidiEvent))


def test_a_pickup_gets_a_whole_bar_of_clicks_before_its_own(library):
    Path("waltz.chart").write_text(WALTZ_CHART, "utf-8")
    events = accompany(song="waltz.chart", guide=True)
    assert len(notes(events, "count-in")) == 6
    assert notes(events, "guide")[:2] == [(2.5, 62), (3.0, 67)]


def test_practice_settings_shape_the_track():
    events = accompany(chart="Key: C\nC | G7 | F", loop="1-2", key_step=4, bpm=100, speed_up=10)
    assert symbols(events).startswith("C G7 E B7 Ab Eb7 Ab")
    assert [beat.bpm for beat in of_type(events, BeatEvent)][1:24:8] == [100, 110, 120]


def test_an_intro_takes_the_place_of_the_count_in(sideman):
    sideman("accompany", "--song", "twinkle twinkle", "--intro", "--events", "-o", "out.mid")
    assert "count-in" not in Path("out.jsonl").read_text()
    assert len(read_midi(Path("out.mid")).voices) > 2
    assert "--song or --chart" in sideman("accompany", "-o", "out.mid", fails=True)


def test_stems_line_up_with_the_whole(sideman):
    track = ["accompany", "--chart", "C", "--bpm", 240, "--choruses", 1, "--style", "swing"]
    sideman(*track, "--stems", "-o", "out.flac")
    whole = soundfile.read("out.flac")[0]
    stems = [soundfile.read(path)[0] for path in Path().glob("out-*.flac")]
    assert len(stems) >= 4
    assert np.corrcoef(sum(stems).ravel(), whole.ravel())[0, 1] > 0.9
    sideman(*track, "-o", "out.mp3")
    assert soundfile.info("out.mp3").format == "MP3"


def test_the_function_writes_only_midi_and_never_over_its_song(library):
    accompany(chart="C | G7", output="song.mid")
    with pytest.raises(SidemanError, match="is an input"):
        accompany(song="song.mid", output="song.mid")
    with pytest.raises(SidemanError, match=r"name the output \.mid"):
        accompany("song.mid", "band.wav")
