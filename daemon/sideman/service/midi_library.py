"""The binding of RtMidi that is installed: python-rtmidi, or else supriya-midi behind its names.

python-rtmidi has no wheels for Python 3.13 and later. `EXTENSION` is the compiled module's file.
"""

import importlib
import importlib.util
import sys
from typing import Any

if importlib.util.find_spec("rtmidi"):
    _MODULE, _COMPILED = "rtmidi", "rtmidi._rtmidi"
else:
    _MODULE, _COMPILED = "sideman.service.supriya_rtmidi", "supriya_midi.rtmidi_ext"
rtmidi: Any = importlib.import_module(_MODULE)
EXTENSION = sys.modules[_COMPILED].__file__
