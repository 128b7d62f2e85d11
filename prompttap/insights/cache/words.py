"""Reads a change for the few words that show what it is."""

from prompttap.insights.sources.paths import relative, working_directory
from prompttap.insights.sources.segments import segments_of, system_segments_of
from prompttap.model.change import Change, Line
from prompttap.model.prompt import Prompt

BEFORE, AFTER = 40, 80
INJECTED = ("instructions", "memory", "skills", "hooks", "mcp", "context")


def first_changed_words(change: Change) -> str:
    """A `-` line and a `+` line, each cut down to its first difference."""
    if change.message:
        text = " ".join(part.text[:AFTER] or f"[{part.kind}]" for part in change.message.parts[:3])
        return f"{'+' if change.status == 'added' else '-'} {_clipped('', text)}"
    shown = []
    for sign, op in (("-", "removed"), ("+", "added")):
        lines = (line for line in change.lines if line.op == op)
        if line := next((line for line in lines if any(s.text.strip() for s in line.spans)), None):
            shown.append(f"{sign} {_excerpt(line)}")
    return "\n".join(shown)


def _excerpt(line: Line) -> str:
    at = next((n for n, span in enumerate(line.spans) if span.changed), 0)
    texts = [span.text for span in line.spans]
    return _clipped("".join(texts[:at]), "".join(texts[at:]))


def _clipped(lead: str, text: str) -> str:
    head = f"…{lead[-BEFORE:]}" if len(lead) > BEFORE else lead
    tail = f"{text[:AFTER]}…" if len(text) > AFTER else text
    return " ".join((head + tail).split())


def edited_source(change: Change, prompt: Prompt) -> str:
    """Such as `CLAUDE.md`, where the new words lie in something that the client injected."""
    added = ("".join(s.text for s in line.spans) for line in change.lines if line.op == "added")
    words = next(filter(str.strip, added), "")
    if not words or change.item is None:
        return ""
    leading = change.section == "system"
    message = (prompt.system if leading else prompt.messages)[change.item]
    at = message.parts[change.part].text.find(words)
    segments = message.derive(system_segments_of if leading else segments_of)[change.part]
    labels = (s.label for s in segments if s.start <= at < s.end and s.category in INJECTED)
    return relative(next(labels, ""), working_directory(prompt))


def keeps_most(change: Change) -> bool:
    """Whether it edits a message, as opposed to putting another in its place."""
    kept = lost = 0
    for line in change.lines:
        paired = any(span.changed for span in line.spans)
        kept += line.folded * BEFORE
        for span in line.spans:
            if line.op == "same" or (line.op == "removed" and paired and not span.changed):
                kept += len(span.text)
            elif line.op == "removed":
                lost += len(span.text)
    return kept > lost or (bool(change.lines) and not lost)
