"""Corpora, training and evaluation for the models that Sideman ships."""
