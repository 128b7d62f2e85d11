"""JSON as an indented outline, which reads well inside a TOML string and diffs line by line.

Different values have different outlines. Keys are sorted, but for a schema's properties, whose
order the model follows.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

_NEEDS_QUOTES = re.compile(r"(?:true|false|null|NaN|Infinity)?\Z|[\s\d\"\[{(|-]|.*(?:: |[\s:]\Z)")


def outline(value: Any) -> str:
    return "\n".join(_lines(value, ordered=False))


def _lines(value: Any, ordered: bool) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key in value if ordered else sorted(value):
            yield from _member(f"{_scalar(key)}:", value[key], key == "properties")
    elif isinstance(value, list) and value:
        for item in value:
            yield from _member("-", item, ordered=False)
    elif isinstance(value, str) and "\n" in value:
        yield from (f"| {line}" for line in value.split("\n"))
    else:
        yield _scalar(value)


def _member(head: str, value: Any, ordered: bool) -> Iterator[str]:
    first, *others = _lines(value, ordered)
    if others or (isinstance(value, dict | list) and value):
        yield head
        yield from (f"  {line}" for line in (first, *others))
    else:
        yield f"{head} {first}"


def _scalar(value: Any) -> str:
    bare = isinstance(value, str) and "\n" not in value and not _NEEDS_QUOTES.match(value)
    return value if bare else json.dumps(value, ensure_ascii=False)
