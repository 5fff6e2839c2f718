"""The binding of RtMidi that is installed: python-rtmidi, or else supriya-midi behind its names.

python-rtmidi has no wheels for Python 3.13 and later. `JACK_LIBRARY` is the file through which
to reach the libjack that the binding uses.
"""

import contextlib
import ctypes
import importlib
import importlib.util
import sys
from typing import Any

rtmidi: Any
if importlib.util.find_spec("rtmidi"):
    rtmidi = importlib.import_module("rtmidi")
    JACK_LIBRARY = sys.modules["rtmidi._rtmidi"].__file__
else:
    # Its wheels hold a libjack that is too old for today's servers. One loaded first is preferred.
    JACK_LIBRARY = "libjack.so.0"
    with contextlib.suppress(OSError):
        ctypes.CDLL(JACK_LIBRARY, ctypes.RTLD_GLOBAL)
    rtmidi = importlib.import_module("sideman.service.supriya_rtmidi")
