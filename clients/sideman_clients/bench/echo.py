"""The baseline for latency: the least that Python can do with a MIDI message under JACK."""

import signal

from sideman.service.midi_library import rtmidi

if __name__ == "__main__":
    output = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "echo-out")
    output.open_virtual_port("out")
    keyboard = rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "echo-in")
    keyboard.open_virtual_port("in")
    keyboard.set_callback(lambda event, _: output.send_message(event[0]))
    print("ready", flush=True)
    signal.sigwait([signal.SIGTERM, signal.SIGINT])
