"""Each dialect's writer. Kept apart from the parsers, which every run loads."""

from prompttap.dialects import anthropic_messages, openai_chat, openai_responses
from prompttap.dialects.anthropic_messages import stub as anthropic_stub
from prompttap.dialects.openai_chat import stub as chat_stub
from prompttap.dialects.openai_responses import stub as responses_stub

WRITERS = {
    anthropic_messages.DIALECT: anthropic_stub.WRITER,
    openai_responses.DIALECT: responses_stub.WRITER,
    openai_chat.DIALECT: chat_stub.WRITER,
}
