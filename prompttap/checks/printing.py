"""Diffs and failures as plain text."""

import textwrap
from collections.abc import Sequence

from prompttap.model.change import Line
from prompttap.model.entry import Finding
from prompttap.model.terminal import printable

_SIGNS = {"same": " ", "added": "+", "removed": "-"}
_MARKS = {"added": "{{+{}+}}", "removed": "[-{}-]"}
_SHORT_LINE = 100
_CONTEXT_CHARACTERS = 50
_MOST_DETAIL_LINES = 60
_MOST_COLUMNS = 1000


def diff_lines(lines: Sequence[Line]) -> str:
    return "\n".join("  …" if line.op == "folded" else _line(line) for line in lines)


def _line(line: Line) -> str:
    text = "".join(span.text for span in line.spans)
    if line.op == "same":
        text = _shortened(text)
    elif len(text) > _SHORT_LINE and any(span.changed for span in line.spans):
        # In a paragraph on one line, the few words that changed would be lost.
        mark = _MARKS[line.op].format
        text = "".join(
            mark(words) if changed else _shortened(words) for words, changed in line.spans
        )
    elif any(span.changed and span.text.isspace() for span in line.spans):
        text = "".join(_MARKS[line.op].format(s.text) if s.changed else s.text for s in line.spans)
    return f"{_SIGNS[line.op]} {text}"


def _shortened(text: str) -> str:
    if len(text) <= 2 * _CONTEXT_CHARACTERS + 3:
        return text
    return f"{text[:_CONTEXT_CHARACTERS]} … {text[-_CONTEXT_CHARACTERS:]}"


def indented(detail: str) -> str:
    return textwrap.indent(printable(detail), "    ")


def one_line(text: str) -> str:
    """Captured text cannot start a line of its own, which a CI runner might take as a command."""
    return printable(text).replace("\n", "\\n")


def failure_text(finding: Finding) -> str:
    lines = finding.detail.split("\n") if finding.detail else []
    lines = [line if len(line) <= _MOST_COLUMNS else f"{line[:_MOST_COLUMNS]}…" for line in lines]
    if len(lines) > _MOST_DETAIL_LINES:
        lines[_MOST_DETAIL_LINES:] = [f"… and {len(lines) - _MOST_DETAIL_LINES:,} more lines"]
    return "\n".join([one_line(f"FAIL {finding.rule}: {finding.message}"), *map(indented, lines)])
