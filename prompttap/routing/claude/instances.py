"""The other Claudes that are running. Each follows any change to a settings file that it reads."""

import json
import os
from pathlib import Path

from prompttap.routing.claude.checkout import local_files
from prompttap.routing.processes import is_running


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
