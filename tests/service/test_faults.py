import os
import signal
import socket
import subprocess
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest
import zmq
from jack import Client

from live import PORTS, drained, first, heard, keyboard, play, subscribed, synth, wait_for
from playing import TWINKLE, left_sounding, tune
from sideman.music import midi
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service.inputs import Source
from sideman.service.ports import Ports
from sideman_clients.bench.probe import Probe
from sideman_clients.bench.rig import SIDEMAN, daemon, jack_server, running

QUIET = ("--api", "jack", "--lyrics", "off", "--key", "C")  # with a key, one note gets a triad


def test_an_unplugged_keyboard_lets_go_and_is_heard_again(jack):
    def connected():
        return band.client.status()["inputs"]

    with (
        keyboard("Keys") as send,
        daemon(*QUIET, "--style", "block", "--thru", "--in", "keys") as band,
    ):
        send([0xB0, 64, 127])
        send([0x90, 72, 90])
        wait_for(lambda: band.client.status()["sounding"] >= 5)
        send.__self__.close_port()
        wait_for(lambda: not connected() and band.client.status()["sounding"] == 0)
        with keyboard("Keys again") as send_again:
            wait_for(lambda: connected() == ["Keys again:out"])
            wait_for(lambda: send_again([0x90, 74, 90]) or band.client.status()["sounding"] >= 5)


def test_the_configs_ports_are_waited_for_merged_and_filtered(jack, tmp_path):
    (tmp_path / "c.toml").write_text(
        'out = "Rack"\nin = ["Upper", {name = "Lower", channels = [2], keys = ["C2", "B2"]}]'
    )
    with (
        daemon(*QUIET, "--config", str(tmp_path / "c.toml")) as band,
        subscribed(band, "input") as events,
        keyboard("Upper") as upper,
        keyboard("Lower") as lower,
        synth("Rack") as rack,
    ):
        wait_for(
            lambda: len(band.client.status()["inputs"]) == 2 and band.client.status()["outputs"]
        )
        time.sleep(0.2)
        for message in ([0x90, 40, 1], [0x91, 60, 2], [0x91, 40, 3]):
            lower(message)
        upper([0x90, 80, 4])
        velocities = {event["bytes"][2] for event in drained(events) if event["type"] == "input"}
    assert velocities == {3, 4}
    assert any(message[0] & 0xF0 == midi.PROGRAM for message in rack)


def test_a_thousand_rescans_open_no_clients(jack):
    with closing(Ports("jack", DaemonOptions(), loop=Mock())) as ports:
        ports.open()
        before = len(list(Path("/proc/self/fd").iterdir()))  # each client has sockets
        assert not any(ports.rescan() for _ in range(1000))
        assert len(list(Path("/proc/self/fd").iterdir())) == before


def test_the_band_outlives_the_jack_server_and_joins_the_next(jack):
    with daemon(*QUIET, "--style", "block", "--in", "sideman", "--thru") as band:
        with closing(Probe(*PORTS)) as probe:
            probe.play([(0.0, [0x90, 60, 90])])
            wait_for(lambda: left_sounding(heard(probe)))
        with subscribed(band, "notice", "input") as events:
            jack.kill()
            jack.wait()
            assert midi.is_note_off(first(events, "input")["bytes"])
            assert first(events, "notice")["text"] == "the JACK server has stopped: waiting for it"
        with jack_server("sideman-test", period=1024), closing(Client("waiter")) as waiter:
            wait_for(lambda: all(map(waiter.get_ports, PORTS)))
            with closing(Probe(*PORTS)) as probe:
                probe.play([(0.0, [0x90, 65, 90])])
                wait_for(lambda: [0x90, 65, 90] in map(list, heard(probe)))
            band.process.terminate()
            assert band.process.wait(20) == 0


def test_a_restart_after_a_crash_silences_what_was_left(jack):
    command = [*SIDEMAN, "run", *QUIET, "--style", "block", "--out", "Rack"]
    with synth("Rack") as rack:
        with running(command) as crashing:
            crashing.stdout.readline()
            subprocess.run([*SIDEMAN, "ctl", "midi", "144", "72", "90"], check=True)
            wait_for(lambda: left_sounding(rack))
            crashing.kill()
        channels, since = {channel for channel, _ in left_sounding(rack)}, len(rack)
        with running(command) as restarted:
            restarted.stdout.readline()
            wait_for(lambda: all([0xB0 | each, 123, 0] in rack[since:] for each in channels))
            with closing(Probe(*PORTS)) as late:  # a synth that is connected only now
                late.play([(0, [0x90, 72, 90])])
                wait_for(lambda: left_sounding(heard(late)))
    assert heard(late).index([0xB1, 64, 0]) < heard(late).index([0xB1, 123, 0])


def test_a_subscriber_that_never_reads_stops_nothing(jack):
    with daemon(*QUIET, "--style", "block") as band, zmq.Context() as context:
        with context.socket(zmq.SUB) as deaf, closing(Probe(*PORTS)) as probe:
            deaf.rcvhwm, deaf.linger = 1, 0
            deaf.subscribe("")
            deaf.connect(band.events)
            probe.play(
                [(at / 3000, [0xB0, 1, at % 128]) for at in range(6000)] + [(2.2, [0x90, 72, 90])]
            )
            wait_for(lambda: left_sounding(heard(probe)))
        assert band.client.status()["sounding"] >= 4


def test_a_flood_of_notes_is_shut_out_and_leaves_none_held():
    source = Source()
    admitted = [source.admits([0x90, at % 128, 90], at / 1500) for at in range(15_000)]
    assert sum(admitted) < 120
    assert len(source.held.releases()) == sum(admitted)
    assert source.admits([0x90, 60, 90], 10.3)


def test_the_fastest_hands_are_no_flood():
    source = Source()
    assert all(source.admits([0x90, at % 88 + 21, 90], at // 10 / 6) for at in range(3000))


def test_systemd_hears_ready_and_a_watchdog_that_a_hang_would_stop(jack, monkeypatch):
    path = Path(os.environ["XDG_RUNTIME_DIR"], "notify")
    monkeypatch.setenv("NOTIFY_SOCKET", str(path))
    monkeypatch.setenv("WATCHDOG_USEC", "5000000")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(path))
        manager.settimeout(20)
        with daemon(*QUIET):
            assert [manager.recv(99) for _ in range(3)] == [
                b"READY=1",
                b"WATCHDOG=1",
                b"WATCHDOG=1",
            ]
        assert b"STOPPING=1" in iter(lambda: manager.recv(99), None)


@pytest.mark.parametrize("scope", [[], ["--system", "--user", "daemon"]])
def test_the_installed_units_pass_systemds_own_check(tmp_path, scope):
    subprocess.run([*SIDEMAN, "service", *scope, "-o", tmp_path], check=True)
    check = [
        "systemd-analyze",
        "verify",
        *([] if scope else ["--user"]),
        tmp_path / "sideman.service",
    ]
    result = subprocess.run(check, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    assert ("User=daemon" in (tmp_path / "sideman.service").read_text()) == bool(scope)


def test_lyrics_come_after_a_phrase_and_again_after_their_process_dies(jack):
    def worker():
        children = Path(f"/proc/{band.process.pid}/task").glob("*/children")
        return "".join(each.read_text() for each in children).strip()

    phrase = tune(TWINKLE, 300)[:14]
    with daemon("--api", "jack", "--bpm", "300") as band, subscribed(band, "lyric") as events:
        play(band, phrase)
        offered = first(events, "lyric")
        assert os.getpriority(os.PRIO_PROCESS, int(worker())) > os.getpriority(os.PRIO_PROCESS, 0)
        band.client.accept(2)
        accepted = first(events, "lyric")
        assert (accepted["accepted"], accepted["lines"][0]) == (True, offered["lines"][1])
        os.kill(dead := int(worker()), signal.SIGKILL)
        wait_for(lambda: worker() not in ("", str(dead)))
        play(band, phrase)
        second = first(events, "lyric")
        assert accepted["lines"][0]["text"].lower().endswith(second["rhymes_with"])
        band.client.request("redraw")
        redrawn = first(events, "lyric")
    assert (redrawn["number"], len(redrawn["onsets"])) == (2, 7)
    assert redrawn["lines"] != second["lines"]
