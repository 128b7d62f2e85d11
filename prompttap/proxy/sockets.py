"""httpx's sockets on plain asyncio streams.

Its default, anyio, yields to the loop and re-arms the socket around every read and write.
"""

import asyncio
import ssl
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, Self

import httpcore
import httpx

_READ_AHEAD = 1 << 20
_CHUNKS_AT_A_TIME = 32


class _Protocol(asyncio.StreamReaderProtocol):
    """Lets an upstream's early refusal be read, though it then resets or stops reading."""

    failure: Exception | None = None
    refused = False
    unread = 0
    _blocked = False

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self.unread += len(data)
        if data.startswith((b"HTTP/1.1 4", b"HTTP/1.1 5")):
            self.refused = True
            self.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self.failure = exc
        super().connection_lost(None)  # With the error, the reader would drop what it holds.

    def pause_writing(self) -> None:
        self._blocked = True
        super().pause_writing()

    def resume_writing(self) -> None:
        if self._blocked:
            self._blocked = False
            super().resume_writing()


class _Stream(httpcore.AsyncNetworkStream):
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, protocol: _Protocol
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._protocol = protocol
        self.before_read: Callable[[], Awaitable[None]] | None = None

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self.before_read:
            await self.before_read()
        data = await self._reader.read(max_bytes)
        self._protocol.refused = False
        self._protocol.unread -= len(data)
        if not data and self._protocol.failure:
            raise httpcore.ReadError(str(self._protocol.failure))
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if self._protocol.refused or self._writer.is_closing():
            raise httpcore.WriteError("the upstream has stopped reading")
        try:
            self._writer.write(buffer)
            await self._writer.drain()
        except OSError as error:
            raise httpcore.WriteError(str(error)) from error

    def close(self) -> None:
        self._writer.transport.abort()

    async def aclose(self) -> None:
        self.close()

    async def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> Self:
        await self._writer.start_tls(ssl_context, server_hostname=server_hostname)
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # How httpcore asks whether an idle connection is spent.
            return self._protocol.unread > 0 or self._reader.at_eof() or self._writer.is_closing()
        return self._writer.get_extra_info(info)


class OneSocket(httpcore.AsyncNetworkBackend):
    """Knows the socket that it opened, so that it can be closed at any stage of a handshake."""

    _stream: _Stream | None = None

    def close(self) -> None:
        if self._stream:
            self._stream.close()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        loop = asyncio.get_running_loop()
        reader = asyncio.StreamReader(_READ_AHEAD)
        protocol = _Protocol(reader)
        transport, _ = await loop.create_connection(lambda: protocol, host, port)
        self._stream = _Stream(
            reader, asyncio.StreamWriter(transport, protocol, reader, loop), protocol
        )
        return self._stream

    async def read_body(
        self, response: httpx.Response, deliver: Callable[[bytes], Awaitable[None]]
    ) -> None:
        """Chunks that arrived together are delivered together, and none waits for a later one."""
        assert isinstance(response.stream, httpx.AsyncByteStream)
        arrived: list[bytes] = []

        async def flush() -> None:
            if arrived:
                data = b"".join(arrived)
                arrived.clear()
                await deliver(data)

        stream = self._stream
        assert stream is not None
        stream.before_read, batch = flush, 1
        try:
            async for chunk in response.stream:
                arrived.append(chunk)
                # The first at once; then in slices, between other streams.
                if len(arrived) >= batch:
                    await flush()
                    await asyncio.sleep(0)
                    batch = _CHUNKS_AT_A_TIME
        finally:
            stream.before_read = None
            await flush()
