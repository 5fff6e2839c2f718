import re
import subprocess
from itertools import accumulate

import mido
import pytest
import symusic

from part_writing import parallels
from playing import left_sounding, tune
from sideman.formats.chart import parse_chart
from sideman.formats.write_midi import write_midi
from sideman.music.chords import Chord
from sideman.music.keys import Key
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman_clients.cli import main

pytestmark = pytest.mark.usefixtures("in_tmp")


def compose(words, *more):
    assert main(["compose", "--seed", "0", *words.split(), *more]) == 0


def notes(path):
    """Each track's (quarter note, pitch)."""
    tracks = symusic.Score(path).to("quarter").tracks
    return {
        track.name: [(round(n.time, 2), n.pitch) for n in track.notes]
        for track in tracks
        if track.notes
    }


@pytest.mark.parametrize(
    ("meter", "key", "bars"),
    [
        ("4/4", "D", 16),
        ("6/8", "Em", 16),
        ("3/4", "Eb", 12),
        ("9/8", "F#m", 8),
        ("7/8", "B", 3),
        ("3/2", "Fm", 20),
    ],
)
def test_tunes_are_well_formed_and_cadence_even_when_bold(in_tmp, meter, key, bars):
    compose(f"tune -o t.abc --count 40 --temperature 2 --meter {meter} --key {key} --bars {bars}")
    said = subprocess.run(["abc2midi", "t.abc"], capture_output=True, text=True, check=True).stdout
    assert not re.search("Error|Warning", said)
    assert said.count("writing MIDI file") == 40
    for text in (in_tmp / "t.abc").read_text().split("\n\n"):
        assert text.count("|:") == text.count(":|") == -(-bars // 8)
        assert Chord.parse(re.findall('"(.*?)"', text)[-1]) == Key.parse(key).home
    score = symusic.Score("t1.mid").to("quarter")
    last = score.tracks[0].notes[-1]
    assert last.pitch % 12 == Key.parse(key).tonic
    assert last.end == pytest.approx(2 * bars * Meter.parse(meter).bar_quarters, abs=0.1)


@pytest.mark.parametrize("key", ["Ab", "C#m"])
def test_the_abc_and_the_midi_are_the_same_tune(key):
    for name in ("t.abc", "t.mid"):
        compose(f"tune -o {name} --key {key} --temperature 1.6 --seed 4")
    subprocess.run(["abc2midi", "t.abc", "-o", "abc.mid"], capture_output=True, check=True)
    theirs = symusic.Score("abc.mid").tracks[0].notes
    assert [pitch for _, pitch in notes("t.mid")["melody"]] == [note.pitch for note in theirs]


@pytest.mark.parametrize("chain", ["absolute", "functional", "second-order", "hdp-hmm", "hdp-hsmm"])
@pytest.mark.parametrize("idiom", ["pop", "folk", "rock", "jazz"])
def test_progressions_are_charts_that_start_and_end_at_home(in_tmp, chain, idiom):
    compose(f"chords -o c.txt --key E --mode minor --bars 24 --idiom {idiom} --chain {chain}")
    bars = parse_chart((in_tmp / "c.txt").read_text()).bars
    assert len(bars) == 24
    assert bars[0].chords[0][1].triad == bars[-1].chords[-1][1].triad == Chord.parse("Em").triad
    assert len({chord.root for bar in bars for _, chord in bar.chords}) >= 3


@pytest.mark.parametrize("kind", ["tune", "chords", "drums", "chorale", "melody", "song"])
@pytest.mark.parametrize("meter", ["4/4", "6/8", "5/4"])
def test_every_kind_takes_a_metre_and_a_seed_and_leaves_no_note_hanging(in_tmp, kind, meter):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        compose(f"{kind} -o {name}.mid --meter {meter} --bars 6 --key Bbm --seed {seed}")
    a, b, c = ((in_tmp / f"{name}.mid").read_bytes() for name in "abc")
    assert a == b != c
    file = mido.MidiFile("a.mid")
    assert [f"{m.numerator}/{m.denominator}" for m in file if m.type == "time_signature"] == [meter]
    assert left_sounding(message.bytes() for message in file if not message.is_meta) == set()


def test_grooves_keep_time_and_fill_the_ends_of_phrases():
    compose("drums -o d.mid --bars 32")
    (hits,) = notes("d.mid").values()
    assert sum(pitch == 36 and abs((at + 2) % 4 - 2) < 0.1 for at, pitch in hits) >= 28
    drums = [at for at, pitch in hits if pitch in (38, 43, 47, 50)]
    assert sum(at % 16 >= 14.9 for at in drums) > 1.5 * sum(6.9 <= at % 16 < 8 for at in drums)


def test_a_chorale_goes_on_from_its_opening_to_a_cadence_without_parallels(in_tmp):
    opening = tune("G3+D4+G4+B4 C3+E4+G4+C5 D3+D4+F#4+A4 G2+B3+D4+G4")
    write_midi(in_tmp / "in.mid", Timeline([(0, 0.5)], [(0, Meter())]), {"choir": opening})
    compose("chorale -o c.mid --opening in.mid --bars 8")
    voices = notes("c.mid").values()
    steps = [
        [[p for at, p in voice if at <= step / 2][-1] for voice in voices] for step in range(64)
    ]
    assert steps[0] == [71, 67, 62, 55]
    assert [pitch % 12 for pitch in steps[-1][::3]] == [7, 7]
    assert all(step == sorted(step, reverse=True) for step in steps)
    assert parallels(steps[8:]) == []
    assert len({tuple(step) for step in steps[8:]}) > 16


def test_a_melody_follows_a_chart_or_a_piano_part(in_tmp):
    compose("melody -o m.mid --bars 32 --chart", "E | C#m | A | B")
    chords = [Chord.parse(symbol) for symbol in ("E", "C#m", "A", "B")]
    compose("chords -o piano.mid --bars 32 --key E --bpm 77")
    compose("melody -o over.mid --piano piano.mid")
    tune, over = notes("m.mid")["melody"], notes("over.mid")
    assert sum(pitch % 12 in chords[int(at // 4) % 4].notes for at, pitch in tune) > 0.5 * len(tune)
    assert sum(pitch % 12 in Key.parse("E").scale for _, pitch in over["melody"]) > 0.9 * len(
        over["melody"]
    )
    assert over["piano"] == notes("piano.mid")["chords"]


def test_a_melody_keeps_the_key_and_tempo_that_its_chart_states(in_tmp):
    chart = "Key: Am\nTempo: 150\nC | G | F | N.C."
    compose("melody -o m.mid --bars 4 --chart", chart)
    assert symusic.Score("m.mid").tempos[0].qpm == pytest.approx(150)
    assert notes("m.mid")["melody"][-1][1] % 12 == Key.parse("Am").tonic


def test_a_progression_comes_home_from_a_cadence_and_its_notes_are_its_chords(in_tmp):
    for name in ("c.txt", "c.mid"):
        compose(f"chords -o {name} --key D --bars 8 --count 6 --idiom jazz --temperature 2")
    for number in range(1, 7):
        bars = parse_chart((in_tmp / f"c-{number}.txt").read_text()).bars
        assert bars[-2].chords[-1][1].root in (7, 9)
        played = notes(f"c-{number}.mid")["chords"]
        for line, bar in enumerate(bars):
            chord, struck = bar.chords[0][1], [pitch for at, pitch in played if at == 4 * line]
            assert {pitch % 12 for pitch in struck} == set(chord.notes)
            assert min(struck) % 12 == chord.bass


def test_a_song_has_a_band_and_words_and_its_chorus_returns(capsys):
    compose("song -o s.mid --theme rain")
    tracks, lines = notes("s.mid"), capsys.readouterr().out.splitlines()[:-1]
    assert {"player", "drums", "bass", "keys"} <= tracks.keys()
    sung = [m.text for m in mido.MidiFile("s.mid") if m.type == "lyrics" and m.text != "\r"]
    assert len(sung) == len(tracks["player"])
    assert len(set(lines)) < len(lines)
    (tune,) = (track for track in mido.MidiFile("s.mid").tracks if track.name == "player")
    timed = list(zip(accumulate(message.time for message in tune), tune, strict=True))
    words = [tick for tick, m in timed if m.type == "lyrics" and m.text != "\r"]
    assert words == [tick for tick, m in timed if m.type == "note_on"]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("drums -o d.abc", "name the output .mid or .wav"),
        ("tune -o t.mid --chart C", "is for `sideman compose melody`"),
        ("tune -o t.mid --key Am --mode major", "is minor"),
        ("melody -o m.mid --piano none.mid", "none.mid"),
        ("melody -o m.mid --piano none.mid --chart C", "not both"),
    ],
)
def test_a_bad_order_gets_one_clear_line(capsys, words, reason):
    assert main(["compose", *words.split()]) == 1
    assert reason in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "opening"),
    [
        ("chorale", [72, 67, 64, 60, 77, 72, 60, 57, 76, 72, 67, 55, 74, 71, 76, 72]),
        ("drums", [36, 51, 51, 38, 51, 36, 51, 36, 51, 51, 38, 51, 51, 38, 36, 51]),
    ],
)
def test_a_seed_gives_the_music_that_it_gave_in_the_first_release(in_tmp, kind, opening):
    compose(f"{kind} -o a.mid --seed 3")
    struck = [m.note for m in mido.MidiFile("a.mid") if m.type == "note_on" and m.velocity]
    assert struck[: len(opening)] == opening
