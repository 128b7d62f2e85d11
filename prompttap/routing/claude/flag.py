"""Routes by `--settings`. Claude keeps only the last such flag, so ours carries the user's too."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from prompttap.routing.claude.document import Document, dump
from prompttap.routing.claude.instances import is_running
from prompttap.routing.claude.settings import Flag
from prompttap.routing.state_dir import state_dir

_ANCHORED_RULE = re.compile(r"^((?:Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\()/(?!/)")


@contextmanager
def settings_flag(
    own: Flag | None, changes: Mapping[str, str], environ: Mapping[str, str]
) -> Iterator[list[str]]:
    """The user's settings may hold secrets, so they go by a private file. Ours alone hold none."""
    if own is None:
        yield ["--settings", json.dumps({"env": changes})]
        return
    import tempfile

    document = _moved(own.document, own.folder) if own.folder else own.document
    folder = None
    with suppress(OSError):
        folder = state_dir(environ)
    descriptor, path = tempfile.mkstemp(".json", f"settings-{os.getpid()}-", folder)
    try:
        with open(descriptor, "wb") as file:
            file.write(dump({**document, "env": {**document.get("env", {}), **changes}}))
        yield ["--settings", path]
    finally:
        Path(path).unlink(missing_ok=True)


def remove_leftovers(environ: Mapping[str, str]) -> None:
    """The files of taps that were killed."""
    with suppress(OSError, ValueError):
        for path in state_dir(environ).glob("settings-*-*.json"):
            if not is_running(int(path.name.split("-")[1])):
                path.unlink()


def _moved(document: Document, folder: Path) -> Document:
    """`Read(/secret)` means a path beside the settings file, and must go on denying that path."""
    root = re.sub(r"^(\w):", lambda drive: f"/{drive[1].lower()}", folder.as_posix()).rstrip("/")
    root = re.sub(r"[*?\[\]]", r"\\\g<0>", root)
    moved: Document = json.loads(json.dumps(document))
    for rules in _lists(moved.get("permissions")):
        rules[:] = [_ANCHORED_RULE.sub(lambda rule: f"{rule[1]}/{root}/", each) for each in rules]
    for paths in _lists(moved.get("sandbox", {}).get("filesystem")):
        paths[:] = [each if each.startswith("~") else str(folder / each) for each in paths]
    return moved


def _lists(table: object) -> Iterator[list[str]]:
    for value in table.values() if isinstance(table, dict) else ():
        if isinstance(value, list):
            value[:] = [each for each in value if isinstance(each, str)]  # As Claude does.
            yield value
