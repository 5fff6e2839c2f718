"""The word model: its lexicon, examples and network."""
