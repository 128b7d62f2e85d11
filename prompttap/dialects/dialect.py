"""What every dialect provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from prompttap.dialects.folding import Folded, Folder
from prompttap.dialects.sse import Event
from prompttap.model.document import Document, Json
from prompttap.model.http import Headers
from prompttap.model.prompt import Prompt, Reply


class DropReply(NamedTuple):
    """A refusal that the dialect's clients show once, with no retry or change of model."""

    status: int
    headers: Headers = (("x-should-retry", "false"),)


@dataclass(frozen=True, slots=True)
class Dialect:
    name: str
    endpoint: str
    """A pattern for the end of the paths that generate."""
    parse_request: Callable[[Document, str], Prompt]
    """Takes the body and the path. A piece seen before gives the same Message or Tool again."""
    folder: type[Folder]
    parse_reply: Callable[[Folded], Reply]
    error_body: Callable[[int, str], Json]
    """The provider's own error shape, for a status and a message."""
    drop_reply: DropReply
    reveal_thinking: Callable[[Json], Json | None]
    """A copy of a request that asks for summaries of the thinking it already has on, or None."""

    def fold(self, events: Iterable[Event]) -> Folded:
        return self.folder().fold(events)
