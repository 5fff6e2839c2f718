"""From chords to notes."""
