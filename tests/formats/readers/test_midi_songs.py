from random import Random

import mido
import pytest

from sideman.formats.songs import read_song
from sideman.music.meter import Meter
from song_files import bars_text, reading_of, tune_of

TUNE = [(2, 1, 67), (3, 2, 72), (5, 1, 74), (6, 3, 76)]  # on, length and pitch, in quarter notes
IN_THREE = (0, mido.MetaMessage("time_signature", numerator=3, denominator=4))


def played(notes, channel=0):
    for on, length, pitch in notes:
        yield on, mido.Message("note_on", note=pitch, channel=channel)
        yield on + length, mido.Message("note_off", note=pitch, channel=channel)


def texts(kind, *timed):
    return [(at, mido.MetaMessage(kind, text=text)) for at, text in timed]


def read(folder, *tracks):
    file = mido.MidiFile(ticks_per_beat=96)
    for track in tracks:
        timed = sorted(track, key=lambda each: each[0])
        ticks = [round(96 * at) for at, _ in timed]
        gaps = (now - before for before, now in zip([0, *ticks], ticks, strict=False))
        file.add_track().extend(m.copy(time=gap) for (_, m), gap in zip(timed, gaps, strict=True))
    file.save(folder / "tune.mid")
    return read_song(folder / "tune.mid")


def test_markers_give_chords_and_sections(tmp_path):
    markers = texts("marker", (3, "Verse"), (3, "C"), (5, "G7"), (6, "N.C."))
    tempo = (0, mido.MetaMessage("set_tempo", tempo=600_000))
    song = read(tmp_path, [IN_THREE, tempo, *markers], played(TUNE), played([(0, 1, 36)], 9))
    assert (song.title, song.meter, song.tempo) == ("tune", Meter(3, 4), 100)
    assert (bars_text(song), song.sections[0].name) == ("C G7@3 | N.C.", "Verse")
    assert tune_of(song) == [(on - 3, length, pitch) for on, length, pitch in TUNE]
    assert not song.chorus.accompaniment and not reading_of(song)


def test_letters_far_apart_are_sections(tmp_path):
    song = read(tmp_path, texts("marker", (0, "A"), (16, "B")), played([(0, 32, 60)]))
    assert [each.name for each in song.sections] == ["A", "B"] and not song.has_chords
    assert "no time signature" in reading_of(song)


def test_a_karaoke_file_has_its_title_and_words(tmp_path):
    head = texts("text", (0, "@KMIDI KARAOKE FILE"))
    sung = texts("text", (0, "@TThe Kite"), (2, "\\The"), (3, " ri"), (5, "ver"), (6, "/runs"))
    song = read(tmp_path, [IN_THREE, *head], sung, played(TUNE))
    assert song.title == "The Kite"
    assert [note.words[0] for note in song.melody] == ["The", "ri-", "ver", "runs"]


def test_one_track_with_two_hands_is_parted(tmp_path):
    left = [(at, 1, pitch) for at in range(3, 9) for pitch in (48, 55)]
    song = read(tmp_path, [IN_THREE], played(TUNE + left))
    assert [note.pitch for note in song.melody] == [pitch for _, _, pitch in TUNE]
    assert len(song.chorus.accompaniment) == len(left)


@pytest.mark.parametrize("error", [0, 0.03], ids=["by a program", "by hand to a click"])
def test_notes_get_the_times_that_a_score_would_have(tmp_path, error):
    lengths = [1, 0.5, 0.5, 2, 0.75, 0.25, 1 / 3, 1 / 3, 1 / 3, 1.5, 0.5, 4] * 2
    written = [(sum(lengths[:at]), each, 60 + at % 5) for at, each in enumerate(lengths)]
    jitter = Random(1).uniform
    notes = [(4 + on + jitter(-error, error), 0.9 * each, pitch) for on, each, pitch in written]
    heard = [(note.beat, note.length, note.pitch) for note in read(tmp_path, played(notes)).melody]
    assert heard == [pytest.approx(note, abs=1e-4) for note in written]
