"""A made-up agent session: requests that grow by a tool round trip, and replies of 200 events."""

import json
import random
from collections.abc import Iterator

EVENTS = 200
HEADERS = {
    "content-type": "application/json",
    "accept": "application/json",
    "anthropic-version": "2023-06-01",
    "anthropic-beta": "interleaved-thinking-2025-05-14,context-management-2025-06-27",
    "x-api-key": "sk-ant-api03-made-up-key-for-the-benchmark-0123456789",
    "user-agent": "claude-cli/2.1.358 (external, cli)",
    "x-app": "cli",
    **{f"x-stainless-{name}": "x" for name in ("arch", "lang", "os", "runtime", "timeout")},
}
_WORDS = [
    "def",
    "return",
    "self",
    "import",
    "value",
    "request",
    "the",
    "a",
    "of",
    "to",
    "in",
    "for",
    "if",
    "not",
    "None",
    "config",
    "parse",
    "error",
    "test",
    "result",
    "items",
    "index",
    "path",
    '"name"',
    "é",
    "data[0]",
    "{key}",
    "::",
    "->",
    "//",
    "42",
    "https://example.com/docs",
    "high",
]


def prose(rng: random.Random, size: int) -> str:
    lines = (" ".join(rng.choices(_WORDS, k=10)) for _ in range(size // 58 + 1))
    return "\n".join(lines)[:size]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def session(
    turns: int, first: int = 100_000, last: int = 1_000_000, seed: int = 0
) -> Iterator[bytes]:
    """Anthropic request bodies of about `first` to `last` bytes, with a moving cache marker."""
    rng = random.Random(seed)
    schema = {"type": "object", "properties": {"file_path": {"type": "string"}}}
    tools = [
        {"name": f"Tool{n}", "description": prose(rng, first // 40), "input_schema": schema}
        for n in range(25)
    ]
    fixed = {"model": "claude-sonnet-4-5", "max_tokens": 32000, "stream": True, "tools": tools}
    opening = compact(fixed | {"system": [{"type": "text", "text": prose(rng, first // 4)}]})[:-1]
    history = [compact({"role": "user", "content": f"Task {seed}: {prose(rng, 200)}"})]
    for turn in range(turns):
        call = {
            "type": "tool_use",
            "id": f"toolu_{seed}_{turn}",
            "name": "Tool1",
            "input": {"file_path": f"src/m{turn}.py"},
        }
        text = prose(rng, max(int((last - first) / turns * 0.93) - 220, 10))
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": text}
        history.append(compact({"role": "assistant", "content": [call]}))
        marked = compact(
            {"role": "user", "content": [result | {"cache_control": {"type": "ephemeral"}}]}
        )
        yield b'%s,"messages":[%s,%s]}' % (opening, b",".join(history), marked)
        history.append(compact({"role": "user", "content": [result]}))


def event(data: dict[str, object]) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (str(data["type"]).encode(), compact(data))


def delta(text: str) -> bytes:
    return event(
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}
    )


def opening_events(request_size: int) -> list[bytes]:
    usage = {"input_tokens": 5, "cache_read_input_tokens": request_size // 4, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5"}
    return [
        event({"type": "message_start", "message": message | {"content": [], "usage": usage}}),
        event(
            {
                "type": "content_block_start",
                "index": 0,
                "content_block": {"type": "text", "text": ""},
            }
        ),
    ]


CLOSING_EVENTS = [
    event({"type": "content_block_stop", "index": 0}),
    event(
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": 600},
        }
    ),
    event({"type": "message_stop"}),
]
