"""Make docs/dashboard.png from the demo, so that it shows no vendor's prompt.

Run it from the checkout, with Chromium on PATH: python -m scripts.screenshot
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.browser import chromium, show
from tests.support.tap import Tap

PICTURE = Path(__file__).parents[1] / "docs" / "dashboard.png"


def main() -> None:
    with TemporaryDirectory() as scratch, Tap(scratch, "demo") as tap, chromium() as browser:
        tap.wait_for_exit()
        tap.rows()
        miss = next(each for each in tap.get("run")["findings"] if each["rule"] == "cache_miss")
        page = browser.new_page(viewport={"width": 1480, "height": 1000}, device_scale_factor=2)
        page.goto(tap.dashboard_url)
        page.get_by_role("button", name="Dismiss").click()
        show(page, miss["request"]).locator(".change summary").click()
        page.mouse.move(0, 0)
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
