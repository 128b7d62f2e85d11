"""Judges a value by its look, where its name does not settle whether it is a secret."""

import re
from urllib.parse import unquote

from prompttap.scrub.names import is_secret, may_be_secret
from prompttap.scrub.spelling import is_distinctive

_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_TOKEN_AS_USER = re.compile(r"://([^/:@\s]{16,})@")
_FIELD = re.compile(r"""(?<![\w-])([\w-]++)["']? ?[=:] ?["']?([^\s"'&;,/][^\s"'&;,]*)""")
_AFTER_A_SCHEME = re.compile(r"\b(?i:bearer|basic|token) +(\S+)")
# Models, ids of replies, times, media types, URLs and paths: a body needs these readable.
_ORDINARY = re.compile(
    r"claude-(\w+-)?\d|gpt-\d|^o\d\b|^(msg|resp|chatcmpl|req)[_-]|^[\d.:TZ-]{0,24}$|^\w+/[a-z.+-]+$"
    r"|://|^(/[a-z_.-]+\d*)+/?$|\s"
)
_LONG_WORD = re.compile(r"[\w+/=-]{16,}")


def looks_like_a_token(value: str) -> bool:
    random = any(map(str.isdigit, value)) or _LONG_WORD.fullmatch(value)
    return len(value) >= 8 and bool(random) and not _ORDINARY.search(value)


def holds_a_secret(name: str, value: str) -> bool:
    return is_secret(name) or (may_be_secret(name) and looks_like_a_token(value))


def inner_secrets(value: str) -> list[str]:
    """Of a URL, a connection string, a JSON object or a header, which may be echoed one by one."""
    tokens = [found for name, found in _FIELD.findall(value) if holds_a_secret(name, found)]
    tokens += _TOKEN_AS_USER.findall(value)
    tokens += filter(looks_like_a_token, _AFTER_A_SCHEME.findall(value))
    return list(map(unquote, [*_PASSWORD.findall(value), *filter(is_distinctive, tokens)]))
