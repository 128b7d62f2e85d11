"""httpx's sockets on plain asyncio streams.

Its default, anyio, yields to the loop and re-arms the socket around every read and write, and
leaves the socket open when a TLS handshake is cancelled.
"""

import asyncio
import ssl
from collections.abc import Iterable
from typing import Any, Self

import httpcore

_READ_AHEAD = 1 << 20


class _Reader(asyncio.StreamReader):
    """Lets the bytes that came before a reset be read: they may be the upstream's own error."""

    def set_exception(self, exc: BaseException | type[BaseException]) -> None:
        self.failure = exc
        self.feed_eof()

    failure: BaseException | type[BaseException] | None = None


class _Stream(httpcore.AsyncNetworkStream):
    def __init__(self, reader: _Reader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = await self._reader.read(max_bytes)
        if not data and self._reader.failure:
            raise httpcore.ReadError(str(self._reader.failure))
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if self._writer.is_closing():
            raise httpcore.WriteError("the connection is closed")
        try:
            self._writer.write(buffer)
            await self._writer.drain()
        except OSError as error:
            raise httpcore.WriteError(str(error)) from error

    async def aclose(self) -> None:
        self._writer.transport.abort()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> Self:
        try:
            await self._writer.start_tls(ssl_context, server_hostname=server_hostname)
        except BaseException:
            await self.aclose()
            raise
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # How the pool asks whether an idle connection was closed.
            return self._reader.at_eof() or self._writer.is_closing()
        return self._writer.get_extra_info(info)


class AsyncioSockets(httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        loop = asyncio.get_running_loop()
        reader = _Reader(_READ_AHEAD)
        protocol = asyncio.StreamReaderProtocol(reader)
        transport, _ = await loop.create_connection(lambda: protocol, host, port)
        return _Stream(reader, asyncio.StreamWriter(transport, protocol, reader, loop))
