import re
import subprocess
import sys
from pathlib import Path

import pytest

import prompttap
from tests.checks.captures import DIALECTS, SCHEMA, anthropic, chat, responses, save

ROOT = Path(__file__).parents[2]
ROUND_TRIPS = {
    chat: [
        {
            "role": "assistant",
            "tool_calls": [{"id": "c", "function": {"name": "f", "arguments": '{"id":"7"}'}}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "shipped"},
    ],
    responses: [
        {"type": "function_call", "call_id": "c", "name": "f", "arguments": '{"id":"7"}'},
        {"type": "function_call_output", "call_id": "c", "output": "shipped"},
    ],
    anthropic: [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "f", "input": {"id": "7"}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c", "content": "shipped"}],
        },
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_request_reads_the_same_in_every_dialect(dialect):
    sent = dialect(tools=["f"], effort="low", later=ROUND_TRIPS[dialect])
    run = prompttap.load(str(save([sent, chat("You are a title generator.")])))
    [request], [title] = run.requests, run.side_requests
    assert (repr(request), title.kind) == ("<request 1: main, m>", "title")
    assert (request.system, request.messages[0].text) == ("Be brief.", "Hi")
    assert request.tools == {"f": prompttap.Tool("f", "Runs f.", SCHEMA)}
    assert request.messages[1].tool_calls == (prompttap.ToolCall("c", "f", {"id": "7"}),)
    assert request.tool_results == (prompttap.ToolResult("c", "shipped", False),)
    assert request.parameters == {"reasoning_effort": "low"}
    assert (request.reply.text, request.usage.input) == ("Done", 100)
    assert request.body == sent.body


def test_a_failed_request_has_no_reply_and_free_text_arguments_stay_text():
    call = {"type": "custom_tool_call", "call_id": "c", "name": "patch", "input": "*** Begin"}
    sent = responses(later=[call])._replace(status=500, reply={"error": {"message": "no"}})
    [request] = prompttap.load(save([sent])).requests
    assert (request.reply, request.messages[1].tool_calls[0].arguments) == (None, "*** Begin")


def test_check_raises_what_the_command_would_print():
    Path("rules.toml").write_text("system.count = 2")
    with pytest.raises(AssertionError, match="it has 1 system message, not 2"):
        prompttap.load(save([chat()])).check("rules.toml")
    with pytest.raises(AssertionError, match="FAIL empty"):
        prompttap.load(save([])).check()
    with pytest.raises(prompttap.PromptTapError, match="cannot read"):
        prompttap.load("missing.jsonl")


def test_importing_the_package_imports_nothing_else():
    code = "import sys; was = set(sys.modules); import prompttap; print(*set(sys.modules) - was)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["prompttap"]
    assert not hasattr(prompttap, "lod")


def test_a_type_checker_sees_the_types(tmp_path):
    code = "import prompttap\nreveal_type(prompttap.load('x').requests[0].system)\nprompttap.lod"
    command = [sys.executable, "-m", "mypy", "--cache-dir", str(tmp_path), tmp_path / "use.py"]
    (tmp_path / "use.py").write_text(code)
    out = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.search(r'Revealed type is "(builtins\.)?str"', out)
    assert 'no attribute "lod"' in out
