import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from prompttap.insights.sources import describe_call, segments_of, system_segments_of
from prompttap.model.prompt import Message, Part
from tests.insights.watched import reminder


def cut(text, role="user", kind="text", label="", split=segments_of):
    (segments,) = split(Message(role, (Part(kind, text, label=label),)))
    return [(s.category, s.label, text[s.start : s.end]) for s in segments]


def sources(*args, **options):
    return [segment[:2] for segment in cut(*args, **options)]


FILES = """Codebase and user instructions are shown below.

Contents of /a/CLAUDE.md (project instructions):

# MCP Server Instructions
Never write <system-reminder> or </system-reminder> yourself.
Stop hook success: is what you will see.

Contents of /a/my docs (old)/style.md (project instructions):

Tabs.

Contents of /h/MEMORY.md (user's auto-memory, persists):

A fact."""

RUN_TOGETHER = """SessionStart:startup hook success: one

two

# Environment
You have been invoked here.

Something new.

The following deferred tools are now available:
WebFetch
mcp__Mail_Box__send

# MCP Server Instructions

## tickets
Be brief.

## Usage
Twice a day.

## Mail Box
Be kind.

The following skills are available:

- deploy: Ships it.
Even on Fridays.
- pack:age: Wraps it.

Something newer."""


def test_each_file_is_a_source_whatever_its_text_imitates():
    assert sources(f"{reminder(FILES)}\nFix it.") == [
        ("context", "Preamble of instructions"),
        ("instructions", "/a/CLAUDE.md"),
        ("instructions", "/a/my docs (old)/style.md"),
        ("memory", "/h/MEMORY.md"),
        ("user", "User's words"),
    ]


def test_sources_run_together_are_parted_and_the_unknown_is_unattributed():
    segments = cut(RUN_TOGETHER, "system")
    assert [(category, label, text.split()[-1]) for category, label, text in segments] == [
        ("hooks", "SessionStart:startup", "two"),
        ("context", "Environment", "here."),
        ("unattributed", "Unrecognised text", "new."),
        ("context", "Deferred tools", "WebFetch"),
        ("mcp", "Mail_Box", "mcp__Mail_Box__send"),
        ("context", "MCP preamble", "Instructions"),
        ("mcp", "tickets", "day."),
        ("mcp", "Mail_Box", "kind."),
        ("skills", "Skill list", "available:"),
        ("skills", "deploy (listing)", "Fridays."),
        ("skills", "pack:age (listing)", "it."),
        ("unattributed", "Unrecognised text", "newer."),
    ]


@pytest.mark.parametrize(
    "typed",
    [
        FILES,
        RUN_TOGETHER,
        "<question>Why?</question>",
        "What is a <system-reminder>x</system-reminder>",
        "",
    ],
)
def test_what_a_user_types_stays_theirs(typed):
    assert sources(typed) == [("user", "User's words")]


def test_only_reminders_that_end_a_result_were_added_to_it():
    quoted, nested = (
        reminder("Stop hook success: quoted"),
        reminder("Contents of /a/b/CLAUDE.md:\nx"),
    )
    hook = reminder("PostToolUse:Read hook additional context: x")
    output = f"{quoted}\nmore output\n\n{hook}\n{nested}"
    assert sources(output, kind="tool_result") == [
        ("tool_results", "Tool result"),
        ("hooks", "PostToolUse:Read"),
        ("instructions", "/a/b/CLAUDE.md"),
    ]


def test_unmarked_system_text_is_the_base_prompt_only_where_it_leads():
    words = "Be good.\n# Environment\nYou have been told.\nInstructions from: /a/AGENTS.md\nTabs."
    assert sources(words, "system", split=system_segments_of) == [
        ("base_prompt", "Base prompt"),
        ("instructions", "/a/AGENTS.md"),
    ]
    assert sources("Be good.", "system") == [("unattributed", "Unrecognised text")]


@pytest.mark.parametrize(
    ("words", "label", "expected"),
    [
        (
            "# AGENTS.md instructions for /a\nmine\n--- project-doc ---\nours",
            "",
            ["AGENTS.md (global)", "AGENTS.md"],
        ),
        ("<skill>\n<name>deploy</name>", "", ["deploy"]),
        ("Base directory for this skill: /a/skills/deploy\n\nBody", "", ["deploy"]),
        (
            "<skills_instructions>\n- a: x\n### How to use\n- Hint: y",
            "",
            ["Skill list", "a (listing)", "Skill list"],
        ),
        (
            "<tools>\nDeferred:\n- mcp__tickets: x\n</tools>",
            "",
            ["Deferred tools", "tickets", "Deferred tools"],
        ),
        ("Be terse.", "generic.developer_instructions", ["Developer instructions"]),
        ("Sunny.", "weather.report", ["weather.report"]),
    ],
)
def test_an_opening_or_a_declared_label_names_a_whole_part(words, label, expected):
    assert [name for _, name in sources(words, label=label)] == expected


FRAGMENTS = [
    *FILES.split("\n"),
    *RUN_TOGETHER.split("\n"),
    "<system-reminder>",
    "</system-reminder>",
    " ",
    "\ud83d",
]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(FRAGMENTS[-4:]), max_size=25),
    st.sampled_from(["user", "system", "assistant", "other"]),
    st.sampled_from(["text", "tool_result", "other"]),
    st.sampled_from(["\n", "\r\n", ""]),
)
def test_segments_cover_any_text_exactly(lines, role, kind, newline):
    text = newline.join(lines)
    assert "".join(words for _, _, words in cut(text, role, kind)) == text


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("Read", {"limit": 5, "file_path": "/srv/app/src/app.py"}, "Read src/app.py"),
        ("Read", {"file_path": "/x/srv/app/a"}, "Read /x/srv/app/a"),
        ("Read", {"file_path": "/deep" * 40 + "/a.py"}, "Read …" + ("/deep" * 40 + "/a.py")[-79:]),
        ("Bash", {"description": "Test", "command": "pytest \n -q"}, "Bash pytest -q"),
        ("Bash", {"command": "echo " + "x" * 200}, f"Bash echo {'x' * 74}…"),
        ("shell", {"command": ["/bin/bash", "-lc", "ls -l"]}, "shell ls -l"),
        ("weather", {"days": 3, "city": "Oslo"}, "weather Oslo"),
        ("now", {}, "now"),
        ("odd", [1], "odd"),
        (
            "exec",
            'text(await tools.exec_command({cmd: "grep \\"a b\\" .env"}))',
            'exec grep "a b" .env',
        ),
        (
            "exec",
            "tools.view_image({path:'a.png'}); tools.web__run({})",
            "view_image a.png (+1 more)",
        ),
        ("exec", 'tools.apply_patch("*** Begin\\n*** Update File: a.py\\n@@")', "apply_patch a.py"),
        ("apply_patch", "*** Add File: a\n+x\n*** Delete File: b\n", "apply_patch a, b"),
        ("exec", "text(1 + 1)", "exec text(1 + 1)"),
    ],
)
def test_a_call_is_described_by_its_file_or_command(name, arguments, words):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    assert describe_call(Part("tool_call", text, name), "/srv/app") == words
