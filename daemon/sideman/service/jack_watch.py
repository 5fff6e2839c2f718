"""Noticing that the JACK server has gone. rtmidi does not, and later hangs holding the GIL."""

import ctypes
import threading

from sideman.service.midi_library import JACK_LIBRARY

_NO_START_SERVER = 1


class JackWatch:
    """Sets `gone` when the server stops. It is a client with no ports, in rtmidi's own libjack."""

    def __init__(self) -> None:
        self.gone = threading.Event()
        self._jack = jack = ctypes.CDLL(JACK_LIBRARY)
        # A C function that does nothing with a string: a Python one would need the GIL.
        jack.jack_set_error_function(ctypes.CDLL(None).strlen)
        jack.jack_client_open.restype = ctypes.c_void_p
        self._client = ctypes.c_void_p(
            jack.jack_client_open(b"sideman-watch", _NO_START_SERVER, None)
        )
        self._on_shutdown = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: self.gone.set())
        if self._client:
            jack.jack_on_shutdown(self._client, self._on_shutdown, None)
        else:
            self.gone.set()

    def close(self) -> None:
        if self._client:
            self._jack.jack_client_close(self._client)
