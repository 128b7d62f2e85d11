"""Our side of the terminal: stderr only, and nothing while the child has it."""

import sys
from contextlib import suppress

from prompttap.model.terminal import printable


def say(line: str, prefix: str = "prompttap: ") -> None:
    with suppress(OSError):  # The terminal may be gone, as after SIGHUP.
        print(prefix + printable(line).replace("\n", " "), file=sys.stderr, flush=True)


def ask(question: str) -> bool:
    """No, unless somebody at a terminal says yes. Piped input is the child's, and is not read."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(f"prompttap: {printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
