"""A tool call in a few words, by its file or command."""

import json
import re
from typing import Any

from prompttap.insights.sources.paths import relative
from prompttap.model.prompt import Part

MOST_CHARACTERS = 80
MOST_READ = 400
PATH_KEYS = ("file_path", "filePath", "notebook_path", "filename", "file", "path")
SUBJECT_KEYS = (
    *("command", "cmd", "pattern", "query", "q", "url", "skill"),
    *PATH_KEYS,
    *("description", "task_name", "name", "subject"),
)
SHELLS = ("sh", "bash", "zsh")
PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
SCRIPT_CALL = re.compile(r"\btools\.(\w+)\(")
SCRIPT_ARGUMENT = re.compile(
    rf"""\b(?:{"|".join(SUBJECT_KEYS)})["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\]){{0,400}})""", re.S
)


def describe_call(part: Part, root: str = "") -> str:
    """`Read src/app.py`, `Bash pytest -q`. Paths under `root` are given from there."""
    return " ".join(filter(None, verb_and_subject(part, root)))


def verb_and_subject(part: Part, root: str = "") -> tuple[str, str]:
    verb, subject = part.derive(_read_call)
    subject = relative(subject, root)
    if len(subject) <= MOST_CHARACTERS:
        return verb, subject
    if " " not in subject and "://" not in subject:  # The end of a path says most.
        return verb, f"…{subject[1 - MOST_CHARACTERS :]}"
    return verb, f"{subject[: MOST_CHARACTERS - 1]}…"


def tools_called(part: Part) -> set[str]:
    """With those that a script calls."""
    return {part.name, *SCRIPT_CALL.findall(part.text)}


def _read_call(part: Part) -> tuple[str, str]:
    verb = part.name.rpartition(".")[2] or "tool"  # Without its namespace.
    try:
        arguments = json.loads(part.text)
    except (ValueError, RecursionError):
        return _from_script(verb, part.text)
    return verb, _subject(arguments) if isinstance(arguments, dict) else ""


def _subject(arguments: dict[str, Any]) -> str:
    for key in (*SUBJECT_KEYS, *arguments):
        value = arguments.get(key)
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            wrapped = len(value) == 3 and value[0].rpartition("/")[2] in SHELLS
            value = value[2] if wrapped else " ".join(value)
        if isinstance(value, str) and value.strip():
            return _patched_files(value, key) or _one_line(value)
    return ""


def _from_script(verb: str, script: str) -> tuple[str, str]:
    """Codex calls its tools from JavaScript, and sends patches as plain text."""
    calls = list(SCRIPT_CALL.finditer(script))
    if not calls:
        return verb, _patched_files(script, "input") or _one_line(script)
    inner, more = calls[0][1], f" (+{len(calls) - 1} more)" if len(calls) > 1 else ""
    if inner == "apply_patch":
        return inner, _patched_files(script, "input") + more
    argument = SCRIPT_ARGUMENT.search(script, calls[0].end())
    text = re.sub(r"\\(.)", _unescaped, argument[2]) if argument else ""
    return verb if inner == "exec_command" else inner, (_one_line(text) + more).strip()


def _unescaped(escape: re.Match[str]) -> str:
    return " " if escape[1] in "nrt" else escape[1]


def _patched_files(text: str, key: str) -> str:
    return _one_line(", ".join(PATCHED_FILE.findall(text))) if key in ("input", "patch") else ""


def _one_line(text: str) -> str:
    return " ".join(text[:MOST_READ].split())
