"""An exception at each of the daemon's boundaries, while the band plays."""

import os
import signal
import time
from contextlib import closing
from unittest.mock import Mock

import pytest

from live import in_process, subscribed, wait_for
from playing import Rehearsal, left_sounding
from sideman.band.bass import Bassist
from sideman.errors import SidemanError
from sideman.music import midi
from sideman.service import dispatcher, speaker
from sideman.service.inputs import Source
from sideman.service.reporter import Reporter
from sideman.service.worker import Worker
from sideman_clients.bench.rig import jack_server

GIG = {"bpm": 400, "chart": "C | F", "intensity": 3}


def broken():
    return Mock(side_effect=ZeroDivisionError("injected"))


def parts_heard(band, since):
    return {each["part"] for each in band.of("midi", since) if midi.is_note_on(each["bytes"])}


def plays_on(band):
    since = len(band.seen)
    return wait_for(
        lambda: band.of("beat", since) and parts_heard(band, since) >= {"drums", "bass"}
    )


@pytest.fixture
def band():
    with in_process(**GIG) as band:
        band.send([0x90, 72, 90])
        plays_on(band)
        yield band
    assert left_sounding(event["bytes"] for event in band.of("midi")) == set()


def test_a_request_that_fails_gets_an_error_and_subscribers_a_notice(band, monkeypatch, caplog):
    with subscribed(band, "notice") as events:
        monkeypatch.setattr(dispatcher, "save_song", broken())
        with pytest.raises(SidemanError, match="ZeroDivisionError: injected"):
            band.client.request("save", path="x.song")
        notice = next(each for each in iter(lambda: events.next(30), None) if "text" in each)
    assert notice["text"] == "a request failed: ZeroDivisionError: injected"
    assert "Traceback" in caplog.text
    plays_on(band)


@pytest.mark.parametrize("method", ["fill", "hear_release", "_play_beat"])
def test_a_fault_in_the_engine_releases_the_notes_and_the_band_goes_on(band, monkeypatch, method):
    with monkeypatch.context() as fault:
        conductor = band.session.conductor
        fault.setattr(conductor.responder if "hear" in method else conductor, method, broken())
        if method == "fill":
            with pytest.raises(SidemanError, match="the band failed"):
                band.client.request("fill")
        elif method == "hear_release":
            band.loop.arrive(Source(), [0xB0, 64, 0])
        wait_for(lambda: band.notices("the band stumbled"))
    assert not band.session.conductor.listener.keyboard.held
    plays_on(band)


@pytest.mark.parametrize(
    "methods", [["take_step"], ["next_deadline"], ["take_step", "recover", "load"]]
)
def test_a_fault_that_keeps_coming_neither_spins_nor_floods(band, monkeypatch, caplog, methods):
    with monkeypatch.context() as fault:
        for method in reversed(methods):
            fault.setattr(band.session, method, failing := broken())
        started = time.monotonic()
        wait_for(lambda: failing.call_count >= 8)
        assert failing.call_count < 5 + 50 * (time.monotonic() - started)
    assert len(band.notices("the band stumbled")) == caplog.text.count("the band stumbled") == 1
    plays_on(band)


def test_a_part_that_keeps_failing_sits_out_until_the_next_song(band, monkeypatch):
    with monkeypatch.context() as fault:
        fault.setattr(Bassist, "pitches", broken())
        wait_for(lambda: band.notices("the part bass keeps failing"))
    since = len(band.seen)
    wait_for(lambda: len(band.of("beat", since)) >= 5)
    assert {"drums", "keys"} <= parts_heard(band, since) - {"bass"} == parts_heard(band, since)
    assert not band.notices("the band stumbled")
    band.client.request("panic")
    band.send([0x90, 72, 90])
    plays_on(band)


def test_as_a_library_a_parts_exception_is_the_callers(monkeypatch):
    monkeypatch.setattr(Bassist, "pitches", broken())
    with pytest.raises(ZeroDivisionError):
        Rehearsal(**GIG).play([(0, [0x90, 72, 90])]).until(2)


@pytest.mark.parametrize("kind", ["ports", "synths", "listeners"])
def test_an_output_or_listener_that_fails_costs_the_others_nothing(band, kind):
    failing, healthy = broken(), Mock()
    band.loop.submit(lambda _: getattr(band.loop.outputs, kind).extend([failing, healthy]))
    wait_for(lambda: healthy.call_count > 10)
    assert band.loop.submit(lambda _: failing.call_count == healthy.call_count).result()
    assert len(band.notices("injected")) == 1


def test_a_helper_thread_outlives_a_fault():
    step, notices = Mock(side_effect=[KeyError("x"), *[None] * 10_000]), []
    with closing(Worker("the helper", step, 0.01, Reporter(notices.append))) as worker:
        worker.start()
        wait_for(lambda: step.call_count > 2)
    assert notices == ["the helper failed: KeyError: 'x'"]


def test_a_helper_process_that_is_killed_is_reported_and_comes_back(band, tmp_path):
    def started():
        return [line.split() for line in log.read_text().splitlines()]

    (log := tmp_path / "log").touch()
    script = 'echo $$ $2 >> "$1"; exec cat'
    band.daemon.start_helper("the page", ["sh", "-c", script, "-", str(log)], again=["again"])
    os.kill(int(wait_for(started)[0][0]), signal.SIGKILL)
    assert wait_for(lambda: started()[1:])[0][1] == "again"
    assert wait_for(lambda: band.notices("the page stopped"))[0].endswith("killed by signal 9")


def test_the_sound_comes_back_after_its_server(jack, monkeypatch):
    monkeypatch.setattr(speaker, "_STOPPED", 0.4)
    with in_process(sound="on", device="jack") as band:
        jack.terminate()
        jack.wait()
        wait_for(lambda: band.notices("the sound has stopped"))
        assert not band.client.status()["sound"]
        with jack_server("sideman-test", period=1024):
            wait_for(lambda: band.notices("the sound is back"))
            assert band.client.status()["sound"]


def test_a_fault_that_stays_is_reported_ever_more_seldom():
    notices, now = [], 0.0
    reporter = Reporter(notices.append, lambda: now)
    for tick in range(36_000):
        now = tick / 10
        reporter.fault("it failed", OSError(5, "no"))
    assert notices[:2] == ["it failed: no", "it failed: no (100 times since the last report)"]
    assert len(notices) == 11
