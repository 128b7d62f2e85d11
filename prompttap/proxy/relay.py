"""The relay as an ASGI application."""

from starlette.types import Receive, Scope, Send

from prompttap.proxy.headers import head_of
from prompttap.proxy.http import relay_http
from prompttap.proxy.switchboard import Switchboard
from prompttap.proxy.websocket import relay_websocket


async def relay(board: Switchboard, scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        flow = board.open(head_of(scope), "http")
        await relay_http(board, flow, scope["state"]["connection"], receive, send)
    else:
        await relay_websocket(board, board.open(head_of(scope), "websocket"), receive, send)
