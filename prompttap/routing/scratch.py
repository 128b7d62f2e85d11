"""A private folder that lasts for one run. What a killed run leaves, the next one removes."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from prompttap.routing.processes import is_running
from prompttap.routing.state_dir import state_dir


@contextmanager
def scratch(environ: Mapping[str, str]) -> Iterator[Path]:
    import tempfile

    parent = None
    with suppress(OSError):
        parent = state_dir(environ)
    prefix = f"run-{os.getpid()}-"
    with tempfile.TemporaryDirectory(None, prefix, parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def remove_leftovers(environ: Mapping[str, str]) -> None:
    with suppress(OSError, ValueError):
        for path in state_dir(environ).glob("run-*-*"):
            if not is_running(int(path.name.split("-")[1])):
                shutil.rmtree(path)
