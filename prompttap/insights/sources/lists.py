"""Cuts an injected list at its items: each skill and each MCP server is a source of its own."""

import re
from collections.abc import Callable, Iterator

from prompttap.insights.sources.markers import UNATTRIBUTED, Source

Cut = tuple[int, Source]
"""From this offset up to the next cut, the text has this source."""

SKILL = re.compile(r"^- (\w[\w.:/-]*)(?::\s|$)", re.M)
HEADING = re.compile(r"^## ([^\n]+)", re.M)
MCP_NAME = re.compile(r"\bmcp__([\w-]+?)(?:__|(?![\w-]))")
DEFERRED_LINE = re.compile(r"^(?:- )?(\S+)", re.M)
SKILLS_END = re.compile(r"\n\n(?=\S)|\n(?=### )")
PROJECT_DOC = "--- project-doc ---"


def mcp_server(tool: str) -> str | None:
    found = MCP_NAME.match(tool)
    return found[1] if found else None


def _skills(text: str, whole: Source, servers: frozenset[str]) -> Iterator[Cut]:
    # Codex follows the list with advice, in bullets of the same shape.
    advice = text.find("\n### How to use")
    item = None
    for item in SKILL.finditer(text, 0, advice if advice >= 0 else len(text)):
        yield item.start(), Source("skills", f"{item[1]} (listing)")
    if item and (end := SKILLS_END.search(text, item.start())):
        yield end.end(), whole if text.startswith("<") else UNATTRIBUTED


def _servers(text: str, whole: Source, servers: frozenset[str]) -> Iterator[Cut]:
    """A server's own instructions may hold headings just like the one that names it."""
    for index, heading in enumerate(HEADING.finditer(text)):
        name = re.sub(r"[^\w-]", "_", heading[1].strip())
        plausible = heading[1][0].islower() and text.endswith("\n\n", 0, heading.start())
        if index == 0 or name in servers or plausible:
            yield heading.start(), Source("mcp", name)


def _deferred(text: str, whole: Source, servers: frozenset[str]) -> Iterator[Cut]:
    for line in DEFERRED_LINE.finditer(text):
        server = mcp_server(line[1])
        yield line.start(), Source("mcp", server) if server else whole


def _agents_md(text: str, whole: Source, servers: frozenset[str]) -> Iterator[Cut]:
    if PROJECT_DOC in text:
        yield 0, Source("instructions", "AGENTS.md (global)")
        yield text.index(PROJECT_DOC), whole


SPLITTERS: dict[str, Callable[[str, Source, frozenset[str]], Iterator[Cut]]] = {
    "skills": _skills,
    "servers": _servers,
    "deferred": _deferred,
    "agents_md": _agents_md,
}
