"""A recording with an analysis on it, and the bodies that the tests send."""

from prompttap.insights.analysis import Analysis
from prompttap.views.sources import request_sources
from tests.insights.caching import AnthropicCache, OpenAICache
from tests.support.entries import CHAT, RESPONSES, Recording, reply, request

MARK = {"cache_control": {"type": "ephemeral"}}
SESSION = {"x-claude-code-session-id": "one"}
SUBAGENT = {**SESSION, "x-claude-code-agent-id": "helper"}


def prose(topic, sentences=400):
    return " ".join(f"This is a sentence about {topic}." for _ in range(sentences))


def text(words, **more):
    return {"type": "text", "text": words, **more}


def reminder(words):
    return f"<system-reminder>\n{words}\n</system-reminder>"


def tool(name, description="Does a thing.", **more):
    return {"name": name, "description": description, "input_schema": {"type": "object"}, **more}


def call(name, call_id="c1", **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def result(content, call_id="c1"):
    return {"type": "tool_result", "tool_use_id": call_id, "content": content}


def agent_request(*turns, **fields):
    """With breakpoints where agents put them: after the system prompt and the last message."""
    *earlier, last = turns
    blocks = [text(last)] if isinstance(last, str) else last
    usual = {"system": [text(prose("rules"), **MARK)], "tools": [tool("Read")]}
    return request(*earlier, [*blocks[:-1], {**blocks[-1], **MARK}], **(usual | fields))


def response(model="gpt-5.5", output=(), id="resp_1", total=10, cached=0, **fields):
    usage = {"input_tokens": total, "input_tokens_details": {"cached_tokens": cached}}
    head = {"id": id, "object": "response", "status": "completed", "model": model}
    return {**head, "output": list(output), "usage": {**usage, "output_tokens": 5}, **fields}


def completion(model="gpt-5.5", total=10, cached=0):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": "ok"},
    }
    usage = {"prompt_tokens": total, "prompt_tokens_details": {"cached_tokens": cached}}
    return {"model": model, "choices": [choice], "usage": {**usage, "completion_tokens": 5}}


class Watched(Recording):
    def __init__(self, **limits):
        super().__init__(**limits)
        self.analysis = Analysis(self.capture)
        self.anthropic, self.openai = AnthropicCache(), OpenAICache()

    def send(self, body, content="ok", headers=SESSION, **facts):
        """To Anthropic's cache."""
        answer = reply(content, body["model"], **self.anthropic.usage(body))
        return self.add(body, answer, headers=headers, **facts)

    def send_openai(self, url, messages, model="gpt-5.5", facts=(), **fields):
        body = {"model": model, {RESPONSES: "input", CHAT: "messages"}[url]: messages, **fields}
        total, cached = self.openai.counts(body, messages)
        answer = (completion if url == CHAT else response)(model, total=total, cached=cached)
        return self.add(body, answer, url, {"session-id": "one"}, **dict(facts))

    def findings(self, rule):
        return [finding for finding in self.analysis.findings() if finding.rule == rule]

    def sources(self, entry):
        return by_name(request_sources(self.analysis, entry)["items"])


def by_name(items):
    return {(item["category"], item["label"]): item for item in items}
