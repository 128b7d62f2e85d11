"""What a name says of its value: a variable's, a header's or a query parameter's."""

import re
from functools import lru_cache

_SECRET_WORDS = (
    r"(?:(^|_)(pw|pin|pat|auth|authorization|bearer|salt|cookie|creds?|jwt|dsn)|_(pwd|sk)"
    r"|(?<!by)(?<!com)pass|passw(or)?d|passphrase|secrets?|token|credentials?|mnemonic|seed_phrase"
    r"|(api|access|private|secret|signing|encryption|master)_?keys?|webhook(_url)?)_?\d*"
)
_SECRET = re.compile(rf"{_SECRET_WORDS}$|passw(or)?d_(prod|dev|test|staging|old|new|local)$")
_PERHAPS_SECRET = re.compile(rf"({_SECRET_WORDS}|keys?\d*|(^|_)sig(nature)?)(_|$)")
_ABOUT_A_SECRET = re.compile(
    r"_(path|file|dir|sock|name|type|mode|model|method|provider|host|domain|user|username|prefix"
    r"|region|algorithm|endpoint|helper|issuer|audience|(?<!secret_)(?<!access_key_)id)$"
    r"|(^|_)(public|publishable|idempotency|cache|sort|partition|project|config)_key|^sec_websocket"
)

_HARMLESS_HEADER = re.compile(
    r"accept(-.*)?|access-control-.*|age|allow|alt-svc|cache-control|connection|date|etag|expect"
    r"|content-(encoding|language|length|type|security-policy)|expires|host|keep-alive|pragma"
    r"|cross-origin-.*|referrer-policy|retry-after(-ms)?|sec-fetch-.*|server|server-timing|te"
    r"|sec-websocket-(accept|extensions|key|version)|strict-transport-security|traceparent"
    r"|transfer-encoding|upgrade|user-agent|vary|via|x-content-type-options|x-frame-options"
    r"|x-robots-tag|cf-(cache-status|ray)|x-envoy-upstream-service-time|x-should-retry"
    r"|(x-)?(client-|oai-)?request-id|x-app|x-initiator|originator|version|idempotency-key"
    r"|x-stainless-(arch|async|(stream-)?helper|helper-method|lang|os|package-version|raw-response"
    r"|read-timeout|retry-count|runtime|runtime-version|timeout)"
    r"|anthropic-(beta|version|dangerous-direct-browser-access|ratelimit-.*)"
    r"|x-claude-code-((parent-)?agent|prompt|session)-id|x-claude-code-(agent-type|request-class)"
    r"|x-claude-(1p-request-class|code-prev-tool-durations)|x-codex-exclude(-stream-fields)?"
    r"|x-claude-code-sandy-plover|x-codex-routing-hint|x-openai-(account-routing-override|fedramp)"
    r"|x-openai-internal-codex-(residency|responses-lite)"
    r"|openai-(beta|model|processing-ms|version)|x-ratelimit-.*|x-openai-subagent|x-models-etag"
    r"|(x-)?session[-_]id|(parent-)?thread-id|x-session-affinity|x-reasoning-included"
    r"|x-codex-(beta-features|parent-thread-id|turn-metadata|window-id|(.*-)?(primary|secondary)-.*)"
)
_ACCOUNT_HEADER = re.compile(r"account|organi[sz]ation|installation|device|project|turn-state")

HARMLESS_QUERY = frozenset(
    {"after", "after_id", "alt", "api-version", "before_id", "beta", "client_version", "limit"}
)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-.]", "_", name).lower()


def is_secret(name: str) -> bool:
    """`DB_PASSWORD`: whatever it holds is a secret."""
    return bool(_SECRET.search(_words(name)))


def may_be_secret(name: str) -> bool:
    """Also `TOKEN_PROD` and `MAPS_KEY`, but so `TOKEN_COUNT` and `JOB_KEY` too."""
    words = _words(name)
    return bool(_PERHAPS_SECRET.search(words)) and not _ABOUT_A_SECRET.search(words)


@lru_cache(maxsize=1024)
def is_harmless_header(name: str) -> bool:
    return bool(_HARMLESS_HEADER.fullmatch(name))


def is_credential_header(name: str) -> bool:
    """Such a header is never shown, even on request."""
    private = (
        may_be_secret(name) or _ACCOUNT_HEADER.search(name) or name == "sec-websocket-protocol"
    )
    return bool(private) and not is_harmless_header(name)
