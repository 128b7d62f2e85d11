"""Pausing and changing model requests: the only reasons ever to buffer one."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from prompttap.model.exchange import Outcome
from prompttap.model.http import RequestHead
from prompttap.proxy.coding import decompress_whole
from prompttap.proxy.flow import Flow, Upload
from prompttap.proxy.headers import for_plain_body

DROPPED = "This request was dropped at a PromptTap breakpoint."

Rewrite = Callable[[RequestHead, bytes], bytes | None]


class Verdict(NamedTuple):
    drop: bool = False
    body: bytes | None = None


class Breakpoints:
    def __init__(self, rewrite: Rewrite | None = None) -> None:
        self._rewrite = rewrite
        self._held: dict[int, asyncio.Future[Verdict]] = {}
        self._watchers = 0
        self.enabled = False

    @property
    def _pausing(self) -> bool:
        return self.enabled and self._watchers > 0

    @property
    def active(self) -> bool:
        return self._pausing or self._rewrite is not None

    def switch(self, enabled: bool) -> None:
        self.enabled = enabled
        self._release_unless_pausing()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Held by each open dashboard: with nobody to release a request, none is paused."""
        self._watchers += 1
        try:
            yield
        finally:
            self._watchers -= 1
            self._release_unless_pausing()

    def _release_unless_pausing(self) -> None:
        if not self._pausing:
            for request in list(self._held):
                self.decide(request, Verdict())

    def decide(self, request: int, verdict: Verdict) -> bool:
        """False when the request is not being held."""
        waiting = self._held.pop(request, None)
        if waiting is None or waiting.done():
            return False
        waiting.set_result(verdict)
        return True

    async def review(self, flow: Flow, body: bytes) -> bytes | None:
        """What to send in place of `body`, or None to drop the request."""
        plain, problem = await asyncio.to_thread(decompress_whole, body, flow.request.headers)
        if problem or len(body) > sum(map(len, flow.request.chunks)):
            return body  # What cannot be shown whole cannot be edited.
        if self._rewrite and not flow.replay_of:
            with suppress(ValueError, RecursionError):
                if rewritten := await asyncio.to_thread(self._rewrite, flow.head, plain):
                    body = _swap(flow, plain, rewritten, "rewritten")
        if self._pausing and not flow.replay_of:
            verdict = await self._hold(flow)
            if verdict.drop:
                return None
            if verdict.body is not None:
                body = _swap(flow, plain, verdict.body, "edited")
        return body

    async def _hold(self, flow: Flow) -> Verdict:
        waiting: asyncio.Future[Verdict] = asyncio.Future()
        self._held[flow.id] = waiting
        flow.outcome = Outcome.HELD
        try:
            verdict = await waiting
        except asyncio.CancelledError:
            flow.end(Outcome.DROPPED, "The client gave up while this was held. It was never sent.")
            raise
        finally:
            self._held.pop(flow.id, None)
        flow.outcome = Outcome.PENDING
        flow.restart_clock()
        return verdict


def _swap(flow: Flow, original: bytes, body: bytes, reason: str) -> bytes:
    headers = flow.request.headers
    if flow.transport == "http":
        headers = for_plain_body(headers, body)
    upload = Upload(headers, original=original, changed_by=reason)
    upload.add(body, last=True)
    flow.request = upload
    return body
