"""Times each feature through the interface that users call, at three sizes.

python -m benchmarks.features [--turns N ...]
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser

from benchmarks.traffic import TRAFFIC, send_all, sessions
from benchmarks.upstream import running_upstream
from tests.support.browser import chromium
from tests.support.tap import Tap, run_prompttap

Figures = Iterator[tuple[str, float]]

_PAINTED = """async (selector) => {
  while (!document.querySelector(selector)) await new Promise((go) => setTimeout(go, 2));
  await new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  return performance.now();
}"""
_COMMANDS = {
    "report": ["report", "run.jsonl"],
    "check": ["check", "run.jsonl"],
    "diff": ["diff", "run.jsonl", "run.jsonl"],
    **{
        f"export to .{end}": ["export", "run.jsonl", f"out.{end}"]
        for end in ("jsonl", "json", "har", "html")
    },
    "--help": ["--help"],
}


def _page(browser: Browser, url: str, newest: int, label: str) -> Figures:
    paints, switches, searches = [], [], []
    for attempt, query in enumerate(("absent", "config parse", "src/m4")):
        page = browser.new_page()
        page.goto(url, wait_until="commit")
        paints.append(page.evaluate(_PAINTED, "#panel[data-shows]"))
        for tab in ("diff", "messages"):
            shown = newest - attempt - 1
            began = page.evaluate(f"location.hash = 'request={shown}&tab={tab}'; performance.now()")
            switches.append(page.evaluate(_PAINTED, f'#panel[data-shows="{shown}/{tab}"]') - began)
        page.fill(".sidebar input", query)
        began = page.evaluate("performance.now()")
        searches.append(page.evaluate(_PAINTED, ".hits > *") - began)
        page.close()
    for name, times in (
        ("first paint", paints),
        ("switch of request", switches),
        ("search", searches),
    ):
        yield f"{label}: {name}", median(times) / 1000


def _saved_run(folder: Path, upstream: str, turns: int, browser: Browser) -> Figures:
    with Tap(folder, "--upstream", upstream, "--save", "run.jsonl", "serve") as tap:
        yield "HTTP turns, with --save", send_all(tap, sessions(turns))
        yield from _page(browser, tap.dashboard_url, turns, "live")
    for name, arguments in _COMMANDS.items():
        began = time.perf_counter()
        run_prompttap(folder, *arguments, timeout=None).check_returncode()
        yield name, time.perf_counter() - began
    began = time.perf_counter()
    with Tap(folder, "view", "run.jsonl") as viewer:
        viewer.get("run")
        yield "view, until it answers", time.perf_counter() - began
    page = tap.project / "out.html"
    yield from _page(browser, page.as_uri(), turns, "exported page")
    yield "exported page: size in MB", page.stat().st_size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[50, 500, 5000])
    sizes = parser.parse_args().turns
    rows = defaultdict(list)
    with running_upstream() as port, chromium() as browser:
        upstream = f"http://127.0.0.1:{port}"
        for turns in sizes:
            with tempfile.TemporaryDirectory() as folder:
                for name, traffic in TRAFFIC.items():
                    rows[name].append(traffic(Path(folder), upstream, turns))
                for name, figure in _saved_run(Path(folder), upstream, turns, browser):
                    rows[name].append(figure)
    print(f"| Seconds | {' | '.join(f'{turns:,} turns' for turns in sizes)} |")
    print("|---" * (len(sizes) + 1) + "|")
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |")


if __name__ == "__main__":
    main()
