"""Did a request read less from the cache than its thread had left there?

Only reported usage decides. What changed is looked at afterwards, to name the cause.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from prompttap.insights.cost import billed_usage
from prompttap.insights.prices import Rates
from prompttap.insights.sources.shares import bands
from prompttap.model.entry import Entry, Kind
from prompttap.model.prompt import Prompt, Usage

WATCHED = (Kind.MAIN, Kind.SUBAGENT, Kind.COMPACTION)
MOST_FAILED_ATTEMPTS = 30
# A cache that needs no markers starts at this size and grows in steps.
LEAST_IMPLICIT = 1024
IMPLICIT_STEP = 128
SLACK = 32


class Turn(NamedTuple):
    entry: Entry
    prompt: Prompt
    usage: Usage


class Shortfall(NamedTuple):
    before: Turn
    now: Turn
    tokens: int
    explicit: bool
    """The earlier request asked to be cached, and its usage says how much was."""

    @property
    def idle_seconds(self) -> float:
        return self.now.entry.exchange.started_at - self.before.entry.exchange.started_at

    def extra_dollars(self, rates: Rates) -> float:
        """The lost tokens are those that follow what was read."""
        left, extra = self.tokens, 0.0
        for size, rate in bands(self.now.usage, rates)[1:]:
            extra += min(left, size) * (rate - rates.cache_read)
            left -= min(left, size)
        return extra


def turn_of(entry: Entry) -> Turn | None:
    usage = billed_usage(entry)
    return Turn(entry, entry.prompt, usage) if entry.prompt and usage and usage.input else None


def breakpoints(prompt: Prompt) -> Iterator[tuple[int, str]]:
    """From the last: how many messages each one covers, and its lifetime."""
    automatic = prompt.parameters.get("cache_control")
    if isinstance(automatic, dict):
        yield len(prompt.messages), str(automatic.get("ttl") or "5m")
    messages = (*prompt.system, *prompt.messages)
    for count in range(len(messages), 0, -1):
        for part in reversed(messages[count - 1].parts):
            if part.cache_marker:
                yield max(count - len(prompt.system), 0), part.cache_marker
    yield from ((0, tool.cache_marker) for tool in prompt.tools if tool.cache_marker)


def asks_for_caching(prompt: Prompt) -> bool:
    return any(breakpoints(prompt))


def find_shortfall(now: Turn, entries: Mapping[int, Entry]) -> Shortfall | None:
    before = _earlier(now.entry, entries) if now.entry.place.kind in WATCHED else None
    if before is None or now.usage.cache_read + SLACK >= before.usage.input:
        return None
    explicit = asks_for_caching(before.prompt)
    if explicit or before.usage.cache_write:
        left = before.usage.cache_read + before.usage.cache_write
    else:
        left = before.usage.input // IMPLICIT_STEP * IMPLICIT_STEP
        left = left if left >= LEAST_IMPLICIT else 0
    lost = min(left, _readable(now)) - now.usage.cache_read
    noticeable = lost > (SLACK if explicit else IMPLICIT_STEP)
    return Shortfall(before, now, lost, explicit) if noticeable else None


def _readable(turn: Turn) -> int:
    """What follows a request's last marker is never read, whatever is in the cache."""
    covered = next((count for count, _ in breakpoints(turn.prompt)), None)
    ignored = covered and covered == len(turn.prompt.messages) and not turn.usage.cache_write
    return turn.usage.input - (0 if covered is None or ignored else turn.usage.fresh_input)


def _earlier(entry: Entry, entries: Mapping[int, Entry]) -> Turn | None:
    """The nearest earlier request with usage, if that usage tells what it left in the cache."""
    earlier = entry
    for _ in range(MOST_FAILED_ATTEMPTS):
        previous = earlier.place.previous
        if previous is None or previous not in entries:
            return None
        earlier = entries[previous]
        if turn := turn_of(earlier):
            return turn if _had_filled_cache(turn, entry) and not _ran_several_times(turn) else None
    return None


def _had_filled_cache(turn: Turn, later: Entry) -> bool:
    exchange = turn.entry.exchange
    return exchange.started_at + (exchange.first_byte or 0) <= later.exchange.started_at


def _ran_several_times(turn: Turn) -> bool:
    """A provider that runs a tool or a compaction itself reports the sum of several passes."""
    parts = turn.entry.reply.parts if turn.entry.reply else ()
    return bool(turn.usage.web_searches) or any(
        part.kind == "tool_result" or part.name in ("compaction", "web_search") for part in parts
    )
