"""What a name says of its value: a variable's, a header's or a query parameter's."""

import re
from functools import lru_cache

_SECRET_WORD = re.compile(
    r"(^|_)(pass|pw|pin|pat|auth|authorization|bearer|salt|sig|signature|cookie|creds?|jwt|dsn)\d*(_|$)"
    r"|(passw(or)?d|passphrase|secrets?|token|credentials?|(api|access|private|secret)keys?)\d*(_|$)"
    r"|(?<!mon)(?<!hot)key\d*(_|$)|(?<!by)(?<!com)pass$|_(pwd|keys|sk)(_|$)|webhook(_url)?$"
    r"|mnemonic|seed_phrase"
)
_ABOUT_A_SECRET = re.compile(
    r"_(path|file|dir|sock|name|type|mode|method|provider|host|domain|user|username|header|prefix"
    r"|region|length|limit|size|ttl|expiry|timeout|algorithm|enabled|endpoint|helper|ms|id|ur[il])$"
    r"|(^|_)(public|publishable|idempotency|cache|sort|primary|partition|config)_key|^sec_websocket"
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


@lru_cache(maxsize=1024)
def looks_secret(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-.]", "_", name).lower()
    about = _ABOUT_A_SECRET.search(words) and not words.endswith(("webhook_url", "access_key_id"))
    return bool(_SECRET_WORD.search(words)) and not about


@lru_cache(maxsize=1024)
def is_harmless_header(name: str) -> bool:
    return bool(_HARMLESS_HEADER.fullmatch(name))


def is_credential_header(name: str) -> bool:
    """Such a header is never shown, even on request."""
    private = looks_secret(name) or _ACCOUNT_HEADER.search(name) or name == "sec-websocket-protocol"
    return bool(private) and not is_harmless_header(name)
