"""A loopback server whose every byte a test decides, and a client of the same kind."""

import json
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass
class Message:
    """A request or a response, as it was on the wire."""

    line: str
    headers: list
    body: bytes = b""
    complete: bool = True
    socket: Any = None

    def header(self, name):
        return next((value for key, value in self.headers if key == name), None)

    @property
    def target(self):
        return self.line.split(" ")[1]

    @property
    def status(self):
        return int(self.line.split(" ")[1])

    @property
    def json(self):
        return json.loads(self.body)


def read_head(file):
    line = file.readline().decode("latin-1").strip()
    pairs = (
        text.decode("latin-1").partition(":") for text in iter(lambda: file.readline().strip(), b"")
    )
    return (
        Message(line, [(name.lower(), value.strip()) for name, _, value in pairs]) if line else None
    )


def read_body(file, message):
    if message.header("transfer-encoding"):
        chunks = []
        while (size := file.readline().strip()) and int(size, 16):
            chunks.append(file.read(int(size, 16) + 2)[:-2])
        message.body, message.complete = b"".join(chunks), bool(size and file.readline())
    else:
        size = int(message.header("content-length") or 0)
        message.body = file.read(size)
        message.complete = len(message.body) == size
    return message


def head(line, headers):
    return "".join([f"{line}\r\n", *(f"{n}: {v}\r\n" for n, v in headers), "\r\n"]).encode(
        "latin-1"
    )


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def response(body=b"{}", status=200, headers=(("content-type", "application/json"),)):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return head(f"HTTP/1.1 {status} X", [*headers, ("content-length", len(body))]) + body


def stream(pieces, headers=(("content-type", "text/event-stream"),), end=True):
    yield head("HTTP/1.1 200 OK", [*headers, ("transfer-encoding", "chunked")])
    yield from map(chunk, pieces)
    yield chunk(b"") if end else None


class Upstream:
    """`answer(request)` gives bytes, or yields them; a None among them closes the connection."""

    def __init__(self, answer=lambda request: response(), tls=None):
        self.answer, self.requests, self.connections = answer, [], set()
        outer = self

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                outer.connections.add(self)
                with suppress(OSError):
                    self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    with (
                        tls.wrap_socket(self.request, server_side=True)
                        if tls
                        else self.request as s
                    ):
                        outer._serve(s)
                outer.connections.discard(self)

        class Server(socketserver.ThreadingTCPServer):
            daemon_threads = True
            request_queue_size = 1024

        self._server = Server(("127.0.0.1", 0), Handler)
        self.port = self._server.server_address[1]
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def _serve(self, connection):
        with connection.makefile("rb") as file:
            while request := read_head(file):
                request.socket = connection
                self.requests.append(read_body(file, request))
                answer = self.answer(request)
                for piece in [answer] if answer is None or isinstance(answer, bytes) else answer:
                    if piece is None:
                        return
                    connection.sendall(piece)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


def send_raw(port, line, headers=(), body=None):
    """Returns the open socket."""
    connection = socket.create_connection(("127.0.0.1", port), 60)
    length = [] if body is None else [("content-length", len(body))]
    connection.sendall(
        head(f"{line} HTTP/1.1", [("host", f"127.0.0.1:{port}"), *headers, *length]) + (body or b"")
    )
    return connection


def fetch_raw(port, line, headers=(), body=None):
    with send_raw(port, line, headers, body) as connection, connection.makefile("rb") as file:
        return read_body(file, read_head(file))


def unused_port():
    """Bound but not listening, so that nobody else can take it: keep the socket."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held
