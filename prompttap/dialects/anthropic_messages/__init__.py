"""Anthropic's Messages API, direct or on Vertex and Foundry."""

from prompttap.dialects.anthropic_messages.reply import MessageFolder, error_body, parse_reply
from prompttap.dialects.anthropic_messages.request import parse_request, reveal_thinking
from prompttap.dialects.dialect import Dialect, DropReply

DIALECT = Dialect(
    name="anthropic_messages",
    endpoint=r"/messages|:streamRawPredict|:rawPredict",
    parse_request=parse_request,
    folder=MessageFolder,
    parse_reply=parse_reply,
    error_body=error_body,
    # After a 4xx, Claude Code resends with features stripped or on an older model.
    drop_reply=DropReply(502),  # Claude Code resends a 503 once when it talks to Anthropic.
    reveal_thinking=reveal_thinking,
)
