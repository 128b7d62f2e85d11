"""Captured text must never drive a terminal."""

import re

# Controls but tab and newline, line and direction overrides, and lone surrogates.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: str) -> str:
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text)
