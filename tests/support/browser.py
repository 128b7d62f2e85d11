"""A real Chromium for tests. Import both fixtures into a `conftest.py`, and ask for `page`.

A test that uses `page` fails if the page logs an error, throws, or asks for anything but the
origin or file that the test opened.
"""

import os
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
PATIENCE_MS = 30_000


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield browser
        browser.close()


class Watch:
    """What a page did that it should not have."""

    def __init__(self, page):
        self.faults = []
        self._allowed = []
        self._origin = None
        page.on("console", self._logged)
        page.on("pageerror", lambda error: self.faults.append(f"threw: {error.stack or error}"))
        page.on("dialog", lambda dialog: self.faults.append(f"opened a dialog: {dialog.message}"))
        page.on("request", self._requested)

    def allow(self, text):
        """Expect console errors that hold `text`, such as Chromium's own line for a 401."""
        self._allowed.append(text)

    def _logged(self, message):
        if message.type == "error" and not any(text in message.text for text in self._allowed):
            self.faults.append(f"logged: {message.text}")

    def _requested(self, request):
        url = urlsplit(request.url)
        origin = (url.scheme, url.netloc or url.path)
        if request.is_navigation_request() and request.frame.parent_frame is None:
            self._origin = origin
        elif url.scheme != "data" and origin != self._origin:
            self.faults.append(f"requested: {request.url}")


# Playwright keeps an event loop running while it is open, which would break `asyncio.run` in
# later tests. So it lasts for one module, not the whole run.
@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A laptop-sized page. `page.watch` is its `Watch`."""
    context = browser.new_context(
        viewport={"width": 1440, "height": 900},
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(PATIENCE_MS)
    page = context.new_page()
    page.watch = Watch(page)
    yield page
    context.close()
    assert not page.watch.faults, page.watch.faults


def show(page, request, tab="diff"):
    """Go to one tab of one request, and return the panel once it is drawn."""
    page.evaluate("hash => { location.hash = hash }", f"request={request}&tab={tab}")
    return panel(page, request, tab)


def panel(page, request, tab="diff"):
    """The detail panel, once it shows that tab of that request."""
    found = page.locator(f'#panel[data-shows="{request}/{tab}"]')
    expect(found).to_be_visible()
    return found


def row(page, request):
    """A request's line in the list."""
    return page.locator(f"#node-request-{request}")
