"""A request's settings, under one name whichever dialect spelled them."""

from collections.abc import Container, Iterator
from typing import Any

from prompttap.model.document import Document, Json

_SPELLINGS = {
    "max_tokens": ("max_output_tokens", "max_completion_tokens"),
    "reasoning_effort": ("reasoning.effort", "output_config.effort"),
    "reasoning_summary": ("reasoning.summary", "reasoning.generate_summary"),
    "response_format": ("text.format", "output_config.format", "output_format"),
    "stop": ("stop_sequences",),
    "tool_choice": ("function_call",),
    "verbosity": ("text.verbosity",),
}
_SPELLED_ALIKE = (
    "cache_control",
    "context_management",
    "frequency_penalty",
    "include",
    "logit_bias",
    "logprobs",
    "max_tool_calls",
    "n",
    "parallel_tool_calls",
    "presence_penalty",
    "prompt_cache_retention",
    "seed",
    "service_tier",
    "speed",
    "store",
    "stream",
    "temperature",
    "thinking",
    "top_k",
    "top_logprobs",
    "top_p",
    "truncation",
)
_NEUTRAL = {name: name for name in (*_SPELLINGS, *_SPELLED_ALIKE)} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings
}
# Objects that only group settings; their members are read one by one.
_GROUPS = frozenset({"diagnostics", "output_config", "prompt_cache_options", "reasoning", "text"})
_NOISY = frozenset(
    {
        "client_metadata",
        "diagnostics.previous_message_id",
        "metadata",
        "previous_response_id",
        "prompt_cache_key",
        "prompt_cache_options.comparison_response_id",
        "safety_identifier",
        "type",  # A WebSocket frame's envelope.
        "user",
    }
)


def neutral_parameter(name: str) -> str:
    """The name in `Prompt.parameters` for any dialect's spelling. Others come back as they are."""
    return _NEUTRAL.get(name, name)


def spellings_of(name: str) -> tuple[str, ...]:
    neutral = neutral_parameter(name)
    return (neutral, *_SPELLINGS.get(neutral, ()))


def read_fields(document: Document, skipped: Container[str]) -> tuple[Json, Json, frozenset[str]]:
    """The parameters, the unmodelled fields, and the noisy names among them."""
    parameters: Json = {}
    unmodelled: Json = {}
    for path, value in _paths(document, skipped):
        name = _NEUTRAL.get(path)
        if name is None or value is None or name in parameters:
            unmodelled[path] = value
        else:
            parameters[name] = value
    return parameters, unmodelled, _NOISY.intersection(unmodelled)


def _paths(document: Document, skipped: Container[str]) -> Iterator[tuple[str, Any]]:
    for key in document.fields:
        if key in skipped:
            continue
        value = document.get(key)
        if key in _GROUPS and isinstance(value, dict):
            yield from ((f"{key}.{member}", setting) for member, setting in value.items())
        else:
            yield key, value
