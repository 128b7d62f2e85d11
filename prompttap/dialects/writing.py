"""What a dialect needs in order to answer a request itself, offline."""

import os
from collections.abc import Callable
from typing import NamedTuple

from prompttap.model.document import Json
from prompttap.model.prompt import Prompt, Reply

_DELTA_LENGTH = 16
_MAX_DELTAS = 200
_TRUNCATED = ("max_tokens", "max_output_tokens", "length")


class Writer(NamedTuple):
    content_key: str
    """The array that marks a body as this dialect's own response."""
    body: Callable[[Reply, Prompt], Json]
    """A response that holds a reply's text, reasoning and calls."""
    events: Callable[[Json, Prompt], list[Json | str]]
    """The stream that folds back into a response."""


def new_id(prefix: str) -> str:
    """Never repeats, even across runs: a client that resumes a session merges what shares an id."""
    return f"{prefix}offline{os.urandom(8).hex()}"


def deltas(text: str) -> list[str]:
    length = max(_DELTA_LENGTH, -(-len(text) // _MAX_DELTAS))
    return [text[at : at + length] for at in range(0, len(text), length)]


def is_truncated(reply: Reply) -> bool:
    return reply.stop_reason in _TRUNCATED


def calls_tools(reply: Reply) -> bool:
    return any(part.kind == "tool_call" for part in reply.parts)
