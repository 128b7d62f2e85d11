import json
import re
from contextlib import contextmanager

from tests.support.tap import Tap

VOLATILE = re.compile(r"cch=\w+|cc_prev_req=\w+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@contextmanager
def finished(box, *args):
    """A tap whose client has run to its end, with the dashboard still up."""
    with Tap(box.home.parent, "--keep", *args, env=box.env, cwd=box.project) as tap:
        assert tap.wait_for_exit() == 0, tap.stderr
        yield tap


def sent_by(box, run, *args):
    """The model requests that the network sees from one successful run."""
    box.network.seen.clear()
    done = run(*args)
    assert done.returncode == 0, done.stderr
    return box.network.model_requests


def stable(value):
    return VOLATILE.sub("", json.dumps(value))


def of_kind(rows, kind):
    return [row for row in rows if row["kind"] == kind]


def added_text(tap, row):
    changes = tap.view(row["id"], "diff")["changes"]
    real = [each for each in changes if each["status"] != "unchanged" and not each["noise"]]
    assert {(each["section"], each["status"]) for each in real} == {("messages", "added")}, real
    return json.dumps(real)


def everything_shown(tap):
    views = ("overview", "diff", "system", "messages", "stream", "raw", "metadata", "curl")
    pages = [tap.view(row["id"], view) for row in tap.rows() for view in views]
    return json.dumps([tap.get("run"), pages, tap.stderr.partition("\n")[0]])


def masked_headers(tap, row):
    pairs = tap.view(row["id"], "metadata")["request_headers"]
    return {name for name, value in pairs if re.fullmatch(r"(Bearer )?\[[^\]]+\]", value)}
