"""Two real processes on one Redis."""

import asyncio
import itertools
import json
import os
import signal
import time
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import pytest
from mcp import Client

from searchweave.contract.errors import ConfigError
from standins.corpus import page_text
from standins.processes import PASSWORD, HttpServer, RedisServer
from tests.harness import Tools, cli, serving, variables

URL = "https://example.org/tides"


@pytest.fixture
def redis(monkeypatch):
    with RedisServer() as server:
        monkeypatch.setenv("SEARCHWEAVE_STORE", server.url)
        monkeypatch.setenv("EXA_RATE_LIMIT", "0")
        yield server


@asynccontextmanager
async def replicas(**settings):
    """Each has `.tools`, from a legacy client."""
    environment = {**os.environ, **variables({"output": "json", **settings})}
    servers = [HttpServer(environment, "--stateless") for _ in range(2)]
    async with AsyncExitStack() as stack:
        for server in servers:
            stack.enter_context(server)
            server.tools = Tools(await stack.enter_async_context(Client(server.url, mode="legacy")))
        yield servers


def first_piece(reply):
    (page,) = reply.data["pages"]
    return page["content"], page["pagination"]["next_cursor"]


async def test_replicas_share_cursors_and_answers_and_the_survivor_outlives_the_other_and_redis(exa, redis):
    async with replicas() as (one, other):
        start, cursor = first_piece(await one.tools.fetch(URL, max_chars=100))
        assert start + await other.tools.read_on(cursor) == page_text(URL)

        paid, reused = await one.tools.search(), await other.tools.search()
        assert (paid.data["cost_usd"], reused.data["cost_usd"], reused.urls) == (0.007, 0, paid.urls)
        assert [request.path for request in exa.requests] == ["/contents", "/search"]

        replies, numbers = [], itertools.count()

        async def keep_calling(more):
            for _ in range(more):
                replies.append(await other.tools.search(f"tides {next(numbers)}", need_content=True, max_chars=50))

        exa.delay = 0.02
        for victim in (one, redis):
            calls = asyncio.gather(*(keep_calling(3) for _ in range(5)))
            await keep_calling(1)
            victim.kill()
            await calls
            if victim is one:
                assert start + await other.tools.read_on(cursor) == page_text(URL)
        await keep_calling(1)
        assert [len(reply.urls) for reply in replies] == [8] * 33
        assert "no cursors could be issued: the store at redis://127.0.0.1:" in replies[-1].text
        assert httpx.get(other.url.replace("/mcp", "/healthz")).status_code == 200
        assert "password" not in other.log + replies[-1].text + (await other.tools.status()).text


async def test_parallel_calls_on_two_replicas_do_not_overrun_the_budget(exa, redis):
    exa.delay = 0.1
    async with replicas(daily_budget_usd=0.05) as servers:
        replies = await asyncio.gather(*(servers[number % 2].tools.search(f"tides {number}") for number in range(50)))
    refused = [reply for reply in replies if reply.is_error]
    assert (len(exa.requests), len(refused)) == (7, 43)
    assert all("daily budget of $0.05" in reply.text for reply in refused)
    assert json.loads(cli("usage", "--json").stdout)["spend_usd"] == 0.049


@pytest.mark.parametrize("outage", ["killed", "frozen"])
async def test_calls_are_answered_while_redis_is_down_and_get_cursors_again_once_it_is_back(exa, redis, outage):
    now = time.time()
    async with serving(now=lambda: now) as free, serving(now=lambda: now, daily_budget_usd=1) as budgeted:
        assert (await free.fetch(URL, max_chars=100)).cursors
        redis.kill() if outage == "killed" else redis.process.send_signal(signal.SIGSTOP)
        refused, *replies = await asyncio.gather(
            budgeted.search(), *(free.fetch(f"{URL}/{number}", max_chars=100) for number in range(20))
        )
        assert "paid calls are refused while SEARCHWEAVE_DAILY_BUDGET_USD is set" in refused.text
        for reply in replies:
            assert (reply.is_error, reply.cursors, "no cursors could be issued" in reply.text) == (False, [], True)
        redis.start() if outage == "killed" else redis.process.send_signal(signal.SIGCONT)
        now += 10
        (cursor,) = (await free.fetch(URL, max_chars=100)).cursors
        assert "Heights are given" in (await budgeted.fetch(cursor=cursor)).text
        assert not (await budgeted.search()).is_error


async def test_a_wrong_password_is_named_and_not_shown(exa, redis):
    async with serving(store=f"redis://:not-the-secret@127.0.0.1:{redis.port}") as tools:
        reply = await tools.fetch(URL, max_chars=100)
    assert "invalid username-password pair" in reply.text
    assert "not-the-secret" not in reply.text


@pytest.mark.parametrize(
    ("rest", "complaint"),
    [
        (f":{PASSWORD}@127.0.0.1:PORT", "percent-encoded"),
        ("localhost:PORT#secret@127.0.0.1:PORT", "percent-encoded"),
        ("127.0.0.1:PORT/cache", "PORT/NUMBER"),
        ("127.0.0.1:PORT?pasword=secret", "an option after the ?"),
    ],
)
async def test_a_mistyped_url_is_refused_without_being_quoted(exa, rest, complaint):
    with pytest.raises(ConfigError, match=r"^SEARCHWEAVE_STORE: ") as refusal:
        async with serving(store=f"redis://{rest.replace('PORT', str(exa.port))}"):
            pass
    assert complaint in str(refusal.value)
    assert "secret" not in str(refusal.value) and "stand-in" not in str(refusal.value)


def test_without_the_extra_the_message_says_what_to_install(exa, tmp_path):
    (tmp_path / "redis.py").write_text("raise ModuleNotFoundError(name='redis')")
    ended = cli("search", "tides", store=f"redis://127.0.0.1:{exa.port}", PYTHONPATH=tmp_path)
    assert ended.returncode == 1
    assert ended.stderr == "error: SEARCHWEAVE_STORE names Redis; install searchweave with the extra [redis]\n"
