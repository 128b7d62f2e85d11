"""The one directory of our own: per user, private, and outside every project."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path


def state_dir(environ: Mapping[str, str] = os.environ) -> Path:
    """Created on first use. Raises OSError where the home directory is not writable."""
    base = environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_STATE_HOME", "")
    path = (Path(base) if os.path.isabs(base) else home(environ) / ".local/state") / "prompttap"
    path.mkdir(0o700, parents=True, exist_ok=True)
    if not (ignore := path / ".gitignore").exists():
        ignore.write_text("*\n")  # Some people keep their whole home in git.
    return path


def home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("USERPROFILE" if sys.platform == "win32" else "HOME") or Path.home())
