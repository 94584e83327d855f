"""The real process, over HTTP."""

import asyncio
import json
import os
import signal
import socket
import time
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from searchweave.server.session_cap import EVICTABLE_AFTER_S
from standins import Reply
from standins.environment import isolated_environment
from standins.exa import Exa
from standins.processes import HttpServer, free_port
from tests.harness import PROGRAM, Tools, cli, piped, variables, wait_until

TOKEN = "team-token-5b1e77d0"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
JSON = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
MODERN = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "search"}
META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "0"}}
INITIALIZE = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": HELLO}
PING = {"jsonrpc": "2.0", "id": 9, "method": "ping"}


def search(query, modern=False):
    params = {"name": "search", "arguments": {"query": query}} | ({"_meta": META} if modern else {})
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


@contextmanager
def served(home, *flags, **settings):
    with Exa() as exa:
        environment = isolated_environment(home) | exa.environment | variables({"EXA_RATE_LIMIT": 0, **settings})
        with HttpServer(environment, *flags) as server, httpx.Client(headers=JSON, verify=False, timeout=30) as http:
            server.exa, server.http = exa, http
            server.post = lambda message, headers=None: http.post(server.url, json=message, headers=headers)
            yield server


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with served(tmp_path_factory.mktemp("local")) as server:
        yield server


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """On every address, which is where the SDK's own checks of Host and Origin would be off."""
    names = "mcp.example.com, https://Tools.Example.org/mcp, gate.example.net:8443, bücher.example:*"
    flags = "--host", "0.0.0.0", "--stateless"
    with served(tmp_path_factory.mktemp("team"), *flags, http_token=TOKEN, http_allowed_hosts=names) as server:
        yield server


@asynccontextmanager
async def connected(server, mode):
    async with (
        httpx2.AsyncClient(headers=BEARER, verify=False, timeout=30) as http,
        Client(streamable_http_client(server.url, http_client=http), mode=mode) as client,
    ):
        yield Tools(client)


def open_session(server):
    session = server.post(INITIALIZE, BEARER).headers.get("Mcp-Session-Id")
    headers = BEARER | ({"Mcp-Session-Id": session} if session else {})
    assert server.post({"jsonrpc": "2.0", "method": "notifications/initialized"}, headers).status_code == 202
    return headers


def raw_post(path, headers, body):
    headers = {"Host": "localhost", "Content-Length": len(body), **JSON, **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST {path} HTTP/1.1\r\n{head}\r\n{body}".encode()


@contextmanager
def call_under_way(server, message, headers):
    """Yields once the provider has been asked, and then hangs up."""
    asked = len(server.exa.requests)
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(raw_post("/mcp", headers, json.dumps(message)))
        wait_until(lambda: len(server.exa.requests) > asked)
        yield


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize("which", ["local", "team"])
async def test_both_protocol_generations_call_all_three_tools_with_or_without_sessions(local, team, which, mode):
    server, steps = {"local": local, "team": team}[which], []

    async def progress(done, total, message):
        steps.append(message)

    async with connected(server, mode) as tools:
        assert tools.client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
        found = await tools.client.call_tool("search", {"query": f"東京 {mode}"}, progress_callback=progress)
        assert found.content[0].text.startswith(f'8 results for "東京 {mode}" from exa')
        assert steps == ["exa answered"]
        first = await tools.fetch("https://example.org/tides", max_chars=20)
        assert "Heights are given" in (await tools.fetch(cursor=first.cursors[0])).text
        assert "exa: ready" in (await tools.status()).text
    wait_until(lambda: "search providers=exa time=" in server.log)
    assert "東京" not in server.log


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.rebound.example"}, 421),
        ({"Host": "mcp.example.com.rebound.example"}, 421),
        ({"Host": "rebound.example", "X-Forwarded-Host": "localhost"}, 421),
        ({"Host": ""}, 421),
        ({"Origin": "https://rebound.example"}, 403),
        ({"Origin": "http://127.0.0.1.rebound.example"}, 403),
        ({"Origin": "https://gate.example.net:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused_on_any_address_even_with_the_token(local, team, headers, status):
    for server in (local, team):
        asked = len(server.exa.requests)
        for message, era in ((INITIALIZE, {}), (search("refused", modern=True), MODERN)):
            reply = server.post(message, BEARER | era | headers)
            assert reply.status_code == status
            assert "SEARCHWEAVE_HTTP_ALLOWED_HOSTS" in reply.json()["error"]["message"]
        assert len(server.exa.requests) == asked


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:8080", "Origin": "http://localhost:6274"},
        {"Host": "[::1]:3000"},
        {"Host": "mcp.example.com", "Origin": "https://mcp.example.com"},
        {"Host": "MCP.example.com:8443"},
        {"Host": "tools.example.org", "Origin": "https://tools.example.org"},
        {"Host": "gate.example.net", "Origin": "https://gate.example.net:8443"},
        {"Host": "xn--bcher-kva.example:444"},
    ],
)
def test_loopback_and_a_proxy_named_in_any_spelling_are_admitted(team, headers):
    assert team.post(INITIALIZE, BEARER | headers).status_code == 200


@pytest.mark.parametrize("sent", [None, "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}0", f"Basic {TOKEN}", TOKEN])
def test_no_request_gets_in_without_the_token(team, sent):
    headers, asked = {"Authorization": sent} if sent else {}, len(team.exa.requests)
    for reply in (
        team.post(search("unpaid"), headers),
        team.post(search("unpaid", modern=True), headers | MODERN),
        team.http.post(f"{team.url}/", json=search("unpaid"), headers=headers),
        team.http.get(team.url, headers=headers),
        team.http.delete(team.url, headers=headers),
    ):
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert len(team.exa.requests) == asked
    assert TOKEN[:-1] not in team.log


def test_a_token_that_is_not_ascii_is_merely_wrong_and_the_scheme_may_be_in_any_case(team):
    assert team.post(INITIALIZE, {"Authorization": "Bearer tökén".encode()}).status_code == 401
    assert team.post(INITIALIZE, {"Authorization": f"bearer  {TOKEN}"}).status_code == 200


@pytest.mark.parametrize("name", ["X-Forwarded-For", "Forwarded", "x-real-ip"])
def test_a_proxys_visitors_are_served_only_with_a_token(local, team, name):
    headers, asked = BEARER | {name: "203.0.113.9"}, len(local.exa.requests)
    for path in ("/mcp", "/v1/search"):
        refused = local.http.post(local.url.replace("/mcp", path), json={"query": "tides"}, headers=headers)
        assert (refused.status_code, "SEARCHWEAVE_HTTP_TOKEN" in refused.text) == (403, True)
    assert len(local.exa.requests) == asked
    assert local.http.get(local.url.replace("/mcp", "/healthz"), headers=headers).status_code == 200
    assert team.post(INITIALIZE, headers).status_code == 200


def test_only_a_listed_origin_gets_cors_headers_and_its_preflight_needs_no_token(local, team):
    def replies(server, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        posts = [server.post(INITIALIZE, {"Origin": origin} | token) for token in (BEARER, {})]
        return [server.http.options(server.url, headers=headers), *posts]

    listed = replies(team, "https://tools.example.org")
    assert [reply.status_code for reply in listed] == [204, 200, 401]
    assert {reply.headers["Access-Control-Allow-Origin"] for reply in listed} == {"https://tools.example.org"}
    allowed = listed[0].headers["Access-Control-Allow-Headers"].lower().split(", ")
    assert all(name.lower() in allowed for name in (*BEARER, *MODERN))
    for server in (local, team):
        for origin in ("http://localhost:5173", "https://rebound.example", "https://gate.example.net:9000", "null"):
            assert not [name for reply in replies(server, origin) for name in reply.headers if "access-control" in name]


def test_a_client_of_the_old_sse_transport_is_told_what_to_choose(local, team):
    for server in (local, team):
        reply = server.http.get(server.url, headers=BEARER | {"Accept": "text/event-stream"})
        assert (reply.status_code, "Streamable HTTP" in reply.json()["error"]["message"]) == (405, True)


def test_a_body_that_breaks_off_is_no_fault_of_ours(local):
    for path, headers in (("/mcp", {}), ("/mcp", MODERN), ("/mcp", open_session(local)), ("/v1/search", {})):
        with socket.create_connection(("127.0.0.1", local.port)) as connection:
            connection.sendall(raw_post(path, headers, "{}")[:-1])
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(1) == b""
    local.http.get(local.url, headers={"Host": "last.example"})
    wait_until(lambda: "last.example" in local.log)
    assert "Traceback" not in local.log


def test_a_load_balancer_can_probe_with_no_token_and_by_any_name(team):
    url = team.url.replace("/mcp", "/healthz")
    assert team.http.get(url, headers={"Host": "10.1.2.3:3000"}).text == "ok\n"
    assert team.http.head(url).status_code == 200


def test_each_malformed_request_gets_its_own_status(local):
    http, url, too_much = local.http, local.url, b" " * (4 * 2**20 + 1)
    assert http.post(url, content=too_much).status_code == 413
    assert http.post(url, content=iter([too_much]), headers=open_session(local)).status_code == 413
    assert http.post(url, content=b"{", headers=open_session(local)).status_code == 400
    assert local.post(INITIALIZE, {"Content-Type": "text/plain"}).status_code == 415
    assert local.post(PING, {"Mcp-Session-Id": "unknown"}).status_code == 404
    elsewhere = http.post(url.replace("/mcp", "/sse"), json=INITIALIZE)
    assert elsewhere.status_code == 404
    for hint in ("the MCP endpoint is /mcp", "/v2/scrape", "/searxng/TOKEN/search"):
        assert hint in elsewhere.json()["error"]["message"]
    assert http.post(f"{url}/", json=INITIALIZE).status_code == 200
    assert "Traceback" not in local.log


@pytest.mark.parametrize(("which", "modern"), [("local", False), ("local", True), ("team", False), ("team", True)])
def test_a_client_that_hangs_up_cancels_its_call_and_what_was_paid_for_is_kept(local, team, which, modern):
    server, message = {"local": local, "team": team}[which], search(f"abandoned {modern}", modern)
    headers = BEARER | MODERN if modern else open_session(server)
    cancelled, asked = server.log.count("outcome=cancelled"), len(server.exa.requests)

    async def once_cancelled():
        await asyncio.to_thread(wait_until, lambda: server.log.count("outcome=cancelled") > cancelled)
        yield b'{"results": [{"url": "https://example.org/late"}]}'

    server.exa.script.append(Reply(once_cancelled()))
    with call_under_way(server, message, headers):
        pass
    wait_until(lambda: server.log.count("outcome=cancelled") > cancelled)
    assert "example.org/late" in server.post(message | {"id": 2}, headers).text
    assert len(server.exa.requests) == asked + 1
    assert "Traceback" not in server.log


def test_a_session_expires_when_idle_but_never_during_a_call(tmp_path):
    with served(tmp_path, http_session_idle_ms=1500) as server:
        session = open_session(server)
        server.exa.script.append(Reply({"results": [{"url": "https://example.org/slow"}]}, delay=2))
        assert "example.org/slow" in server.post(search("slow"), session).text
        wait_until(lambda: time.sleep(2) or server.post(PING, session).status_code == 404)


def test_at_the_cap_an_abandoned_session_makes_room_and_a_busy_one_does_not(tmp_path):
    with served(tmp_path, http_max_sessions=1) as server:
        abandoned = open_session(server)
        time.sleep(EVICTABLE_AFTER_S)
        busy = open_session(server)
        assert server.post(PING, abandoned).status_code == 404
        with server.http.stream("GET", server.url, headers=busy):
            time.sleep(EVICTABLE_AFTER_S)
            assert server.post(INITIALIZE).status_code == 503
            assert "8 results" in server.post(search("no session", modern=True), MODERN).text
            assert server.post(PING, busy).status_code == 200


async def test_sigterm_lets_calls_finish_and_records_their_spend_without_waiting_for_idle_clients(tmp_path):
    with served(tmp_path / "home") as server:

        async def once_stopping():
            await asyncio.to_thread(wait_until, lambda: "stopping" in server.log)
            await asyncio.sleep(0.7)  # Long enough for the event streams to notice a shutdown.
            yield b'{"results": [{"url": "https://example.org/late"}], "costDollars": {"total": 0.01}}'

        server.exa.script.extend([Reply(once_stopping()), Reply(once_stopping())])
        async with connected(server, "legacy") as legacy, connected(server, "auto") as modern:
            with server.http.stream("GET", server.url, headers=open_session(server)) as idle:
                assert idle.status_code == 200
                for tools in (legacy, modern):  # Or the client would ask for the list after the call.
                    await tools.client.list_tools()
                calls = asyncio.gather(legacy.search("one"), modern.search("two"))
                await asyncio.to_thread(wait_until, lambda: len(server.exa.requests) == 2)
                server.process.send_signal(signal.SIGTERM)
                assert ["example.org/late" in reply.text for reply in await calls] == [True, True]
                assert await asyncio.to_thread(server.process.wait, 20) == 0
        assert "uvicorn" not in server.log
    assert json.loads(cli("usage", "--json").stdout)["spend_usd"] == 0.02


def test_sigterm_does_not_wait_for_connections_that_arrive_with_it(tmp_path):
    with served(tmp_path) as server, ExitStack() as held:
        assert server.post(INITIALIZE).status_code == 200
        with suppress(ConnectionError):
            for number in range(500):
                held.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                if number == 20:
                    server.process.terminate()
                time.sleep(0.0003)
        assert server.process.wait(20) == 0


@pytest.mark.parametrize(
    ("flags", "settings", "complaint"),
    [
        (["--host", "0.0.0.0"], {}, "set SEARCHWEAVE_HTTP_TOKEN"),
        ([], {"http_token": "${TOKEN}"}, "SEARCHWEAVE_HTTP_TOKEN holds a placeholder"),
        ([], {"http_allowed_hosts": "*"}, "SEARCHWEAVE_HTTP_ALLOWED_HOSTS: each entry"),
    ],
)
def test_a_server_that_would_be_open_refuses_to_start(exa, flags, settings, complaint):
    ended = cli("--transport", "http", "--port", str(free_port()), *flags, **settings)
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, complaint in line) == (1, True), line


def test_a_busy_port_is_one_line(exa):
    ended = cli("serve", "--transport", "http", "--port", str(exa.port))
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 1
    assert f"port {exa.port} (Address already in use)" in line


def test_http_flags_without_the_transport_are_warned_of_and_stdio_is_served(exa):
    with piped([*PROGRAM, "--port", "3000", "--stateless"], os.environ) as server:
        assert "8 results" in server.call("search", query="tides").text
        assert b"add --transport http to use --port and --stateless" in server.process.communicate(timeout=30)[1]
