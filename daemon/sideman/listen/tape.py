"""The melody on a grid, one row a beat.

A beat is four slots. Its window opens half a slot early, so a note that is slightly ahead
counts as on the beat, and the row for a beat can be made before that beat arrives.
"""

import numpy as np

from sideman.jit import jit

SLOTS = 4
EARLY = 0.5 / SLOTS  # in beats
SILENT = -1

# A row of the tape is a beat: the pitch in each slot, whether it starts there, and the count.
TAPE_BEATS = 2048
STRUCK = SLOTS
COUNT = 2 * SLOTS
TAPE_COLUMNS = COUNT + 1


@jit
def fill_slots(notes: np.ndarray, start: float, end: float, row: np.ndarray) -> None:
    """Write the beat from `start` to `end` into a tape row. `notes` rows are (on, off, pitch)."""
    slot = (end - start) / SLOTS
    latest = -1
    for index in range(SLOTS):
        centre = start + index * slot
        while latest + 1 < len(notes) and notes[latest + 1, 0] < centre + slot / 2:
            latest += 1
        struck = latest >= 0 and notes[latest, 0] >= centre - slot / 2
        held = latest >= 0 and notes[latest, 1] > centre + slot / 4
        row[index] = int(notes[latest, 2]) if struck or held else SILENT
        row[STRUCK + index] = struck
