"""Run by test_sequencer.py in its emulated machine. It prints what it finds as JSON."""

import ctypes
import json
import os
import signal
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import live
from live import in_process, wait_for
from sideman.music import midi
from sideman.service import alsa
from sideman.service.inputs import Source
from sideman.service.midi_library import rtmidi
from sideman.service.midi_systems import list_ports, new_output
from sideman.service.sound_drivers import routes
from sideman.service.synth import Synth

ALSA = rtmidi.API_LINUX_ALSA
BENDS = [[midi.BEND, count % 128, count // 128] for count in range(1000)]
LISTINGS = 300

assert Path("/busybox").exists(), "this is not the emulated machine"


def found(name, value):
    print("FOUND", json.dumps({name: value}), flush=True)


def forked(work, *arguments):
    """A process that does some work. Starting Python again would be slow."""
    if (pid := os.fork()) == 0:
        try:
            work(*arguments)
        finally:
            os._exit(0)
    return pid


class Listener:
    """A synth in a process of its own, which connects to `source` when that appears."""

    def __init__(self, name, source):
        self._log = Path("/tmp", name)
        self.pid = forked(self._listen, name, source)

    def _listen(self, name, source):
        port = rtmidi.MidiIn(ALSA, name)
        while not (matches := [i for i, each in enumerate(list_ports(port)) if source in each]):
            time.sleep(1)
        port.open_port(matches[0])
        with self._log.open("w") as log:
            port.set_callback(lambda event, _: print(event[0], file=log, flush=True))
            signal.pause()

    def wait(self):
        wait_for(self._log.exists)

    def heard(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]


def churn():
    """Ports come and go, for as long as this lives."""
    while True:
        ports = [rtmidi.MidiOut(ALSA, "passing") for _ in range(4)]
        for port in ports:
            port.open_virtual_port("out")
        time.sleep(0.002)
        for port in ports:
            port.delete()
        time.sleep(0.002)


def freeze_a_listener_of_rtmidi():
    healthy, frozen = (Listener(name, "plain:") for name in ("first", "second"))
    port = rtmidi.MidiOut(ALSA, "plain")
    port.open_virtual_port("out")
    healthy.wait()
    frozen.wait()
    os.kill(frozen.pid, signal.SIGSTOP)
    for message in BENDS[:400]:
        port.send_message(message)
        time.sleep(0.003)
    time.sleep(0.5)
    found("rtmidi repeats", max(Counter(map(tuple, healthy.heard())).values()))
    port.delete()
    for listener in (healthy, frozen):
        os.kill(listener.pid, signal.SIGKILL)


def freeze_a_listener_of_the_band(band, healthy, frozen):
    source = Source()
    healthy.wait()
    frozen.wait()
    os.kill(frozen.pid, signal.SIGSTOP)
    for message in BENDS:
        band.loop.play(source, message).result()
        time.sleep(0.002)
    band.loop.play(source, [0x90, 72, 90]).result()
    time.sleep(1)
    bends = [message for message in healthy.heard() if message[0] == midi.BEND]
    found("bends heard in order", len(bends) if bends == BENDS else 0)
    found("band notes heard", sum(midi.is_note_on(m) and m[0] != 0x90 for m in healthy.heard()))
    found("freeze notices", len(band.notices("is missing notes")))
    os.kill(frozen.pid, signal.SIGCONT)
    found(
        "thawed listener silenced", wait_for(lambda: midi.SILENCE[-1] in map(tuple, frozen.heard()))
    )


def list_while_ports_come_and_go(band, churner):
    client, failed = rtmidi.MidiIn(ALSA, "lister"), 0
    os.kill(churner, signal.SIGCONT)
    for _ in range(LISTINGS):
        try:
            client.get_ports()
        except rtmidi.InvalidPortError:
            failed += 1
    found("rtmidi listings that failed", failed)
    found("our listings", sum(bool(list_ports(client)) for _ in range(LISTINGS)))
    os.kill(churner, signal.SIGKILL)
    found("scan notices", band.notices("cannot look"))


def plug_in_as_bluez_does(band):
    program, device = new_output("alsa", "Sequencer"), new_output("alsa", "Flügel")
    program.open_virtual_port("out")
    kind = ctypes.c_uint(alsa._MIDI_GENERIC | alsa._HARDWARE)
    alsa._library().snd_seq_create_simple_port(device._handle, b"keys", alsa._READABLE, kind)
    inputs = wait_for(lambda: band.of("state")[-1]["inputs"] if band.of("state") else None)
    found("inputs", [name.rpartition(" ")[0] for name in inputs])


def play_on_a_studio_card():
    with closing(Synth()) as synth:
        [route] = routes("alsa:hw:0", 200)
        bare = route._replace(settings=route.settings | {"audio.alsa.device": "hw:0"})
        found("hw:0 opens as it is", synth.engine._open(bare))
        synth.play_aloud("alsa:hw:0", 200)
        time.sleep(2)
        found("milliseconds played on hw:0", synth.engine.milliseconds_made())


def main():
    live._compile = lambda: None  # nothing is compiled here
    freeze_a_listener_of_rtmidi()
    # These are forked before there are any threads.
    listeners = [Listener(name, "sideman-out:") for name in ("healthy", "frozen")]
    os.kill(churner := forked(churn), signal.SIGSTOP)
    with in_process(api="alsa", thru=True, style="block") as band:
        freeze_a_listener_of_the_band(band, *listeners)
        list_while_ports_come_and_go(band, churner)
        plug_in_as_bluez_does(band)
    play_on_a_studio_card()


main()
