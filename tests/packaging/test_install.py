"""The product runs outside the checkout, however it was installed. Needs the package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tap import clean_env

ROOT = Path(__file__).parents[2]
FETCH_THE_PAGE = """
import os, urllib.request
base = os.environ["ANTHROPIC_BASE_URL"]
body = b'{"model": "claude-sonnet-4-5", "messages": []}'
urllib.request.urlopen(base + "/v1/messages", body).read()
print(urllib.request.urlopen(base.rpartition("/")[0] + "/_prompttap/static/main.js").status)
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A repository of the files as they are now, and a wheel built from it."""
    repository = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "prompttap", repository / "prompttap")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *step)
    run(sys.executable, "-m", "uv", "build", "--wheel", "--python", sys.executable, repository)
    return {"wheel": next((repository / "dist").glob("*.whl")), "git": f"git+{repository.as_uri()}"}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_an_installed_copy_runs_outside_the_checkout(sources, tmp_path, installer, source):
    programs = tmp_path / "venv" / "bin"
    if installer == "pip":
        run(sys.executable, "-m", "venv", programs.parent)
        run(programs / "pip", "install", "--no-compile", sources[source])
    else:
        env = os.environ | {
            "UV_TOOL_DIR": str(tmp_path / "tools"),
            "UV_TOOL_BIN_DIR": str(programs),
        }
        run(
            sys.executable,
            "-m",
            "uv",
            "tool",
            "install",
            "--python",
            sys.executable,
            sources[source],
            env=env,
        )
    outside = {"cwd": tmp_path, "env": clean_env(tmp_path)}
    saving = ["-p", "0", "--offline", "--save", "a.html", "--save", "a.jsonl"]
    assert (
        run(
            programs / "prompttap",
            *saving,
            "run",
            "--",
            sys.executable,
            "-c",
            FETCH_THE_PAGE,
            **outside,
        )
        == "200\n"
    )
    assert "importmap" in (tmp_path / "a.html").read_text()
    assert "had it been real" in run(programs / "prompttap", "report", "a.jsonl", **outside)
