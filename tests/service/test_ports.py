import sys
from unittest.mock import Mock

import pytest

from live import in_process, keyboard, synth, wait_for
from sideman.errors import SidemanError
from sideman.music import midi
from sideman.protocol.daemon_options import DaemonOptions
from sideman.service import alsa, midi_systems, ports
from sideman.service.midi_library import rtmidi
from sideman.service.midi_systems import find_port, is_keyboard, list_ports
from sideman_clients.bench.rig import running
from sideman_clients.commands.doctor import CHECKS


@pytest.mark.parametrize(
    ("api", "name", "expected"),
    [
        ("alsa", "Keystation 49:Keystation 49 MIDI 1 20:0", True),
        ("alsa", "Reloop Keypad:Reloop Keypad MIDI 1 24:0", True),
        ("alsa", "FP-10:FP-10 Bluetooth 128:0", True),
        ("alsa", "Midi Through:Midi Through Port-0 14:0", False),
        ("alsa", "REAPER:out 129:0", False),
        ("alsa", "Minilab3:Minilab3 MCU/HUI 20:2", False),
        ("jack", "system:midi_capture_1", True),
        ("jack", "ardour:MIDI Clock out", False),
        ("coremidi", "IAC Driver Bus 1", False),
        ("coremidi", "Launchkey MK3 49 LKMK3 MIDI Out", True),
        ("coremidi", "Launchkey MK3 49 LKMK3 DAW Out", False),
        ("coremidi", "Dawn's piano", True),
        ("winmm", "loopMIDI Port 1", False),
        ("winmm", "MIDIIN2 (LKMK3 MIDI) 1", False),
    ],
)
def test_only_keyboards_are_heard_by_default(monkeypatch, api, name, expected):
    monkeypatch.setattr(alsa, "is_hardware", lambda _: False)  # this machine's ports do not count
    assert is_keyboard(api, name) is expected


@pytest.mark.parametrize(
    ("api", "wanted", "names", "found"),
    [
        ("alsa", "Keys 20:0", ["Midi Through 14:0", "Keys 24:0"], 1),
        ("winmm", "USB Keys 1", ["USB Keys Pro 1", "USB Keys 0"], 1),
        ("winmm", "Port 2", ["Port 1 0", "Port 2 1"], 1),
        ("winmm", "Port 2", ["Port 1 0"], None),
        ("coremidi", "Bus 2", ["Bus 1"], None),
        ("coremidi", "FL\N{LATIN CAPITAL LETTER U WITH DIAERESIS}GEL", ["Flu\u0308gel"], 0),
    ],
)
def test_a_port_is_found_under_new_numbers_and_in_any_spelling(api, wanted, names, found):
    assert find_port(api, wanted, names) == (None if found is None else names[found])


def test_a_port_that_vanishes_during_a_listing_is_left_out():
    client = Mock()
    client.get_ports.side_effect = [rtmidi.InvalidPortError("gone"), ["Keys", None], ["Keys"]]
    assert list_ports(client) == ["Keys"]
    client.get_ports.assert_called_with(encoding="utf-8")


def test_a_keyboard_with_an_accent_is_heard_but_not_its_drums(jack):
    options = {"in": "flügel", "mode": "chords", "style": "block"}
    with keyboard("Flügel") as send, in_process(api="jack", **options) as band:
        wait_for(lambda: send([0xB0, 1, 0]) or band.of("input"))
        for message in ("F0 41 10 42 12 40 1A 15 02 0F F7", "9A2A50", "903C50", "904050", "904350"):
            send(bytes.fromhex(message))
        assert wait_for(lambda: band.of("chord"))[-1]["symbol"] == "C"


def test_the_virtual_input_can_be_chosen_alone(jack):
    with keyboard("Bluetooth piano"):
        for options, inputs in (({}, ["Bluetooth piano:out"]), ({"in": "sideman"}, [])):
            with in_process(api="jack", **options) as band:
                assert band.client.status()["inputs"] == inputs


class Failing:
    """A real output, which raises while it is in `unplugged`."""

    def __init__(self, port, unplugged):
        self.port, self.unplugged = port, unplugged

    def send_message(self, message):
        if self in self.unplugged:
            raise rtmidi.RtMidiError("error sending MIDI message")
        self.port.send_message(message)

    def __getattr__(self, name):
        return getattr(self.port, name)


def test_outputs_that_fail_are_opened_again_and_silenced(jack, monkeypatch):
    def new_output(api, name, real=ports.new_output):
        made.append(Failing(real(api, name), unplugged))
        return made[-1]

    made, unplugged = [], []
    monkeypatch.setattr(ports, "new_output", new_output)
    with synth("Rack") as rack, in_process(api="jack", out="Rack", bpm=240, chart="C") as band:
        band.client.request("intro")
        wait_for(lambda: any(map(midi.is_note_on, rack)))
        unplugged += made
        wait_for(lambda: band.notices("Rack:in failed") and band.notices("sideman-out failed"))
        since = len(rack)
        wait_for(lambda: [0xB2, 123, 0] in rack[since:] and any(map(midi.is_note_on, rack[since:])))
        wait_for(lambda: len(made) == 4)


def test_a_scan_that_fails_is_followed_by_one_that_works(jack, monkeypatch):
    with in_process(api="jack", **{"in": "Keys"}) as band:
        with monkeypatch.context() as broken:
            broken.setattr(ports, "list_ports", Mock(side_effect=rtmidi.RtMidiError("no ports")))
            wait_for(lambda: band.notices("cannot look for MIDI ports"))
        with keyboard("Keys"):
            wait_for(lambda: band.client.status()["inputs"] == ["Keys:out"])


def test_an_input_that_another_program_holds_is_noticed_and_heard_once_free(jack, monkeypatch):
    class Held(rtmidi.MidiIn):
        def open_port(self, index, name="port"):
            super().open_port(99 if is_held else index, name)  # so that the library itself fails

    is_held, options = True, DaemonOptions.of({"api": "jack", "in": "Keys"})
    monkeypatch.setattr(midi_systems.rtmidi, "MidiIn", Held)
    with keyboard("Keys"), in_process(api="jack", **{"in": "Keys"}) as band:
        wait_for(lambda: band.notices("cannot open Keys:out, which may be in use"))
        with pytest.raises(SidemanError, match="cannot open Keys:out"):
            CHECKS["MIDI inputs"](options)
        is_held = False
        wait_for(lambda: band.client.status()["inputs"] == ["Keys:out"])
        assert CHECKS["MIDI inputs"](options) == "1 can be opened"


def test_an_input_can_be_closed_while_a_clock_streams_into_it(jack):
    """In a process of its own, since the fault was a crash or a deadlock."""
    script = """
import time
from unittest.mock import Mock
from sideman.service.midi_systems import list_ports, new_client, rtmidi
from sideman.service.ports import _Input
for _ in range(5):
    port, loop = new_client(rtmidi.MidiIn, "jack", "in"), Mock()
    port.open_port(list_ports(port).index("Clock:out"))
    keyboard = _Input(port, None, loop)
    while not loop.arrive.called:
        time.sleep(0.02)
    sum(range(3_000_000))  # holds the GIL, so that a callback is left waiting
    keyboard.close()
"""
    with keyboard("Clock") as send, running([sys.executable, "-c", script]) as closer:
        try:
            wait_for(lambda: send([midi.CLOCK]) or closer.poll() is not None)
        finally:
            closer.kill()
    assert closer.returncode == 0
