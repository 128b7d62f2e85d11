"""The official SDKs, checking every reply against their own types, behind one small interface."""

import json
from typing import NamedTuple

import anthropic
import openai

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
_STRICT = {"api_key": "made-up", "max_retries": 0, "_strict_response_validation": True}


class Said(NamedTuple):
    text: str
    reasoning: str = ""
    calls: tuple = ()
    truncated: bool = False


def clients(tap):
    def direct(sdk):
        return sdk.DefaultHttpxClient(trust_env=False)

    return (
        anthropic.Anthropic(base_url=tap.url, http_client=direct(anthropic), **_STRICT),
        openai.OpenAI(base_url=f"{tap.url}/v1", http_client=direct(openai), **_STRICT),
    )


def ask_messages(tap, words, stream):
    request = {"model": "m", "max_tokens": 99, "messages": [{"role": "user", "content": words}]}
    with clients(tap)[0] as client:
        if stream:
            with client.messages.stream(**request) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(**request)
    blocks = message.content
    calls = tuple((block.name, block.input) for block in blocks if block.type == "tool_use")
    assert (message.stop_reason == "tool_use") == bool(calls)
    return Said(
        "".join(block.text for block in blocks if block.type == "text"),
        "".join(block.thinking for block in blocks if block.type == "thinking"),
        calls,
        message.stop_reason == "max_tokens",
    )


def ask_responses(tap, words, stream):
    with clients(tap)[1] as client:
        if stream:
            with client.responses.stream(model="m", input=words) as events:
                received = list(events)
            response = received[-1].response
            deltas = [each.delta for each in received if each.type == "response.output_text.delta"]
            assert "".join(deltas) == response.output_text
        else:
            response = client.responses.create(model="m", input=words)
    return _from_response(response)


def ask_websocket(tap, words, stream):
    direct = {"proxy": None}
    with (
        clients(tap)[1] as client,
        client.responses.connect(websocket_connection_options=direct) as socket,
    ):
        socket.response.create(model="m", input=words)
        closing = next(e for e in socket if e.type in ("response.completed", "response.incomplete"))
    return _from_response(closing.response)


def _from_response(response):
    items = response.output
    return Said(
        response.output_text,
        "".join(each.text for item in items if item.type == "reasoning" for each in item.summary),
        tuple((i.name, json.loads(i.arguments)) for i in items if i.type == "function_call"),
        response.status == "incomplete",
    )


def ask_chat(tap, words, stream):
    request = {"model": "m", "messages": [{"role": "user", "content": words}]}
    with clients(tap)[1] as client:
        if stream:
            with client.chat.completions.stream(**request) as events:
                events.until_done()
                (choice,) = events.current_completion_snapshot.choices
        else:
            (choice,) = client.chat.completions.create(**request).choices
    functions = [call.function for call in choice.message.tool_calls or ()]
    assert (choice.finish_reason == "tool_calls") == bool(functions)
    return Said(
        choice.message.content or "",
        getattr(choice.message, "reasoning_content", ""),
        tuple((each.name, json.loads(each.arguments)) for each in functions),
        choice.finish_reason == "length",
    )


WAYS = {
    "messages": (ask_messages, False),
    "messages streamed": (ask_messages, True),
    "responses": (ask_responses, False),
    "responses streamed": (ask_responses, True),
    "responses on a socket": (ask_websocket, True),
    "chat": (ask_chat, False),
    "chat streamed": (ask_chat, True),
}


def ask(way, tap, words):
    through, stream = WAYS[way]
    return through(tap, words, stream)
