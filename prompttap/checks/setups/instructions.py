"""What a client puts among the messages to steer the model, as opposed to the conversation."""

import re
from collections import defaultdict
from typing import NamedTuple

from prompttap.insights.sources import Segment, segments_of
from prompttap.model.prompt import Message

_NOUNS = {
    "instructions": "",
    "memory": "",
    "skills": "skills: ",
    "hooks": "hook: ",
    "mcp": "MCP server: ",
    "context": "",
    "unattributed": "",
}
_FILES = ("instructions", "memory")
_ABOUT_THE_USER = {"Git status", "Account"}
_PASSING = _ABOUT_THE_USER | {
    "Attached files",
    "Compaction prompt",
    "Compaction summary",
    "Date",
    "Editor state",
    "Interruptions",
    "Local commands",
    "Notes on files",
    "Reminders",
    "Token budget",
}
"""Labels of injected text that reports on the moment, and so differs between any two runs."""
_WRAPPER = re.compile(r"\A\s*<system-reminder>|</system-reminder>\s*\Z")


class Instruction(NamedTuple):
    name: str
    text: str
    is_file: bool


def instructions_in(message: Message) -> list[Instruction]:
    """One for each source. Use through `message.derive`."""
    texts = defaultdict(list)
    for part, segments in zip(message.parts, message.derive(segments_of), strict=True):
        if part.noise or part.kind not in ("text", "tool_result"):
            continue
        for start, end, category, label in _lasting(message.role, segments):
            if text := _WRAPPER.sub("", part.text[start:end]).strip():
                texts[_NOUNS[category] + label, category in _FILES].append(text)
    return [Instruction(name, "\n\n".join(each), file) for (name, file), each in texts.items()]


def _lasting(role: str, segments: tuple[Segment, ...]) -> list[Segment]:
    kept = [each for each in segments if each.category in _NOUNS and each.label not in _PASSING]
    if role not in ("system", "developer", "user", "tool"):
        return []
    if _ABOUT_THE_USER.isdisjoint(each.label for each in segments):
        return kept
    # The words around a repository's status come and go with it.
    return [
        each
        for each in kept
        if each.category != "unattributed" and each.label != "Preamble of instructions"
    ]
