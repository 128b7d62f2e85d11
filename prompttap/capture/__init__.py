"""Turns the relay's notes into scrubbed, parsed, threaded entries, off the relay's thread."""
