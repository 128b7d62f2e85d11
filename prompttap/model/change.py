"""What differs between two prompts."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from prompttap.model.entry import Section
from prompttap.model.prompt import Message


class Span(NamedTuple):
    text: str
    changed: bool = False


class Line(NamedTuple):
    op: Literal["same", "added", "removed", "folded"]
    spans: tuple[Span, ...] = ()
    folded: int = 0
    """How many unchanged lines a `folded` line stands for."""


@dataclass(frozen=True, slots=True)
class Change:
    section: Section
    status: Literal["added", "removed", "changed", "unchanged"]
    title: str
    """What it is about: a tool's or parameter's name, `message 12 (user)`, `41 messages`."""
    item: int | None = None
    """Index into the newer prompt's section, as in `Location`; None for what was removed."""
    part: int = 0
    message: Message | None = None
    """A whole message that was added or removed; it then has no `lines`."""
    lines: tuple[Line, ...] = ()
    noise: bool = False
