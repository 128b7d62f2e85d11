"""Which source each stretch of a message came from."""

import re
from typing import Literal, NamedTuple

from prompttap.model.prompt import Message, Part

Category = Literal[
    "base_prompt",
    "instructions",
    "memory",
    "skills",
    "hooks",
    "mcp",
    "tools",
    "tool_results",
    "images",
    "reasoning",
    "assistant",
    "user",
    "context",
    "unattributed",
]


class Segment(NamedTuple):
    start: int
    end: int
    category: Category
    label: str


def segments_of(message: Message) -> tuple[tuple[Segment, ...], ...]:
    return tuple(
        (Segment(0, len(part.text), *_source(message.role, part)),) for part in message.parts
    )


def _source(role: str, part: Part) -> tuple[Category, str]:
    if part.kind == "image":
        return "images", "Images"
    if part.kind == "reasoning":
        return "reasoning", "Reasoning"
    if part.kind == "tool_result":
        return "tool_results", "Tool result"
    if role == "assistant":
        return "assistant", "Replies"
    if role != "user":
        return "base_prompt", "Base prompt"
    if re.match(r"\s*(<[a-z_ -]+>|# AGENTS.md)", part.text):
        return "context", "Injected context"
    return "user", "User's words"
