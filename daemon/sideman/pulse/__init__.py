"""Where the beats fall."""
