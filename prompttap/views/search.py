"""Full-text search. A block that many requests repeat is a hit once, where it first appears."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from prompttap.capture.capture import Capture
from prompttap.model.document import Json
from prompttap.model.entry import Entry, Location, Section
from prompttap.model.prompt import Message, Part, Prompt
from prompttap.views.figures import location_view
from prompttap.views.rows import error_of

_MOST_HITS = 200
_CONTEXT = 60


class Searchable(NamedTuple):
    request: int
    location: Location | None
    label: str
    text: str

    def view(self) -> Json:
        return self._asdict() | {"location": location_view(self.location)}


def _parts(place: Location, label: str, parts: Sequence[Part]) -> Iterator[Searchable]:
    for index, part in enumerate(parts):
        text = f"{part.name} {part.text}" if part.name else part.text
        kind = label if part.kind == "text" else part.kind.replace("_", " ")
        if text:
            yield Searchable(place.request, place._replace(part=index), kind, text)


def _of_entry(entry: Entry, seen: set[int]) -> Iterator[Searchable]:
    request, place, prompt = entry.id, entry.place, entry.prompt or Prompt()
    facts = (
        prompt.model,
        place.kind.replace("_", " "),
        place.client,
        entry.exchange.url,
        error_of(entry),
    )
    yield Searchable(request, None, "request", " · ".join(filter(None, facts)))
    for index, tool in enumerate(prompt.tools):
        if tool.fingerprint not in seen:
            seen.add(tool.fingerprint)
            text = f"{tool.name}\n{tool.description}\n{tool.schema}"
            yield Searchable(request, Location(request, "tools", index), "tool", text)
    sections: dict[Section, Sequence[Message]] = {
        "system": prompt.system,
        "messages": prompt.messages,
    }
    for section, messages in sections.items():
        for index, message in enumerate(messages):
            if message.fingerprint not in seen:
                seen.add(message.fingerprint)
                yield from _parts(Location(request, section, index), message.role, message.parts)
    if entry.reply:
        seen.add(Message("assistant", entry.reply.parts).fingerprint)
        yield from _parts(Location(request, "response"), "reply", entry.reply.parts)
    if entry.prompt is None and entry.exchange.request_size:
        body = b"".join(entry.exchange.request_body).decode(errors="replace")
        yield Searchable(request, None, "body", body)


def searchables(capture: Capture) -> Iterator[Searchable]:
    seen: dict[str, set[int]] = {}
    for request in sorted(capture.entries):
        entry = capture.entries[request]
        yield from _of_entry(entry, seen.setdefault(entry.place.session, set()))


def _hits(capture: Capture, query: str) -> Iterator[Json]:
    for block in searchables(capture):
        if (at := block.text.lower().find(query)) >= 0:
            snippet = " ".join(
                block.text[max(0, at - _CONTEXT) : at + len(query) + _CONTEXT].split()
            )
            place = location_view(block.location)
            yield {
                "request": block.request,
                "location": place,
                "label": block.label,
                "snippet": snippet,
            }


def search_view(capture: Capture, query: str) -> Json:
    hits = list(islice(_hits(capture, query.lower()), _MOST_HITS + 1)) if query.strip() else []
    return {"hits": hits[:_MOST_HITS], "more": len(hits) > _MOST_HITS}
