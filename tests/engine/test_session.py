import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playing import TWINKLE, Rehearsal, tune
from sideman.errors import SidemanError
from sideman.formats.style_file import bundled_names
from sideman.music.meter import Meter
from sideman.music.timeline import Timeline
from sideman.protocol.settings import MODES

STEADY = Timeline([(0, 0.5)], [(0, Meter())])
CLOCKS = [{"bpm": 120}, {"clock": "follow"}, {"clock": "follow", "bpm": 100}, {"clock": "midi"}, {}]

notes = st.tuples(
    st.sampled_from([0x90, 0x90, 0x91, 0x80]), st.integers(0, 127), st.integers(0, 127)
)
middle_notes = st.tuples(st.just(0x90), st.integers(48, 72), st.sampled_from([0, 90, 90]))
controls = st.tuples(st.just(0xB0), st.sampled_from([64, 66, 120, 121, 123]), st.integers(0, 127))
transport = st.sampled_from([(0xF8,), (0xF8,), (0xFA,), (0xFB,), (0xFC,), (0xF2, 5, 1)])
commands = st.sampled_from(
    [(name, {}) for name in ("start", "stop", "panic", "intro", "fill", "break", "ending")]
    + [(name, {}) for name in ("tap", "hold", "downbeat", "freeze", "status")]
    + [("set", {"style": name}) for name in ("block", "chorale", "jig", "ballad")]
    + [("set", {"transpose": 7}), ("set", {"meter": "7/8"}), ("set", {"bpm": 300})]
    + [("set", {"mode": "piano"}), ("set", {"chart": "C N.C. | F G A B C"}), ("set", {"key": "Em"})]
)
anything = st.one_of(
    notes, middle_notes, middle_notes, controls, transport, commands, st.binary(max_size=4)
)
gaps = st.sampled_from([0, 0, 0.005, 0.02, 0.05, 0.25, 0.5, 3])


@given(
    st.lists(st.tuples(gaps, anything), min_size=30, max_size=120),
    st.sampled_from(bundled_names()),
    st.sampled_from(MODES),
    st.sampled_from(CLOCKS),
)
def test_any_bytes_and_commands_leave_no_note_sounding(stream, style, mode, clock):
    session = Rehearsal(style=style, mode=mode, send_clock=True, thru=True, **clock)
    time = 0.0
    for gap, item in stream:
        time += gap
        if item and isinstance(item[0], str):
            with contextlib.suppress(SidemanError):
                session.command(time, item[0], **item[1])
        else:
            session.play([(time, item)])
    session.command(time + 1, "stop").until(time + 60)
    assert session.sounding() == set()
    times = [event["time"] for event in session.events]
    assert times == sorted(times)
    assert all(0 <= byte < 128 for event in session.of("midi") for byte in event["bytes"][1:])
    json.dumps(session.events, allow_nan=False)


@pytest.mark.parametrize("style", ["pop", "ballad", "chorale"])
@pytest.mark.parametrize("clock", ["file", "fixed", "follow"])
def test_changing_the_future_changes_nothing_before_it(clock, style):
    past = tune(TWINKLE)[:30]
    runs = [
        Rehearsal(STEADY, clock=clock, bpm=120, style=style)
        .finish(past + tune(TWINKLE, start=9.1, shift=shift))
        .events
        for shift in (0, 1)
    ]
    before = [[event for event in run if event["time"] < 9.099] for run in runs]
    assert len(before[0]) > 80
    assert before[0] == before[1]
    assert runs[0] != runs[1]


def test_the_seed_decides_the_output():
    first, again, other = (
        Rehearsal(bpm=120, seed=seed).finish(tune(TWINKLE)).events for seed in (1, 1, 2)
    )
    assert first == again
    assert first != other


def test_each_bar_is_planned_before_it_begins():
    session = Rehearsal(bpm=120).finish(tune(TWINKLE))
    plans = {plan["bar"]: plan for plan in reversed(session.of("plan"))}
    for time, bar, count in session.beats():
        if count == 1 and bar > 1:
            assert plans[bar]["time"] < time
            assert plans[bar]["chords"][0]["count"] == 1
            assert {"symbol", "root", "bass", "notes", "confidence"} <= plans[bar]["chords"][
                0
            ].keys()


def test_drums_keep_time_while_chords_wait_briefly_for_a_late_note():
    late = [
        (time + 0.012 * (index > 1), message) for index, (time, message) in enumerate(tune(TWINKLE))
    ]
    session = Rehearsal(bpm=120).play(late)
    kicks = {round(time, 4) for time, pitch, _ in session.notes("drums") if pitch == 36}
    assert {2.0 * bar for bar in range(12)} <= kicks
    delays = [round((chord["time"] + 0.1) % 0.5 - 0.1, 4) for chord in session.of("chord")]
    assert 0.012 in delays
    assert 0 <= min(delays) <= max(delays) <= 0.03


def test_block_answers_every_note_at_once_with_no_clock():
    messages = tune("C5 C5:0.3 C5:2.7 E5 G4:0.5 D5")
    session = Rehearsal(style="block").play(messages)
    assert session.beats() == []
    for time, (status, pitch, _) in messages:
        struck = [note for at, note, _ in session.notes() if at == time]
        if status == 0x90:
            assert len(struck) > len(session.chord_at(time)["notes"])
            assert max(struck) < pitch
            assert {note % 12 for note in struck} == set(session.chord_at(time)["notes"])
        else:
            assert session.sounding(time) == set()


def test_drum_pads_are_not_melody():
    assert Rehearsal(bpm=120).play([(0, [0x99, 38, 100])]).until(3).notes() == []


@pytest.mark.parametrize("clock", ["follow", "midi"])
def test_block_does_not_wait_for_a_clock_to_start(clock):
    assert Rehearsal(style="block", clock=clock).play(tune("C5")).notes()[0][0] == 0
