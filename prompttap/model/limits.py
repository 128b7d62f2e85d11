"""The limits of a capture. Traffic past them still passes; the capture says what it lacks."""

MEBIBYTE = 1 << 20

MAX_BODY = 64 * MEBIBYTE
"""Of one request or response, before and after decompression."""
MAX_NESTING = 200
MAX_ENTRIES = 500
MAX_STORED = 256 * MEBIBYTE
"""Of all distinct request blocks and packed responses in the ring."""
MAX_HAR = 1024 * MEBIBYTE
"""A HAR is parsed whole. Our own format is read line by line, and has no limit."""
