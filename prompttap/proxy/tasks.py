"""Work that nobody waits for."""

import asyncio
from collections.abc import Coroutine

_running: set[asyncio.Task[None]] = set()
"""The loop itself holds tasks only weakly."""


def start(work: Coroutine[None, None, None]) -> asyncio.Task[None]:
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task
