"""Opens a URL without blocking. `webbrowser` may wait, or start a text browser."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

_TEXT_BROWSERS = {"browsh", "carbonyl", "elinks", "links", "links2", "lynx", "w3m", "www-browser"}


def _command() -> list[str]:
    chosen = shlex.split(os.environ.get("BROWSER", "").split(os.pathsep)[0])
    if chosen and Path(chosen[0]).name not in _TEXT_BROWSERS:
        return [word for word in chosen if word != "%s"]
    if sys.platform == "darwin":
        return ["open"]
    return ["xdg-open"] if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY") else []


def open_browser(url: str) -> bool:
    """Returns whether there was a browser to hand it to."""
    try:
        if sys.platform == "win32":
            os.startfile(url)
            return True
        if command := _command():
            nowhere = subprocess.DEVNULL
            subprocess.Popen(
                [*command, url],
                stdin=nowhere,
                stdout=nowhere,
                stderr=nowhere,
                start_new_session=True,
            )
        return bool(command)
    except (OSError, ValueError):
        return False
