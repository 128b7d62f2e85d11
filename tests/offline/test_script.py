import json
import sys

import pytest

from prompttap.model.errors import PromptTapError
from prompttap.offline.script import MAX_MEBIBYTES, load_script
from tests.offline.scripts import write_script
from tests.support.tap import run_prompttap

ARRAY = '[\n  "Grüß",\n  {"text": "b"}\n]\n'
LINES = '"Grüß"\n\n{"text": "b"}  \n\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("content", [ARRAY, LINES])
def test_a_script_reads_the_same_however_it_was_saved(tmp_path, content, newline, encoding):
    path = tmp_path / "script"
    path.write_text(content, encoding, newline=newline)
    assert [entry.answer.parts[0].text for entry in load_script(path)] == ["Grüß", "b"]


def test_a_null_key_is_an_absent_one(tmp_path):
    calls = [{"name": "f", "arguments": None, "id": None}]
    nulls = dict.fromkeys(("text", "error", "usage", "when", "delay", "content"))
    (entry,) = load_script(write_script(tmp_path, [nulls | {"tool_calls": calls}]))
    assert [(part.name, part.text) for part in entry.answer.parts] == [("f", "{}")]


def test_one_entry_needs_no_array(tmp_path):
    (entry,) = load_script(write_script(tmp_path, {"error": 503}))
    assert entry.answer.status == 503


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        (7, "must be a string or an object"),
        ({}, "needs text, reasoning, tool_calls or error"),
        ({"txet": "a"}, 'unknown key "txet"; use text,'),
        ({"text": 7}, "text must be a string"),
        ({"text": "a", "when": []}, "when must be a string"),
        ({"text": "a", "delay": -1}, "delay must be a number"),
        ({"text": "a", "usage": {"input_tokens": 1}}, 'unknown key "input_tokens" in usage'),
        ({"text": "a", "usage": {"output": True}}, "usage.output must be a whole number"),
        ({"text": "a", "usage": {"reasoning": 1}}, "usage.reasoning is a share"),
        ({"tool_calls": {"name": "f"}}, "tool_calls must be an array"),
        ({"tool_calls": [{}]}, "tool_calls[0] needs a name"),
        ({"tool_calls": [{"name": "f", "input": {}}]}, 'unknown key "input" in tool_calls[0]'),
        ({"tool_calls": [{"name": "f", "arguments": []}]}, "tool_calls[0].arguments must be"),
        ({"error": 200}, "error needs a status from 400 to 599"),
        ({"error": 500, "text": "a"}, 'unknown key "text" beside error'),
        ({"error": {"status": 500, "headers": {"a": "b\r\nc: d"}}}, "error.headers cannot hold"),
        ({"error": {"status": 500, "headers": {"Content-Length": 1}}}, "error.headers cannot hold"),
        ({"content": "a"}, "content must be an array"),
        ({"output": [{}]}, "output[0].type must be a string"),
        ({"choices": [{"delta": {}}]}, "choices[0].message must be an object"),
    ],
)
def test_a_bad_entry_is_named_with_its_fault(tmp_path, entry, complaint):
    path = write_script(tmp_path, ["fine", entry])
    with pytest.raises(PromptTapError) as raised:
        load_script(path)
    assert str(raised.value).startswith(f"script {path}, entry 2: {complaint}")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b" \n", "is empty"),
        (b'"a"\n{"text": }', "not valid JSON.*line 2 column 10"),
        (b'{"delay": NaN}', "holds NaN"),
        (b'"\xe9"', "not valid JSON.*utf-8"),
        (b"[" * 200_000, "nested too deeply"),
    ],
    ids=["empty", "syntax", "NaN", "encoding", "nesting"],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, complaint):
    (tmp_path / "script").write_bytes(content)
    with pytest.raises(PromptTapError, match=complaint):
        load_script(tmp_path / "script")


def test_a_missing_or_huge_file_is_refused(tmp_path):
    with pytest.raises(PromptTapError, match=r"cannot read script .*No such file"):
        load_script(tmp_path / "script")
    with open(tmp_path / "script", "wb") as file:
        file.truncate(MAX_MEBIBYTES * 2**20 + 1)
    with pytest.raises(PromptTapError, match="larger than 64 MiB"):
        load_script(tmp_path / "script")


def test_a_bad_script_stops_the_launch_with_one_line(tmp_path):
    script = write_script(tmp_path, ["fine", {"text": 7}])
    done = run_prompttap(tmp_path, "--script", script, "run", "--", sys.executable, "-V")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"prompttap: script {script}, entry 2: text must be a string\n"


def test_every_script_in_the_manual_loads(tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/offline.md").read_text()
    examples = [each.partition("```")[0] for each in manual.split("```json\n")[1:]]
    assert examples
    for example in examples:
        entries = json.loads(example)
        assert len(load_script(write_script(tmp_path, entries))) == len(entries)
