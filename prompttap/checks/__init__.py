"""Assertions on a saved capture. Whatever cannot be checked fails: nothing passes by default."""
