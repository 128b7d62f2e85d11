"""Remembers the values to hide, finds them in bytes, and puts placeholders in their place."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Literal, NamedTuple

from prompttap.model.exchange import PLACEHOLDER_PATTERN, Redaction
from prompttap.scrub.edits import Edit, splice
from prompttap.scrub.shapes import SHAPES, Shape
from prompttap.scrub.spelling import Known, is_distinctive

PLACEHOLDER = re.compile(PLACEHOLDER_PATTERN.encode())

_VALUES_PER_NAME = 32
"""Of a name whose value rotates, older ones are forgotten."""
_ESCAPED_LETTER = re.compile(rb"\\{1,16}+u00(3\d|[46][1-9a-fA-F]|[57][\daA])")
_AS_JSON_NUMBER = re.compile(rb'(\\*)": ?$')


class Hit(NamedTuple):
    start: int
    end: int
    redaction: Redaction


class Scrubber:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Known] = {}
        self._by_name: dict[str, deque[tuple[str, str]]] = defaultdict(deque)
        self._uses: Counter[str] = Counter()
        self._by_shape: dict[bytes, Redaction] = {}
        self._news: list[Known] = []

    def learn(
        self,
        value: str,
        name: str,
        kind: Literal["secret", "identifier"],
        origin: str,
        *,
        look_back: bool = True,
        rotates: bool = False,
        anywhere: bool = False,
    ) -> Redaction:
        """`look_back` asks that what was captured earlier be searched for the value as well.
        `rotates` says that the name may have a new value on every request. `anywhere` has
        even an ordinary word replaced wherever it stands."""
        # A closing backslash cannot be told from the escape of whatever follows it.
        value = value.rstrip("\\")
        key = (value, "" if anywhere or is_distinctive(value) else name)
        if key not in self._known:
            redaction = Redaction(self._unique(name), kind, origin)
            self._known[key] = Known(value, redaction, key[1])
            if look_back:
                self._news.append(self._known[key])
            if rotates:
                self._by_name[name].append(key)
                if len(self._by_name[name]) > _VALUES_PER_NAME:
                    del self._known[self._by_name[name].popleft()]
        return self._known[key].redaction

    def _unique(self, name: str) -> str:
        name = placeholder_name(name)
        self._uses[name] += 1
        return name if self._uses[name] == 1 else f"{name}-{self._uses[name]}"

    def take_news(self) -> list[Known]:
        """The values learned since the last call, which earlier bytes were not searched for."""
        news, self._news = self._news, []
        return news

    def _redaction_of(self, shape: Shape, found: bytes) -> Redaction:
        if shape.kind == "identifier":  # Told by its label here, but perhaps bare elsewhere.
            return self.learn(found.decode(), shape.name, shape.kind, "", rotates=True)
        essence = re.sub(rb"\\+[nrt]|\W", b"", found)
        if essence not in self._by_shape:
            self._by_shape[essence] = Redaction(self._unique(shape.name), shape.kind, "")
        return self._by_shape[essence]

    def find(self, data: bytes) -> list[Hit]:
        """In order and apart. Overlapping values merge, under the name of the first."""
        hits = [
            Hit(*span, known.redaction)
            for known in self._known.values()
            for span in known.spans(data)
        ]
        named = {hit[:2] for hit in hits}
        for shape in [each for each in SHAPES if each.anchor in data]:
            for start, end in shape.spans(data):
                if (start, end) not in named:
                    named.add((start, end))
                    hits.append(Hit(start, end, self._redaction_of(shape, data[start:end])))
        if not hits:
            return hits
        placeholders = {found.start(): found.end() for found in PLACEHOLDER.finditer(data)}
        return list(_merged(hits, placeholders))

    def edits(self, data: bytes) -> tuple[list[Edit], tuple[Redaction, ...]]:
        hits = self.find(data)
        edits = _edits(data, hits)
        if b"\\u00" in data and (plain := _ESCAPED_LETTER.sub(_letter, data)) != data:
            # Only where escaped letters hide a value is it worth unescaping those of the rest.
            hidden = self.find(plain)
            if len(hidden) > len(hits):
                hits, edits = hidden, [(0, len(data), splice(plain, _edits(plain, hidden)))]
        return edits, unique(hit.redaction for hit in hits)

    def scrub(self, data: bytes) -> tuple[bytes, tuple[Redaction, ...]]:
        edits, redactions = self.edits(data)
        return splice(data, edits), redactions

    def restore(self, edited: bytes, original: bytes) -> bytes:
        """Puts the values back into a scrubbed JSON body, spelled as they were in `original`.

        What only looks like a placeholder in `original` stays as it is.
        """
        spans = [(*found.span(), found[0]) for found in PLACEHOLDER.finditer(original)]
        spans += [(*hit[:2], hit.redaction.placeholder.encode()) for hit in self.find(original)]
        spellings = defaultdict(list)
        for start, end, placeholder in sorted(spans):
            spellings[placeholder].append(original[start:end])
        for known in self._known.values():
            escaped = json.dumps(known.value)[1:-1].encode()
            spellings.setdefault(known.redaction.placeholder.encode(), [escaped])
        values = {placeholder: cycle(found) for placeholder, found in spellings.items()}
        return PLACEHOLDER.sub(lambda at: next(values[at[0]]) if at[0] in values else at[0], edited)


def placeholder_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII) or "value"


def _letter(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)])


def _merged(hits: list[Hit], placeholders: dict[int, int]) -> Iterator[Hit]:
    """Leaves placeholders alone, so that scrubbing twice changes nothing."""
    stops = sorted(
        [*((*span, None) for span in placeholders.items()), *hits], key=lambda s: (s[0], -s[1])
    )
    start, end, redaction = stops[0]
    for following in stops[1:]:
        if following[0] >= end:
            if redaction:
                yield Hit(start, end, redaction)
            start, end, redaction = following
        elif following[1] > end:
            end, redaction = following[1], redaction or following[2]
    if redaction:
        yield Hit(start, end, redaction)


def _edits(data: bytes, hits: list[Hit]) -> list[Edit]:
    return [(hit.start, hit.end, _stand_in(data, hit)) for hit in hits]


def _stand_in(data: bytes, hit: Hit) -> bytes:
    placeholder = hit.redaction.placeholder.encode()
    before = data[max(0, hit.start - 40) : hit.start]
    if data[hit.start : hit.end].isdigit() and (number := _AS_JSON_NUMBER.search(before)):
        quote = number[1] + b'"'
        return quote + placeholder + quote
    # After a lone backslash, `[` would be a broken escape.
    return b"\\" * ((len(before) - len(before.rstrip(b"\\"))) % 2) + placeholder


def unique(redactions: Iterable[Redaction]) -> tuple[Redaction, ...]:
    return tuple(dict.fromkeys(redactions))
