"""New music: tunes, progressions, grooves, chorales, melodies and songs."""
