"""The other Claudes that are running. Each follows any change to a settings file that it reads."""

import json
import os
import sys
from pathlib import Path

from prompttap.routing.claude.checkout import local_files


def is_read_by_another(file: Path, config_dir: Path, home: Path) -> bool:
    """`file` is a real path."""
    folders = {config_dir, home / ".claude"}
    entries = (entry for folder in folders for entry in folder.glob("sessions/*.json"))
    return any(_reads(entry, file, home) for entry in entries)


def _reads(entry: Path, file: Path, home: Path) -> bool:
    try:
        session = json.loads(entry.read_bytes())
        if not is_running(session["pid"]):
            return False
        return str(file) in map(os.path.realpath, local_files(Path(session["cwd"]), home))
    except (OSError, ValueError, LookupError, TypeError, OverflowError):
        return False


if sys.platform == "win32":  # pragma: no cover
    import _winapi

    def is_running(pid: int) -> bool:
        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError:
            return False
        try:
            return _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(handle)

else:

    def is_running(pid: int) -> bool:
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
        return pid > 0
