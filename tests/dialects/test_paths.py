import pytest

from prompttap.dialects import classify, dialect_for
from prompttap.model.entry import Kind
from tests.dialects.samples import ANTHROPIC, CHAT, RESPONSES

VERTEX = "/v1/projects/p/locations/global/publishers/anthropic/models"


@pytest.mark.parametrize(
    ("path", "dialect"),
    [
        ("/v1/messages?beta=true", ANTHROPIC),
        ("/gateway/anthropic/v1/messages/", ANTHROPIC),
        (f"{VERTEX}/claude-sonnet-4-5@20250929:streamRawPredict", ANTHROPIC),
        (f"{VERTEX}/claude-sonnet-4-5:rawPredict", ANTHROPIC),
        ("/backend-api/codex/responses", RESPONSES),
        ("/v1/responses/compact", RESPONSES),
        ("/openai/deployments/d/chat/completions?api-version=1", CHAT),
    ],
)
def test_a_generating_endpoint_is_known_under_any_prefix(path, dialect):
    assert (dialect_for(path), classify(path)) == (dialect, None)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/v1/messages/count_tokens?beta=true", (Kind.TOKEN_COUNT, ANTHROPIC)),
        (f"{VERTEX}/count-tokens:rawPredict", (Kind.TOKEN_COUNT, ANTHROPIC)),
        ("/v1/responses/input_tokens", (Kind.TOKEN_COUNT, RESPONSES)),
        ("/models?client_version=1", (Kind.MODEL_LIST, None)),
        ("/v1/models/gpt-5", (Kind.MODEL_LIST, None)),
        ("/v1/embeddings", (Kind.EMBEDDING, None)),
        ("/api/hello", (Kind.CONNECTION, None)),
        ("/v1/messages/batches", None),
        ("/v1/responses/resp_1", None),
        ("/v1/threads/t1/messages", None),
        ("/v1/chat/completions/c1/messages", None),
        ("/search?next=/v1/messages", None),
    ],
)
def test_no_other_endpoint_is_taken_to_generate(path, expected):
    assert (dialect_for(path), classify(path)) == (None, expected)
