"""The limits of a capture. Traffic past them still passes; the capture says what it lacks."""

MEBIBYTE = 1 << 20

MAX_BODY = 64 * MEBIBYTE
"""Of one request or response, before and after decompression."""
MAX_NESTING = 200
MAX_ENTRIES = 500
MAX_STORED = 512 * MEBIBYTE
"""Of all distinct request blocks and packed responses in the ring."""
