"""uvicorn, set to add nothing, wait for ever, and say nothing."""

import asyncio
import logging
import socket
import sys
import warnings
from collections.abc import Coroutine
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from prompttap.proxy.connection import ServerProtocol

_NEVER = 10**9


def run_loop(main: Coroutine[None, None, None]) -> None:
    # The terminal is the child's.
    logging.disable()
    warnings.simplefilter("ignore")
    sys.unraisablehook = lambda _: None
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import resource

        import uvloop

        # A stream takes two descriptors, and macOS allows 256. The child has started already.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10240)), hard))
        uvloop.run(main)


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Until the process ends. Off the main thread, uvicorn leaves signals alone."""
    config = uvicorn.Config(
        app,
        http=ServerProtocol,
        ws="websockets-sansio",
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        timeout_keep_alive=_NEVER,
        ws_max_size=_NEVER,
        ws_ping_interval=None,
        ws_per_message_deflate=False,
        workers=1,
    )
    await uvicorn.Server(config).serve([listener])
