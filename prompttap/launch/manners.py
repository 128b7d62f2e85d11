"""Tells the relay, from the dialects, the little that it must know of the APIs."""

import json

from prompttap.dialects import (
    Dialect,
    anthropic_messages,
    classify,
    dialect_for,
    openai_responses,
    turns,
)
from prompttap.dialects.values import as_object
from prompttap.model.http import Headers, RequestHead, header
from prompttap.proxy.manners import OwnReply


def _spoken_by(head: RequestHead) -> Dialect:
    known = classify(head.path)
    usual = anthropic_messages if header(head.headers, "anthropic-version") else openai_responses
    dialect: Dialect = dialect_for(head.path) or (known and known[1]) or usual.DIALECT
    return dialect


def _error(dialect: Dialect, status: int, headers: Headers, message: str) -> OwnReply:
    body = json.dumps(dialect.error_body(status, message)).encode()
    framing = (("content-type", "application/json"), ("content-length", str(len(body))))
    return OwnReply(status, (*headers, *framing), body)


class DialectManners:
    refusal_frame = staticmethod(turns.drop_frame)
    opens_turn = staticmethod(turns.opens_turn)
    ends_turn = staticmethod(turns.ends_turn)

    def asks_a_model(self, head: RequestHead) -> bool:
        return head.method == "POST" and dialect_for(head.path) is not None

    def failure(self, head: RequestHead, message: str) -> OwnReply:
        return _error(_spoken_by(head), 502, (), message)

    def refusal(self, head: RequestHead, message: str) -> OwnReply:
        dialect = _spoken_by(head)
        return _error(dialect, *dialect.drop_reply, message)


def reveal_thinking(head: RequestHead, body: bytes) -> bytes | None:
    rewritten = _spoken_by(head).reveal_thinking(as_object(json.loads(body)))
    return None if rewritten is None else json.dumps(rewritten, separators=(",", ":")).encode()
