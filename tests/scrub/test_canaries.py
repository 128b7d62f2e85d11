"""Plants secrets everywhere, then searches every output."""

import gzip
import json
import re
from base64 import b64decode, b64encode, urlsafe_b64encode

from prompttap.views.requests import REQUEST_VIEWS
from tests.support.entries import as_bytes, reply, reply_stream, request
from tests.support.tap import Tap, folders, run_prompttap, wait_for
from tests.support.upstream import fetch_raw, response, stream

SUFFIXES = ("jsonl", "json", "har", "html")


def canary(place):
    return f"CANARY{place.title().replace('-', '')}7x9Qz"


def readable(path):
    text = path.read_text()
    packed = re.search(r'id="capture">([^<]+)<', text) if path.suffix == ".html" else None
    return text + (gzip.decompress(b64decode(packed[1])).decode() if packed else "")


def everything_shown(tap):
    rows = tap.rows()
    paths = [f"requests/{row['id']}/{name}" for row in rows for name in REQUEST_VIEWS]
    paths += ["run", "search?q=e", *(f"sessions/{row['session']}/sources" for row in rows)]
    return {path: tap.api.get(path).raise_for_status().text for path in paths}


def everything_saved(tmp_path, project):
    outputs = {suffix: readable(project / f"run.{suffix}") for suffix in SUFFIXES}
    for command in (["report"], ["report", "--json"], ["check"], ["diff", "run.har"]):
        done = run_prompttap(tmp_path, *command, "run.jsonl")
        outputs[" ".join(command)] = done.stdout + done.stderr
    return outputs


def saving():
    return [word for suffix in SUFFIXES for word in ("--save", f"run.{suffix}")]


def test_no_planted_secret_reaches_any_output_and_all_reach_the_upstream(tmp_path, upstream):
    _, project = folders(tmp_path)
    (project / ".env").write_text(f"SMTP_PASS={canary('dotenv')}\nDEBUG=true\n")
    claims = {
        "email": f"{canary('email')}@mail.test",
        "https://api.openai.com/auth": {"chatgpt_user_id": canary("user")},
    }
    payload = urlsafe_b64encode(as_bytes(claims)).decode().rstrip("=")
    login = f"eyJhbGciOiJub25lIn0.{payload}.{canary('jwt')}"
    names = "x-api-key api-key x-gateway-token x-anything"
    names += " chatgpt-account-id openai-organization x-codex-turn-state"
    headers = [(name, canary(name)) for name in names.split()]
    headers += [
        ("authorization", f"Bearer {login}"),
        ("proxy-authorization", "Basic " + b64encode(f"ann:{canary('basic')}".encode()).decode()),
        ("cookie", f"a={canary('cookie')}; b=2"),
        ("x-codex-turn-metadata", json.dumps({"installation_id": canary("installation")})),
    ]
    identity = {"device_id": canary("device"), "account_uuid": canary("account")}
    words = " ".join(map(canary, ("dotenv", "environment", "user", "basic")))
    words += f" {claims['email']} DEBUG=true"
    body = as_bytes(
        request(
            f"{words}\n# userEmail\nThe address is {canary('address')}@mail.test.",
            metadata={"user_id": json.dumps(identity)},
        )
    )

    def echo(seen):
        back = [("set-cookie", f"id={canary('set-cookie')}; Path=/"), ("x-unknown", canary("back"))]
        known = [
            seen.line,
            seen.headers,
            back,
            canary("cookie"),
            canary("userinfo"),
            identity["device_id"],
        ]
        return response({"type": "error", "error": {"message": json.dumps(known)}}, 401, back)

    base = (
        upstream.url.replace("//", f"//ann:{canary('userinfo')}@") + f"?key={canary('base-query')}"
    )
    with Tap(
        tmp_path, "--upstream", base, *saving(), "serve", env={"MY_TOKEN": canary("environment")}
    ) as tap:
        for answer in (echo, lambda _: stream(reply_stream(*words))):
            upstream.answer = answer
            got = fetch_raw(
                tap.port,
                f"POST /v1/messages?anything={canary('query')}&{canary('bare')}",
                headers,
                body,
            )
            assert (upstream.requests[-1].body, upstream.requests[-1].header("x-anything")) == (
                body,
                canary("x-anything"),
            )
            assert got.status == 200 or canary("x-api-key").encode() in got.body
        fetch_raw(tap.port, "POST /v1/messages", headers, body[:-9])
        tap.rows(3)
        outputs = everything_shown(tap)
    outputs |= everything_saved(tmp_path, project) | {"terminal": tap.stdout + tap.stderr}
    assert {
        place: found for place, text in outputs.items() if (found := re.findall(r"CANARY\w*", text))
    } == {}
    for place in ("requests/2/response", *SUFFIXES):
        assert "[REDACTED:SMTP_PASS]" in outputs[place]
        assert "DEBUG=true" in outputs[place]
    assert "Removed: SMTP_PASS, MY_TOKEN" in tap.stderr


def test_a_secret_that_is_only_known_later_is_taken_out_of_what_was_kept(tmp_path, upstream):
    secret = canary("late")
    with Tap(tmp_path, "--upstream", upstream.url, *saving(), "serve") as tap:
        upstream.answer = lambda _: stream(reply_stream("I will write ", secret[:4], secret[4:]))
        tap.client.post("/v1/messages", json=request(f"use {secret}"))
        wait_for(lambda: tap.rows(1) and secret in (tap.project / "run.jsonl").read_text())
        (tap.project / ".env").write_text(f"NEW_SECRET={secret}\n")
        upstream.answer = lambda _: response(reply())
        tap.client.post("/v1/messages", json=request("something else"))
        tap.rows(2)
        outputs = everything_shown(tap) | {"during": (tap.project / "run.jsonl").read_text()}
        assert "NEW_SECRET from .env" in tap.get("run")["findings"][0]["message"]
    outputs |= everything_saved(tmp_path, tap.project)
    assert [place for place, text in outputs.items() if secret[4:] in text] == []
    assert len(json.loads(outputs["json"])) == outputs["jsonl"].count('{"exchange"') == 2


def test_a_harmless_header_can_be_shown_but_a_credential_cannot(tmp_path, upstream):
    with Tap(tmp_path, "--upstream", upstream.url, "--show-header", "X-Team", "serve") as tap:
        headers = [
            ("x-team", "platform-7"),
            ("x-other", "platform"),
            ("x-model", "claude-sonnet-4-5"),
        ]
        fetch_raw(tap.port, "POST /v1/messages?beta=true", headers, as_bytes(request("platform")))
        (row,), shown = tap.rows(1), dict(tap.view(1, "metadata")["request_headers"])
        assert '"platform"' in "".join(tap.view(1, "raw")["request"])
        assert tap.view(1, "overview")["url"].endswith("?beta=true")
    assert (shown["x-team"], shown["x-other"], row["model"]) == (
        "platform-7",
        "[REDACTED:x-other]",
        "claude-sonnet-4-5",
    )
    for name in ("Authorization", "x-api-key", "cookie", "chatgpt-account-id", "x-gateway-token"):
        refused = run_prompttap(tmp_path, "--show-header", name, "serve")
        assert (refused.returncode, "is never shown" in refused.stderr) == (2, True)
