"""The secrets inside a compound value, which may be echoed one by one."""

import re
from urllib.parse import unquote

from prompttap.scrub.names import looks_secret
from prompttap.scrub.spelling import is_distinctive

_PASSWORD = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_TOKEN_AS_USER = re.compile(r"://([^/:@\s]{16,})@")
_FIELD = re.compile(r"""(?<![\w-])([\w-]++)["']? ?[=:] ?["']?([^\s"'&;,/][^\s"'&;,]*)""")


def inner_secrets(value: str) -> list[str]:
    """Of a URL, a connection string or a JSON object."""
    fields = [found for name, found in _FIELD.findall(value) if looks_secret(name)]
    tokens = filter(is_distinctive, [*fields, *_TOKEN_AS_USER.findall(value)])
    return list(map(unquote, [*_PASSWORD.findall(value), *tokens]))
