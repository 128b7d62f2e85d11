"""Keeps the totals and the findings of one capture up to date.

Run totals outlive eviction; what is kept for a session or thread goes with its last request.
An insight that raises costs one note, never the totals or another insight.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from prompttap.capture.capture import Capture
from prompttap.insights.cost import Totals, cost_of, totals_of
from prompttap.model.entry import Entry, Finding


class Analysis:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.totals = Totals()
        self._sessions: dict[str, Totals] = {}
        self._threads: dict[str, Totals] = {}
        self._costs: dict[int, float | None] = {}
        self._faults: dict[str, Finding] = {}
        capture.on_end.append(self._ended)
        capture.on_evict.append(self._evicted)

    def session_totals(self, session: str) -> Totals:
        return self._sessions.get(session) or Totals()

    def thread_totals(self, thread: str) -> Totals:
        return self._threads.get(thread) or Totals()

    def cost(self, entry: Entry) -> float | None:
        """None until the request has ended. For a synthetic one, what it would have cost."""
        return self._costs.get(entry.id)

    def findings(self) -> list[Finding]:
        """Worst first."""
        return list(self._faults.values())

    def _ended(self, entry: Entry) -> None:
        cost = None
        with self._guarded("prices"):
            cost = cost_of(entry)
        totals, place = totals_of(entry, cost), entry.place
        self.totals += totals
        self._costs[entry.id] = cost
        self._sessions[place.session] = self.session_totals(place.session) + totals
        self._threads[place.thread] = self.thread_totals(place.thread) + totals
        if entry.id not in self.capture.entries:
            self._evicted(entry)

    def _evicted(self, entry: Entry) -> None:
        self._costs.pop(entry.id, None)
        place, held = entry.place, self.capture.entries.values()
        if not any(other.place.thread == place.thread and other.id != entry.id for other in held):
            self._threads.pop(place.thread, None)
        if not any(other.place.session == place.session and other.id != entry.id for other in held):
            self._sessions.pop(place.session, None)

    @contextmanager
    def _guarded(self, subject: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Only the type: an exception's text may quote what it choked on.
            message = f"The analysis of {subject} is incomplete: {type(error).__name__}."
            self._faults.setdefault(subject, Finding("analysis_failed", "note", message))
