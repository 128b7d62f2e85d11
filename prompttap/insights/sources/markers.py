"""How the clients announce what they inject. A new marker is one line here.

A pattern is matched at the start of a line. A label of `{}` is the pattern's group.
"""

from typing import Literal, NamedTuple

Category = Literal[
    "base_prompt",
    "instructions",
    "memory",
    "skills",
    "hooks",
    "mcp",
    "tools",
    "tool_results",
    "images",
    "reasoning",
    "assistant",
    "user",
    "context",
    "unattributed",
]


class Source(NamedTuple):
    category: Category
    label: str


class Marker(NamedTuple):
    pattern: str
    category: Category
    label: str
    extent: Literal["paragraph", "open", "files", "rest"] = "paragraph"
    """Up to a blank line; to the next marker; to the next file's marker; or to the very end.
    What a user wrote in a file may look like any other marker."""
    items: Literal["", "skills", "servers", "deferred", "agents_md"] = ""
    """The kind of list that it holds, each item of which has a source of its own."""


BASE_PROMPT = Source("base_prompt", "Base prompt")
USER = Source("user", "User's words")
UNATTRIBUTED = Source("unattributed", "Unrecognised text")
SUMMARY = Source("context", "Compaction summary")
AGENTS_FOLDER = r"# AGENTS\.md instructions(?: for ([^\n]+))?$"
PATH = r"((?:[/~]|[A-Za-z]:\\)[^\n]{0,1000}?)"

# What a user's setup adds. Harnesses also put these in the system prompt.
SETUP = (
    Marker(rf"Contents of {PATH} \((?=[^\n()]*memory)[^\n()]*\):$", "memory", "{}", "files"),
    Marker(rf"Contents of {PATH}(?: \([^\n()]*\))?:$", "instructions", "{}", "files"),
    Marker(rf"Instructions from: {PATH}$", "instructions", "{}", "files"),
    Marker(
        r"([A-Z]\w+(?::[^\s]+)?) hook (?:success|additional context|blocking error|feedback)\b",
        "hooks",
        "{}",
        "open",
    ),
    Marker(r"# MCP Server Instructions$", "context", "MCP preamble", "open", "servers"),
    Marker(r"The following skills are available", "skills", "Skill list", "open", "skills"),
)

# What Claude Code adds to a conversation of its own accord.
REMINDERS = (
    Marker(r"Codebase and user instructions are shown", "context", "Preamble of instructions"),
    Marker(r"Instruction files were re-read", "context", "Preamble of instructions"),
    Marker(r"Auto-memory is shown below", "context", "Preamble of instructions"),
    Marker(r"As you answer the user's questions", "context", "Preamble of instructions"),
    Marker(r"# claudeMd$", "context", "Preamble of instructions"),
    Marker(r"# Output Style: ", "instructions", "Output style", "open"),
    Marker(r"[^\n]{1,80} output style is active\.", "instructions", "Output style"),
    Marker(r"# Language\n(?=Always respond)", "instructions", "Language setting"),
    Marker(r"While auto mode is active", "context", "Mode", "open"),
    Marker(r"The user included the keyword", "context", "Reminders"),
    Marker(r"This is a side question from the user", "context", "Side question", "rest"),
    Marker(r"# gitStatus$", "context", "Git status", "open"),
    Marker(r"# userEmail$", "context", "Account"),
    Marker(r"(?:# currentDate$|Today's date is |The date has changed)", "context", "Date"),
    Marker(r"# Environment(?: update)?\n(?=You have been| - )", "context", "Environment"),
    Marker(r"You are powered by the model", "context", "Environment"),
    Marker(
        r"The following (?:deferred )?tools (?:are|were) ",
        "context",
        "Deferred tools",
        "paragraph",
        "deferred",
    ),
    Marker(r"(?:Available|New) agent types ", "context", "Agent types"),
    Marker(r"When you launch multiple agents", "context", "Agent types"),
    Marker(r"Attribution for git commits", "context", "Commit attribution"),
    Marker(r"<total_tokens>", "context", "Token budget"),
    Marker(r"The user hasn't heard from you", "context", "Reminders"),
    Marker(
        r"The (?:task tools haven't|TodoWrite tool hasn't) been", "context", "Reminders", "open"
    ),
    Marker(
        r"(?:Plan mode (?:is|still) active|## (?:Exited |Re-entering )?(?:Plan|Auto) Mode)",
        "context",
        "Mode",
        "open",
    ),
    Marker(r"Note: [^\n]{1,1000} was (?:read|modified)", "context", "Notes on files", "open"),
    Marker(r"Called the \w+ tool with the following input", "context", "Attached files", "open"),
    Marker(r"Result of calling the \w+ tool", "context", "Attached files", "rest"),
    Marker(
        r"(?:\[SYSTEM NOTIFICATION|<task-notification>)", "tool_results", "Background tasks", "rest"
    ),
    Marker(r"<tools-used-before-summary>", *SUMMARY),
    Marker(r"The following skills were invoked", "skills", "Skills kept after compaction", "rest"),
)

# These count only at the very start of a part, so that a user can quote them.
OPENINGS = (
    Marker(
        r"Base directory for this skill: (?:[^\n]*[/\\])?([^\n/\\]{1,200})$", "skills", "{}", "rest"
    ),
    Marker(r"<skill>\s*<name>([^<\n]+)", "skills", "{}", "rest"),
    Marker(r"<skills_instructions>", "skills", "Skill list", "rest", "skills"),
    Marker(AGENTS_FOLDER, "instructions", "AGENTS.md", "rest", "agents_md"),
    Marker(r"<user_instructions>", "instructions", "AGENTS.md", "rest"),
    Marker(r"<tools>\s*Deferred", "context", "Deferred tools", "rest", "deferred"),
    Marker(r"<permissions instructions>", "context", "Permissions", "rest"),
    Marker(r"<environment_context>", "context", "Environment", "rest"),
    Marker(r"<multi_agent_\w+>", "context", "Multi-agent instructions", "rest"),
    Marker(r"<(?:collaboration_mode|model_switch|personality_spec)>", "context", "Mode", "rest"),
    Marker(r"<(?:apps|plugins)_instructions>", "context", "Apps and plugins", "rest"),
    Marker(r"(?:<turn_aborted>|\[Request interrupted by user)", "context", "Interruptions", "rest"),
    Marker(
        r"<(?:subagent_notification|task-notification)>", "tool_results", "Background tasks", "rest"
    ),
    Marker(
        r"<(?:local-command-\w+|bash-std\w+|user_shell_command)>",
        "context",
        "Local commands",
        "rest",
    ),
    Marker(r"<ide_\w+>", "context", "Editor state", "rest"),
    Marker(
        r"(?:<image name=[^\n]{0,1000}>|</image>|\[Image: [^\n]{0,1000}\])\s*\Z",
        "images",
        "Attached images",
        "rest",
    ),
    Marker(r"Tool loaded\.\s*\Z", "context", "Deferred tools", "rest"),
    Marker(r"This session is being continued from a previous", *SUMMARY, "rest"),
    Marker(r"Another language model started to solve this", *SUMMARY, "rest"),
    Marker(r"CRITICAL: Respond with TEXT ONLY", "context", "Compaction prompt", "rest"),
    Marker(r"You are performing a CONTEXT CHECKPOINT", "context", "Compaction prompt", "rest"),
    Marker(r"(\w+) hook feedback:", "hooks", "{}", "rest"),
)

# By the first word of the label that Codex gives a part, where no opening is known.
DECLARED = {
    "model": BASE_PROMPT,
    "user": USER,
    "generic": Source("instructions", "Developer instructions"),
    "agents_md": Source("instructions", "AGENTS.md"),
    "memories": Source("memory", "Memories"),
    "hooks": Source("hooks", "Hooks"),
    "multi_agent": Source("context", "Multi-agent instructions"),
    "tools": Source("context", "Notes on tools"),
}
