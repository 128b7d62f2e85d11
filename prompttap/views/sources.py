"""The make-up of one request and the bill of a session, by source. Largest first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from prompttap.insights.analysis import Analysis
from prompttap.insights.cost import billed_usage
from prompttap.insights.sources.ledger import NAMED_BY_CONTENT, Tally, combined
from prompttap.insights.sources.markers import Category, Source
from prompttap.insights.sources.shares import whole_numbers
from prompttap.model.document import Json
from prompttap.model.entry import Entry, Location
from prompttap.views.figures import location_view

# Past these, the smallest results share a line: an export holds a list for every request.
RESULTS_IN_REQUEST = 40
RESULTS_IN_SESSION = 300


def request_sources(analysis: Analysis, entry: Entry) -> Json:
    if entry.prompt is None:
        return {"tokens": 0, "scaled": False, "items": []}
    ledger = analysis.ledger(entry.place.session)
    tokens, dollars, firsts = ledger.shares(entry)
    items = []
    for source, members in _lines(tokens, RESULTS_IN_REQUEST):
        in_session = combined([ledger.tallies[each] for each in members if each in ledger.tallies])
        cost = sum(map(dollars.__getitem__, members)) if dollars else None
        block = firsts.get(source)
        location = block.location(entry.id) if block else None
        items.append(
            _item(source, sum(map(tokens.__getitem__, members)), cost, in_session, location)
        )
    usage = billed_usage(entry)
    return {"tokens": _apportion(items), "scaled": bool(usage and usage.input), "items": items}


def session_sources(analysis: Analysis, session: str) -> Json:
    ledger, held = analysis.ledger(session), analysis.capture.entries
    growth = [
        {"request": request, "thread": held[request].place.thread, "tokens": tokens}
        for request, tokens in sorted(ledger.growth.items())
    ]
    return {"items": bill_view(analysis, ledger.tallies), "growth": growth}


def bill_view(analysis: Analysis, tallies: Mapping[Source, Tally]) -> list[Json]:
    items, held = [], analysis.capture.entries
    tokens = {source: tally.tokens for source, tally in tallies.items()}
    for source, members in _lines(tokens, RESULTS_IN_SESSION):
        tally = combined([tallies[each] for each in members])
        location = tally.location if source in tallies and tally.last_request in held else None
        named = source._replace(label=analysis.scrubbed(source.label))
        items.append(_item(named, tally.tokens, tally.dollars, tally, location))
    _apportion(items)
    return items


def _lines(tokens: Mapping[Source, float], most: int) -> Iterator[tuple[Source, list[Source]]]:
    """Each line, with the sources that it stands for."""
    results: dict[Category, list[Source]] = defaultdict(list)
    for source in tokens:
        if source[0] in NAMED_BY_CONTENT:
            results[source[0]].append(source)
        else:
            yield source, [source]
    for category, sources in results.items():
        if len(sources) > most + 1:
            sources.sort(key=tokens.__getitem__, reverse=True)
            sources, small = sources[:most], sources[most:]
            yield Source(category, f"{len(small):,} smaller ones"), small
        yield from ((source, [source]) for source in sources)


def _item(
    source: Source, tokens: float, cost: float | None, in_session: Tally, location: Location | None
) -> Json:
    return {
        "category": source.category,
        "label": source.label,
        "tokens": tokens,
        "share": 0.0,
        "resent": in_session.resent,
        "cost": _rounded(cost),
        "session_cost": _rounded(in_session.dollars),
        "location": location_view(location),
    }


def _rounded(dollars: float | None) -> float | None:
    """Seventeen digits of an estimate would only swell an export."""
    return None if dollars is None else round(dollars, 8)


def _apportion(items: list[Json]) -> int:
    """Makes the tokens whole, fills in the shares, and returns the total."""
    items.sort(key=lambda item: -item["tokens"])
    counts = whole_numbers([item["tokens"] for item in items])
    total = sum(counts)
    for item, count in zip(items, counts, strict=True):
        item["tokens"], item["share"] = count, round(count / max(total, 1), 6)
    return total
