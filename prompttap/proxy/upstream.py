"""Connections to upstreams. Nothing here adds a header, follows, retries or times out."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import httpcore
import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.extensions.permessage_deflate import ClientPerMessageDeflateFactory
from websockets.typing import Subprotocol

from prompttap.model.http import Headers, header
from prompttap.proxy import network
from prompttap.proxy.address import Address
from prompttap.proxy.connection import Connection
from prompttap.proxy.headers import encode, without
from prompttap.proxy.line import Line
from prompttap.proxy.sockets import OneSocket


class WentStale(Exception):
    """A connection that had served before was closed instead of answering."""


class _Handshake(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc


class Upstreams:
    def __init__(self, env: Mapping[str, str], project: Path) -> None:
        self._env = env
        self._project = project
        self._trust: asyncio.Future[ssl.SSLContext] | None = None
        self.address = lru_cache(maxsize=64)(lambda url: Address(url, env))

    def trust(self) -> Awaitable[ssl.SSLContext]:
        """Loading the roots takes a tenth of a second, and starts with the first call."""
        if self._trust is None:
            loop = asyncio.get_running_loop()
            self._trust = loop.run_in_executor(None, network.trust, self._env, self._project)
        return asyncio.shield(self._trust)

    async def _new_line(self, address: Address) -> Line:
        # Plain HTTP needs no roots, and loading them would delay the first request.
        return Line(address, await self.trust() if address.secure or address.proxy else None)

    @asynccontextmanager
    async def send(
        self,
        connection: Connection,
        method: str,
        address: Address,
        headers: Headers,
        body: httpx.AsyncByteStream,
    ) -> AsyncIterator[tuple[httpx.Response, OneSocket]]:
        outgoing = (("host", address.authority), *address.outgoing(headers))
        if header(headers, "transfer-encoding"):
            outgoing += (("transfer-encoding", "chunked"),)
        raw = {"target": address.target.encode("latin-1")}
        request = httpx.Request(
            method, address.origin, headers=encode(outgoing), stream=body, extensions=raw
        )
        kept = connection.take(address)
        line, response = kept or await self._new_line(address), None
        try:
            response = await line.handle_async_request(request)
            yield response, line.socket
            await response.aclose()
        except BaseException as error:
            line.socket.close()
            if (
                kept
                and not response
                and isinstance(error, httpcore.ReadError | httpcore.RemoteProtocolError)
            ):
                raise WentStale from error
            raise
        connection.keep(address, line)

    async def open_socket(self, address: Address, headers: Headers) -> ClientConnection:
        offered = [
            Subprotocol(protocol.strip())
            for name, value in headers
            if name == "sec-websocket-protocol"
            for protocol in value.split(",")
        ]
        # The fastest level: compressing happens on the relay's thread.
        deflate = ClientPerMessageDeflateFactory(compress_settings={"level": 1})
        compressed = "permessage-deflate" in (header(headers, "sec-websocket-extensions") or "")
        tls: dict[str, Any] = {}
        if address.secure:
            tls["ssl"] = await self.trust()
        if address.proxy and address.proxy.startswith("https:"):
            tls["proxy_ssl"] = await self.trust()
        return await _Handshake(
            f"{'wss' if address.secure else 'ws'}://{address.authority}{address.target}",
            additional_headers=without(address.outgoing(headers), ["sec-websocket-protocol"]),
            subprotocols=offered or None,
            extensions=[deflate] if compressed else None,
            compression=None,
            user_agent_header=None,
            proxy=address.proxy,
            open_timeout=None,
            ping_interval=None,
            close_timeout=0.5,
            max_size=None,
            **tls,
        )
