import socket

import psutil
import pytest
from websockets.exceptions import InvalidStatus

from tests.support.sockets import socket_to

API = ["run", "feed", "search?q=a", "requests/1/raw", "sessions/s1/sources", "no-such-route"]
ACTIONS = ["requests/1/replay", "requests/1/forward", "requests/1/drop", "breakpoints"]


def test_every_route_checks_the_host(relay, upstream):
    token = {"authorization": f"Bearer {relay.token}"}
    for host in (
        "rebound.test",
        f"rebound.test:{relay.port}",
        "localhost.rebound.test",
        "127.0.0.1.test",
    ):
        for path in (
            "/_prompttap/",
            "/_prompttap/static/main.js",
            "/_prompttap/api/run",
            "/health",
            "/v1/models",
        ):
            assert relay.client.get(path, headers={"host": host, **token}).status_code == 403
    assert upstream.requests == []
    assert relay.client.get("/health", headers={"host": f"localhost:{relay.port}"}).json() == {
        "status": "ok"
    }


def test_all_of_the_api_needs_the_token_in_a_header(relay):
    for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": f"token={relay.token}"}):
        for method, paths in (("GET", API), ("POST", ACTIONS)):
            for path in paths:
                got = relay.client.request(
                    method,
                    f"/_prompttap/api/{path}",
                    headers=headers,
                    params={"token": relay.token},
                )
                assert got.status_code == 401


def test_a_web_page_can_use_neither_the_api_nor_the_proxy(relay, upstream):
    assert relay.api.get("run", headers={"origin": "http://localhost:3000"}).status_code == 403
    assert relay.api.get("run", headers={"origin": relay.url}).status_code == 200
    for headers in (
        {"origin": "https://page.test"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ):
        assert relay.client.post("/v1/messages", headers=headers).status_code == 403
    with pytest.raises(InvalidStatus, match="403"), socket_to(relay, origin="https://page.test"):
        pass
    assert (upstream.requests, relay.rows()) == ([], [])
    # Node's fetch sends this one, and is no browser.
    assert relay.client.get("/v1/models", headers={"sec-fetch-mode": "cors"}).status_code == 200


def test_the_page_comes_under_a_strict_policy_and_serves_no_other_file(relay):
    page = relay.client.get(relay.dashboard_url)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert "unsafe" not in page.headers["content-security-policy"]
    assert page.headers["referrer-policy"] == "no-referrer"
    assert relay.client.get("/_prompttap/static/%2e%2e/guard.py").status_code == 404


def test_only_loopback_is_bound(relay):
    connections = psutil.Process(relay.process.pid).net_connections()
    listening = {(each.family, each.laddr.ip) for each in connections if each.status == "LISTEN"}
    assert listening == {(socket.AF_INET, "127.0.0.1")}
