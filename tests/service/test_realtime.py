"""The order in which the real-time loop takes keys and overdue work."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import zmq

from sideman.engine.session import Session
from sideman.protocol.events import BeatEvent, InputEvent, MidiEvent
from sideman.service.inputs import Source
from sideman.service.midi_map import MidiMap
from sideman.service.realtime import RealTimeLoop

OPTIONS = {"bpm": 120, "thru": True, "library": None}
FIRST_KEY, NEXT_BEAT = 1.0, 1.5  # seconds


def played(timed_messages, watch=lambda loop, session: None):
    """The events of a loop that gets to its inbox only when all these messages are waiting."""
    events, source = [], Source()
    with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
        loop = RealTimeLoop(session := Session(**OPTIONS), publisher, MidiMap({}, print), 0)
        watch(loop, session)
        loop.outputs.listeners.append(lambda event, _: events.append(event))
        loop.begin()
        for time, message in timed_messages:
            loop.now = lambda time=time: time
            loop.arrive(source, message)
        loop.quit()
        with ThreadPoolExecutor(1) as thread:  # which takes the real-time priority with it
            thread.submit(loop.run).result()
    return events


def notes(events):
    return [event for event in events if isinstance(event, MidiEvent)]


@pytest.mark.parametrize(("late", "goes_first"), [(0.002, True), (0.02, False)])
def test_a_key_goes_ahead_of_work_only_if_that_is_just_overdue(late, goes_first):
    keys = [(FIRST_KEY, [0x90, 72, 90]), (NEXT_BEAT + late, [0x90, 76, 90])]
    events = played([*keys, (NEXT_BEAT + 0.1, [0x80, 76, 0])])
    key = [event for event in events if isinstance(event, InputEvent)][1]
    beat = [event for event in events if isinstance(event, BeatEvent)][1]
    assert (events.index(key) < events.index(beat)) == goes_first
    assert key.time == pytest.approx(NEXT_BEAT + late, abs=0.0041)
    assert beat.time == NEXT_BEAT


def test_the_published_times_replay_to_the_same_music():
    live = played([(FIRST_KEY + 0.251 * at, [0x90, 60 + at, 90]) for at in range(12)])
    session = Session(**OPTIONS)
    heard = [event for event in live if isinstance(event, InputEvent)]
    again = [event for key in heard for event in session.receive(key.bytes, key.time)]
    assert notes(again + session.close()) == notes(live)


def test_a_session_plays_the_same_a_step_at_a_time():
    whole, stepped = Session(**OPTIONS), Session(**OPTIONS)
    for session in (whole, stepped):
        session.receive([0x90, 72, 90], FIRST_KEY)
    events = stepped.take_step(3)
    assert stepped.next_deadline() < NEXT_BEAT
    assert events + stepped.advance(3) == whole.advance(3)


def test_the_players_own_note_sounds_before_the_band_has_heard_it():
    sent, heard = [], []

    def watch(loop, session):
        loop.outputs.synths.append(sent.append)
        hear_note = session.transport.hear_note
        session.transport.hear_note = lambda onset: (heard.append(sent[-1]), hear_note(onset))

    played([(FIRST_KEY, [0x90, 72, 90])], watch)
    assert heard == [[0x90, 72, 90]]


@pytest.mark.parametrize("keys", [3, 90])
def test_waiting_keys_sound_before_events_are_published_but_those_do_not_pile_up(keys):
    sent, backlog = [], []

    def watch(loop, _):
        loop.outputs.synths.append(sent.append)
        loop.outputs.listeners.append(lambda *_: backlog.append([*sent]))

    presses = [[0x90, 30 + at, 90] for at in range(keys)]
    events = played([(FIRST_KEY + 0.1 * at, key) for at, key in enumerate(presses)], watch)
    assert (presses[-1] in backlog[0]) == (keys == 3)
    assert [event.bytes for event in events if isinstance(event, InputEvent)] == presses
