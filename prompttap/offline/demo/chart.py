"""The picture that the demo's user attaches."""

import base64
import math
import struct
import zlib

_WIDTH, _HEIGHT = 480, 160
_SKY, _GRID, _SEA, _SURFACE, _MARK = range(5)
_PALETTE = bytes.fromhex("f2f7fb dde7f0 8ec5e8 1f6fae e2574c")
_MARKED_COLUMNS = (100, 348)


def tide_chart() -> str:
    """A base64 PNG of a day's tides, with marks an hour to the left of the peaks."""
    levels = [80 - 50 * math.cos((x - 120) * math.tau / 248) for x in range(_WIDTH)]
    rows = (bytes([0, *(_colour(x, y, at) for x, at in enumerate(levels))]) for y in range(_HEIGHT))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", _WIDTH, _HEIGHT, 8, 3, 0, 0, 0),
        b"PLTE" + _PALETTE,
        b"IDAT" + zlib.compress(b"".join(rows)),
        b"IEND",
    )
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + b"".join(framed)).decode()


def _colour(x: int, y: int, level: float) -> int:
    if x - x % 2 in _MARKED_COLUMNS:
        return _MARK
    if abs(y - level) < 2:
        return _SURFACE
    if y > level:
        return _SEA
    return _GRID if x % 60 == 0 or y % 40 == 0 else _SKY
