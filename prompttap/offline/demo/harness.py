"""What the demo agent adds to every request: its prompts, tools, instructions and skills."""

from prompttap.model.document import Json
from prompttap.offline.demo.project import ROOT

MODEL = "claude-sonnet-4-5"
SMALL_MODEL = "claude-haiku-4-5"

_SETTING = f"""\
This is PromptTap's demo. The project, its user and every reply are made up, and no model is called.

Working directory: {ROOT}"""

SYSTEM = f"""\
You are Demo agent, a careful programmer who works in a terminal.

{_SETTING}

# How to work
- Read the code before you change it, and find the cause before you write the fix.
- Make the smallest change that solves the problem, in the style of the code around it.
- Run the tests after each change, and report what they really said.
- Hand a wide search to a subagent, so that its reading stays out of your own context.
- Load a skill when the task matches its description.

# How to answer
- Lead with the result, then give the reason in a sentence or two.
- Name files and lines, so that the user can look for themselves.
- Say what you did not check."""

SUBAGENT_SYSTEM = f"""\
You search a codebase for another agent. Change nothing, and report each finding with its line.

{_SETTING}"""

TITLE_SYSTEM = "You are a title generator. Name this session in five words or fewer."

_INSTRUCTIONS = f"""\
Contents of {ROOT}/AGENTS.md (project instructions):

# Tidepool

Tidepool emails tomorrow's tide table to swimmers, sailors and rock-poolers each morning.

- `src/tides.py` finds high and low water; `src/chart.py` draws the curve.
- `data/` holds a reading every 15 minutes for each station.
- Store every time in UTC, and convert it only to show it.
- Run `pytest -q` before you call anything done.
- `make preview` sends tomorrow's email to the developer alone.
- People plan swims by these times. Treat a wrong time as urgent.

Contents of {ROOT}/docs/style.md (imported by AGENTS.md):

# Style

- Write times on the 24-hour clock and heights in metres, to two decimal places.
- Say "high tide" and "low tide", never "HW" or "LW".
- A release note says what readers will notice, not what the code does.
- Keep functions short, and give each one a test with a real date in it."""

_SKILLS = """\
The following skills are available through the Skill tool:

- release-notes: Write the note that tells readers what changed.
- add-station: Add a tide station, with its time zone and a year of readings.
- storm-warning: Draft a warning for a tide that will be unusually high."""

_SERVERS = """\
# MCP Server Instructions

## tickets
Readers' reports arrive as tickets. Look for an existing one before you open another.

## calendar
The team's shared calendar. Check for clashes before you add or move an event."""

REMINDERS = [
    f"<system-reminder>\n{text}\n</system-reminder>" for text in (_INSTRUCTIONS, _SKILLS, _SERVERS)
]

SKILL = f"""\
Base directory for this skill: {ROOT}/skills/release-notes

# Release notes

1. Write one file a release, in `notes/`, named for the change.
2. Open with what readers will notice, and say since when it was wrong.
3. Keep to three sentences, with no file names."""


def _tool(name: str, description: str, /, **parameters: str) -> Json:
    """The first parameter is required."""
    properties = {key: {"type": "string", "description": text} for key, text in parameters.items()}
    schema = {"type": "object", "properties": properties, "required": list(parameters)[:1]}
    return {"name": name, "description": description, "input_schema": schema}


def _calendar_tool(action: str) -> Json:
    return _tool(
        f"mcp__calendar__{action}_event",
        f"{action.capitalize()} an event in the team's shared calendar. A time with no zone is "
        "taken to be in the calendar's own. Guests are told by email unless `notify` says not to.",
        title="The event's title, as guests will see it.",
        start="When the event starts, in ISO 8601.",
        end="When the event ends, in ISO 8601. An hour after the start by default.",
        guests="The guests' addresses, separated by commas.",
        repeat="A recurrence rule, for an event that repeats.",
        notify="Which guests to tell: all, changed or none.",
    )


_PATH = "The file's path, from the working directory."
READING_TOOLS = [
    _tool("Read", "Read a file, with its lines numbered.", file_path=_PATH),
    _tool("Grep", "Find the lines that match, in every file.", pattern="A regular expression."),
]
TOOLS = [
    *READING_TOOLS,
    _tool(
        "Edit",
        "Replace one passage of a file. Read the file first.",
        file_path=_PATH,
        old="The passage as it stands. It must occur exactly once.",
        new="What to put in its place.",
    ),
    _tool("Write", "Create a file, or replace one whole.", file_path=_PATH, content="Its text."),
    _tool("Bash", "Run a shell command in the working directory.", command="The command line."),
    _tool(
        "Agent",
        "Start a subagent with a context of its own, and wait for its report.",
        prompt="The whole task. The subagent sees nothing of this conversation.",
        description="The task in a few words.",
    ),
    _tool("Skill", "Load a skill's instructions.", skill="Its name in the list of skills."),
    _tool("mcp__tickets__search", "Find tickets by their words.", query="What to look for."),
    *map(_calendar_tool, ("find", "create", "update", "move", "cancel", "share")),
]
LATE_TOOL = _tool(
    "mcp__tickets__escalate",
    "Mark a ticket as urgent and tell the release desk.",
    subject="The ticket, such as `ticket 42`.",
    reason="Why it cannot wait.",
)
"""Its server announces it in mid-session, which voids the cache."""
