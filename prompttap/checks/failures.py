"""One failure for each thing that is wrong, however many requests repeat it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from prompttap.checks.rules.rule import Breach
from prompttap.model.entry import Finding

_MOST_FOR_A_RULE = 20


def failure(rule: str, message: str, detail: str = "") -> Finding:
    return Finding(rule, "error", message, detail=detail)


def grouped(rule: str, breaches: Iterable[Breach]) -> Iterator[Finding]:
    groups: dict[str, dict[int, Breach]] = defaultdict(dict)
    for breach in breaches:
        groups[breach.message].setdefault(breach.request, breach)
    for message, group in list(groups.items())[:_MOST_FOR_A_RULE]:
        first = group[min(group)]
        more = f" and {len(group) - 1:,} more" if len(group) > 1 else ""
        text = f"request {first.request}{more}: {message}"
        yield Finding(rule, "error", text, first.request, first.location, first.explain())
    if len(groups) > _MOST_FOR_A_RULE:
        yield failure(rule, f"{len(groups) - _MOST_FOR_A_RULE:,} more failures are not shown")
