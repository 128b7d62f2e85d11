"""Finds a known value however JSON, nested JSON or a URL spells it."""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from prompttap.model.exchange import Redaction

ESCAPES = rb"\\{0,31}"
"""The backslashes before a character, in JSON nested up to five deep."""
_TELLING_PREFIX = 8


def _character(char: str) -> bytes:
    raw = char.encode(errors="surrogateescape" if "\udc80" <= char <= "\udcff" else "surrogatepass")
    if raw.isalnum():
        return raw
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    spellings = [
        b"".join(rb"\\{1,16}u(?i:%s)" % unit.encode() for unit in units),
        b"(?i:%s)" % b"".join(b"%%%02x" % byte for byte in raw),
        ESCAPES + re.escape(raw),
    ]
    if char in "\b\f\n\r\t":
        spellings.append(rb"\\{1,16}" + json.dumps(char)[2].encode())
    if not raw.isascii():  # As Python prints a string, and bytes.
        for printed in (ascii(char)[2:-1], repr(raw)[3:-1]):
            spellings.append(rb"\\{1,16}" + printed.encode().replace(b"\\", rb"\\{1,16}"))
    if char == " ":
        spellings.append(rb"\+")
    return b"(?:%s)" % b"|".join(spellings)


def spelled(value: str) -> bytes:
    """A pattern for every spelling of `value`."""
    return b"".join(map(_character, value))


def is_distinctive(value: str) -> bool:
    """Whether a value can be replaced wherever it appears without eating ordinary words."""
    if value.isdigit():
        return len(value) >= 10
    if re.fullmatch(r"[A-Z]?[a-z_-]+|[A-Z_-]+", value):
        return len(value) >= 12
    return len(value) >= 6


@dataclass(frozen=True)
class Known:
    value: str
    redaction: Redaction
    variable: str = ""
    """Set for a value like `postgres`, which is only replaced where it is plainly the password."""

    @cached_property
    def anchor(self) -> bytes:
        """Bytes that every spelling holds: looking for them is far quicker than the pattern."""
        return max(re.findall("[A-Za-z0-9]+", self.value), key=len, default="").encode()

    @cached_property
    def _patterns(self) -> list[re.Pattern[bytes]]:
        value = b"(%s)" % spelled(self.value)
        if not self.variable:
            return [re.compile(value)]
        quote = rb"""(?:%s["'])?""" % ESCAPES
        assigned = re.escape(self.variable.encode()) + quote + rb" *[=:] *" + quote
        return [re.compile(assigned + value + rb"(?!\w)"), re.compile(b":" + value + b"@")]

    @cached_property
    def _plain(self) -> bytes:
        return self.value.encode(errors="replace")

    def spans(self, data: bytes) -> list[tuple[int, int]]:
        spans = []
        if self.anchor in data:
            spans = [found.span(1) for each in self._patterns for found in each.finditer(data)]
        # A stream that is cut, or still arriving, may stop in the middle of the value.
        start = data.find(self._plain[:_TELLING_PREFIX], 1 - len(self._plain))
        if start >= 0 and not self.variable and self._plain.startswith(data[start:]):
            spans.append((start, len(data)))
        return spans
