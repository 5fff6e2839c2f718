"""Scores for the engine, measured by playing held-out songs into it."""
