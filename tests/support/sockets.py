"""A WebSocket upstream for the Responses API, and a client for it."""

import json
import threading
from contextlib import contextmanager

from websockets.sync.client import connect
from websockets.sync.server import serve


def create(*texts, **fields):
    items = [{"type": "message", "role": "user", "content": text} for text in texts]
    return json.dumps({"type": "response.create", "model": "gpt-5", "input": items, **fields})


def answer_frames(text, response_id="resp_1"):
    item = {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    }
    usage = {"input_tokens": 100, "output_tokens": 10}
    events = [
        {"type": "response.created", "response": {"id": response_id}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {"id": response_id, "usage": usage}},
    ]
    return list(map(json.dumps, events))


class SocketUpstream:
    """By default it answers turn N with "answer N" as `resp_N`."""

    def __init__(self, handler=None, **options):
        self.frames, self.handshakes, self.closed = [], [], []
        self._handler = handler or self._answer_turns
        self._server = serve(self._handle, "127.0.0.1", 0, max_size=None, **options)
        self.port = self._server.socket.getsockname()[1]
        self.url = f"http{'s' if 'ssl' in options else ''}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def _handle(self, connection):
        self.handshakes.append(connection.request)
        try:
            self._handler(connection)
        finally:
            self.closed.append((connection.protocol.close_code, connection.protocol.close_reason))

    def _answer_turns(self, connection):
        for frame in connection:
            self.frames.append(frame)
            for reply in answer_frames(f"answer {len(self.frames)}", f"resp_{len(self.frames)}"):
                connection.send(reply)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()


@contextmanager
def socket_to(tap, path="/v1/responses", **options):
    options = {"proxy": None, "max_size": None, "open_timeout": 60, **options}
    with connect(f"ws://127.0.0.1:{tap.port}{path}", **options) as connection:
        yield connection


def take_turn(connection, frame):
    connection.send(frame)
    received = [connection.recv(60)]
    while json.loads(received[-1])["type"] not in ("response.completed", "response.failed"):
        received.append(connection.recv(60))
    return received
