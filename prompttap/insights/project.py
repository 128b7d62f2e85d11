"""The instruction files that a project holds, found quickly in a tree of any size."""

import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

FILE_NAMES = frozenset({"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md"})
FOREIGN_FOLDERS = frozenset(
    {"node_modules", "venv", "vendor", "target", "build", "dist", "site-packages", "__pycache__"}
)
MOST_ENTRIES = 20_000
MOST_SECONDS = 0.25


def find_instruction_files(project: Path) -> list[str]:
    """Absolute paths. Shallow folders come first, so a search that runs out misses deep ones."""
    found: list[str] = []
    folders = deque([str(project.resolve())])
    allowance, deadline = MOST_ENTRIES, time.monotonic() + MOST_SECONDS
    while folders and time.monotonic() < deadline:
        folder = folders.popleft()
        holds_rules = "/.claude/rules/" in f"{folder}/".replace(os.sep, "/")
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                allowance -= 1
                if allowance < 0:
                    return sorted(found)
                if entry.is_dir(follow_symlinks=False):
                    if _is_the_projects_own(folder, entry.name):
                        folders.append(entry.path)
                elif _is_instructions(entry, holds_rules):
                    found.append(entry.path)
    return sorted(found)


def _is_the_projects_own(parent: str, name: str) -> bool:
    if os.path.basename(parent) == ".claude":
        return name == "rules"
    return name == ".claude" or not (name.startswith(".") or name in FOREIGN_FOLDERS)


def _is_instructions(entry: os.DirEntry[str], among_rules: bool) -> bool:
    """A link may be sent under its target's name, and an empty file is not sent at all."""
    named = entry.name in FILE_NAMES or (among_rules and entry.name.endswith(".md"))
    return named and entry.is_file(follow_symlinks=False) and entry.stat().st_size > 0
