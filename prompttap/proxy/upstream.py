"""Connections to upstreams. Nothing here adds a header, follows, retries or times out."""

import asyncio
import ssl
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.extensions.permessage_deflate import ClientPerMessageDeflateFactory
from websockets.typing import Subprotocol

from prompttap.model.http import Headers, header
from prompttap.proxy import network
from prompttap.proxy.connection import Connection
from prompttap.proxy.headers import encode, end_to_end, without
from prompttap.proxy.sockets import AsyncioSockets

# Long enough to spare most turns a TLS handshake, short enough that no NAT has forgotten us.
_LIMITS = httpx.Limits(keepalive_expiry=30)
_LOST = (httpx.ReadError, httpx.RemoteProtocolError)
_PLAIN_ONLY = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
"""Trusts nobody. Plain HTTP needs no roots, and loading them would delay the first request."""


class Address(httpx.URL):
    """An upstream URL whose path and query go out exactly as written."""

    def __init__(self, url: str, env: Mapping[str, str]) -> None:
        parts = urlsplit(url, allow_fragments=False)
        super().__init__(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
        self.target = url[len(parts.scheme) + 3 + len(parts.netloc) :] or "/"
        self.authority = self.netloc.decode()
        self.secure = self.scheme == "https"
        port = self.port or (443 if self.secure else 80)
        self.proxy = network.proxy_for(env, self.scheme, self.host, port)
        self._login = unquote(f"{parts.username}:{parts.password or ''}") if parts.username else ""

    @property
    def raw_path(self) -> bytes:
        return self.target.encode("latin-1")

    def outgoing(self, headers: Headers) -> Headers:
        passed = end_to_end(headers)
        if self._login and header(passed, "authorization") is None:
            return (*passed, ("authorization", f"Basic {b64encode(self._login.encode()).decode()}"))
        return passed


class WentStale(Exception):
    """A connection that had served before was closed instead of answering."""


class _Handshake(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc


class Upstreams:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._trust: ssl.SSLContext | None = None
        self.address = lru_cache(maxsize=64)(lambda url: Address(url, env))

    async def trust(self) -> ssl.SSLContext:
        if self._trust is None:
            self._trust = await asyncio.to_thread(network.trust, self._env)
        return self._trust

    async def _new_line(self, address: Address) -> httpx.AsyncHTTPTransport:
        context = await self.trust() if address.secure or address.proxy else _PLAIN_ONLY
        proxy = None
        if address.proxy:
            tls_to_proxy = context if address.proxy.startswith("https:") else None
            proxy = httpx.Proxy(address.proxy, ssl_context=tls_to_proxy)
        line = httpx.AsyncHTTPTransport(context, proxy=proxy, limits=_LIMITS)
        line._pool._network_backend = AsyncioSockets()  # httpx has no argument for it.
        return line

    @asynccontextmanager
    async def send(
        self,
        connection: Connection,
        method: str,
        address: Address,
        headers: Headers,
        body: httpx.AsyncByteStream,
    ) -> AsyncIterator[httpx.Response]:
        outgoing = (("host", address.authority), *address.outgoing(headers))
        if header(headers, "transfer-encoding"):
            outgoing += (("transfer-encoding", "chunked"),)
        request = httpx.Request(method, address, headers=encode(outgoing), stream=body)
        request.url = address  # The constructor's copy would have lost the raw path.
        key = (address.secure, address.authority)
        kept = connection.idle.pop(key, None)
        line, response = kept or await self._new_line(address), None
        try:
            response = await line.handle_async_request(request)
            yield response
            await response.aclose()
        except BaseException as error:
            await line.aclose()
            if kept and not response and isinstance(error, _LOST):
                raise WentStale from error
            raise
        connection.idle[key] = line
        if connection.closed:
            connection.close()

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


class Body(httpx.AsyncByteStream):
    def __init__(self, chunks: AsyncIterator[bytes]) -> None:
        self._chunks = chunks

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._chunks


def describe_failure(address: Address, error: BaseException) -> str:
    """Names the host and the cause, and nothing of the URL that could be secret."""
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    said = dict.fromkeys(filter(None, map(str, causes))) or [type(error).__name__]
    way = ""
    if address.proxy:
        way = f" through the proxy {urlsplit(address.proxy).netloc.rpartition('@')[2]}"
    reason = ": ".join(said).replace(address.proxy or "\0", "the proxy")
    return f"{address.authority}{way}: {reason}"
