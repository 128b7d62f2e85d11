"""Traffic for the dashboard to show, and ways to read the page."""

from concurrent.futures import ThreadPoolExecutor
from queue import Queue

from tests.support.entries import as_bytes, reply
from tests.support.tap import PATIENCE
from tests.support.upstream import response, stream

KEY = "sk-ant-api03-made-up-key-for-the-dashboard-0123456789"
TABS = [
    "diff",
    "overview",
    "sources",
    "system",
    "tools",
    "messages",
    "response",
    "stream",
    "raw",
    "metadata",
]


class Agent:
    """Sends Anthropic requests through a tap, and decides what its upstream answers."""

    def __init__(self, tap, upstream):
        self.tap, self.upstream = tap, upstream
        self._background = ThreadPoolExecutor()

    def send(self, body, answer=None, headers=(), path="/v1/messages", session="one"):
        """`answer` is a reply body, or bytes for the wire."""
        answer = reply() if answer is None else answer
        self.upstream.answer = lambda _: response(answer) if isinstance(answer, dict) else answer
        usual = {"x-api-key": KEY, "anthropic-version": "2023-06-01", "x-session-id": session}
        return self.tap.client.post(path, content=as_bytes(body), headers=usual | dict(headers))

    def start(self, *args, **options):
        """Like `send`, but gives a future."""
        return self._background.submit(self.send, *args, **options)

    def start_stream(self, body):
        """Gives a function that lets events through, and ends the stream when given none."""
        queue = Queue()
        self.start(body, stream(iter(lambda: queue.get(timeout=PATIENCE), None)))
        return lambda *events: [queue.put(event) for event in events or [None]]


def text(words):
    return {"type": "text", "text": words}


def call(name, id="call_1", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def result(content, id="call_1", **fields):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **fields}


def tool(name, description="Does a thing.", **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"name": name, "description": description, "input_schema": schema}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")


def copied_by(page, control):
    page.evaluate("navigator.clipboard.writeText('')")
    page.locator(".toast").evaluate_all("toasts => toasts.forEach(toast => toast.remove())")
    control.click()
    page.get_by_text("Copied", exact=True).wait_for()
    return clipboard(page)


def scroll_top(locator):
    return locator.evaluate("element => element.scrollTop")
