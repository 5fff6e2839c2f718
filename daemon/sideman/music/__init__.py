"""Notes, chords, keys, metre and MIDI files: plain data."""
