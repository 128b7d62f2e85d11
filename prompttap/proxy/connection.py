"""A client's connection owns the upstream connection that serves it.

So the upstream sees connections come and go as it would untapped, and a client that opens a fresh
one never meets a stale one. A shared httpx pool would also leak the connection of a request that
is cancelled at the wrong moment.
"""

import asyncio
import re
from collections.abc import Callable
from typing import Any

import httpx
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from prompttap.proxy.tasks import start

# httptools drops the body of a request that offers HTTP/2, as Java's client does, and uvicorn
# would answer HTTP/1.0 in chunks.
_NEEDS_H11 = re.compile(rb"\r\n(?i:upgrade: *h2c)|\A[^\r]* HTTP/1\.0\r")


class Connection:
    def __init__(self, hang_up: Callable[[], None] = lambda: None) -> None:
        self.hang_up = hang_up
        self.idle: dict[tuple[bool, str], httpx.AsyncHTTPTransport] = {}
        """By upstream. A transport here holds one connection, and serves one request at a time."""
        self.closed = False

    def close(self) -> None:
        self.closed = True
        while self.idle:
            start(self.idle.popitem()[1].aclose())


class _Owning(asyncio.Protocol):
    """Puts a `Connection` in the state of each request's scope."""

    app_state: dict[str, Any]

    def connection_made(self, transport: Any) -> None:
        self.app_state = {"connection": Connection(transport.close)}
        super().connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.app_state["connection"].close()
        super().connection_lost(exc)


class _Thorough(_Owning, H11Protocol):
    pass


class ServerProtocol(_Owning, HttpToolsProtocol):
    def data_received(self, data: bytes) -> None:
        if self.cycle is None and _NEEDS_H11.search(data.partition(b"\r\n\r\n")[0]):
            self.connections.discard(self)
            thorough = _Thorough(self.config, self.server_state, self.app_state)
            self.transport.set_protocol(thorough)
            thorough.connection_made(self.transport)
            thorough.data_received(data)
        else:
            super().data_received(data)
