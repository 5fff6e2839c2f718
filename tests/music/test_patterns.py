import pytest

from sideman.music import midi
from sideman.music.meter import Meter
from sideman.music.pattern import beat_sources, fitted, parse_pattern
from sideman.music.timeline import Place, Timeline


def test_a_pattern_gives_each_hit_its_place_length_and_accent():
    first, second = parse_pattern("X- -o | -. x\N{EN DASH}.", 2, "chords")
    assert [(hit.at, hit.length, hit.accent) for hit in first] == [(0, 1.5, 14), (1.5, 1, -24)]
    assert [(hit.at, hit.length, hit.accent) for hit in second] == [(1, pytest.approx(2 / 3), 0)]


def test_a_shorter_drum_line_repeats_under_a_longer():
    bars = parse_pattern("Kick x . | . x\nhat .x .", 2, "drums")
    assert [[(hit.at, hit.tone) for hit in bar] for bar in bars] == [
        [(0, 36), (0.5, 42)],
        [(0.5, 42), (1, 36)],
    ]


@pytest.mark.parametrize(
    ("wanted", "sources"), [(2, (0, 1)), (3, (0, 1, 3)), (6, (0, 1, 2, 2, 2, 3))]
)
def test_each_beat_of_another_metre_takes_the_beat_with_its_job(wanted, sources):
    assert beat_sources(4, wanted) == sources


@pytest.mark.parametrize(
    ("meter", "swing", "times"),
    [
        (Meter(2, 4), 0.6, [0, 0.6, 1, 4 / 3, 5 / 3]),
        (Meter(6, 8), 0.5, [0, 2 / 3, 1, 4 / 3, 5 / 3]),
    ],
)
def test_eighths_swing_or_lilt_and_triplets_stay(meter, swing, times):
    (bar,) = parse_pattern("xx xxx", 2, "chords")
    assert [hit.at for hit in fitted(bar, Meter(2, 4), meter, swing)] == pytest.approx(times)


def test_a_timeline_adds_up_its_tempos_and_knows_its_metre_past_a_pickup():
    timeline = Timeline([(0, 0.5), (4, 1.0)], [(0, Meter(1, 4)), (1, Meter(6, 8))])
    quarters, seconds = timeline.knots()
    assert (quarters[1], seconds[1], seconds[2] - seconds[1]) == (4, 2, quarters[2] - 4)
    assert timeline.main_meter == Meter(6, 8)


def test_a_timeline_through_compound_beats_has_quarter_note_tempos():
    beats = [(0.6 * at, Place(1 + at // 2, 1 + at % 2, Meter(6, 8))) for at in range(6)]
    timeline = Timeline.through(beats, 100)
    assert timeline.tempos == [(0, pytest.approx(0.4))]
    assert timeline.meters == [(0, Meter(6, 8))]


def test_held_keys_and_pedals_are_released_on_their_own_channels():
    held = midi.Held()
    for message in ([0x91, 60, 9], [0x92, 60, 9], [0x92, 60, 0], [0xB1, 66, 64], [0xB1, 64, 63]):
        held.receive(message)
    assert held.releases() == [[0x81, 60, 0], [0xB1, 66, 0]]


@pytest.mark.parametrize(
    "message", [[0x90, 60], [0xC0, 1, 2], [0x90, 60, 128], [0xF8], [60, 9], []]
)
def test_a_malformed_message_is_no_channel_message(message):
    assert not midi.is_channel_message(message)
