from pathlib import Path

import pytest

from prompttap.cli import check as check_command
from prompttap.cli import diff as diff_command
from tests.checks.captures import invoke, save


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def check(capsys):
    def run(requests, rules=None, **options):
        if rules is not None:
            Path("prompttap.toml").write_text(rules, "utf-8")
        capture = requests if isinstance(requests, Path) else save(requests)
        return invoke(capsys, check_command.command, capture, **options)

    return run


@pytest.fixture
def diff(capsys):
    def run(before, after, **options):
        sides = {"a.har": before, "b.har": after}
        paths = [side if isinstance(side, Path) else save(side, n) for n, side in sides.items()]
        return invoke(capsys, diff_command.command, *paths, **options)

    return run
