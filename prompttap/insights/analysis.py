"""Keeps the totals and the findings of one capture up to date.

Run totals outlive eviction; what is kept for a session or thread goes with its last request.
An insight that raises costs one note, never the totals or another insight.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from prompttap.capture.capture import Capture
from prompttap.insights.cache import CacheMisses
from prompttap.insights.cost import Totals, check_prices, cost_of, is_billed, totals_of
from prompttap.insights.secrets import Leaks
from prompttap.insights.sources.ledger import Ledger
from prompttap.insights.unsent import Unsent
from prompttap.insights.unused import Unused
from prompttap.model.entry import Entry, Finding, Place
from prompttap.model.prompt import Message

SEVERITIES = ("error", "warning", "note")
SOURCES = "sources"


class Watcher(Protocol):
    """An insight that looks at each request as it ends, so it must be quick."""

    def ended(self, entry: Entry) -> None: ...
    def rescrubbed(self, entry: Entry) -> None: ...
    def evicted(self, entry: Entry) -> None: ...
    def findings(self) -> Iterator[Finding]: ...


class Analysis:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.totals = Totals()
        self._sessions: dict[str, Totals] = {}
        self._threads: dict[str, Totals] = {}
        self._costs: dict[int, float | None] = {}
        self._ledgers: dict[str, Ledger] = {}
        self._watchers: dict[str, Watcher] = {
            "secrets": Leaks(),
            "the cache": CacheMisses(capture.entries),
        }
        self._unused = Unused()
        self._unsent = Unsent(lambda: capture.instruction_files)
        self._faults: dict[str, Finding] = {}
        self._findings: list[Finding] | None = None
        capture.on_end.append(self._ended)
        capture.on_rescrub.append(self._rescrubbed)
        capture.on_evict.append(self._evicted)

    def session_totals(self, session: str) -> Totals:
        return self._sessions.get(session) or Totals()

    def thread_totals(self, thread: str) -> Totals:
        return self._threads.get(thread) or Totals()

    def cost(self, entry: Entry) -> float | None:
        """None until the request has ended. For a synthetic one, what it would have cost."""
        return self._costs.get(entry.id)

    def ledger(self, session: str) -> Ledger:
        """With every request that has ended entered in it."""
        ledger = self._ledgers.get(session) or Ledger(self.capture.entries, self._witness)
        while ledger.waiting:
            with self._guarded(SOURCES):
                ledger.settle()
        return ledger

    def findings(self) -> list[Finding]:
        """Worst first. Worked out again only after a request has ended or gone."""
        if self._findings is None:
            found: list[Finding] = []
            for subject, watcher in self._watchers.items():
                with self._guarded(subject):
                    found += watcher.findings()
            with self._guarded(SOURCES):
                found += self._unused.findings([self.ledger(each) for each in self._ledgers])
                found += self._unsent.findings()
            self._findings = sorted(
                map(self._presentable, [*found, *self._faults.values()]), key=_rank
            )
        return list(self._findings)

    def scrubbed(self, text: str) -> str:
        """For words that outlive their request: a secret in them may have been learned since."""
        scrubber = self.capture.scrubber
        if scrubber and self.capture.learned_after_eviction:
            return scrubber.scrub(text.encode(errors="replace"))[0].decode(errors="replace")
        return text

    def _presentable(self, finding: Finding) -> Finding:
        location = finding.location
        held = location and location.request in self.capture.entries
        message = self.scrubbed(finding.message)
        return replace(finding, message=message, location=location if held else None)

    def _ended(self, entry: Entry) -> None:
        self._findings = cost = None
        with self._guarded("prices"):
            cost = cost_of(entry)
            check_prices()
        totals, place = totals_of(entry, cost), entry.place
        self.totals += totals
        self._costs[entry.id] = cost
        self._sessions[place.session] = self.session_totals(place.session) + totals
        self._threads[place.thread] = self.thread_totals(place.thread) + totals
        if entry.prompt and is_billed(entry):
            if place.session not in self._ledgers:
                self._ledgers[place.session] = Ledger(self.capture.entries, self._witness)
            self._ledgers[place.session].waiting.add(entry.id)
        for subject, watcher in self._watchers.items():
            with self._guarded(subject):
                watcher.ended(entry)

    def _rescrubbed(self, entry: Entry) -> None:
        self._findings = None
        for subject, watcher in self._watchers.items():
            with self._guarded(subject):
                watcher.rescrubbed(entry)
        if ledger := self._ledgers.get(entry.place.session):
            ledger.forget_wording()

    def _evicted(self, entry: Entry) -> None:
        self._findings = None
        self._costs.pop(entry.id, None)
        for subject, watcher in self._watchers.items():
            with self._guarded(subject):
                watcher.evicted(entry)
        place = entry.place
        ledger = self._ledgers.get(place.session)
        if ledger:
            with self._guarded(SOURCES):
                ledger.evict(entry)
        if not any(other.thread == place.thread for other in self._places()):
            self._threads.pop(place.thread, None)
            if ledger:
                ledger.forget_thread(place.thread)
        if not any(other.session == place.session for other in self._places()):
            self._sessions.pop(place.session, None)
            self._ledgers.pop(place.session, None)

    def _places(self) -> Iterator[Place]:
        return (entry.place for entry in self.capture.entries.values())

    def _witness(self, entry: Entry, added: Sequence[Message]) -> None:
        self._unused.saw(entry, added)
        self._unsent.saw(entry, added)

    @contextmanager
    def _guarded(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Only the type: an exception's text may quote what it choked on.
            message = f"The analysis of {subject} is incomplete: {type(error).__name__}."
            self._faults.setdefault(subject, Finding("analysis_failed", "note", message))


def _rank(finding: Finding) -> tuple[int, float, float]:
    return SEVERITIES.index(finding.severity), -(finding.dollars or 0), finding.request or math.inf
