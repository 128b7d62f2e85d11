"""`--api-key`: our key in place of the client's, in the header that the client's API expects."""

from prompttap.model.http import Headers, header
from prompttap.proxy.headers import without

_KEY_HEADERS = ("x-api-key", "api-key", "x-goog-api-key")
_OF_THE_CLIENTS_ACCOUNT = ("chatgpt-account-id", "openai-organization", "openai-project", "cookie")


def with_key(headers: Headers, key: str) -> Headers:
    used = next((name for name in _KEY_HEADERS if header(headers, name) is not None), None)
    # A made-up bearer token is how Claude Code starts without a key, but Anthropic wants this.
    if used is None and header(headers, "anthropic-version") and not key.startswith("sk-ant-oat"):
        used = "x-api-key"
    credential = (used, key) if used else ("authorization", f"Bearer {key}")
    return (
        *without(headers, ("authorization", *_KEY_HEADERS, *_OF_THE_CLIENTS_ACCOUNT)),
        credential,
    )
