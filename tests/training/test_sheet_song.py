import numpy as np

from sideman.formats.chart import parse_chart
from sideman.music.chords import Chord
from sideman.music.meter import Meter
from sideman_training.corpora.sheet import LeadSheet
from sideman_training.sheet_song import song_of


def test_a_sheet_becomes_a_song_with_its_pickup_and_ties():
    notes = np.array([[2, 3, 67], [3, 7, 72], [7, 8, 74], [8, 9, 76]], float)
    changes = [(3.0, Chord.parse("C")), (6.0, Chord.parse("G")), (8.0, Chord.parse("F"))]
    song = song_of(LeadSheet("", "", [Meter(3, 4)] * 3, notes, changes, 100))
    written = parse_chart("Time: 3/4\nUnit: 1/4\nN.C. | C | G . F\nm: G | c3- | c d e")
    assert [note[:3] for note in song.melody] == [note[:3] for note in written.melody]
    assert song.chorus.chords == written.chorus.chords
