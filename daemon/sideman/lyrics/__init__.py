"""Phrases to words."""
