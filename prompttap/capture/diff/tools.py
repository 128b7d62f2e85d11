"""What differs between two lists of tools. They are matched by name, so their order is noise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from prompttap.capture.diff.align import Budget
from prompttap.capture.diff.summary import counted
from prompttap.capture.diff.text import diff_text
from prompttap.model.change import Change
from prompttap.model.prompt import Tool

_Key = tuple[str, int]


def diff_tools(before: Sequence[Tool], after: Sequence[Tool], budget: Budget) -> Iterator[Change]:
    if before == after:
        if after:
            yield Change("tools", "unchanged", counted(len(after), "tool"), 0)
        return
    old, new = _by_name(before), _by_name(after)
    for key, tool in old.items():
        if key not in new:
            yield Change("tools", "removed", tool.name, lines=diff_text(_text(tool), ""))
    rows = [(index, old.get(key), tool) for index, (key, tool) in enumerate(new.items())]
    for same, group in groupby(rows, lambda row: _same(row[1], row[2])):
        run = list(group)
        if same:
            yield Change("tools", "unchanged", counted(len(run), "tool"), run[0][0])
        for index, was, now in run:
            if not same:
                lines = diff_text(_text(was) if was else "", _text(now), budget)
                yield Change("tools", "changed" if was else "added", now.name, index, lines=lines)
            if was and was.cache_marker != now.cache_marker:
                title, lines = f"{now.name}, cache marker", diff_text(_marker(was), _marker(now))
                yield Change("tools", "changed", title, index, lines=lines, noise=True)
    old_order = "\n".join(key[0] for key in old if key in new)
    new_order = "\n".join(key[0] for key in new if key in old)
    if old_order != new_order:
        lines = diff_text(old_order, new_order, budget)
        yield Change("tools", "changed", "order of tools", lines=lines, noise=True)


def _by_name(tools: Sequence[Tool]) -> dict[_Key, Tool]:
    """A name that a faulty client sends twice is matched occurrence by occurrence."""
    seen: Counter[str] = Counter()
    keyed = {}
    for tool in tools:
        keyed[tool.name, seen[tool.name]] = tool
        seen[tool.name] += 1
    return keyed


def _same(old: Tool | None, new: Tool) -> bool:
    return old is not None and (old.fingerprint, old.deferred) == (new.fingerprint, new.deferred)


def _text(tool: Tool) -> str:
    blocks = [
        "[deferred]" if tool.deferred else "",
        tool.description,
        tool.schema and f"[schema]\n{tool.schema}",
        tool.extra and f"[other fields]\n{tool.extra}",
    ]
    return "\n".join(filter(None, blocks))


def _marker(tool: Tool) -> str:
    return tool.cache_marker and f"cached for {tool.cache_marker}"
