"""One port for both: the dashboard under its prefix, and the relay everywhere else."""

import mimetypes
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from prompttap.proxy.relay import relay
from prompttap.web import PREFIX, guard
from prompttap.web.actions import action_routes
from prompttap.web.backend import Backend
from prompttap.web.queries import query_routes

_STATIC = Path(__file__).with_name("static")


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return guard.refusal(error.status_code, error.detail)
    return guard.refusal(
        500, f"This view failed with {type(error).__name__}. The Raw tab has the bytes."
    )


def _dashboard(backend: Backend, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry often says otherwise.
    actions = action_routes(backend, backend.board) if backend.board else []
    api = guard.with_token(Router([*actions, *query_routes(backend)]), token)
    routes = [
        Route(f"{PREFIX}/", lambda _: FileResponse(_STATIC / "index.html")),
        Mount(f"{PREFIX}/static", StaticFiles(directory=_STATIC)),
        Mount(f"{PREFIX}/api", api),
    ]
    handlers = {HTTPException: _explain, Exception: _explain}
    return guard.with_page_headers(Starlette(routes=routes, exception_handlers=handlers))


def build_app(backend: Backend, token: str, *, answers_health: bool) -> ASGIApp:
    dashboard = _dashboard(backend, token)
    health = JSONResponse({"status": "ok"})
    elsewhere: ASGIApp = guard.refusal(404, "This PromptTap only shows a saved capture.")
    if backend.board:
        elsewhere = guard.programs_only(partial(relay, backend.board))

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"]
        if path == PREFIX or path.startswith(f"{PREFIX}/"):
            await dashboard(scope, receive, send)
        elif answers_health and path == "/health" and scope["type"] == "http":
            await health(scope, receive, send)
        else:
            await elsewhere(scope, receive, send)

    return guard.loopback_only(dispatch)
