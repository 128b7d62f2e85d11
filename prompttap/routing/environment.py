"""What every child needs: a program to run, a direct way to the proxy, perhaps a stand-in key."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence

from prompttap.model.errors import PromptTapError
from prompttap.routing.route import RouteRequest

STAND_IN_KEY = "prompttap-needs-no-key"
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


def find_program(name: str, request: RouteRequest, advice: str = "") -> str:
    """The program's full path, which on Windows ends in the shim's suffix."""
    wanted = str(request.project / name) if os.path.dirname(name) else name
    if found := shutil.which(wanted, path=request.environ.get("PATH", os.defpath)):
        return os.path.abspath(found)
    if os.path.dirname(name) and os.path.exists(wanted):
        raise PromptTapError(f"{name}: not executable", 126)
    raise PromptTapError(f"{name}: command not found{advice}", 127)


def command_line(argv: Sequence[str]) -> Sequence[str] | str:
    """What to give `Popen`. npm's Windows shims run through cmd.exe, which has its own quoting."""
    if not argv[0].lower().endswith((".cmd", ".bat")):
        return argv
    if any("\n" in arg or "\r" in arg for arg in argv):
        raise PromptTapError(f"cmd.exe cannot pass a line break to {argv[0]}: use standard input")
    return f'cmd.exe /d /e:on /v:off /s /c "{" ".join(map(_quoted_for_cmd, argv))}"'


def _quoted_for_cmd(arg: str) -> str:
    arg = re.sub(r'(\\+)(?="|$)', r"\1\1", arg).replace('"', '""')
    # An empty substring of %cd% after each percent sign keeps %NAME% from being expanded.
    return '"' + arg.replace("%", "%%cd:~,%") + '"'


def loopback_bypass(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that keep the hop to 127.0.0.1 out of the user's own proxy.

    Clients disagree on which spelling wins, so both are set. With no proxy nothing is: in Python a
    lone NO_PROXY turns the system's proxy settings off.
    """
    if not any(value and name.lower() in _PROXY_VARIABLES for name, value in environ.items()):
        return {}
    bypass = {}
    for name in ("NO_PROXY", "no_proxy"):
        hosts = environ.get(name) or environ.get(name.swapcase(), "")
        if hosts.strip() != "*" and "127.0.0.1" not in hosts.replace(",", " ").split():
            hosts = f"{hosts},127.0.0.1".lstrip(",")
        bypass[name] = hosts
    return bypass
