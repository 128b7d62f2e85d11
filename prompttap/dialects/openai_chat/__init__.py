"""OpenAI's Chat Completions API, and the many servers that speak it."""

from prompttap.dialects.dialect import Dialect, DropReply
from prompttap.dialects.openai_chat.reply import ChatFolder, parse_reply
from prompttap.dialects.openai_chat.request import parse_request
from prompttap.dialects.openai_shared import error_body

DIALECT = Dialect(
    name="openai_chat",
    endpoint=r"/chat/completions",
    parse_request=parse_request,
    folder=ChatFolder,
    parse_reply=parse_reply,
    error_body=error_body,
    drop_reply=DropReply(400),
    reveal_thinking=lambda body: None,  # The API has no summaries to ask for.
)
