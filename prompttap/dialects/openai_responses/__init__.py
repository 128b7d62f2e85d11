"""OpenAI's Responses API. A WebSocket frame is a request body or a stream event, with a `type`."""

from prompttap.dialects.dialect import Dialect, DropReply
from prompttap.dialects.openai_responses.reply import ResponseFolder, parse_reply
from prompttap.dialects.openai_responses.request import parse_request, reveal_thinking
from prompttap.dialects.openai_shared import error_body

DIALECT = Dialect(
    name="openai_responses",
    endpoint=r"/responses|/responses/compact",
    parse_request=parse_request,
    folder=ResponseFolder,
    parse_reply=parse_reply,
    error_body=error_body,
    # Codex retries any other status but 429, which it reports as a rate limit.
    drop_reply=DropReply(400),
    reveal_thinking=reveal_thinking,
)
