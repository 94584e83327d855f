"""Named tokens, on real servers that share a store."""

import asyncio
import json
import os
import re
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from searchweave.store.store import Store
from searchweave.store.tokens import Token, digest_of, new_secret
from standins import Reply, StandIn
from standins.processes import HttpServer, RedisServer
from tests.harness import Tools, cli, variables, wait_until

PRICE = 0.007


@pytest.fixture(params=["sqlite", "redis"])
def store(request, monkeypatch):
    if request.param == "sqlite":
        yield None
        return
    with RedisServer() as server:
        monkeypatch.setenv("SEARCHWEAVE_STORE", server.url)
        yield server


@contextmanager
def servers(count=1, *flags, **settings):
    environment = {**os.environ, **variables({"EXA_RATE_LIMIT": 0, **settings})}
    with ExitStack() as stack:
        yield [stack.enter_context(HttpServer(environment, *flags)) for _ in range(count)]


def made(name, *rights):
    """As `tokens add` does, without the time that a process takes to start."""
    secret = new_secret()
    record = Token(name, digest_of(secret), *rights).dump()
    assert Store(os.environ["SEARCHWEAVE_STORE"], float).run_once(lambda backend: backend.add_token(name, record))
    return secret


def post(server, token, path="/v1/search", http=httpx, **fields):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return http.post(server.url.replace("/mcp", path), json=fields or {"query": "tides"}, headers=headers, timeout=60)


def spend_by_caller():
    usage = json.loads(cli("usage", "--by", "caller", "--json").stdout)
    return {each["name"]: each["spend_usd"] for each in usage["callers"]}, usage["spend_usd"]


def test_a_token_works_at_once_closes_the_server_and_ends_when_it_is_removed(exa, store):
    with servers() as (server,):
        assert post(server, None).status_code == 200
        added = cli("tokens", "add", "ann", "--daily-budget-usd", "2")
        (token,) = added.stdout.splitlines()
        assert [post(server, each).status_code for each in (None, token, token[:-1], "x")] == [401, 200, 401, 401]
        for path, field in (
            ("/tavily/search", "query"),
            ("/v2/search", "query"),
            (f"/searxng/{token}/search?q=a", "q"),
        ):
            assert post(server, token, path, **{field: f"tides {len(path)}"}).status_code == 200
        assert cli("tokens", "add", "ann").returncode == 1

        assert cli("cache", "clear").returncode == 0
        listed = cli("tokens", "list").stdout
        assert re.search(r"ann +\$2 +\$0\.021 +no +20\d\d-", listed)
        assert spend_by_caller() == ({"ann": 0.021, None: PRICE}, 0.028)

        assert cli("tokens", "remove", "ann").returncode == 0
        wait_until(lambda: post(server, token).status_code == 401)
        assert "search caller=ann providers=exa" in server.log
        assert token not in server.log + listed + added.stderr
    with servers() as (restarted,):
        assert post(restarted, None).status_code == 401
    if not store:
        assert token.encode() not in Path(os.environ["SEARCHWEAVE_STORE"]).read_bytes()


async def test_twenty_callers_on_two_replicas_each_pay_their_own_and_pass_no_budget(exa, store):
    tokens = {f"caller{number}": made(f"caller{number}", 0.01 * (1 + number % 3)) for number in range(20)}
    exa.delay = 0.1
    with servers(2) as replicas:
        async with httpx.AsyncClient(limits=httpx.Limits(max_connections=None)) as http:
            asked = [(name, number) for number in range(5) for name in tokens]
            replies = await asyncio.gather(
                *(post(replicas[n % 2], tokens[name], http=http, query=f"{name} tides {n}") for name, n in asked)
            )
    billed = Counter(request.json["query"].split()[0] for request in exa.requests)
    assert billed == {f"caller{number}": (1, 2, 4)[number % 3] for number in range(20)}
    assert Counter(reply.status_code for reply in replies) == {200: billed.total(), 402: 100 - billed.total()}
    by_caller, total = spend_by_caller()
    assert by_caller == {name: round(count * PRICE, 6) for name, count in billed.items()}
    assert total == round(billed.total() * PRICE, 6)


async def test_whoever_starts_a_shared_request_pays_and_a_spent_budget_binds_nobody_else(exa):
    ann, bob, broke = made("ann"), made("bob"), made("broke", 0)
    exa.delay = 0.5
    with servers(http_token="the-owners-token") as (server,):
        async with httpx.AsyncClient() as http:
            first = asyncio.create_task(post(server, ann, http=http))
            await asyncio.to_thread(wait_until, lambda: exa.requests)
            second = await post(server, bob, http=http)
            assert [(await first).json()["cost_usd"], second.json()["cost_usd"]] == [PRICE, 0]

            exa.delay = 0
            for number in range(5):
                callers = (broke, "the-owners-token")
                replies = await asyncio.gather(*(post(server, each, http=http, query=f"q{number}") for each in callers))
                assert replies[1].status_code == 200
            refused = await post(server, broke, "/tavily/search", http=http, query="its own")
            assert (refused.status_code, "the token broke" in refused.text) == (402, True)
        wait_until(lambda: "caller=broke providers=exa failed=exa:skipped" in server.log)
    assert spend_by_caller() == ({"ann": PRICE, None: 0.035}, 0.042)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_mcp_client_calls_under_its_token(exa, mode):
    token = made("ann", 0.01)
    with servers() as (server,):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"})
        async with http, Client(streamable_http_client(server.url, http_client=http), mode=mode) as client:
            tools = Tools(client)
            assert not (await tools.search("one")).is_error
            assert "daily budget of $0.01 (--daily-budget-usd of the token ann)" in (await tools.search("two")).text
            assert "the token ann is $0.01, of which $0.003 is left" in (await tools.status()).text
            pasted = await tools.search(f"why is {token} refused")
            assert (pasted.is_error, token in pasted.text, len(exa.requests)) == (True, False, 1)


def test_only_a_token_with_the_right_reads_a_private_host_even_from_the_cache_or_a_cursor():
    insider, outsider = made("insider", None, True), made("outsider")
    with StandIn(lambda request: Reply("The payroll is run on Fridays. " * 50)) as intranet:
        settings = {"private_hosts": f"127.0.0.1:{intranet.port}", "disable": "browser", "http_token": "the-owners"}
        with servers(**settings) as (server,):
            (page,) = post(server, insider, "/v1/fetch", url=intranet.url, max_chars=50).json()["pages"]
            cursor = page["pagination"]["next_cursor"]
            for fields in ({"url": intranet.url}, {"url": intranet.url, "site": True}, {"cursor": cursor}):
                refused = post(server, outsider, "/v1/fetch", **fields)
                assert (refused.status_code, "payroll" in refused.text) == (400, False)
                assert "--private-hosts" in refused.text
            assert post(server, "the-owners", "/v1/fetch", cursor=cursor).status_code == 200
    assert len(intranet.requests) == 1


def test_while_the_store_is_down_no_unknown_token_gets_in_and_no_budget_is_taken_for_spent(exa, monkeypatch):
    with RedisServer() as redis:
        monkeypatch.setenv("SEARCHWEAVE_STORE", redis.url)
        capped, free = made("capped", 5), made("free")
        with servers() as (server,):
            assert post(server, capped).status_code == 200
            redis.kill()
            callers = (capped, free, new_secret(), None)
            assert [post(server, each, query="later").status_code for each in callers] == [503, 200, 503, 401]
            assert httpx.get(server.url.replace("/mcp", "/healthz")).status_code == 200
        with servers() as (started_meanwhile,):
            assert [post(started_meanwhile, each).status_code for each in (free, None)] == [503, 503]


@pytest.mark.parametrize("name", ["ann smith", "a\nb", "", "swv_0123"])
def test_a_name_must_be_safe_in_a_log_line(name):
    refused = cli("tokens", "add", name)
    assert (refused.returncode, refused.stdout, "swv_0" in refused.stderr) == (2, "", False)
