"""Routes by `--settings`. Claude keeps only the last such flag, so ours carries the user's too."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from prompttap.routing.claude import files
from prompttap.routing.claude.document import Document, dump
from prompttap.routing.claude.settings import Flag
from prompttap.routing.state_dir import scratch

_ANCHORED_RULE = re.compile(r"^((?:Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\()/(?!/)")


@contextmanager
def settings_flag(
    own: Flag | None, changes: Mapping[str, str], environ: Mapping[str, str]
) -> Iterator[list[str]]:
    """The user's settings may hold secrets, so they go by a private file. Ours alone hold none."""
    if own is None:
        yield ["--settings", json.dumps({"env": changes})]
        return
    document = _moved(own.document, own.folder) if own.folder else own.document
    with scratch(environ) as folder:
        path = folder / "settings.json"
        files.replace(path, dump({**document, "env": {**document.get("env", {}), **changes}}))
        yield ["--settings", str(path)]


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
