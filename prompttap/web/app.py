"""One port for both: the dashboard under its prefix, and the relay everywhere else."""

from functools import cache, partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from prompttap.proxy.relay import relay
from prompttap.web import PREFIX, guard
from prompttap.web.actions import action_routes
from prompttap.web.backend import Backend
from prompttap.web.queries import query_routes

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}


@cache
def _static_files() -> dict[str, tuple[bytes, str]]:
    """Held in memory: the page asks for some seventy at once."""
    return {
        path.relative_to(_STATIC).as_posix(): (path.read_bytes(), _TYPES[path.suffix])
        for path in _STATIC.rglob("*")
        if path.suffix in _TYPES
    }


async def _static_file(request: Request) -> Response:
    found = _static_files().get(request.path_params.get("name", "index.html"))
    if found is None:
        raise HTTPException(404, "There is no such file.")
    return Response(found[0], media_type=found[1])


async def _page(request: Request) -> Response:
    """Names every module at once, where the browser would find them an import at a time."""
    page = await _static_file(request)
    modules = (name for name in _static_files() if name.endswith(".js"))
    page.headers["link"] = ", ".join(f"<static/{name}>; rel=modulepreload" for name in modules)
    return page


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return guard.refusal(error.status_code, error.detail)
    return guard.refusal(
        500, f"This view failed with {type(error).__name__}. The Raw tab has the bytes."
    )


def _dashboard(backend: Backend, token: str) -> ASGIApp:
    actions = action_routes(backend, backend.board) if backend.board else []
    api = guard.with_token(Router([*actions, *query_routes(backend)]), token)
    routes = [
        Route(f"{PREFIX}/", _page),
        Route(f"{PREFIX}/static/{{name:path}}", _static_file),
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
