"""The pinned Codex, through the real command."""

import json

import pytest
from playwright.sync_api import expect

from tests.clients.support import (
    added_text,
    everything_shown,
    finished,
    masked_headers,
    of_kind,
    sent_by,
    stable,
)
from tests.support.browser import show
from tests.support.clients import ACCOUNT_ID, OPENAI_KEY, PROMPTTAP
from tests.support.scripted_model import Call
from tests.support.terminal import Terminal


@pytest.fixture(params=["key-websocket", "key-http", "chatgpt-websocket", "chatgpt-http"])
def transport(request, box):
    login, transport = request.param.split("-")
    if login == "chatgpt":
        box.log_in_to_chatgpt("https://us.chatgpt.com", "us")
    box.network.websocket = transport == "websocket"
    return transport


def test_a_session_with_a_tool_and_a_subagent_reads_as_diffs(box, page, transport):
    task = {"task_name": "kettle", "message": "Check the kettle", "fork_turns": "none"}
    box.model.script = {
        "Study the notes": [
            Call("exec", 'text(["the kettle", "blue"].join(" is "))', "functions"),
            Call("spawn_agent", task, "collaboration"),
            Call("wait_agent", {"timeout_ms": 60_000}, "collaboration"),
        ],
        "Check the kettle": ["It is blue indeed."],
    }
    with finished(box, "codex", "--", "exec", "Study the notes") as tap:
        rows = tap.rows(5)
        main, [helper] = of_kind(rows, "main"), of_kind(rows, "subagent")
        assert {row["transport"] for row in (*main, helper)} == {transport}
        assert [row["previous"] for row in main[1:]] == [row["id"] for row in main[:-1]]
        assert helper["thread"] != main[0]["thread"]
        assert helper["spawned_by"] == main[1]["id"]
        assert [each["client"] for each in tap.get("run")["sessions"]] == ["Codex"]
        assert "the kettle is blue" in added_text(tap, main[1])
        assert "It is blue indeed." in added_text(tap, main[-1])

        page.goto(tap.dashboard_url)
        expect(show(page, main[1]["id"])).to_contain_text("the kettle is blue")
        last = show(page, main[-1]["id"])
        expect(last).to_contain_text("It is blue indeed.")
        expect(last).not_to_contain_text("the kettle is blue")
        page.close()


def test_it_sends_what_it_sends_untapped_and_to_the_same_region(box, transport):
    alone = sent_by(box, box.run, "codex", "exec", "hi")[-1]
    tapped = sent_by(box, box.tap, "codex", "--", "exec", "hi")[-1]
    assert (tapped.method, tapped.host, tapped.target) == (alone.method, alone.host, alone.target)
    assert tapped.json.keys() == alone.json.keys()
    assert tapped.headers.keys() == alone.headers.keys()
    for name in ("x-openai-account-routing-override", "x-codex-installation-id", "authorization"):
        assert tapped.headers.get(name) == alone.headers.get(name)
    said = [
        stable([item.get("tools") or item["content"] for item in each.json["input"]])
        for each in (tapped, alone)
    ]
    assert said[0] == said[1]


def test_no_credential_or_identifier_is_shown_and_the_rest_is(box, transport):
    with finished(box, "codex", "--", "exec", "hi") as tap:
        sent = box.network.model_requests[-1].headers
        shown = everything_shown(tap)
        for hidden in (sent["x-codex-installation-id"], sent["authorization"][-40:], ACCOUNT_ID):
            assert hidden not in shown
        private = {"authorization", "chatgpt-account-id", "x-codex-installation-id"}
        assert masked_headers(tap, of_kind(tap.rows(), "main")[0]) <= private


def test_a_thread_resumes_with_the_tap_and_without(box):
    config = (box.home / ".codex/config.toml").read_bytes()
    sent_by(box, box.tap, "codex", "--", "exec", "first words")
    sent_by(box, box.run, "codex", "exec", "resume", "--last", "second words")
    with finished(box, "codex", "--", "exec", "resume", "--last", "--", "-third words") as tap:
        [row] = of_kind(tap.rows(), "main")
        context = json.dumps(tap.view(row["id"], "messages"))
    assert all(f"{each} words" in context for each in ("first", "second", "-third"))
    assert (box.home / ".codex/config.toml").read_bytes() == config


GATEWAY = {"name": "G", "base_url": "https://gateway.test/ai", "env_key": "GATEWAY_KEY"}


@pytest.mark.parametrize("place", ["profile", "arguments"])
def test_a_custom_provider_keeps_its_url_and_its_key(box, place):
    box.env["GATEWAY_KEY"] = "made-up-gateway-key"
    lines = [f'{name}="{value}"' for name, value in GATEWAY.items()] + ['query_params={v="1"}']
    profile = ['model_provider="my.gateway"', '[model_providers."my.gateway"]', *lines]
    (box.home / ".codex/work.config.toml").write_text("\n".join(profile))
    overrides = ["-cmodel_provider=g", *(f"-cmodel_providers.g.{line}" for line in lines)]
    args = ["-p", "work"] if place == "profile" else overrides
    with finished(box, "codex", "--", *args, "exec", "hi") as tap:
        assert len(of_kind(tap.rows(), "main")) == 1
    [sent] = box.network.model_requests
    assert (sent.host, sent.target) == ("gateway.test", "/ai/responses?v=1")
    assert sent.headers["authorization"] == "Bearer made-up-gateway-key"


def test_a_proxy_in_its_dotenv_is_followed(box):
    proxies = [f"{name}={box.env.pop(name)}" for name in ("HTTP_PROXY", "HTTPS_PROXY")]
    (box.home / ".codex/.env").write_text("\n".join(proxies))
    box.env["HTTPS_PROXY"] = box.network.url.replace("http:", "socks5:")  # Outranked.
    with finished(box, "codex", "--", "exec", "hi") as tap:
        assert len(of_kind(tap.rows(), "main")) == 1


def test_a_local_model_is_captured(box):
    box.env["CODEX_OSS_BASE_URL"] = f"{box.network.url}/v1"
    box.network.pages = {"/v1/models": {"data": []}, "/api/tags": {"models": [{"name": "tiny"}]}}
    args = ["exec", "--oss", "--local-provider", "ollama", "-m", "tiny", "hi"]
    with finished(box, "codex", "--", *args) as tap:
        assert [row["model"] for row in of_kind(tap.rows(), "main")] == ["tiny"]


def test_offline_needs_no_login(box):
    box.log_out()
    with finished(box, "--offline", "codex", "--", "exec", "hi") as tap:
        assert "synthetic" in of_kind(tap.rows(), "main")[0]["badges"]
    assert box.network.seen == []


def test_the_tui_needs_no_login_offline_and_leaves_no_file(box):
    box.log_out()
    (box.home / ".codex/AGENTS.md").write_text("Mind the kettle.")
    before = sorted((box.home / ".codex").iterdir())
    saved = box.home / "run.json"
    with Terminal(box.env, box.project) as terminal:
        terminal.run(PROMPTTAP, "-p", "0", "--offline", "--save", saved, "codex", "--", "hi")
        terminal.expect("offline reply")
        terminal.submit("/quit")
        assert terminal.exit_code() == 0
    assert "Mind the kettle." in saved.read_text()
    assert sorted((box.home / ".codex").iterdir()) == before
    assert not list(box.home.glob(".local/state/prompttap/run-*"))


def test_json_output_is_as_untapped(box):
    args = ["exec", "--json", "-"]
    alone = box.run("codex", *args, stdin="from a pipe")
    tapped = box.tap("codex", "--", *args, stdin="from a pipe")
    kinds = [[json.loads(line)["type"] for line in r.stdout.splitlines()] for r in (alone, tapped)]
    assert kinds[0] == kinds[1]
    assert stable(tapped.stdout.splitlines()[:-1]) == stable(alone.stdout.splitlines()[:-1])
    assert b"from a pipe" in box.network.model_requests[-1].body


def test_the_tui_works_through_the_tap(box):
    box.model.script["Say it"] = ["Here it is."]
    with Terminal(box.env, box.project) as terminal:
        terminal.run(PROMPTTAP, "--port", "0", "codex", "--", "--no-alt-screen", "Say it")
        terminal.expect("Here it is.")
        terminal.submit("/quit")
        assert terminal.exit_code() == 0
    assert box.network.model_requests[-1].headers["authorization"] == f"Bearer {OPENAI_KEY}"
