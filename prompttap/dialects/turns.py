"""Turns of the Responses API: where they start and end on a WebSocket, and what they continue.

A request with `previous_response_id` holds only what is new. Its full context is the earlier
request's full input, then that response's output, then its own input.
"""

import json
import re

from prompttap.dialects.folding import Folded
from prompttap.dialects.openai_responses.reply import CLOSING
from prompttap.dialects.openai_responses.request import read_input
from prompttap.dialects.sse import leading_type
from prompttap.dialects.values import as_items, as_object, as_text, object_in
from prompttap.model.document import Document, Piece
from prompttap.model.prompt import Message, Prompt

_PARSED_UP_TO = 32 * 1024
_TYPE_KEY = re.compile(rb'"type"\s*:\s*\Z')


def opens_turn(frame: bytes) -> bool:
    return _is_one_of(frame, ("response.create",))


def ends_turn(frame: bytes) -> bool:
    return _is_one_of(frame, (*CLOSING, "error"))


def _is_one_of(frame: bytes, types: tuple[str, ...]) -> bool:
    if found := leading_type(frame):
        return found in types
    if len(frame) <= _PARSED_UP_TO:
        return object_in(frame).get("type") in types
    # Parsing this much would stall the relay. A dotted type never occurs nested, so finding it is
    # enough; `error` does, but is never so long.
    return any(_holds_type(frame, f'"{kind}"'.encode()) for kind in types if "." in kind)


def _holds_type(frame: bytes, quoted: bytes) -> bool:
    at = len(frame)
    while (at := frame.rfind(quoted, 0, at)) >= 0:
        if _TYPE_KEY.search(frame, max(at - 256, 0), at):
            return True
    return False


def drop_frame(message: str) -> bytes:
    """Ends a turn so that the client shows the message and does not retry."""
    response = {
        "id": "resp_dropped",
        "object": "response",
        "status": "failed",
        "output": [],
        "error": {"code": "invalid_prompt", "message": message},
    }
    frame = {"type": "response.failed", "sequence_number": 0, "response": response}
    return json.dumps(frame).encode()


def continued_response(document: Document) -> str | None:
    return as_text(document.get("previous_response_id")) or None


def output_pieces(folded: Folded) -> tuple[Piece, ...]:
    return tuple(map(Piece, as_items(as_object(folded.body).get("output"))))


def with_history(
    document: Document, earlier: Document, earlier_output: tuple[Piece, ...]
) -> Document:
    """The request as it would be sent whole. `earlier` must itself be whole."""
    fields = {key: value for key, value in document.fields.items() if key != "previous_response_id"}
    fields["input"] = (*_input_items(earlier), *earlier_output, *_input_items(document))
    return Document(fields)


def history_length(full: Prompt, own_document: Document) -> int:
    """How many of the leading `full.messages` earlier turns supplied."""
    own = sum(isinstance(item.derive(read_input), Message) for item in _input_items(own_document))
    return max(len(full.messages) - own, 0)


def _input_items(document: Document) -> tuple[Piece, ...]:
    found = document.fields.get("input")
    if isinstance(found, Piece) and isinstance(found.value, str):
        return (found.derive(_as_message),)
    return document.pieces("input")


def _as_message(text: Piece) -> Piece:
    return Piece({"role": "user", "content": text.value})
