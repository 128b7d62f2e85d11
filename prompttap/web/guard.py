"""Keeps web pages out. Any page may send requests to 127.0.0.1, or rebind its own name to it."""

import re
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_HOST = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


def refusal(status: int, reason: str) -> JSONResponse:
    return JSONResponse({"error": reason}, status)


def loopback_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        hosts = [value for name, value in scope["headers"] if name == b"host"]
        allowed = len(hosts) == 1 and _LOOPBACK_HOST.fullmatch(hosts[0])
        answer = (
            app if allowed else refusal(403, "PromptTap only answers as 127.0.0.1 or localhost.")
        )
        await answer(scope, receive, send)

    return guarded


def programs_only(app: ASGIApp) -> ASGIApp:
    """Browsers always send one of these headers, and pages cannot remove them. Programs do not."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        from_page = any(name in (b"origin", b"sec-fetch-site") for name, _ in scope["headers"])
        reason = "Browsers may not use this proxy. `prompttap open` opens the dashboard."
        await (refusal(403, reason) if from_page else app)(scope, receive, send)

    return guarded


def with_token(app: ASGIApp, token: str) -> ASGIApp:
    expected = f"Bearer {token}".encode()

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        answer = app
        if headers.get(b"origin") not in (None, b"http://" + headers[b"host"]):
            answer = refusal(403, "Other pages may not use the dashboard's API.")
        elif not compare_digest(headers.get(b"authorization", b""), expected):
            answer = refusal(
                401, "The token is missing or wrong. `prompttap open` has the right one."
            )
        await answer(scope, receive, send)

    return guarded


def with_page_headers(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_PAGE_HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return guarded
