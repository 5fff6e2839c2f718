"""Notes, chords, keys, metres, songs and styles: plain values, with no files or clocks."""
