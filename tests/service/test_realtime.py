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


def played(timed_messages):
    """The events of a loop that gets to its inbox only when all these messages are waiting."""
    events, source = [], Source()
    with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
        loop = RealTimeLoop(Session(**OPTIONS), publisher, MidiMap({}, print), 0)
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


def test_a_session_stops_between_steps_when_interrupted():
    whole, stepped = Session(**OPTIONS), Session(**OPTIONS)
    for session in (whole, stepped):
        session.receive([0x90, 72, 90], FIRST_KEY)
    events = stepped.advance_until(3, lambda: True)
    assert stepped.next_deadline() < NEXT_BEAT
    assert events + stepped.advance(3) == whole.advance(3)
