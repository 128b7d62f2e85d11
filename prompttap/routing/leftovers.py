"""Every launch begins by clearing away what killed runs have left, in any project."""

import os
import shutil
from contextlib import suppress

from prompttap.routing.processes import is_running
from prompttap.routing.route import RouteRequest
from prompttap.routing.state_dir import JOURNAL_PREFIX, SCRATCH_PREFIX, state_dir


def clear_leftovers(request: RouteRequest) -> None:
    with suppress(OSError):
        state = state_dir(request.environ)
        for name in os.listdir(state):
            with suppress(OSError, ValueError):
                if name.startswith(JOURNAL_PREFIX):
                    from prompttap.routing.claude.patch import heal

                    heal(state / name, request)
                elif name.startswith(SCRATCH_PREFIX) and not is_running(int(name.split("-")[1])):
                    shutil.rmtree(state / name)
