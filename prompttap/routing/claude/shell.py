"""Gives the commands that Claude runs the environment that they would have untapped.

They inherit our base URL otherwise, which outranks a project's `.env`: an app under test would
send its own gateway's key through us to Claude's upstream.
"""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from prompttap.routing.claude import files
from prompttap.routing.state_dir import scratch

ENV_FILE = "CLAUDE_ENV_FILE"
"""Names a script that Claude's Bash tool runs before each command."""


@contextmanager
def untapped_shell(
    changes: Mapping[str, str], untapped: Mapping[str, str], environ: Mapping[str, str]
) -> Iterator[dict[str, str]]:
    """Yields the variable to set for Claude."""
    lines = []
    for name, ours in changes.items():
        undo = (
            f"export {name}={shlex.quote(untapped[name])}" if name in untapped else f"unset {name}"
        )
        lines.append(f'if [ "${{{name}-}}" = {shlex.quote(ours)} ]; then {undo}; fi')
    if own := shlex.quote(environ[ENV_FILE]) if environ.get(ENV_FILE) else "":
        lines += [f"export {ENV_FILE}={own}", f"if [ -f {own} ]; then . {own}; fi"]
    else:
        lines.append(f"unset {ENV_FILE}")
    with scratch(environ) as folder:
        files.replace(folder / "env.sh", "\n".join([*lines, ""]).encode(errors="surrogateescape"))
        yield {ENV_FILE: str(folder / "env.sh")}
